import asyncio
import io

import celery
import flask
import httpx
import pydantic
import requests
from fastapi.exceptions import RequestValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse
from werkzeug.local import LocalProxy

from watched import complete, message, report, show, throw


class Loud:
    def __repr__(self):
        return "loud"


class Item(pydantic.BaseModel):
    qty: int
    password: int = 0

    @property
    def double(self):
        return self.qty * 2


show(model=Item(qty=3, password=12345))
message("pydantic", lambda: Item(qty="many"))
message("pydantic_secret", lambda: Item(qty=1, password="plain"))
message("pydantic_object", lambda: Item(qty=Loud()))
error = {"type": "int_parsing", "loc": ("body", "password"), "msg": "Not a number", "input": "plain"}
message("fastapi_secret", lambda: throw(RequestValidationError([error])))


async def receive():
    return {"type": "http.request", "body": b'{"qty": 3, "password": "plain"}'}


headers = [(b"content-length", b"31"), (b"cookie", b"sid=plain"), (b"accept", b"*/*")]
starlette = Request(
    {"type": "http", "method": "PUT", "path": "/items", "query_string": b"a=1", "headers": headers}, receive
)
show(starlette_unread=starlette)
asyncio.run(starlette.json())
show(starlette=starlette, starlette_response=JSONResponse({"a": 1}, 404), starlette_query=starlette.query_params)

app = flask.Flask("shop")
show(flask_unbound=flask.request)
with app.test_request_context("/cart?page=2", method="POST", json={"qty": 3}):
    show(flask_unread=flask.request)
    flask.g.tenant = flask.request.get_json()["qty"]
    show(flask=flask.request, flask_g=flask.g, flask_response=flask.jsonify(a=1), called=LocalProxy(lambda: 1))
    complete("request.pat", request=flask.request)
    message("missing_argument", lambda: flask.request.args["size"])
    message("abort", lambda: flask.abort(404))

sent = requests.Request("POST", "http://localhost/pay?api_key=plain", json={"cents": 5}).prepare()
answer = requests.Response()
answer.status_code, answer.raw, answer.request = 502, io.BytesIO(b"no"), sent
show(requests_unread=answer)
assert answer.content == b"no"
show(requests=answer)
asked = httpx.Request("GET", "http://ann:plain@localhost/rates?day=1", headers={"X-Api-Key": "plain"})
show(httpx=httpx.Response(200, content=b"yes", request=asked), httpx_request=asked)

queue = celery.Celery()


@queue.task(bind=True, name="shop.charge")
def charge(self, cents):
    show(task=self)
    return cents


result = charge.apply((5,), task_id="t1")
show(signature=charge.s(5), done=result, waiting=queue.AsyncResult("t2"))
report()
