# Two replicas on PostgreSQL, S3 and Trino, with Kafka and Prometheus, on one machine. Run ./setup.sh first.
# Ports are published on loopback alone. Inside the stack's network nothing is encrypted, and Trino, Kafka and
# SeaweedFS's own ports ask for no password.
name: nayose

x-hub: &hub
  image: nayose
  pull_policy: never
  command: [serve, --listen, ":8080", --plain-http]
  environment:
    NAYOSE_CONFIG: /etc/nayose/nayose.yaml
    NAYOSE_DATABASE_FILE: /run/secrets/database_url
    NAYOSE_SECRET_FILE: /run/secrets/tokenising_secret
    NAYOSE_BLOBS: s3://nayose/hub?endpoint=http://s3:8333&plain_http=true
    NAYOSE_TRINO: http://nayose@trino:8080?catalog=hive&schema=nayose
  env_file: [secrets/s3.env]
  secrets: [database_url, tokenising_secret]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  healthcheck:
    # The image has no HTTP client.
    test: [CMD, bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/8080 && printf "GET /readyz HTTP/1.0\r\n\r\n" >&3 && head -n 1 <&3 | grep -q " 200 "']
    interval: 10s
    timeout: 5s
    start_period: 1m
  depends_on:
    postgres: {condition: service_healthy}
    s3: {condition: service_healthy}
    trino: {condition: service_healthy}

x-configuration: &configuration ${NAYOSE_CONFIG_FOLDER:-../../examples/vending}:/etc/nayose:ro

services:
  hub-1:
    <<: *hub
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
      args: {BINARY: "${NAYOSE_BINARY:-source}"}
    ports: ["127.0.0.1:8080:8080"]
    volumes: [*configuration, "hub-1:/var/lib/nayose"]

  hub-2:
    <<: *hub
    ports: ["127.0.0.1:8081:8080"]
    volumes: [*configuration, "hub-2:/var/lib/nayose"]

  postgres:
    image: postgres:15
    command: [postgres, -c, max_connections=300]
    environment: {POSTGRES_USER: nayose, POSTGRES_PASSWORD_FILE: /run/secrets/database_password}
    secrets: [database_password]
    shm_size: 1g
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nayose]
      interval: 5s
      start_period: 1m

  s3:
    image: chrislusf/seaweedfs:4.18
    command: [server, -ip=s3, -ip.bind=0.0.0.0, -volume.max=0, -master.volumeSizeLimitMB=1024, -s3, -s3.config=/run/secrets/s3_identities]
    secrets: [s3_identities]
    volumes: ["s3:/data"]
    restart: unless-stopped
    healthcheck:
      # It is well once the hub's bucket is there.
      test: [CMD-SHELL, 'printf "s3.bucket.create -name nayose\n" | weed shell -master s3:9333; printf "s3.bucket.list\n" | weed shell -master s3:9333 | grep -q nayose']
      interval: 30s
      timeout: 20s
      start_period: 2m

  trino:
    image: trinodb/trino:434
    env_file: [secrets/s3.env]
    volumes: ["./hive.properties:/etc/trino/catalog/hive.properties:ro"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, /usr/lib/trino/bin/health-check]
      interval: 10s
      start_period: 3m

  # Subscribers and pulls reach it at kafka:9092.
  kafka:
    image: apache/kafka:3.9.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    secrets: [monitor_token]
    volumes:
      - ../prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

secrets:
  database_password: {file: secrets/database_password}
  database_url: {file: secrets/database_url}
  tokenising_secret: {file: secrets/tokenising_secret}
  s3_identities: {file: secrets/s3_identities.json}
  monitor_token: {file: secrets/monitor_token}

volumes: {hub-1: {}, hub-2: {}, postgres: {}, s3: {}, kafka: {}, prometheus: {}}
