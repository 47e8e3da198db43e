description: Wi-Fi in line of sight
rate_kbps: 10000
delay_ms: 10
jitter_ms: 1
queue_ms: 100

bounds:
  - { alerts_lost: 0 }
  - { sender: raw-classic, size: 80x60, age_p50_ms: 85, age_p95_ms: 135, alert_p50_ms: 15, alert_p95_ms: 25 }
  - { sender: defaults, size: 80x60, age_p50_ms: 85, age_p95_ms: 135, alert_p50_ms: 15, alert_p95_ms: 25 }
  - { sender: defaults, size: 320x240, age_p50_ms: 95, age_p95_ms: 140, psnr_db: 40 }
