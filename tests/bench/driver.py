"""How the benchmarks name the program and its device, and run it."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def new_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "tunescope")
    parser.add_argument("--device", help="as for tunescope")
    return parser


def command_line(arguments, *words):
    device = ["--device", arguments.device] if arguments.device else []
    return [str(word) for word in (arguments.program, *device, *words)]


def tunescope(arguments, *words, statuses=(0,), **variables):
    """The JSON object of the last command. Any other status ends the benchmark."""
    command = command_line(arguments, "--json", *words)
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables)
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-4000:]}")
    return json.loads(done.stdout.splitlines()[-1])
