# /etc/emberlink/relay.yaml
listen: 0.0.0.0:5600

# A folder with NAME.token for each pair, from `emberlink token`.
token: tokens
