from fastapi import APIRouter, FastAPI, Response

app = FastAPI()
router = APIRouter(prefix="/v1")


def expose(target, name, endpoint, verb="GET"):
    target.add_api_route(f"/{name.strip('/')}", endpoint, methods=[verb])


def expose_pair(name, read, write):
    expose(router, name, read)
    expose(router, name, write, verb="PUT")


def read_baton():
    return Response(status_code=500)


def write_baton():
    return Response(status_code=500)


def lap(number: int):
    return Response(status_code=500)


@router.get(response_model=None, summary="Teams", path="/teams")
def teams():
    return Response(status_code=500)


expose_pair("/baton/", read_baton, write_baton)
router.get("/laps/{number}")(lap)
app.include_router(router)


@app.get("/{rest:path}")
def front_end(rest: str):
    return Response(status_code=500)
