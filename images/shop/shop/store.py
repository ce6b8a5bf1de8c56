"""Stands in for the database."""

from __future__ import annotations

from shop.models import Coupon, Item, Order

BEANS = Item("Espresso beans", "coffee", 1450)
FILTERS = Item("Paper filters", "coffee", 390)
MUG = Item("Stoneware mug", "kitchen", 1800)
GRINDER = Item("Hand grinder", "kitchen", 6400)
ATLAS = Item("Coffee atlas", "books", 3200)

BOOKS5 = Coupon("BOOKS5", "books", 500)
BREW3 = Coupon("BREW3", "coffee", 300)

ORDERS = [
    Order(1, "c-1041", [BEANS]),
    Order(2, "c-1187", [BEANS, FILTERS], BREW3),
    Order(3, "c-1041", [GRINDER, MUG]),
    Order(4, "c-1302", [ATLAS, MUG], BOOKS5),
    Order(5, "c-1266", [FILTERS], BREW3),
    Order(6, "c-1187", [ATLAS]),
    Order(7, "c-1355", [BEANS, MUG], BOOKS5),
    Order(8, "c-1302", [GRINDER, BEANS], BREW3),
]


def find_order(order_id: int) -> Order | None:
    return next((order for order in ORDERS if order.id == order_id), None)
