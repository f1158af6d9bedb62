FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
RUN UV_PROJECT_ENVIRONMENT=/opt/seenit uv sync --locked --no-dev --no-editable --all-extras

FROM python:3.12-slim
# Release 0.1 let useradd choose, and it chose 999. Its volumes are writable only by that number.
RUN groupadd --system --gid 999 seenit \
    && useradd --system --uid 999 --gid 999 --create-home --home-dir /data seenit
# A mounted checkout belongs to another user, and git reads such a repository only if it is listed as safe.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system --add safe.directory /checkout
COPY --from=build /opt/seenit /opt/seenit
ENV PATH=/opt/seenit/bin:$PATH SEENIT_DATABASE_URL=/data/seenit.db SEENIT_CACHE_DIR=/data/cache SEENIT_USER=admin
# Kubernetes can check runAsNonRoot only against a number.
USER 999:999
WORKDIR /data
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/readyz')"]
CMD ["seenit", "serve", "--host", "0.0.0.0"]
