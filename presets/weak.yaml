description: A radio behind a few walls
rate_kbps: 300
delay_ms: 30
jitter_ms: 5
loss_percent: 2
queue_ms: 700

bounds:
  - { alerts_lost: 0 }
  - { sender: defaults, size: 320x240, age_p50_ms: 300, age_p95_ms: 500 }
