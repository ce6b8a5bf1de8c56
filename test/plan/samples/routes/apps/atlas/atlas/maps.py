from uuid import UUID

import litestar
from litestar import Controller, HttpMethod, Response, Router, delete, get, post, route

TILE = "/{sheet:int}/tiles/{tile:path}"


class Listing(Controller):
    @get()
    async def index(self) -> Response:
        return Response("", status_code=500)


class Sheets(Listing):
    path = "/sheets"

    @get("/{sheet:int}")
    async def sheet(self, sheet: int) -> Response:
        return Response("", status_code=500)

    @get(path=TILE)
    async def tile(self, sheet: int, tile: str) -> Response:
        return Response("", status_code=500)

    @delete(["/{sheet:int}", "/old/{sheet:int}"], status_code=200)
    async def withdraw(self, sheet: int) -> Response:
        return Response("", status_code=500)


class Surveys(Controller):
    path = "surveys"

    @get("/{survey:uuid}")
    async def survey(self, survey: UUID) -> Response:
        return Response("", status_code=500)

    @get("/latest")
    async def latest(self) -> Response:
        return Response("", status_code=500)

    @post(summary="Start one")
    async def start(self) -> Response:
        return Response("", status_code=500)


@route("/legend", http_method=[HttpMethod.PUT, "PATCH"])
async def legend() -> Response:
    return Response("", status_code=500)


@litestar.get("/{place:int}")
async def place(place: int) -> Response:
    return Response("", status_code=500)


@get("/{river:int}")
async def river(river: int) -> Response:
    return Response("", status_code=500)


places = Router(path="/places", route_handlers=[place])
