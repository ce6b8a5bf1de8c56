"""A function that anyio runs in a thread has its caller's context and gives its result, and no task is left behind."""

import asyncio
import contextvars

import anyio.to_thread
from witness import Stumble, expect, run, stumbling

owner = contextvars.ContextVar("owner")


def work():
    for _ in range(3):
        with stumbling:
            raise Stumble  # mark: probe
    return owner.get()


async def request(name):
    owner.set(name)
    expect(await anyio.to_thread.run_sync(work), name, "the result")


async def serve():
    for name in "ab":
        await request(name)
    expect(len(asyncio.all_tasks()), 1, "tasks")


loop = asyncio.new_event_loop()
run(lambda: loop.run_until_complete(serve()))
