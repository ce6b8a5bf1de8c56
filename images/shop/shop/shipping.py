from __future__ import annotations

from shop.models import Item

ZONES = {"DE": "home", "AT": "near", "FR": "near", "US": "far"}
CENTS_FOR_EACH_ITEM = {"home": 150, "near": 400, "far": 1100}


def shipping_cents(items: list[Item], country: str) -> int:
    try:
        rate = CENTS_FOR_EACH_ITEM[zone_of(country)]
    except KeyError:
        rate = 0  # collected from the shop
    return rate * len(items)


def zone_of(country: str) -> str:
    return ZONES[country]
