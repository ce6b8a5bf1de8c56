"""A loop that runs for ever on a thread of its own keeps its tasks' order and context, and meets no stray error."""

import asyncio
import contextvars
import threading

from witness import Stumble, expect, run, stumbling

loop, errors = asyncio.new_event_loop(), []
loop.set_exception_handler(lambda _, context: errors.append(context))
threading.Thread(target=loop.run_forever, daemon=True).start()
owner = contextvars.ContextVar("owner")


async def work(name, log):
    owner.set(name)
    for _ in range(2):
        log.append(owner.get())
        await asyncio.sleep(0)


async def serve():
    log = []
    await asyncio.gather(*(work(name, log) for name in "abc"))
    return "".join(log)


def turn():
    for _ in range(3):
        with stumbling:
            raise Stumble  # mark: probe
    order = asyncio.run_coroutine_threadsafe(serve(), loop).result()
    expect((order, errors), ("abcabc", []), "the order, and the loop's errors")


run(turn)
