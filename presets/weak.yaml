description: A radio behind a few walls
rate_kbps: 300
delay_ms: 30
jitter_ms: 5
loss_percent: 2
queue_ms: 700

bounds:
  - { alerts_lost: 0 }
  - { sender: defaults, age_p50_ms: 190, age_p95_ms: 270 }
