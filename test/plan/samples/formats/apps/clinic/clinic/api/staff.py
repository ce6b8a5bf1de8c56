from fastapi import APIRouter, Depends

from .. import rota

router = APIRouter(prefix="/staff")
DESKS = {"ada": 1}


def desk_of(name: str):
    return DESKS[name]


@router.get("/on-call")
async def on_call():
    """Who answers at night."""
    names = []
    return names[0]


@router.get("/{name}")
def hours(name: str):
    return rota.hours_of(name)


@router.api_route(
    path="/{name}/desk",
    methods=["PUT", "PATCH"],
)
def move(desk: int = Depends(desk_of)):
    return desk
