"""A task is cancelled where it waits, and an asynchronous generator is closed."""

import asyncio

from witness import Stumble, expect, run, stumbling

loop = asyncio.new_event_loop()


async def pages(log):
    try:
        while True:
            with stumbling:
                raise Stumble  # mark: probe
            yield await asyncio.sleep(0)
    finally:
        log.append("closed")


async def read(log):
    stream = pages(log)
    try:
        async for _ in stream:
            log.append("page")
    finally:
        await stream.aclose()


async def supervise():
    log = []
    task = loop.create_task(read(log))
    while len(log) < 2:
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    expect((task.cancelled(), log), (True, ["page", "page", "closed"]), "the task")
    expect(len(asyncio.all_tasks()), 1, "tasks")


run(lambda: loop.run_until_complete(supervise()))
