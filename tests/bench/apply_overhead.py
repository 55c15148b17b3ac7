#!/usr/bin/env python3
"""Times what `apply` adds to a launch, and fails if that is 0.3 µs or more.

A driver's own microseconds would drown it, so a layer below ours drops every launch. The programs
that it needs are built with the tests (-Dtests=enabled).
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_NANOSECONDS = 300
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "capture"


def run(*words):
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="Meson's build folder")
    build = parser.parse_args().build.resolve()
    tunescope = build / "tunescope"
    program = [build / "tests" / "opencl_program", FIXTURES / "scale.cl", "global=128,128"]
    program.append(f"options=-I {FIXTURES / 'include'}")
    layers = f"{build}/tests/libwatching_layer.so${{OPENCL_LAYERS:+:$OPENCL_LAYERS}}"
    dropping = ["sh", "-c", f'DROPS_LAUNCHES=silently OPENCL_LAYERS={layers} exec "$@"', "sh"]
    timed = [*dropping, *program, "way=timed", "launches=100000"]
    added = []
    with tempfile.TemporaryDirectory() as folder:
        run(tunescope, "capture", "-o", folder, "--", *program, "local=1,1")
        run(tunescope, "--open", folder, "tune", "all", "--budget", "10s")
        for name, local in ("gets its winner", "local=1,1"), ("passes through", "local=2,1"):
            plain = float(run(*timed, local).stdout.split()[0])
            done = run(tunescope, "--json", "apply", folder, "--", *timed, local)
            applied = json.loads(done.stderr.splitlines()[-1])["applied"]
            if bool(applied) != (local == "local=1,1"):
                sys.exit(f"{applied} launches got a winner: {done.stderr}")
            added.append(float(done.stdout.split()[0]) - plain)
            print(f"A launch that {name}: {added[-1]:.0f} ns more than its {plain:.0f} ns")
    return 0 if max(added) < MOST_NANOSECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
