"""No task runs between two lines of another, tasks keep their order and context, and every callback runs once."""

import asyncio
import contextvars
import importlib
import sys

from witness import Stumble, expect, run, stumbling

loop = importlib.import_module(sys.argv[1]).new_event_loop()
owner = contextvars.ContextVar("owner")


async def work(name, log):
    owner.set(name)
    task = asyncio.current_task()
    for _ in range(2):
        log.append(name)
        if name == "b":
            with stumbling:
                raise Stumble  # mark: probe
        log.append(name)
        expect((owner.get(), asyncio.current_task()), (name, task), "the context and the task")
        await asyncio.sleep(0)


async def serve():
    log, called = [], []
    loop.call_later(0.001, called.append, "timer")
    tasks = [loop.create_task(work(name, log)) for name in "abc"]
    loop.call_soon(called.append, "soon")
    await asyncio.gather(*tasks, asyncio.sleep(0.002))
    expect(("".join(log), sorted(called)), ("aabbccaabbcc", ["soon", "timer"]), "the order, and the callbacks")
    expect(len(asyncio.all_tasks()), 1, "tasks")


run(lambda: loop.run_until_complete(serve()))
