"""A WSGI application and its server each get what the other gave: bodies, files, errors and one `close`."""

import io
import weakref
from concurrent.futures import ThreadPoolExecutor
from wsgiref.util import FileWrapper

from witness import Stumble, expect, run, stumbling

BODY = b"first\nsecond\nthird"
pool = ThreadPoolExecutor(1)


class Refusal(Exception):
    pass


class Held:
    pass


class Stream:
    closes = 0

    def __iter__(self):
        yield b"a"
        yield b"b"

    def close(self):
        self.closes += 1


def fail(freed):
    held = Held()
    freed.append(weakref.ref(held))
    raise Refusal


def app(environ, start_response, *, flavour="plain"):
    with stumbling:
        raise Stumble  # mark: probe
    stream, buffer = environ["wsgi.input"], bytearray(3)
    read = [stream.readline(), stream.readinto(buffer), bytes(buffer), *stream]
    expect((read, flavour), ([b"first\n", 3, b"sec", b"ond\n", b"third"], "plain"), "the body and the default")
    expect((hasattr(stream, "peek"), pool.submit(max, 1, 2, key=abs).result()), (False, 2), "the input and the pool")
    if "freed" in environ:
        fail(environ["freed"])
    start_response("500 Served", [])
    return environ["answer"]


def serve(**more):
    stream, statuses = io.BytesIO(BODY), []
    environ = {"REQUEST_METHOD": "GET", "PATH_INFO": "/", "CONTENT_LENGTH": str(len(BODY)), "wsgi.input": stream}
    result = app({**environ, **more}, lambda status, _: statuses.append(status))
    expect(statuses, ["500 Served"], "the status")
    return result


def requests():
    for answer in ([b"whole"], FileWrapper(io.BytesIO())):
        expect(serve(answer=answer) is answer, True, "the same answer")
    stream = Stream()
    result = serve(answer=stream)
    parts = list(result)
    result.close()
    expect((parts, stream.closes), ([b"a", b"b"], 1), "the parts and the closes")
    freed = []
    try:
        serve(freed=freed)
    except Refusal as error:
        expect((error.__context__, error.__cause__), (None, None), "the error's chain")
    expect(freed[0](), None, "a local of the failed request")


run(requests, is_request=False)
