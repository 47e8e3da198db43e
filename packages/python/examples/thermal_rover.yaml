# For `emberlink send HOST:PORT --key robot.key --socket robot.sock --config thermal_rover.yaml`
name: rover
thermal_units: centikelvin
alert_above: 50C
