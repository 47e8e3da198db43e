"""Runs a command in a terminal, takes the terminal away at one line of input, and stops the command at the next."""

import os
import pty
import select
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvpe(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})

while terminal in select.select([terminal, sys.stdin], [], [])[0]:
    os.write(2, os.read(terminal, 65536))
sys.stdin.readline()
os.close(terminal)
os.kill(pid, signal.SIGWINCH)
print("hung up", file=sys.stderr, flush=True)

sys.stdin.readline()
os.kill(pid, signal.SIGTERM)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
