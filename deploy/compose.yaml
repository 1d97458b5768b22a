# Untested: these containers have not been run. docs/server.md explains the settings.
# Put a proxy that ends TLS for CAVEAT_URL in front of port 7420.
name: caveat

services:
  server:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - serve
      - --listen=0.0.0.0:7420
      - --url=${CAVEAT_URL:?such as https://caveat.example.com}
      - --oidc-issuer=${CAVEAT_OIDC_ISSUER:?the identity provider}
      - --oidc-client=${CAVEAT_OIDC_CLIENT:?the client id}
      - --admin=${CAVEAT_ADMINS:?such as ana@example.com}
      - --approver=${CAVEAT_APPROVERS:-}
      - --viewer=${CAVEAT_VIEWERS:-}
    environment:
      CAVEAT_DATABASE_URL: postgres://caveat@database/caveat?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?a password for the database}
      CAVEAT_OIDC_SECRET: ${CAVEAT_OIDC_SECRET:?the client secret}
      CAVEAT_WEBHOOK_URL: ${CAVEAT_WEBHOOK_URL:-}
      CAVEAT_WEBHOOK_SECRET: ${CAVEAT_WEBHOOK_SECRET:-}
    ports:
      - 127.0.0.1:7420:7420
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:15
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    environment:
      POSTGRES_USER: caveat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=caveat]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
