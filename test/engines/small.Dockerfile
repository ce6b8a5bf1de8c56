# Debian's Python with Flask and gunicorn, and nothing else: unpacking an image is slow on an emulated CPU.
ARG BASE
FROM $BASE AS whole
WORKDIR /usr/lib/python3/dist-packages
RUN mkdir -p /small/etc && mkdir -m 1777 /small/tmp \
 && tar -c /usr/bin/python* /usr/lib/python3.* \
      $(realpath flask werkzeug jinja2 markupsafe itsdangerous click gunicorn pkg_resources) | tar -x -C /small \
 && tar -c --dereference /lib/*/libgcc_s.so.1 \
      $(ldd /usr/bin/python3 /usr/lib/python3.*/lib-dynload/_ctypes.* /usr/lib/python3.*/lib-dynload/_ssl.* \
      | grep -o '\s/\S*' | sort -u) | tar -x -C /small
COPY . /small/app

FROM scratch
COPY --from=whole /small /
ENV PATH=/usr/bin PYTHONUNBUFFERED=1
WORKDIR /app
