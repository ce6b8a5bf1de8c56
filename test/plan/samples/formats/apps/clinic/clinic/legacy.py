from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route


class Chart(HTTPEndpoint):
    async def get(self, request):
        return JSONResponse({})

    async def delete(self, request):
        return JSONResponse({}, status_code=500)


routes = [Mount("/charts", routes=[Route("/{id:int}", Chart)])]
legacy_app = Starlette(routes=routes)
