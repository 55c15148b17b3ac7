"""The readline shell, on a pseudo-terminal."""

import json
import os
import pty
import re
import select
import signal

import pytest

PROMPT = "tunescope> "
EDIT = "cache set --units 24 1 some_kernel 0"


class Shell:
    def __init__(self, ts, *words, **env):
        self.master, terminal = pty.openpty()
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        env = {"TERM": "dumb", "INPUTRC": "/dev/null"} | env
        self.program = ts.start("--shell", *words, env=env, **streams)
        os.close(terminal)
        self.unread = ""
        self.greeting = self.expect(PROMPT)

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

    def start(*words, **env):
        started.append(Shell(ts, *words, **env))
        return started[-1]

    yield start
    for each in started:
        each.program.terminate()
        status = each.program.wait()
        os.close(each.master)
        assert status in (0, 130)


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
    session.type("jobs\n")
    # Also out of a search, after which the history starts at its end again.
    session.type("\x12m", until="mode")
    session.program.send_signal(signal.SIGINT)
    session.expect("\n" + PROMPT)
    assert "No jobs" in session.type("\x10\n")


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


def test_unsaved_layers_are_neither_left_nor_replaced_unasked(ts, shell):
    session = shell()
    session.type("layer add mine fc in=1x8 out=2\n")
    for command in ("quit", "open example:resnet50; mode", "--open example:resnet50 mode"):
        session.type(command + "\n", until="[y/N] ")
        assert "The mode is" not in session.type("\n")
    session.type("layer save mine.layers\n")
    assert "mine:" in (ts.folder / "mine.layers").read_text()
    session.type("layer add more fc in=1x8 out=3\n")
    session.type("open mine.layers\n", until="[y/N] ")
    assert "Opened 1 layer" in session.type("y\n")
    session.type("layer add more fc in=1x8 out=3\n")
    session.type("quit\n", until="[y/N] ")
    os.write(session.master, b"Y\n")
    assert session.program.wait() == 0


def test_a_piped_shell_takes_no_command_for_an_answer(ts):
    commands = "layer add mine fc in=1x8 out=2\nopen example:resnet50\nmode\n"
    assert "The mode is" in ts.run("--shell", stdin=commands).stdout


def test_quitting_with_unsaved_picks_asks(ts, shell):
    for index, name in enumerate("ab"):
        (ts.folder / f"{name}.json").write_text(json.dumps({"24": {"1": ["kernel", index]}}))
    session = shell()
    session.type("merge open a.json b.json; merge pick 1 2\n")
    assert "`merge save`" in session.type("quit\n", until="[y/N] ")
    os.write(session.master, b"\x04")
    assert session.program.wait() == 0
    assert ts.json("recover")["has_merge"]


def test_a_hang_up_keeps_the_edits_for_the_next_start(ts, shell):
    (ts.folder / "c.json").write_text(json.dumps({"24": {}}))
    session = shell("--cache", "c.json")
    session.type(EDIT + "\n")
    session.program.send_signal(signal.SIGHUP)
    assert session.program.wait() == 130
    assert ts.json("cache", "stats", "c.json")["entries"] == 0
    ts.run("--cache", "c.json", "cache", "recover")
    assert ts.json("cache", "stats", "c.json")["entries"] == 1


def test_a_hang_up_keeps_the_layers_too(ts, shell):
    session = shell()
    session.type("layer add mine fc in=1x8 out=2\n")
    session.program.send_signal(signal.SIGHUP)
    assert session.program.wait() == 130
    assert "`recover`" in shell().greeting
    ts.run("cache", "recover", status=1)
    assert "unsaved layers" in ts.error("-c", "layer add other fc in=1x4 out=2; recover")
    # They are offered until they are saved.
    ts.run("recover")
    ts.run("-c", "recover; layer save mine.layers")
    assert (ts.folder / "mine.layers").read_text() == "mine: fc in=1x8 out=2\n"
    ts.run("recover", status=1)


def test_a_hang_up_keeps_the_picks_of_a_merge_with_a_base(ts, shell):
    for index, name in enumerate(("base", "a", "b")):
        (ts.folder / f"{name}.json").write_text(json.dumps({"24": {"1": ["kernel", index]}}))
    session = shell()
    session.type("merge open a.json b.json --base base.json; merge pick 1 2\n")
    session.program.send_signal(signal.SIGHUP)
    assert session.program.wait() == 130
    ts.run("-c", "recover; merge save -o merged.json")
    assert json.loads((ts.folder / "merged.json").read_text()) == {"24": {"1": ["kernel", 2]}}


