"""Sizes, locales, the mouse, stray input, and giving the terminal back."""

import os
import re
import signal
import time
import unicodedata
from pathlib import Path

import pytest


def test_every_empty_view_says_what_to_do(ts, without_drivers, terminal):
    (ts.folder / "empty.json").write_text("")
    terminal.start("empty.json", until="This cache is empty")
    for key, advice in zip("1235", ("Press o", "Press o", "Press T", "Press o"), strict=True):
        terminal.press(key)
        terminal.wait(f"[{key} ", advice)


def test_the_example_opens_by_default_even_without_a_driver(without_drivers, terminal):
    terminal.start(until="example:resnet50")
    terminal.wait("res2a_1", "OpenCL")
    terminal.quit()


def test_changes_to_the_example_are_unsaved_work(without_drivers, terminal):
    terminal.start(until="example:resnet50")
    terminal.command("layer add mine fc in=1x8 out=8")
    terminal.wait("▸mine")
    terminal.press("q")
    terminal.wait("unsaved changes to the layers")
    terminal.quit("n")


def test_help_has_the_keys_of_the_view(start):
    terminal = start("cache.json")
    terminal.press("?")
    terminal.wait(re.compile(r"d Delete +Delete it.*:cache rm"))
    terminal.press("G")
    terminal.wait("Ctrl-z")


def test_a_small_terminal_gets_a_message_and_resizing_keeps_the_place(start):
    terminal = start("cache.json")
    terminal.press("j")
    terminal.wait("Row 2 ")
    terminal.resize(60, 20)
    terminal.wait("too small", "60x20")
    terminal.resize(160, 48)
    lines = terminal.wait("Row 2 ", "q quit").splitlines()
    assert (len(lines), len(lines[1])) == (48, 160)


def test_the_mouse_picks_tabs_rows_and_keys(start):
    terminal = start("net.layers", "cache.json")
    terminal.click("second")
    terminal.wait("Candidates for second")
    terminal.click("Cache")
    terminal.wait("Row 1 ")
    terminal.type("\x1b[<65;20;6M")
    terminal.wait("Row 4 ")
    terminal.click("delete")
    terminal.wait(":cache rm --units 24 1003")


def test_pastes_and_unknown_sequences_do_nothing(start):
    terminal = start("cache.json")
    for bracketed in (True, False):
        terminal.paste("ddquit and\nwrite\n", bracketed)
        terminal.wait("pasted text is ignored")
        terminal.press("k")
        terminal.wait(without="pasted text")
    terminal.type("\x1b[1;2d\x1b]11;rgb:dddd/dddd/dddd\a\x1bP>|dq\x1b\\\x1bd\x1b[?1;2q")
    terminal.type(":")
    terminal.paste("cache rm --rows 1\nquit\n")
    terminal.wait(":cache rm --rows 1;quit;", "12 entries")
    terminal.press("C-c", "j")
    terminal.wait("Row 2 ", "12 entries", without="unsaved")


def test_ascii_and_no_colour(start):
    terminal = start(env="LC_ALL=C NO_COLOR=1")
    terminal.press("Enter", "G")
    terminal.wait(">x ", "Why not")
    styled = terminal.screen(styled=True)
    assert styled.isascii()
    assert "\x1b[7m" in styled and not re.search(r"\x1b\[[34][0-8]", styled)


def test_wide_and_control_characters_line_up(ts, start):
    (ts.folder / "odd.json").write_text(
        '{"24": {"1": ["畳み込み' + "層" * 40 + '", 1], "2": ["bell\\u0007\\u001b[2J", 2]}}'
    )
    lines = start("odd.json", until="畳み込み").wait("bell\\x07\\x1b[2J").splitlines()
    widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in lines]
    assert set(widths[1:-2]) == {80}


def test_ctrl_c_and_ctrl_z_give_the_terminal_back(start):
    terminal = start()
    terminal.press("C-z")
    terminal.wait("Stopped")
    terminal.assert_restored()
    terminal.type('clear; fg; echo "status $?."\r')
    terminal.wait("Candidates for first")
    terminal.press("j")
    terminal.wait("Candidates for second")
    terminal.quit("C-c", status=130)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT])
def test_a_crash_gives_the_terminal_back(start, number):
    # A sanitizer would report the crash as a finding.
    terminal = start(env="ulimit -c 0; ASAN_OPTIONS=handle_segv=0:handle_abort=0")
    os.kill(terminal.pid(), number)
    terminal.wait(f"status {128 + number}.")
    terminal.assert_restored()


def test_a_terminal_that_cannot_draw_is_refused(start):
    start(env="TERM=dumb", until="status 2.").wait("--shell")


def test_an_idle_explorer_sleeps(start):
    terminal = start("net.layers", "cache.json")
    status = Path(f"/proc/{terminal.pid()}/status")

    def sleeps_through_a_second(_):
        before = re.findall(r"State.*|.*ctxt_switches.*", status.read_text())
        time.sleep(1.1)
        after = re.findall(r"State.*|.*ctxt_switches.*", status.read_text())
        return before == after and "sleeping" in after[0]

    terminal.wait_until(sleeps_through_a_second, "a second without waking")


def test_every_file_that_fails_at_the_start_is_named(ts, start):
    (ts.folder / "broken.onnx").write_text("nonsense")
    terminal = start("broken.onnx", "absent.layers", "net.layers", until="absent.layers: No such")
    terminal.wait("broken.onnx", "Candidates for first")


def test_a_terminal_with_one_screen_gets_a_fresh_line_back(start):
    terminal = start(env="TERM=vt100")
    terminal.press("q")
    terminal.wait(re.compile(r"^ Enter candidates.*\nstatus 0\.$", re.MULTILINE))


def test_it_takes_keys_again_after_sigstop(start):
    terminal = start()
    os.kill(terminal.pid(), signal.SIGSTOP)
    terminal.wait("Stopped")
    terminal.type("clear; fg\r")
    terminal.wait("Candidates for first", without="Stopped")
    terminal.press("j")
    terminal.wait("Candidates for second")


def test_a_pasted_line_break_does_not_spoil_a_filter(start):
    terminal = start("cache.json")
    terminal.press("/")
    terminal.paste("kernel_odd\n")
    terminal.wait("6 matches")


def test_a_paste_that_is_cut_says_so_and_runs_only_once_it_is_edited(ts, start):
    terminal = start()
    terminal.press(":")
    (ts.folder / "long").write_text("#" * 2**14 + "beyond")
    terminal.tmux("load-buffer", ts.folder / "long", ";", "paste-buffer", "-dp")
    terminal.press("Enter")
    terminal.wait("The paste was cut at 16 KiB")
    terminal.press("x")
    terminal.wait("#x", without="was cut")
    terminal.press("Enter")
    terminal.quit()
    assert (ts.folder / "data/tunescope/history").read_text() == "#" * 2**14 + "x\n"
