"""Runs a command in a terminal of 30 rows. At one line of input it suspends the terminal, and then sends SIGTERM."""

import fcntl
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})

while sys.stdin not in select.select([terminal, sys.stdin], [], [])[0]:
    os.write(2, os.read(terminal, 65536))
os.write(terminal, b"\x13")
time.sleep(1)
os.kill(pid, signal.SIGTERM)
signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
signal.alarm(30)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