def test_a_recovered_pick_follows_its_entry(ts, shell):
    def write_sides(*keys):
        for index, name in enumerate("ab"):
            entries = {key: ["kernel", index] for key in keys}
            (ts.folder / f"{name}.json").write_text(json.dumps({"24": entries}))

    write_sides("2", "3")
    session = shell()
    session.type("merge open a.json b.json; merge pick 1 2; merge pick 2 2\n")
    session.program.send_signal(signal.SIGHUP)
    assert session.program.wait() == 130
    write_sides("1", "2")
    recovered, listed = ts.objects("-c", "recover; merge list")
    assert "1 of the picks" in recovered["notes"][0]
    assert [(row["key"], row.get("side")) for row in listed["rows"]] == [("1", None), ("2", 2)]


def test_work_that_cannot_be_kept_is_reported(ts, shell):
    (ts.folder / "data").touch()
    session = shell("--cache", "c.json")
    session.type(f"{EDIT}; layer add mine fc in=1x8 out=2\n")
    session.program.send_signal(signal.SIGTERM)
    assert "the cache's edits are lost" in session.expect("unsaved work is lost")


def test_the_end_of_input_at_the_question_keeps_the_edits(ts, shell):
    session = shell("--cache", "c.json")
    session.type(EDIT + "\n")
    session.type("\x04", until="[c]ancel: ")
    session.type("\x04", until="edits are kept")
    assert session.program.wait() == 0
    assert "cache recover" in shell().greeting


def test_awkward_names_are_completed_as_they_must_be_typed(ts, shell):
    (ts.folder / "my nets").mkdir()
    (ts.folder / "my nets/l'été; #1.layers").write_text("my head: fc in=1x8 out=2\n")
    session = shell(HOME=str(ts.folder))
    for keys in ("my\tl\t", "'my n\tl\t", '"my n\tl\t', "my\\ nets/l\\'\t", "~/my\tl\t"):
        assert "Opened 1 layer" in session.type(f"open {keys}\n"), keys
    for keys in ("m\t", "my\\ \t", "'my \t"):
        assert "my head: fc in=1x8 out=4" in session.type(f"layer set {keys} out=4\n"), keys


def test_the_history_file_as_people_save_it(ts, shell):
    path = ts.folder / "data/tunescope/history"
    path.parent.mkdir(parents=True)
    path.write_text("\ufeffmode\r\n\r\n \t\r\nhelp é")
    session = shell()
    assert "The mode is default" in session.type("\x10\x10\n")
    assert path.read_text() == "mode\nhelp é\nmode\n"

    path.write_text("".join(f"line {number}\n" for number in range(2100)))
    shell()
    assert path.read_text().splitlines() == [f"line {number}" for number in range(100, 2100)]

    os.truncate(path, 2**26 + 1)
    assert "unknown command" not in shell().type("\x10\n")


def test_inputrc_applies_by_the_program_s_name(ts, shell):
    (ts.folder / "inputrc").write_text('$if tunescope\n"\\C-o": "mode\\n"\n$endif\n')
    assert "The mode is default" in shell(INPUTRC="inputrc").type("\x0f")


def test_a_background_job_answers_above_the_line_being_typed(ts, shell):
    os.mkfifo(ts.folder / "slow.json")
    session = shell()
    session.type("cache stats slow.json --background\n")
    assert "cache stats slow.json" in session.type("jobs\n")
    session.type("mo", until="mo")
    (ts.folder / "slow.json").write_text('{"24": {"1": ["late_kernel", 0]}}')
    session.expect("late_kernel")
    session.expect(PROMPT + "mo")
    assert "The mode is default" in session.type("de\n")
    assert "never closed" in session.type("mode 'a\n")


def test_a_terminal_outside_utf8_gets_ascii(shell, fixtures):
    session = shell("--device", fixtures / "profiles/gpu.json", LC_ALL="C")
    text = session.type("explain fc in=1x8 out=2\n")
    assert text.isascii() and "* fc_" in text


def test_a_bar_shows_progress_and_ctrl_c_cancels_only_the_command(ts, shell, fixtures):
    toy = ["--kernels", fixtures / "kernels/toy", "--force", "toy"]
    session = shell(*toy, TERM="vt100")
    session.type("tune 'fc in=1x8 out=8' --budget 2h\n", until="\r[")
    assert re.match(r"[#.]{20}\] +\d+%  [12]:\d\d:\d\d left", session.expect("\x1b[K"))
    session.program.send_signal(signal.SIGINT)
    session.expect(PROMPT)
    assert "No jobs are running" in session.type("jobs\n")
