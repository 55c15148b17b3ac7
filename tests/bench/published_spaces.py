#!/usr/bin/env python3
"""The search on exhaustively timed spaces that others have published, as a Markdown table.

A file is anything that `trials replay` reads, or that compressed with xz. Runs are blind, since
these spaces have no default configuration.
"""

import lzma
import tempfile
from pathlib import Path

import driver


def replay(arguments, path, *options):
    (space,) = driver.tunescope(arguments, "trials", "replay", path, "--blind", *options)["spaces"]
    return space


def row(arguments, path):
    points = replay(arguments, path, "--strategy", "random", "--seeds", 1)["points"]
    share = f"{min(100, 100 * (arguments.trials + 0.5) / points):.9f}%"
    space = replay(arguments, path, "--share", share, "--seeds", arguments.seeds)
    assert space["trials"] == min(arguments.trials, points)
    cells = [f"`{path.stem}`", f"{points:,}", f"{space['near_best']:,}"]
    for result in space["strategies"]:
        cells += [f"{result['success_share']:.0%}", f"{result['median_gap']:+.1%}"]
    return f"| {' | '.join(cells)} |"


def main():
    parser = driver.new_parser(__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=200, help="in each run")
    parser.add_argument("--seeds", type=int, default=50)
    arguments = parser.parse_args()
    print("| Space | Points | Within 5% | `guided` | Its median | `random` | Its median |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for path in arguments.files:
            plain = Path(folder) / path.stem if path.suffix == ".xz" else path
            if plain != path:
                plain.write_bytes(lzma.decompress(path.read_bytes()))
            print(row(arguments, plain), flush=True)


if __name__ == "__main__":
    main()
