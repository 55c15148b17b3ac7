#!/usr/bin/env python3
"""Times models with `run` and with a program that links libtunescope, in turn.

Both use the same cache, and the same number of inferences. Each time is the median of the rounds'
medians. It fails if the library is more than 5% slower on some model.
"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import driver

MOST_SLOWDOWN = 1.05


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--cache", help="as for tunescope")
    parser.add_argument("--type", help="as for tunescope")
    parser.add_argument("--budget", help="tune each model for so long first")
    parser.add_argument("--rounds", type=int, default=5)
    return parser.parse_args()


def given(arguments, *names):
    return [(name, getattr(arguments, name)) for name in names if getattr(arguments, name)]


def time_library(arguments, model, repeats):
    timer = arguments.program.parent / "tests" / "bench" / "library_timer"
    settings = [word for pair in given(arguments, "device", "cache", "type") for word in pair]
    # As a worker does, where PoCL can: it pins thread N to core N.
    pins = os.sched_getaffinity(0) == set(range(os.cpu_count() or 1))
    env = {"POCL_AFFINITY": str(int(pins))} | dict(os.environ)
    times = subprocess.check_output([timer, model, str(repeats), *settings], env=env)
    return statistics.median(map(float, times.split()))


def compare(arguments, model):
    """Prints a row, and returns the library's time over run's."""
    words = [f"--{name}={value}" for name, value in given(arguments, "cache", "type")]
    words += ["--open", model]
    if arguments.budget:
        driver.tunescope(arguments, *words, "tune", "all", "--budget", arguments.budget)
    program, library = [], []
    for _ in range(arguments.rounds):
        run = driver.tunescope(arguments, *words, "run")
        program.append(run["time_us"])
        library.append(time_library(arguments, model, run["repeats"]))
    ratio = statistics.median(library) / statistics.median(program)
    cells = [
        f"{statistics.median(t):.1f} ({min(t):.1f} to {max(t):.1f})" for t in (program, library)
    ]
    print(f"| {model.stem} | {' | '.join(cells)} | {ratio:.3f} |", flush=True)
    return ratio


def main():
    arguments = parse_arguments()
    print("| Model | run, us | Library, us | Library / run |\n|---|---|---|---|")
    ratios = [compare(arguments, model) for model in arguments.models]
    sys.exit(max(ratios) > MOST_SLOWDOWN)


if __name__ == "__main__":
    main()
