# From the repository's root: docker build -f deploy/Dockerfile -t famulus .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/famulus UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data famulus
COPY --from=build /opt/famulus /opt/famulus
# The volume holds the home, and beside it the cache of downloaded models.
ENV PATH=/opt/famulus/bin:$PATH FAMULUS_HOME=/data/home FAMULUS_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 5000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.getenv('FAMULUS_PORT') or 5000)); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["famulus"]
CMD ["serve"]
