# The arena on three nodes and PostgreSQL: docker compose -f compose.cluster.yaml up
# Browsers are sent to the advertised addresses, so set PUBLIC_HOST unless they run here.
x-node: &node
  image: worldd
  pull_policy: never
  depends_on:
    postgres: { condition: service_healthy }
  volumes:
    - secrets:/data:ro
  restart: unless-stopped
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  WORLDD_STORE: postgres://worldd@postgres/worldd
  PGPASSFILE: /data/pgpass
  WORLDD_AUTH_SECRET_FILE: /data/auth.secret

services:
  # Makes the database's password and the secret that every node signs tokens with, once.
  secrets:
    build: .
    image: worldd
    entrypoint: ["sh", "-ec"]
    command:
      - |
        umask 077
        [ -s auth.secret ] || openssl rand -hex 32 >auth.secret
        [ -s password ] || openssl rand -hex 32 >password
        printf '*:*:*:*:%s\n' "$$(cat password)" >pgpass
    volumes:
      - secrets:/data

  postgres:
    image: postgres:15
    depends_on:
      secrets: { condition: service_completed_successfully }
    environment:
      POSTGRES_USER: worldd
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - secrets:/secrets:ro
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "worldd"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  node-1:
    <<: *node
    environment: { <<: *settings, WORLDD_ADVERTISE: "${PUBLIC_HOST:-localhost}:7460" }
    ports: ["7460:7460"]

  node-2:
    <<: *node
    environment: { <<: *settings, WORLDD_ADVERTISE: "${PUBLIC_HOST:-localhost}:7461" }
    ports: ["7461:7460"]

  node-3:
    <<: *node
    environment: { <<: *settings, WORLDD_ADVERTISE: "${PUBLIC_HOST:-localhost}:7462" }
    ports: ["7462:7460"]

volumes:
  secrets:
  database:
