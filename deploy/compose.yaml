# Two equal servers on one PostgreSQL database. See docs/install.md.
name: bide

x-server: &server
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    BIDE_DB: postgres://bide@postgres/bide
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    BIDE_TOKEN: ${BIDE_TOKEN:?set it in deploy/.env}
    BIDE_PUBLIC_URL: ${BIDE_PUBLIC_URL:-http://127.0.0.1:2433}
  # Further settings, and the BIDE_SECRET_* of workflows.
  env_file:
    - path: .env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  # Calls in flight get 20 seconds to finish, and a silent database takes longer.
  stop_grace_period: 60s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  bide-1:
    <<: *server
    ports: ["127.0.0.1:2433:2433"]

  bide-2:
    <<: *server
    ports: ["127.0.0.1:2434:2433"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: bide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=bide]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
