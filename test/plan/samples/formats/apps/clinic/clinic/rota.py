import asyncio
import json

SHIFTS = {"ada": '{"hours": 8}', "bo": "{broken"}


class RotaError(Exception):
    pass


def parse_shift(name):
    return json.loads(SHIFTS[name])


def hours_of(name):
    try:
        return parse_shift(name)["hours"]
    except ValueError as error:
        raise RotaError(f"no rota for {name}\nSee: the manual") from error


async def free_beds(ward):
    return 12 // ward


async def floor(wards):
    async with asyncio.TaskGroup() as group:
        for ward in wards:
            group.create_task(free_beds(ward))


async def building():
    async with asyncio.TaskGroup() as group:
        group.create_task(floor([1, 0]))
