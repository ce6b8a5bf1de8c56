"""A small shop with one planted bug: `GET /orders/7` fails."""
