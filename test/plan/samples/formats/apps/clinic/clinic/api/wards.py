from fastapi import APIRouter

from clinic.rota import building


def make_router():
    router = APIRouter()

    @router.get("/beds")
    async def beds():
        await building()

    router.add_api_route("/{ward}/files/{rest:path}", read_file, methods=["GET"])
    return router


def read_file(ward: int, rest: str):
    return {}[rest]
