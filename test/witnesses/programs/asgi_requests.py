"""An ASGI application gets every message, its tasks keep their order and can be cancelled, and errors come through."""

import asyncio
import inspect
import weakref

from witness import Stumble, expect, run, stumbling

loop = asyncio.new_event_loop()
MESSAGES = [{"type": "http.request", "body": part, "more_body": part == b"a"} for part in (b"a", b"b")]


class Refusal(Exception):
    pass


class Held:
    pass


async def child(name, log):
    try:
        for _ in range(2):
            log.append(name)
            await asyncio.sleep(0)
        await asyncio.sleep(name == "c" and 60)
    finally:
        log.append(name.upper())
    return name


async def fail(freed):
    held = Held()
    freed.append(weakref.ref(held))
    await asyncio.sleep(0)
    raise Refusal


async def app(scope, receive, send):
    with stumbling:
        raise Stumble  # mark: probe
    if "freed" in scope:
        await fail(scope["freed"])
    log = []
    tasks = [asyncio.ensure_future(child(name, log)) for name in "abc"]
    expect(inspect.getcoroutinestate(tasks[0].get_coro()), "CORO_CREATED", "a new task's state")
    await tasks[1]
    tasks[2].cancel()
    results = await asyncio.gather(*tasks, loop.run_in_executor(None, abs, -1), return_exceptions=True)
    expect(
        ("".join(log), results[:2], tasks[2].cancelled(), results[3]), ("abcabcABC", ["a", "b"], True, 1), "the tasks"
    )
    await send({"type": "http.response.start", "status": 500})
    expect([await receive(), await receive()], MESSAGES, "the body, read after the status")
    await send({"type": "http.response.body"})


async def serve(**more):
    queue, sent = asyncio.Queue(), []
    for message in MESSAGES:
        queue.put_nowait(message)

    async def send(message):
        sent.append(message["type"])

    await app(scope={"type": "http", "method": "GET", "path": "/", "headers": [], **more}, receive=queue.get, send=send)
    expect(sent, ["http.response.start", "http.response.body"], "what was sent")


async def requests():
    await asyncio.gather(serve(), serve())
    freed = []
    try:
        await serve(freed=freed)
    except Refusal as error:
        expect(error.__context__, None, "the error's chain")
    expect(freed[0](), None, "a local of the failed request")
    expect((len(asyncio.all_tasks()), loop.get_task_factory()), (1, None), "tasks and their factory")


run(lambda: loop.run_until_complete(requests()), is_request=False)
