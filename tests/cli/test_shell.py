"""The readline shell, on a pseudo-terminal."""

import json
import os
import pty
import select
import signal

import pytest

PROMPT = "tunescope> "
EDIT = "cache set --units 24 1 some_kernel 0"


class Shell:
    def __init__(self, ts, *words):
        self.master, terminal = pty.openpty()
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        self.program = ts.start("--shell", *words, env={"TERM": "dumb"}, **streams)
        os.close(terminal)
        self.unread = ""
        self.expect(PROMPT)

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.master], [], [], 120)[0], self.unread
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        before, _, self.unread = self.unread.partition(text)
        return before

    def type(self, keys, until=PROMPT):
        os.write(self.master, keys.encode())
        return self.expect(until)


@pytest.fixture
def shell(ts):
    started = []

    def start(*words):
        started.append(Shell(ts, *words))
        return started[-1]

    yield start
    for each in started:
        each.program.kill()
        each.program.wait()
        os.close(each.master)


def test_completion_and_a_history_that_outlives_the_shell(shell, fixtures):
    options = ["--device", fixtures / "profiles/gpu.json", "--open", "example:resnet50"]
    first = shell(*options)
    assert "fc in=1x2048 out=1000" in first.type("expl\tfc1\t--br\t\n")
    assert "did you mean" in first.type("layesr\n")
    os.write(first.master, b"\x04")
    assert first.program.wait() == 0
    assert "fc in=1x2048 out=1000" in shell(*options).type("\x10\x10\n")


def test_an_interrupt_clears_the_line_and_the_shell_goes_on(shell):
    session = shell()
    session.type("nonsense", until="nonsense")
    session.program.send_signal(signal.SIGINT)
    session.expect(PROMPT)
    assert "The mode is default" in session.type("mode\n")


@pytest.mark.parametrize("answer, entries", [("y", 1), ("n", 0)])
def test_quitting_with_unsaved_edits_asks(ts, shell, answer, entries):
    (ts.folder / "c.json").write_text(json.dumps({"24": {}}))
    session = shell("--cache", "c.json")
    session.type(EDIT + "\n")
    session.type("quit\n", until="[c]ancel: ")
    session.type("c\n")
    session.type("quit\n", until="[c]ancel: ")
    os.write(session.master, answer.encode() + b"\n")
    assert session.program.wait() == 0
    assert ts.json("cache", "stats", "c.json")["entries"] == entries


def test_a_hang_up_keeps_the_edits_for_the_next_start(ts, shell):
    (ts.folder / "c.json").write_text(json.dumps({"24": {}}))
    session = shell("--cache", "c.json")
    session.type(EDIT + "\n")
    session.program.send_signal(signal.SIGHUP)
    assert session.program.wait() == 130
    assert ts.json("cache", "stats", "c.json")["entries"] == 0
    ts.run("--cache", "c.json", "cache", "recover")
    assert ts.json("cache", "stats", "c.json")["entries"] == 1
