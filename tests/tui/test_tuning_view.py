"""Tuning from the explorer, on a real device."""

import re

import pytest


@pytest.fixture
def start_on_device(ts, fixtures, terminal):
    """Allows only the named test kernels, which build quickly."""

    def start(*kernels):
        (ts.folder / "net.layers").write_text(
            "small: fc in=1x8 out=8\nwide: conv in=1x2x6x8 out=2 k=3\n"
        )
        words = [f"--kernels={fixtures / 'kernels' / name}" for name in ("toy", "faulty")]
        words += [f"--force={kernel}" for kernel in kernels]
        terminal.start(*words, "--cache", "mine.json", "net.layers", until="Candidates for small")
        return terminal

    return start


def kernels_in_cache(ts):
    return {row["kernel"] for row in ts.json("cache", "list", "mine.json")["entries"]}


def test_select_a_layer_read_a_reason_tune_and_quit(ts, start_on_device):
    terminal = start_on_device("sound")
    terminal.press("j", "Enter")
    terminal.filter("conv_1x1")
    terminal.wait("Candidates for wide", "Why not conv_1x1", "k.y = 3")
    terminal.press("t")
    terminal.wait("[3 Tuning]", re.compile(r"★ +sound +[\d.]+ [µm]s"))
    terminal.quit()
    terminal.type("stty -a | grep -ow -e '-*icanon' -e '-*echo' -e '-*isig' | xargs echo modes\r")
    terminal.wait("modes isig icanon echo")
    assert kernels_in_cache(ts) == {"sound"}


def test_tuning_goes_on_in_other_views_and_its_winners_are_in_the_cache(ts, start_on_device):
    terminal = start_on_device("toy", "sound", "no_build")
    terminal.command("tune all --budget 20m")
    terminal.wait("[3 Tuning]", "left of 20:00")
    terminal.press("2")
    terminal.wait("[2 Layers]", re.compile(r"\d+:\d\d left"))
    terminal.press("4")
    terminal.wait("2 entries in mine.json")
    terminal.press("3", "p")
    terminal.wait("paused", ":tune pause")
    terminal.press("+")
    terminal.wait("left of 20:30")
    terminal.press("p")
    terminal.wait(re.compile(r"★ +toy .*±"), "•", without="paused")
    terminal.press("Enter", "Enter")
    terminal.wait("╭ Leader ", "configuration repeats=")
    terminal.press("q", "Left", "j")
    terminal.wait("1 build_failed")
    terminal.press("Enter", "Enter")
    terminal.wait("Failed trial", "no_build.cl")
    terminal.press("q", "x")
    terminal.wait("stopped", "took")
    terminal.press("2", "C")
    terminal.wait("[4 Cache]", "2 entries", "fc in=1x8", "record", without="unsaved")
    terminal.press("BSpace", "b")
    terminal.wait(":bench small --kernel toy", "GFLOP/s")
    terminal.press("c")
    terminal.wait(re.compile(r"▸ *\d+ +in use +[\d.]+ [µm]s"))
    terminal.press("g", "Enter")
    terminal.wait("--index 0", "GFLOP/s", re.compile(r"▸ *0 .* [\d.]+ [µm]s"))
    terminal.type("q:tune all --budget 20m\r")
    terminal.wait("[3 Tuning]", "left of 20:00")
    terminal.press("C-c")
    terminal.wait("ended", "took")
    terminal.quit()
    assert kernels_in_cache(ts) == {"toy", "sound"}


def test_a_kernel_that_lost_the_tuning_is_listed_with_its_best_time(start_on_device):
    terminal = start_on_device("toy", "fc_gemv")
    terminal.command("tune small --trials 2 --strategy random")
    terminal.wait("[3 Tuning]", "ended", "took")
    terminal.press("2", "Enter")
    terminal.wait("Candidates for small", re.compile(r"priority \d +[\d.]+ [µm]s .*━"))
    terminal.quit()
