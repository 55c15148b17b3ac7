#!/usr/bin/env python3
"""Times the explorer's first screen, and its answer to each key, with a large cache open.

Each key is followed by Ctrl-L, and counts as answered when that whole repaint has arrived. So
progress that is drawn meanwhile can't pass for an answer, and the times err on the long side.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "tui"))

from pty_session import PtySession  # noqa: E402

CLEAR, DOWN, PAGE_DOWN, RUB_OUT = b"\x1b[2J", "\x1b[B", "\x1b[6~", "\x7f"
SECONDS_BETWEEN_KEYS = 0.015

SCROLLING = [*[DOWN] * 20, *[PAGE_DOWN] * 20, "G", *"k" * 8, "g"]
FILTERING = [
    key
    for words in ("gemm_like", "units=24 k=3 out>=64", "f16 osv16")
    for key in ("/", *words, *RUB_OUT * len(words), "\r")
]
SORTING = [key for _ in range(6) for key in ("s", DOWN, DOWN, "r", PAGE_DOWN, "r")]
EDITING = [DOWN, "d", "u"] * 5
TIMES = ["2", *[key for order in ">>=>>=>==" for key in (order, DOWN, DOWN)], "4"]
VIEWS = [key for view in "12354" for key in (view, DOWN, DOWN, "k", "k")]


def time_key(session, key):
    pause = time.monotonic() + SECONDS_BETWEEN_KEYS
    while time.monotonic() < pause:
        session.read(0.002)
    start, output = time.monotonic(), b""
    session.send(key + "\x0c")
    # The last line ends with one of these.
    while not any(word in output.partition(CLEAR)[2] for word in (b"quit", b"Esc c")):
        assert time.monotonic() < start + 10, f"no answer to {key!r}"
        output += session.read(1)
    return 1000 * (time.monotonic() - start)


def report(name, times):
    times = sorted(times)
    figures = statistics.median(times), times[int(0.99 * len(times))], times[-1]
    print(f"| {name} | {len(times)} | " + " | ".join(f"{ms:.1f}" for ms in figures) + " |")


def measure(session, started, tuning_seconds):
    session.read_until("tunescope")
    print(f"First screen: {time.monotonic() - started:.3f} s")
    session.send("4")
    session.read_until("Row 1")
    print(f"Entries listed: {time.monotonic() - started:.3f} s")
    session.send("2")
    session.read_until("priority")
    session.send("4")
    times = {
        "scrolling": [time_key(session, key) for key in SCROLLING * 2],
        "filtering": [time_key(session, key) for key in FILTERING * 2],
        "sorting": [time_key(session, key) for key in SORTING],
        "deleting and undoing": [time_key(session, key) for key in EDITING],
        "while tuning into it": [],
    }
    session.send(":tune all --budget 10m\r")
    session.read_until("covering")
    deadline = time.monotonic() + tuning_seconds
    while time.monotonic() < deadline:
        keys = VIEWS + TIMES + SCROLLING + FILTERING
        times["while tuning into it"] += [time_key(session, key) for key in keys]
    print("\n| Keys | Count | Median, ms | 99th percentile | Longest |\n|---|---|---|---|---|")
    for name, some in times.items():
        report(name, some)
    report("all", [ms for some in times.values() for ms in some])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="OpenVINO's cache.json; a copy is used")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "tunescope")
    parser.add_argument("--tuning-seconds", type=float, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(options.cache, f"{folder}/cache.json")
        command = [options.program.resolve(), "example:resnet50", "cache.json"]
        env = os.environ | {"XDG_DATA_HOME": folder, "LC_ALL": "C.UTF-8"}
        started = time.monotonic()
        session = PtySession(command, folder, env, 160, 48)
        try:
            measure(session, started, options.tuning_seconds)
        finally:
            session.finish()


if __name__ == "__main__":
    main()
