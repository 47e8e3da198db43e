description: Pickers and forklifts share one access point, and send scans and photos that are of no use late
link: { rate_kbps: 8000, delay_ms: 8, jitter_ms: 3, loss_percent: 1, queue_ms: 100 }
shared_link: true
duration_s: 30

robots:
  picker: 8
  forklift: 2

traffic:
  - tag: scan
    model: periodic
    size_bytes: 4000
    period_ms: 200
    jitter_ms: 10
    priority: 7
    deadline_ms: 250
  - tag: photo
    robots: picker
    model: bursty
    size_bytes: 30000
    mean_on_ms: 2000
    mean_off_ms: 6000
    rate_hz: 1
    burst_size: 2
    priority: 3
    deadline_ms: 3000
  - tag: fork_view
    robots: forklift
    model: video
    fps: 10
    gop: 20
    i_frame_bytes: 12000
    p_frame_bytes: 2000
    deadline_ms: 500
  - tag: route
    direction: down
    model: periodic
    size_bytes: 300
    period_ms: 1000
    deadline_ms: 500

bounds:
  - { missed_percent: 5 }
  - { tag: scan, delay_p95_ms: 200 }
