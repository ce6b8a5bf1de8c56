# An ordinary production image: no debugger, no ps, and nothing added for podbreak.
ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}

ENV PYTHONUNBUFFERED=1
WORKDIR /app
COPY requirements.txt .
RUN python -m pip install --no-cache-dir --disable-pip-version-check --root-user-action ignore -r requirements.txt
COPY gunicorn.conf.py .
COPY shop shop

USER 1000:1000
EXPOSE 8000
CMD ["gunicorn", "shop.main:app", "--workers", "2", "--worker-class", "uvicorn.workers.UvicornWorker", \
     "--bind", "0.0.0.0:8000", "--access-logfile", "-"]
