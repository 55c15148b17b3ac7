"""Slow programs after `|`, failed and denied candidates, and long text in panes."""

import os
import re
import shutil


def test_keys_are_answered_while_a_program_runs_and_its_line_waits(ts, start):
    os.mkfifo(ts.folder / "gate")
    terminal = start()
    terminal.command("layers | cat gate - > out; layers | grep -c 64 > count")
    terminal.wait("cat is running")
    terminal.press("j")
    terminal.wait("Candidates for second")
    assert not (ts.folder / "count").exists()
    (ts.folder / "gate").write_text("open\n")
    terminal.wait("Wrote count.")
    written = (ts.folder / "out").read_text()
    assert written.startswith("open\n") and "second" in written

    terminal.command("layers | cat gate > out; layers > never")
    terminal.wait("cat is running")
    terminal.press("C-c")
    terminal.wait("interrupted")
    terminal.command("layers | cat gate > out")
    terminal.wait("cat is running")
    terminal.quit()
    assert (ts.folder / "out").read_text() == written and not (ts.folder / "never").exists()


def test_a_wrong_or_denied_candidate_says_so(ts, fixtures, terminal):
    (ts.folder / "mine").mkdir()
    for name in "faulty.cl", "wrong_numbers.json":
        shutil.copy(fixtures / "kernels" / "faulty" / name, ts.folder / "mine")
    name = "/a/long/path/that/all/the/layers/share/Last"
    (ts.folder / "net.layers").write_text(f"{name}: conv in=1x4x8x8 out=4 k=3\n")
    terminal.start("--kernels", "mine", "--deny", "conv_[!r]*", "--deny", "convo*", "net.layers")
    terminal.wait(re.compile(r"▸…\S+/Last "), "not known; b times")
    terminal.press("r")
    terminal.wait("only conv_ref passed")
    terminal.press("q", "Enter", "j")
    terminal.wait("last run: wrong", re.compile(r"failed +the output at .* is wrong"))
    terminal.press("j")
    terminal.wait("deny list", "usable once it is allowed")


def test_a_wide_key_bar_has_the_timeline_and_the_report(start):
    terminal = start()
    terminal.resize(200, 50)
    terminal.wait(re.compile(r"B time all .* M timeline  W report"))
