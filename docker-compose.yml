# docs/deployment.md has the four commands that start this.
name: peakmatch

x-peakmatch: &peakmatch
  build: .
  init: true
  environment:
    PEAKMATCH_DATABASE_URL: postgresql://peakmatch:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/peakmatch
    PEAKMATCH_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    PEAKMATCH_CORS_ORIGINS: ${PEAKMATCH_CORS_ORIGINS:-}
  volumes:
    - files:/data
  stop_grace_period: 45s

x-after-migration: &after-migration
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  api:
    <<: [*peakmatch, *after-migration]
    command: [peakmatch, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${PEAKMATCH_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: [*peakmatch, *after-migration]
    command: [peakmatch, worker, --concurrency, "${PEAKMATCH_CONCURRENCY:-2}", --heartbeat, /tmp/alive]
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
      interval: 20s
      start_period: 60s

  migrate:
    <<: *peakmatch
    command: [peakmatch, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: peakmatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because during the image's first start a temporary server answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, peakmatch]
      interval: 3s
      retries: 20

  redis:
    image: redis:8
    restart: unless-stopped
    # It saves nothing: every job is a row in PostgreSQL.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 3s
      retries: 20

volumes:
  database:
  files:
