# One Prometheus over any number of receivers: list each one's --metrics address.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: emberlink
    static_configs:
      - targets: ["127.0.0.1:9464"]
