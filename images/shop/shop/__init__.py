"""A small shop with two planted bugs: `GET /orders/7` fails, and a lower-case country ships for free."""
