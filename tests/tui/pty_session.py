"""The explorer on a bare pseudo-terminal, for many more keys than tmux could be asked to send."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from terminal import PATIENCE_SECONDS


class PtySession:
    def __init__(self, command, folder, env, width=80, height=24):
        self.master, self.slave = os.openpty()
        self.resize(width, height)
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=env | {"TERM": "xterm-256color", "INPUTRC": "/dev/null"},
            stdin=self.slave,
            stdout=self.slave,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def resize(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def send(self, text):
        os.write(self.master, text.encode(errors="surrogateescape"))

    def read(self, seconds):
        """What it writes first within that time."""
        ready = select.select([self.master], [], [], seconds)[0]
        return os.read(self.master, 1 << 16) if ready else b""

    def read_until(self, text):
        output, deadline = b"", time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in output:
            assert self.process.poll() is None, self.process.stderr.read().decode()
            assert time.monotonic() < deadline, f"waited in vain for {text!r}"
            output += self.read(0.1)

    def wait_until_taken(self):
        """Waits until it has read all that was sent. Returns False if it has ended instead."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while select.select([self.slave], [], [], 0)[0] and self.process.poll() is None:
            assert time.monotonic() < deadline, "it no longer takes keys"
            self.read(0.001)
        self.read(0)
        return self.process.poll() is None

    def finish(self):
        """Ends it as a service manager would. Returns its status and its standard error."""
        self.process.terminate()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            self.read(0.02)
        self.process.kill()
        errors = self.process.communicate()[1].decode(errors="replace")
        os.close(self.master)
        os.close(self.slave)
        return self.process.returncode, errors
