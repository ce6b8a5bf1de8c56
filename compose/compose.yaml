# The sample shop. GET /orders/7 fails.
name: shop

services:
  api:
    build:
      context: ../images/shop
      args:
        BASE_IMAGE: ${SHOP_BASE_IMAGE:-python:3.12-slim}
    user: "1000:1000"
    cap_drop: [ALL]
    ports:
      # With SHOP_PORT set but empty the engine picks a free port, which several replicas need.
      - "127.0.0.1:${SHOP_PORT-8000}:8000"
