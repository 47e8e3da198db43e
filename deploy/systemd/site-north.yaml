# /etc/emberlink/site-north.yaml, for emberlink-recv@north. Each receiver on a host needs its own ports and folder.
listen: 0.0.0.0:5600
key: keys
state_dir: /var/lib/emberlink-north

console: 0.0.0.0:8600
# The other receivers' consoles link to this address.
console_url: https://base.example.org:8600/

nats_name: north
# This is a secret, so only the user emberlink may read this file.
nats:
  - tls://receiver:PASSWORD@nats1.example.org
  - tls://nats2.example.org
  - tls://nats3.example.org
nats_ca: nats-ca.pem
