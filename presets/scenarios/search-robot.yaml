description: One robot searches a building with a thermal camera, driven by an operator outside
link: deep
duration_s: 60

robots:
  searcher: { camera: walkthrough }

traffic:
  - { tag: drive, kind: command, model: periodic, period_ms: 100, size_bytes: 24, deadline_ms: 400 }
  - { tag: pose, kind: telemetry, model: periodic, period_ms: 500, jitter_ms: 20, size_bytes: 60, deadline_ms: 1500 }
  - {
      tag: gas,
      kind: alert,
      model: bursty,
      mean_on_ms: 3000,
      mean_off_ms: 9000,
      rate_hz: 1,
      size_bytes: 40,
      deadline_ms: 1000,
    }
  - {
      tag: identify,
      kind: request,
      model: periodic,
      period_ms: 3000,
      size_bytes: 400,
      answer_bytes: 60,
      work_ms: 80,
      deadline_ms: 1500,
    }
  - { tag: person, kind: alert, model: event, trigger: person_found, size_bytes: 80 }
  - { tag: snapshot, model: event, trigger: person_found, size_bytes: 4000, deadline_ms: 10000 }

triggers:
  - { name: person_found, at_s: 20, id: room-2 }
  - { name: person_found, at_s: 45, id: stairwell }

bounds:
  - { age_p50_ms: 780, age_p95_ms: 1400 }
  - { tag: drive, missed_percent: 2 }
  - { tag: gas, missed_percent: 0 }
  - { tag: snapshot, missed_percent: 0 }
  - { event_delay_ms: 500 }
