# Stands in for the lab's Python images on an engine that can pull.
ARG VERSION=3.12
FROM python:${VERSION}-slim
ARG DEBIAN_PACKAGES=
ARG PACKAGES=
RUN [ -z "$DEBIAN_PACKAGES" ] || { apt-get update && apt-get install -y --no-install-recommends $DEBIAN_PACKAGES; }
RUN set -f; [ -z "$PACKAGES" ] || pip install --no-cache-dir $PACKAGES
