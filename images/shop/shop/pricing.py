from __future__ import annotations

from shop.models import Coupon, Item, Order

TAX_RATES = {"books": 0.07, "coffee": 0.07, "kitchen": 0.19}


def total_cents(order: Order) -> int:
    prices = discounted_prices(order.items, order.coupon) if order.coupon else [item.cents for item in order.items]
    return sum(round(cents * (1 + TAX_RATES[item.category])) for item, cents in zip(order.items, prices))


def discounted_prices(items: list[Item], coupon: Coupon) -> list[int]:
    """Spreads the coupon over the items that it covers, so that each is taxed on what is paid for it."""
    categories = [item.category for item in items]
    covered_cents = sum(item.cents for item in items if item.category == coupon.category)
    share = min(coupon.cents / covered_cents, 1)
    return [
        round(item.cents * (1 - share)) if category == coupon.category else item.cents
        for item, category in zip(items, categories)
    ]
