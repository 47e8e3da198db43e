"""Plays a Lepton's recording and drives pretend motors: thermal_rover.py robot.sock walk_160x120.gray16le"""

import itertools
import sys
import time
from pathlib import Path

import emberlink


def drive(command: emberlink.Command) -> None:
    if command.name == "drive":
        print("motors at", command.data["forward"], "turning", command.data["turn"], flush=True)


def halt(failsafe: emberlink.Failsafe) -> None:
    print("motors stopped:", failsafe.reason, flush=True)


recording, length = Path(sys.argv[2]).read_bytes(), 160 * 120 * 2
with emberlink.Robot(sys.argv[1], on_command=drive, on_failsafe=halt) as robot:
    for start in itertools.cycle(range(0, len(recording), length)):
        robot.offer_frame(recording[start:start + length], (160, 120), "gray16le")
        robot.telemetry("frame", start // length)
        time.sleep(1 / 8.7)
