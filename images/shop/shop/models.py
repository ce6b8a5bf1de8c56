from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    name: str
    category: str
    cents: int


@dataclass(frozen=True)
class Coupon:
    """A fixed amount off the items of one category."""

    code: str
    category: str
    cents: int


@dataclass(frozen=True)
class Order:
    id: int
    customer: str
    items: list[Item]
    coupon: Coupon | None = None
