#!/usr/bin/env python3
"""Runs ONNX's own tests of the supported operators through `run --expect`, and prints the counts.

It needs the onnx and numpy modules, and Debian's libonnx-testdata. Each output is also compared
here, element by element, with the tolerance of ONNX's test runner.
"""

import collections
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from driver import ROOT, command_line, new_parser

sys.path.insert(0, str(ROOT / "tests"))
from onnx_cases import SUITES, find_cases  # noqa: E402


def parse_arguments():
    parser = new_parser(__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="of the tests' names")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    return parser.parse_args()


def check(case, arguments):
    """What is wrong, or None."""
    with tempfile.TemporaryDirectory() as folder:
        written = [Path(folder, f"{i}.npy") for i in range(len(case.files("output")))]
        command = command_line(
            arguments, "--open", case.folder / "model.onnx", "run", "--repeat", "2"
        )
        command += [word for path in case.files("input") for word in ("--input", path)]
        command += [word for path in case.files("output") for word in ("--expect", path)]
        command += [word for path in written for word in ("--output", path)]
        environment = dict(os.environ, XDG_DATA_HOME=folder)
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode != 0:
            return (done.stdout[-300:] + done.stderr[-1000:]).strip()
        if not case.is_met_by([np.load(path) for path in written]):
            return "--expect passed, but an element is outside ONNX's tolerance"
    return None


def print_tables(cases, problems):
    print("| Suite | Tests | Passed | Failed | Excluded |\n|---|--:|--:|--:|--:|")
    for suite in SUITES:
        own = [case for case in cases if case.folder.parent.name == suite]
        ran = [problems[case] for case in own if case in problems]
        passed = ran.count(None)
        print(
            f"| `{suite}` | {len(own)} | {passed} | {len(ran) - passed} | {len(own) - len(ran)} |"
        )
    passes = collections.Counter(
        name for case, problem in problems.items() if not problem for name in case.operators
    )
    print("\n" + ", ".join(f"{name} {count}" for name, count in sorted(passes.items())) + ".")
    excluded = collections.defaultdict(list)
    for case in cases:
        if case not in problems:
            excluded[case.exclusion()].append(case.name.removeprefix("test_"))
    print("\n| Reason | Count | Tests |\n|---|--:|---|")
    for reason, names in excluded.items():
        print(f"| {reason.capitalize()} | {len(names)} | {', '.join(names)} |")


def main():
    arguments = parse_arguments()
    cases = [case for case in find_cases(arguments.patterns) if case.has_our_operators()]
    claimed = [case for case in cases if not case.exclusion()]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        problems = dict(pool.map(lambda case: (case, check(case, arguments)), claimed))
    print_tables(cases, problems)
    failures = [f"{case.name}: {problem}" for case, problem in problems.items() if problem]
    sys.exit("\n".join(failures) or (None if claimed else "no test matches"))


if __name__ == "__main__":
    main()
