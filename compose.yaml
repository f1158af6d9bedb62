# POSTGRES_PASSWORD=... docker compose up. The admin token is in: docker compose logs seenit
services:
  seenit:
    build: .
    ports: ["127.0.0.1:8765:8765"]
    environment:
      SEENIT_DATABASE_URL: postgresql://seenit@postgres/seenit
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
      SEENIT_REDIS_URL: redis://valkey:6379/0
      # SEENIT_CHECKOUT: /checkout
    volumes:
      - seenit:/data
      # To let investigations read your code, mount its clone here and set SEENIT_CHECKOUT above.
      # - /path/to/your/clone:/checkout:ro
    stop_grace_period: 45s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      valkey: {condition: service_started}
  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: seenit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [postgres:/var/lib/postgresql]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=seenit]
      interval: 3s
      retries: 20
  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
volumes:
  seenit:
  postgres:
