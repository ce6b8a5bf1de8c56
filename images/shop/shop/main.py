import os
import socket

from fastapi import Body, FastAPI, HTTPException, Response

from shop import pricing, shipping, store
from shop.ptrace import allow_debuggers

if os.environ.get("SHOP_ALLOW_PTRACE") == "1":
    allow_debuggers()

app = FastAPI(title="Shop")


@app.get("/health")
def health(response: Response) -> dict[str, str]:
    response.headers["X-Hostname"] = socket.gethostname()
    response.headers["X-Worker-Pid"] = str(os.getpid())
    return {"status": "ok"}


@app.get("/orders")
def list_orders() -> list[int]:
    return [order.id for order in store.ORDERS]


@app.get("/orders/{order_id}")
def get_order(order_id: int) -> dict[str, object]:
    order = store.find_order(order_id)
    if order is None:
        raise HTTPException(404, f"There is no order {order_id}.")
    total = pricing.total_cents(order)
    return {"id": order.id, "items": [item.name for item in order.items], "total_cents": total}


@app.post("/orders")
def reorder(like: int = Body(), country: str = Body()) -> dict[str, int]:
    """Prices an earlier order again, for delivery to a country."""
    order = store.find_order(like)
    if order is None:
        raise HTTPException(404, f"There is no order {like}.")
    goods = pricing.total_cents(order)
    postage = shipping.shipping_cents(order.items, country)
    return {"goods_cents": goods, "shipping_cents": postage}
