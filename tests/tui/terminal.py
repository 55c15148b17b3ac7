"""A real terminal for the explorer: a shell in a tmux server of its own."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

# Generous, for a loaded machine and the sanitizers. Only a failing test waits this long.
PATIENCE_SECONDS = float(os.environ.get("TUNESCOPE_PATIENCE", 180))


class Terminal:
    def __init__(self, program, folder, env, width=80, height=24):
        self.program = program
        self.sockets = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.env = {name: value for name, value in env.items() if name not in ("TMUX", "NO_COLOR")}
        self.env |= {"PS1": "shell$ ", "HISTFILE": "/dev/null", "INPUTRC": "/dev/null"}
        size = ["-x", width, "-y", height]
        self.tmux("new-session", "-d", *size, "-c", folder, "bash", "--norc", "--noprofile")
        self.tmux("set", "status", "off")
        self.resize(width, height)
        self.wait("shell$")

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.sockets.name}/tmux"]
        command += map(str, words)
        return subprocess.check_output(command, env=self.env, encoding="utf-8")

    def close(self):
        self.tmux("kill-server")
        self.sockets.cleanup()

    def start(self, *words, env="", until="1 Devices"):
        """Runs the program from the shell, which then says how it ended."""
        command = shlex.join([str(self.program), *map(str, words)])
        self.type(f'clear; {env} {command}; echo "status $?."')
        self.press("Enter")
        return self.wait(until)

    def variable(self, name):
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def pid(self):
        shell = self.variable("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()[0])

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def paste(self, text, bracketed=True):
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-dp" if bracketed else "-d")

    def command(self, line):
        self.type(f":{line}\r")

    def filter(self, text):
        self.type(f"/\x15{text}\r")

    def click(self, text):
        """Clicks the first place that shows the text."""
        lines = self.wait(text).splitlines()
        y = next(y for y, line in enumerate(lines) if text in line)
        place = f"0;{lines[y].index(text) + 1};{y + 1}"
        self.type(f"\x1b[<{place}M\x1b[<{place}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def screen(self, styled=False):
        return self.tmux("capture-pane", "-peN" if styled else "-p")

    def wait_until(self, holds, what):
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.01
        while not holds(screen := self.screen()):
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{screen}"
            time.sleep(pause := min(pause * 1.5, 0.25))
        return screen

    def wait(self, *wanted, without=None):
        """The screen, once it has every text or compiled pattern at the same time."""
        patterns = [re.compile(re.escape(w)) if isinstance(w, str) else w for w in wanted]

        def holds(screen):
            return all(p.search(screen) for p in patterns) and not (without and without in screen)

        return self.wait_until(holds, f"{wanted} without {without!r}")

    def assert_restored(self):
        """That the shell's screen is back, with a cursor, no mouse reports and its usual modes."""
        flags = "alternate_on", "mouse_any_flag", "mouse_sgr_flag", "cursor_flag"
        assert [self.variable(flag) for flag in flags] == ["0", "0", "0", "1"]

    def quit(self, *keys, status=0):
        self.press(*keys or "q")
        self.wait(f"status {status}.")
        self.assert_restored()
