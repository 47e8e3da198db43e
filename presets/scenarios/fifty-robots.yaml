description: Fifty robots each report 200 bytes ten times a second
link: good
shared_link: true
duration_s: 60
robots: 50

traffic:
  - { tag: state, model: periodic, size_bytes: 200, period_ms: 100 }

bounds:
  - { missed_percent: 0, delay_p99_ms: 50 }
