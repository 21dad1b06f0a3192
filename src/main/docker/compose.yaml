# Two replicas on one PostgreSQL, at 127.0.0.1:8080 and 127.0.0.1:8081. From the repository's root:
#   export OPENAI_API_KEY=... SLUICE_API_KEYS=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f src/main/docker/compose.yaml up --build
# Keep the password: PostgreSQL takes it only when it creates its volume.
name: sluice

x-replica: &replica
  build:
    context: ../../..
    dockerfile: src/main/docker/Dockerfile.${SLUICE_IMAGE_KIND:-jvm}
  environment:
    SLUICE_DATABASE_URL: postgres://sluice:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres:5432/sluice
    SLUICE_API_KEYS: ${SLUICE_API_KEYS:?set it to the keys that callers will send}
    # Passed on only if they are set.
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
    SLUICE_RETENTION:
  depends_on:
    postgres:
      condition: service_healthy
  # Longer than SLUICE_SHUTDOWN_GRACE and the last writes after it.
  stop_grace_period: 10m15s
  restart: unless-stopped
  mem_limit: 1g

services:
  sluice-1:
    <<: *replica
    ports: ["127.0.0.1:8080:8080"]

  sluice-2:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: sluice
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "sluice"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
