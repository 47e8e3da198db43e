description: A robot drives away from its radio and comes back
rate_kbps: 400
delay_ms: 30
jitter_ms: 5
# A radio's buffer does not shrink with its rate: this is 175 ms at the top and 1.4 s at the bottom.
queue_bytes: 8750

# Each level has room for one rung of the classic ladder, and not for the next one up.
steps:
  - { at_s: 10, rate_kbps: 280 } # rung 24
  - { at_s: 15, rate_kbps: 190 } # rung 16
  - { at_s: 20, rate_kbps: 100 } # rung 8
  - { at_s: 25, rate_kbps: 50 } # rung 4
  - { at_s: 31, rate_kbps: 100 }
  - { at_s: 37, rate_kbps: 190 }
  - { at_s: 43, rate_kbps: 280 }
  - { at_s: 49, rate_kbps: 400 } # rung 36

bounds:
  - { alerts_lost: 0 }
