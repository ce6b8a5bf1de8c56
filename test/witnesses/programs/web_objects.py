"""A request's body is still there to read, a lazy proxy is not resolved, and a template renders as before."""

import threading

import flask
from werkzeug.local import LocalProxy
from witness import Stumble, expect, run, stumbling

app = flask.Flask(__name__)
resolved = []
user = LocalProxy(lambda: resolved.append("user"))
page = app.jinja_env.from_string("{% for row in rows %}{{ row }}{{ check() }}{% endfor %}")


class Endless(dict):
    def items(self):
        threading.Event().wait()


# This thread stays in an object of Werkzeug's that holds the application, and is no server.
threading.Thread(target=app.test_request_context, kwargs={"data": Endless(qty="3")}, daemon=True).start()


def check():
    with stumbling:
        raise Stumble(flask.request.path, user)  # mark: probe
    return ","


def turn():
    with app.test_request_context("/cart", method="POST", data={"qty": "3"}) as context:
        request, stored = flask.request, set(vars(context.request))
        expect(page.render(rows=iter([1, 2]), check=check, user=user), "1,2,", "the page")
        expect((set(vars(context.request)), resolved), (stored, []), "what was loaded")
        expect(request.stream.read(), b"qty=3", "the body")


run(turn)
