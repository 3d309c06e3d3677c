# A cluster on one machine, with TLS and a token that are made at the first start. See docs/deploy.md.
name: tway

x-locked-down: &locked-down
  user: "65532:65532"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: json-file, options: { max-size: 10m, max-file: "3" } }

x-tway: &tway
  <<: *locked-down
  image: ${TWAY_IMAGE:-localhost/tway}
  pull_policy: never
  depends_on:
    credentials: { condition: service_completed_successfully }

x-coordinator: &coordinator
  <<: *tway
  command: [coordinator]
  restart: unless-stopped
  networks: [default, store]
  volumes: ["client:/credentials/client:ro", "server:/credentials/server:ro"]
  environment:
    TWAY_LISTEN: 0.0.0.0:7470
    TWAY_TOKEN_FILE: /credentials/client/token
    TWAY_TLS_CERT: /credentials/server/cert.pem
    TWAY_TLS_KEY: /credentials/server/key.pem
    TWAY_ETCD: https://etcd:2379
    TWAY_ETCD_CA: /credentials/client/ca.pem
    TWAY_ETCD_CERT: /credentials/server/cert.pem
    TWAY_ETCD_KEY: /credentials/server/key.pem

x-access: &access
  TWAY_TOKEN_FILE: /credentials/client/token
  TWAY_TLS_CA: /credentials/client/ca.pem

x-coordinators: &coordinators https://coordinator-a:7470,https://coordinator-b:7470

x-etcd: &etcd
  <<: *locked-down
  image: ${ETCD_IMAGE:-gcr.io/etcd-development/etcd:v3.5.21}
  networks: [store]
  volumes: ["client:/credentials/client:ro", "server:/credentials/server:ro", "data:/data"]
  depends_on:
    credentials: { condition: service_completed_successfully }

services:
  credentials:
    <<: *tway
    build:
      context: ../..
      args: [BUILD_IMAGE]
    depends_on: {}
    entrypoint: [/usr/local/bin/tway, credentials, /credentials, "--host=coordinator-a,coordinator-b,etcd"]
    network_mode: none
    # Mounting `data` here first gives it an owner that is not root.
    volumes: ["client:/credentials/client", "server:/credentials/server", "data:/data"]

  etcd:
    <<: *etcd
    entrypoint: [/usr/local/bin/etcd]
    command:
      - --data-dir=/data/${ETCD_FOLDER:-etcd}
      - --listen-client-urls=https://0.0.0.0:2379
      - --advertise-client-urls=https://etcd:2379
      - --cert-file=/credentials/server/cert.pem
      - --key-file=/credentials/server/key.pem
      - --trusted-ca-file=/credentials/client/ca.pem
      - --client-cert-auth
      - --auto-compaction-retention=10m
    restart: unless-stopped

  coordinator-a:
    <<: *coordinator
    ports: ["127.0.0.1:${TWAY_PORT_A:-7470}:7470"]

  coordinator-b:
    <<: *coordinator
    ports: ["127.0.0.1:${TWAY_PORT_B:-7471}:7470"]

  worker:
    <<: *tway
    command: [worker]
    restart: unless-stopped
    scale: ${TWAY_WORKERS:-2}
    # A worker starts as many threads as it has CPUs.
    cpus: ${TWAY_WORKER_CPUS:-1}
    volumes: ["client:/credentials/client:ro"]
    environment:
      <<: *access
      TWAY_COORDINATOR: *coordinators

  # These two are for `docker compose run --rm`.
  client:
    <<: *tway
    profiles: [tools]
    depends_on: {}
    volumes: ["client:/credentials/client:ro"]
    environment:
      <<: *access
      TWAY_CLUSTER: *coordinators

  etcdctl:
    <<: *etcd
    profiles: [tools]
    depends_on: {}
    entrypoint: [/usr/local/bin/etcdctl]
    environment:
      ETCDCTL_ENDPOINTS: https://etcd:2379
      ETCDCTL_CACERT: /credentials/client/ca.pem
      ETCDCTL_CERT: /credentials/server/cert.pem
      ETCDCTL_KEY: /credentials/server/key.pem

networks:
  store: { internal: true }

volumes:
  client:
  server:
  data:
