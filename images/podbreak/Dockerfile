# podbreak itself. From the repository's root:
#   npm ci && docker build --tag podbreak:1 --file images/podbreak/Dockerfile .
ARG BASE_IMAGE=node:20-slim
FROM ${BASE_IMAGE}

WORKDIR /opt/podbreak
COPY package.json LICENSE ./
COPY src/python src/python
COPY dist dist
# The image has no pip to fetch debugpy and py-spy with, so the build must have packaged them.
RUN test -d dist/vendor/debugpy && test -d dist/vendor/py-spy-* && ln -s /opt/podbreak/dist/podbreak.js /usr/local/bin/podbreak && mkdir /source

USER 1000:1000
# Mount or copy the service's checkout here.
WORKDIR /source
ENTRYPOINT ["podbreak"]
CMD ["--help"]
