# One NATS server and two receivers on one host. docs/how-to/docker.md makes the files in /srv/emberlink.
name: emberlink

x-service: &service
  restart: always
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

x-receiver: &receiver
  <<: *service
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
    args:
      WITH_FFMPEG: ${WITH_FFMPEG:-false}
  init: true
  tmpfs: [/tmp]
  # It holds the broker's password, which a flag would show in `ps`.
  secrets: [site.yaml]
  # Only for the order, so that the broker is stopped last. A receiver runs without it.
  depends_on: [nats]

x-keys: &keys
  type: bind
  source: /srv/emberlink/keys
  target: /etc/emberlink/keys
  read_only: true
  bind: { create_host_path: false }

services:
  nats:
    <<: *service
    image: nats:2.14-alpine
    command: [nats-server, --config, /etc/nats/nats.conf]
    # This port has no TLS, so only programs on this host may reach it.
    ports: ["127.0.0.1:4222:4222"]
    secrets:
      - { source: passwords.conf, target: /etc/nats/passwords.conf }
    volumes:
      - ./nats.conf:/etc/nats/nats.conf:ro
      - ../nats/accounts.conf:/etc/nats/accounts.conf:ro
      - nats:/var/lib/nats

  north:
    <<: *receiver
    hostname: north
    command:
      - recv
      - --config=/run/secrets/site.yaml
      - --key=/etc/emberlink/keys
      - --nats-name=north
      - --listen=0.0.0.0:5600
      - --console=0.0.0.0:8600
      - --console-url=https://${EMBERLINK_HOST:?set it to the name or address by which browsers reach this host}:8600/
    ports: ["5600:5600/udp", "8600:8600"]
    volumes: [*keys, "north:/var/lib/emberlink"]

  south:
    <<: *receiver
    hostname: south
    command:
      - recv
      - --config=/run/secrets/site.yaml
      - --key=/etc/emberlink/keys
      - --nats-name=south
      - --listen=0.0.0.0:5601
      - --console=0.0.0.0:8601
      - --console-url=https://${EMBERLINK_HOST:?set it to the name or address by which browsers reach this host}:8601/
    ports: ["5601:5601/udp", "8601:8601"]
    volumes: [*keys, "south:/var/lib/emberlink"]

# Compose mounts these files as they are, with their owners and modes on the host.
secrets:
  site.yaml: { file: /srv/emberlink/site.yaml }
  passwords.conf: { file: /srv/emberlink/passwords.conf }

volumes:
  nats:
  north:
  south:
