# Both services, Valkey and Postgres on one machine. From this folder:
#
#   docker compose up --detach
#   docker compose run --rm client solve "What is 15% of 80?"
#
# The page is at https://localhost:8443. `docker compose run --rm --entrypoint cat client
# /client/key` prints its key.
#
# Set OPENAI_BASE_URL, OPENAI_API_KEY and MATHVOTE_MODEL to use an endpoint. Without them, the
# embedded model is downloaded once into a volume.
#
# For a Postgres of your own, set JOB_STORE to its URL and JOB_STORE_PASSWORD, and start with
# `--scale postgres=0`.

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-build: &build
  context: ..
  dockerfile: deploy/images/Dockerfile
  args: {BASE: "${BASE:-python:3.12-slim}"}

x-orchestrator-image: &orchestrator-image
  image: mathvote-orchestrator:${TAG:-0.3.0}
  build:
    <<: *build
    target: orchestrator

services:
  # Renews the certificates at each start, and makes the first tenant, its key and Postgres's
  # password once. Each volume gets only what its service needs.
  setup:
    <<: [*locked-down, *orchestrator-image]
    user: "0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    network_mode: none
    working_dir: /authority
    entrypoint: [sh, -ec]
    command:
      - |
        mathvote certificates . --host orchestrator --executor-host executor
        if [ ! -s /client/key ]; then
          mathvote tenants add first --tenants /orchestrator/tenants.json
          mathvote keys issue first --tenants /orchestrator/tenants.json > /client/key
        fi
        if [ ! -s /postgres/password ]; then
          python3 -c 'import secrets; print(secrets.token_hex())' > /postgres/password
        fi
        echo "postgres:5432:mathvote:mathvote:$$(cat /postgres/password)" > /orchestrator/pgpass
        chmod 600 /postgres/password /orchestrator/pgpass
        cp ca.crt server.* orchestrator.* /orchestrator
        cp ca.crt executor.* /executor
        cp ca.crt /client
        chown -R 10001:10001 /orchestrator /executor /client
        chown 10001:10001 /valkey /postgres /postgres/password
    volumes:
      - authority:/authority
      - orchestrator:/orchestrator
      - executor:/executor
      - client:/client
      - valkey:/valkey
      - postgres:/postgres

  orchestrator:
    <<: [*locked-down, *orchestrator-image]
    command:
      - serve
      - --listen=0.0.0.0:50051
      - --web-listen=0.0.0.0:8443
      - --http-listen=0.0.0.0:9090
    environment:
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      MATHVOTE_MODEL: ${MATHVOTE_MODEL:-}
      MATHVOTE_TLS_CERT: /secrets/server.crt
      MATHVOTE_TLS_KEY: /secrets/server.key
      MATHVOTE_TENANTS: /secrets/tenants.json
      MATHVOTE_EXECUTOR: executor:50052
      MATHVOTE_EXECUTOR_CA: /secrets/ca.crt
      MATHVOTE_EXECUTOR_CERT: /secrets/orchestrator.crt
      MATHVOTE_EXECUTOR_KEY: /secrets/orchestrator.key
      MATHVOTE_DATA_DIR: /data
      MATHVOTE_VALKEY_URL: valkey://valkey:6379
      MATHVOTE_JOB_STORE: ${JOB_STORE:-postgresql://mathvote@postgres:5432/mathvote}
      PGPASSWORD: ${JOB_STORE_PASSWORD:-}
      PGPASSFILE: /secrets/pgpass
    ports: ["127.0.0.1:${PORT:-50051}:50051", "127.0.0.1:${WEB_PORT:-8443}:8443"]
    networks: [default, sandbox, quotas, jobs]
    volumes: ["orchestrator:/secrets", "models:/cache", "data:/data"]
    tmpfs: [/tmp]
    restart: unless-stopped
    stop_grace_period: 130s
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/readyz')"]
      interval: 5s
      start_period: 1h # The embedded model's download.
    depends_on:
      setup: {condition: service_completed_successfully}
      executor: {condition: service_started}
      valkey: {condition: service_started}
      postgres: {condition: service_started}

  executor:
    <<: *locked-down
    image: mathvote-executor:${TAG:-0.3.0}
    build:
      <<: *build
      target: executor
    command:
      - --listen=0.0.0.0:50052
      - --tls-cert=/secrets/executor.crt
      - --tls-key=/secrets/executor.key
      - --tls-client-ca=/secrets/ca.crt
    networks: [sandbox]
    volumes: ["executor:/secrets:ro"]
    # Runs' scratch folders. A run's files count within its own memory limit.
    tmpfs: ["/tmp:size=3g,mode=1777"]
    mem_limit: 3g
    memswap_limit: 3g
    pids_limit: 1024
    restart: unless-stopped
    stop_grace_period: 65s
    depends_on:
      setup: {condition: service_completed_successfully}

  valkey:
    <<: *locked-down
    image: ${VALKEY_IMAGE:-valkey/valkey:8-alpine}
    user: "10001:10001"
    entrypoint: [valkey-server, --save, "", --protected-mode, "no", --dir, /store, --appendonly, "yes"]
    networks: [quotas]
    volumes: ["valkey:/store"]
    mem_limit: 256m
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}

  postgres:
    <<: *locked-down
    image: ${POSTGRES_IMAGE:-postgres:17-alpine}
    user: "10001:10001"
    entrypoint: [sh, -c, 'PASSWORD=$$(cat /store/password) exec sh /start.sh']
    environment: {PGHOST: /tmp, PGUSER: mathvote}
    networks: [jobs]
    volumes:
      - postgres:/store
      - ./helm/mathvote/files/postgres/start.sh:/start.sh:ro
      - ./helm/mathvote/files/postgres/passwd:/etc/passwd:ro
    tmpfs: [/tmp]
    mem_limit: 1g
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}

  # The command line, with the first tenant's key.
  client:
    <<: [*locked-down, *orchestrator-image]
    profiles: [client]
    entrypoint: [sh, -c, 'MATHVOTE_API_KEY=$$(cat /client/key) exec mathvote "$$@"', sh]
    environment:
      MATHVOTE_SERVER: orchestrator:50051
      MATHVOTE_SERVER_CA: /client/ca.crt
    volumes: ["client:/client:ro"]
    tmpfs: [/tmp]
    depends_on:
      orchestrator: {condition: service_healthy}

networks:
  sandbox: {internal: true}
  quotas: {internal: true}
  jobs: {internal: true}

volumes:
  authority:
  orchestrator:
  executor:
  client:
  models:
  data:
  valkey:
  postgres:
