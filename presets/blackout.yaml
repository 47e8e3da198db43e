description: The deep link, cut twice for three seconds
rate_kbps: 100
delay_ms: 100
jitter_ms: 10
loss_percent: 10
queue_ms: 700
outages:
  - { at_s: 15, for_s: 3 }
  - { at_s: 30, for_s: 3 }

bounds:
  - { alerts_lost: 0 }
  - { sender: raw-classic, size: 80x60, recovery_s: 1.5 }
  - { sender: defaults, recovery_s: 0.7 }
