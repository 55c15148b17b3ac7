#!/usr/bin/env python3
"""Times cache stats, diff and merge on OpenVINO's cache, and on one ten times its size.

usage: large_caches.py TUNESCOPE CACHE.json

Exits with 1 if stats is slower than `jq length` or takes 100 MiB, or if ten times the size takes
more than twelve times the time or the memory.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
ENTRY = re.compile(r'(\s*")([^"]+)("\s*:\s*\["[^"]+",\s*)(\d+)\](,?)\n')


def other_key(key, copy):
    """The key of the same layer in another batch, or another hash."""
    if key.isdigit():
        return str((int(key) + copy * 0x9E3779B97F4A7C15) % 2**64)
    return key.replace("_v1_p0_0;", f"_v{copy + 1}_p0_0;") if ";" in key and copy else key


def write_scaled(source, target, times, edited):
    """Each entry `times` over. If `edited`, of each 100 one changes and one gets another key.

    It goes line by line, since a child's peak memory starts from this process's.
    """
    with source.open() as lines, target.open("w") as out:
        for number, line in enumerate(lines):
            match = ENTRY.fullmatch(line)
            if not match:
                out.write(line)
                continue
            lead, key, middle, index, comma = match.groups()
            index = int(index) + (edited and number % 100 == 0)
            shift = times if edited and number % 100 == 50 else 0
            copies = [f"{lead}{other_key(key, shift + i)}{middle}{index}]" for i in range(times)]
            out.write(",\n".join(copies) + comma + "\n")


def measure(command, env):
    """The least seconds and the most MiB of a few runs."""
    seconds, mebibytes = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        mebibytes.append(usage.ru_maxrss / 1024)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):
            sys.exit(f"{command} ended with status {process.returncode}")
    return min(seconds), max(mebibytes)


def measure_size(program, source, times):
    with tempfile.TemporaryDirectory() as folder:
        a, b, out = (Path(folder) / name for name in ("a.json", "b.json", "out.json"))
        write_scaled(source, a, times, False)
        write_scaled(source, b, times, True)
        commands = {
            "stats": ["stats", a],
            "diff": ["diff", a, b],
            "merge": ["merge", a, b, "--on-conflict", "last", "-o", out],
        }
        env = os.environ | {"XDG_DATA_HOME": folder}
        return {
            name: measure([program, "--json", "cache", *words], env)
            for name, words in commands.items()
        }


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    program, source = sys.argv[1], Path(sys.argv[2])
    jq = measure(["jq", "length", source], os.environ)
    small, large = (measure_size(program, source, times) for times in (1, 10))
    print(f"jq length  {jq[0]:6.3f} s {jq[1]:5.0f} MiB")
    passed = small["stats"][0] <= jq[0] and small["stats"][1] < 100
    for name, (seconds, mebibytes) in small.items():
        slower, larger = large[name][0] / seconds, large[name][1] / mebibytes
        print(
            f"{name:9}  {seconds:6.3f} s {mebibytes:5.0f} MiB   ten times: {large[name][0]:6.3f} s"
            f" ({slower:4.1f}x) {large[name][1]:5.0f} MiB ({larger:4.1f}x)"
        )
        passed = passed and slower <= 12 and larger <= 12
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
