"""Times its own work in CPU time, so that the network and the scheduler stay out of the figures."""

import os
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def calls() -> int:
    return fibonacci(25)


def order() -> int:
    customer = {"id": 1041, "name": "Ada", "tags": ["new", "newsletter"]}
    items = [{"sku": f"item-{index}", "cents": 100 * index} for index in range(5)]
    prices = [100 * index for index in range(len(items))]
    return sum(prices) + len(customer)  # mark: order


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        work = {"/calls": calls, "/order": order}.get(self.path, int)
        start = time.thread_time()
        work()  # mark: work
        body = b"%f" % ((time.thread_time() - start) * 1000)
        self.send_response(200)
        self.send_header("X-Worker-Pid", str(os.getpid()))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


HTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
