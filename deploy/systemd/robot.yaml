# /etc/emberlink/robot.yaml. The service itself names the socket and the stop file.
to: base.example.org:5600
# Or, in place of `to`:
# relay: relay.example.org:5600
key: robot.key

# To use Wi-Fi, with a metered modem for when it fails:
# interfaces: [wlan0]
# backup_interfaces: [wwan0]

# Without a source, the robot's programs can offer frames on the socket.
source: /dev/video0

# For a Lepton 3.5 on a PureThermal board:
# pixel_format: gray16le
# size: 160x120
# thermal_units: centikelvin
# alert_above: 50C

# To let the operator fetch and put files:
# share: /var/log/robot
# inbox: /var/lib/emberlink/inbox

commands:
  drive: { budget_ms: 400, deadman_ms: 800 }
