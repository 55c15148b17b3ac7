"""The explorer as an instrument: where the time goes, what else could run, and past tuning."""

import re

import pytest
from journals import MadeUpTimes, date

LAYERS = {
    "deep": "fc in=100x1000 out=1000",
    "wide": "fc in=1x1000 out=1000",
    "tiny": "fc in=1x4 out=4",
    "wide2": "fc in=1x1000 out=1000",
}


def row(*cells):
    return re.compile(" .*".join(map(re.escape, cells)))


@pytest.fixture
def times(ts, fixtures, without_drivers):
    times = MadeUpTimes(ts, fixtures, LAYERS)
    for name, time_us in ("wide", 1400), ("deep", 2500), ("tiny", 8):
        times.add(name, time_us, days_ago=1)
    times.add("wide", 2100, "fc_ref", days_ago=1)
    times.add("wide", 700, repeats=1, days_ago=1)
    times.add_roofline()
    return times


def start(terminal, times):
    terminal.start(*times.words, env="TZ=UTC", until="5.31 ms in all")


def test_two_keys_find_the_most_time_to_gain_and_why_its_kernel_won(times, terminal):
    start(terminal, times)
    terminal.press(">", ">")
    terminal.wait(
        ":layers --sort headroom",
        row("▸wide", "1.40 ms", "999 µs", "29% memory"),
        row("deep", "2.50 ms", "500 µs", "80% arith"),
        "1.50× faster than the next, fc_ref, measured yesterday",
        "999 µs to gain: 29% of the roofline, bound by memory",
    )
    terminal.press("=")
    terminal.wait(row("▸wide", "×2", "2.80 ms", "2.00 ms"), without="wide2")
    terminal.press("v")
    terminal.wait("100 GFLOP/s", row("▸1", "wide ×2", "2.00 ms"), row("3", "tiny", "25% launch"))
    terminal.press("j", "Enter")
    terminal.wait("▸deep", "Candidates for deep", without="FLOP/byte")


def test_one_key_shows_yesterdays_tuning(times, terminal):
    start(terminal, times)
    terminal.press("j", "3")
    terminal.wait(
        "last tuned yesterday · 5 trials",
        row("▸wide", "yesterday", "700 µs", "2.00×"),
        "Trials of wide",
        "default 1.40 ms → 700 µs: 2.00×, beyond the noise of 3%",
    )


def test_candidates_and_configurations_show_the_best_that_is_known(times, terminal):
    start(terminal, times)
    terminal.command("force fc_ref")
    terminal.press("j")
    terminal.wait(row("toy", "700 µs", "with #0"), row("★", "fc_ref", "2.10 ms"))
    terminal.wait("3.00× slower than toy, measured yesterday")
    terminal.press("Enter", "k", "c")
    terminal.wait("The best of 2 tried is #0, at 700 µs (trial, yesterday)")
    terminal.press(">")
    terminal.wait(
        row("▸", "0", "best", "700 µs"), row("800", "default", "1.40 ms"), without=" 801 "
    )
    # Another program has measured since.
    times.add("wide", 350, repeats=1, spare=1)
    terminal.command("mode")
    terminal.wait(row("20", "best", "350 µs"))


def test_a_baseline_shows_each_layers_change(times, terminal):
    start(terminal, times)
    terminal.press("P")
    terminal.wait("Pinned the times of 4", row("wide", "1.40 ms", "1.40 ms", "~+0.0%"))
    terminal.command("force fc_ref")
    terminal.wait(row("wide", "2.10 ms", "1.40 ms", "+50.0%"), "+26.4% on the baseline")
    terminal.press("P")
    terminal.wait("The baseline is gone", without="before")


def test_from_nothing_to_a_race_and_a_tuning_that_reopens(ts, fixtures, terminal):
    (ts.folder / "net.layers").write_text("small: fc in=1x16 out=8\nlarge: fc in=1x64 out=16\n")
    words = ("--kernels", fixtures / "kernels" / "toy", "--deny", "fc_[!r]*", "net.layers")
    terminal.resize(120, 30)
    terminal.start(*words, env="TZ=UTC", until="Candidates for small")
    # The second one queues.
    terminal.press("b", "j", "b")
    terminal.wait(row("small", "toy", "s", "%"), row("large", "toy", "s", "%"), without="untimed")
    terminal.press(">", ">")
    terminal.wait("to gain", "▸large")
    terminal.press("r")
    terminal.wait("Race for large", row("fc_ref", "1.00×"), row("★", "toy", "━»"))
    terminal.press("q")
    terminal.wait(re.compile(r"measured +[\d.]+× slower than fc_ref, measured today"))

    terminal.command("tune large --kernel toy --budget 1h")
    terminal.wait(re.compile(r"★ +toy"), "searching")
    terminal.press("q")
    terminal.wait("Stop tuning?")
    terminal.press("Escape")
    terminal.wait("searching", without="Stop tuning?")
    terminal.press("x")
    terminal.wait(row("▸large", "stopped"), "took")
    terminal.quit()

    for path in (ts.folder / "data").rglob("*.journal"):
        path.write_text(re.sub(r'"at":"[-\d]+', f'"at":"{date(1)[:10]}', path.read_text()))
    terminal.start(*words, env="TZ=UTC", until="Candidates for small")
    terminal.press("3")
    terminal.wait("last tuned yesterday", row("▸large", "yesterday"), re.compile(r"★ +toy"))
    terminal.command("tune small --kernel toy --budget 1h")
    terminal.wait("Trials of small")
    terminal.press("q")
    terminal.wait("Stop tuning?")
    terminal.quit("y")
