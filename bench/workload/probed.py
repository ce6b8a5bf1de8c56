"""Times a line that a probe stands on, and how long any other thread keeps the GIL. `HEAP_MB` sets its heap's size."""

import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

HEAP_BYTES = int(os.environ.get("HEAP_MB", "0")) << 20
heap: list[object] = []
leaked: list[int] = []
waits = [0.0]


def resident_bytes() -> int:
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def price(number: int) -> int:
    return number * 2  # mark: price


def passes(count: int) -> float:
    """Microseconds for each."""
    start = time.perf_counter()
    for number in range(count):
        price(number)
    return (time.perf_counter() - start) / count * 1e6


def watch() -> None:
    while True:
        start = time.perf_counter()
        time.sleep(0.001)
        waits[0] = max(waits[0], time.perf_counter() - start)


def longest_wait(_: int) -> float:
    """Milliseconds, since the last call."""
    longest, waits[0] = waits[0], 0.0
    return longest * 1000


def peak_mib(_: int) -> float:
    with open("/proc/self/status") as status:
        return next(int(row.split()[1]) for row in status if row.startswith("VmHWM")) / 1024


def leak(count: int) -> float:
    leaked.extend(range(count))
    return resident_bytes() / 2**20


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name, _, count = self.path[1:].partition("/")
        body = b"%f" % {"passes": passes, "wait": longest_wait, "peak": peak_mib, "leak": leak}.get(name, float)(
            int(count or 0)
        )
        self.send_response(200)
        self.send_header("X-Worker-Pid", str(os.getpid()))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


if HEAP_BYTES:
    import gevent

    heap += [gevent.spawn(gevent.sleep, 3600) for _ in range(1000)]
    gevent.sleep(0)
    while resident_bytes() < HEAP_BYTES:
        heap.append([{"id": number, "tags": [number]} for number in range(50_000)])
    threading.Thread(target=watch, daemon=True).start()
HTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
