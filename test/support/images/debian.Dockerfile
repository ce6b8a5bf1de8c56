# Stands in for the lab's Debian images on an engine that can pull.
FROM debian:bookworm-slim
ARG DEBIAN_PACKAGES=
RUN [ -z "$DEBIAN_PACKAGES" ] || { apt-get update && apt-get install -y --no-install-recommends $DEBIAN_PACKAGES; }
RUN [ ! -e /usr/bin/python3 ] || ln -s python3 /usr/bin/python
