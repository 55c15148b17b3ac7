#!/usr/bin/env python3
"""Tunes and times files of layers, times the peer libraries on the same device, and prints tables.

The peers are PyTorch (cuDNN, cuBLAS and its fused attention) and CLBlast on a GPU, and oneDNN and
CLBlast on a CPU. One that isn't installed is left out, with a note. Both sides have the precision
in a table's title. docs/performance.md has the method.
"""

import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import new_parser, tunescope

HERE = Path(__file__).resolve().parent
PRECISIONS = {
    "f32": {"type": "f32"},
    "tf32": {"type": "f32", "math": "tf32"},
    "f16": {"type": "f16"},
    "i8": {"type": "i8", "quantized": "yes"},
}


def parse_arguments():
    parser = new_parser(__doc__)
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        default=[HERE / "batch1.layers", HERE / "batch32.layers"],
        help=".layers files of conv, fc, matmul or attention layers; by default the benchmark's",
    )
    parser.add_argument("--types", default="f32", help=f"some of {','.join(PRECISIONS)}")
    parser.add_argument("--skip", default="", help="some of untuned,plain,CLBlast")
    parser.add_argument(
        "--budget",
        type=float,
        default=60,
        help="seconds of tuning, for all the layers together; 0 times what the cache holds",
    )
    parser.add_argument(
        "--plain-budget", type=float, help="the same for plain bfyx (default: half of --budget)"
    )
    parser.add_argument(
        "--trials", type=int, help="at most so many for a layer, so that large ones don't take all"
    )
    parser.add_argument("--duration", default="250ms", help="as for `tunescope bench`")
    parser.add_argument(
        "--rounds",
        type=int,
        default=0,
        help="then time the vendor and tunescope by turns so often, and report each row's medians",
    )
    parser.add_argument("--cache", type=Path, help="keep the winners in this file")
    parser.add_argument("--json", type=Path, help="write every measurement to this file too")
    return parser.parse_args()


def note(message):
    print(message, file=sys.stderr, flush=True)


def fields_of(spec):
    return dict(word.split("=") for word in spec.split()[1:])


def with_fields(spec, **changes):
    fields = fields_of(spec) | changes
    return " ".join([spec.split()[0], *(f"{name}={value}" for name, value in fields.items())])


def plain_spec(spec):
    return with_fields(spec, layout="bfyx" if fields_of(spec)["in"].count("x") == 3 else "bf")


def suits_libraries(spec):
    return spec.split()[0] in ("conv", "fc") and not {"math", "quantized"} & set(fields_of(spec))


def peer_line(spec):
    """The line that peer.h reads."""
    kind, fields = spec.split()[0], fields_of(spec)

    def pair(name, default):
        return (re.split("[x,]", fields.get(name, default)) * 2)[:2]

    shape = (fields["in"].split("x") + ["1", "1"])[:4]
    window = pair("k", "1") + pair("stride", "1") + pair("pad", "0")
    return " ".join(
        [kind, fields["type"], *shape, fields["out"], *window, fields.get("groups", "1")]
    )


def find_peers(arguments, device):
    """The command of each peer, the vendor's first."""
    peers = {}
    if "NVIDIA" in device["name"]:
        if importlib.util.find_spec("torch"):
            peers["PyTorch"] = [sys.executable, HERE / "torch_peer.py"]
        else:
            note("PyTorch is left out: this Python doesn't have it")
    for name in ["CLBlast"] if device["type"] == "gpu" else ["oneDNN", "CLBlast"]:
        program = arguments.program.parent / "tests" / "bench" / f"{name.lower()}_peer"
        if program.exists():
            peers[name] = [program]
        else:
            note(f"{name} is left out: install its development files and build {program}")
    return {name: peers[name] for name in peers if name not in arguments.skip}


def time_peers(peers, device, every_row):
    for name, command in peers.items():
        note(f"timing {name}")
        for row in every_row:
            row[name] = {}
        rows = [row for row in every_row if name == "PyTorch" or suits_libraries(row["spec"])]
        describe = str if name == "PyTorch" else peer_line
        lines = "".join(describe(row["spec"]) + "\n" for row in rows)
        answers = subprocess.run(
            [*command, device["name"]], input=lines, stdout=subprocess.PIPE, text=True, check=True
        )
        for row, answer in zip(rows, answers.stdout.splitlines(), strict=True):
            row[name] = json.loads(answer)


def time_ours(arguments, folder, specs, cache, budget):
    """What `bench` says of each layer, after tuning for `budget` seconds."""
    layers = folder / "timed.layers"
    layers.write_text("".join(f"row{i}: {spec}\n" for i, spec in enumerate(specs, 1)))
    trials = f" --trials {arguments.trials}" if arguments.trials else ""
    tune = f"tune all --budget {budget}s{trials}; " if budget else ""
    script = f"offline off; {tune}bench all --duration {arguments.duration}"
    return tunescope(arguments, "--cache", cache, "--open", layers, "-c", script)["layers"]


def measure(arguments, folder, rows, tunes=True):
    """Fills in one column of every row at each step."""
    specs = [row["spec"] for row in rows]
    cache = arguments.cache or folder / "tuned.json"
    plain_budget = (
        arguments.budget / 2 if arguments.plain_budget is None else arguments.plain_budget
    )
    for column, layers, file, budget in [
        ("untuned", specs, folder / "empty.json", 0),
        ("plain", map(plain_spec, specs), cache, plain_budget),
        ("tuned", specs, cache, arguments.budget),
    ]:
        if column in arguments.skip.split(","):
            continue
        note(f"timing tunescope, {column}")
        results = time_ours(arguments, folder, layers, file, budget if tunes else 0)
        for row, result in zip(rows, results, strict=True):
            row[column] = result
        yield


def alternate(arguments, folder, vendor, device, rows):
    """Times both sides by turns, since the speed of a shared machine drifts."""
    rounds = []
    for _ in range(arguments.rounds):
        rounds.append([dict(row) for row in rows])
        for _ in measure(arguments, folder, rounds[-1], tunes=False):
            pass
        time_peers(vendor, device, rounds[-1])
    for row, *copies in zip(rows, *rounds, strict=True):
        for column in {"untuned", "plain", "tuned"} & set(row):
            results = sorted((copy[column] for copy in copies), key=lambda one: one["time_us"])
            row[column] = results[len(results) // 2]
        for peer in vendor:
            for field in row[peer]:
                row[peer][field] = statistics.median_high(copy[peer][field] for copy in copies)


def speed_up(time, our_result):
    return time / our_result["time_us"] if time and our_result else None


def time_of(row, column):
    return row.get(column, {}).get("time_us")


def columns_of(peers):
    """Each column's heading, the function that finds its value in a row, and its format."""
    columns = [
        ("µs", lambda row: row["tuned"]["time_us"], "{:.1f}"),
        ("Roofline", lambda row: row["tuned"]["roofline_share"], "{:.0%}"),
        ("From tuning", lambda row: speed_up(time_of(row, "untuned"), row["tuned"]), "{:.2f}×"),
        ("Over our f16", lambda row: speed_up(time_of(row, "f16"), row["tuned"]), "{:.2f}×"),
    ]
    for peer in peers:
        columns += [
            (f"{peer} µs", lambda row, peer=peer: row[peer].get("best_us"), "{:.1f}"),
            (
                "Speed-up",
                lambda row, peer=peer: speed_up(row[peer].get("best_us"), row["tuned"]),
                "{:.2f}×",
            ),
        ]
    columns.append(("bfyx µs", lambda row: time_of(row, "plain"), "{:.1f}"))
    for peer in peers[:1]:
        columns.append(
            (
                f"Speed-up over {peer} NCHW",
                lambda row, peer=peer: speed_up(row[peer].get("plain_us"), row.get("plain")),
                "{:.2f}×",
            )
        )
    return columns


def print_table(title, rows, peers):
    columns = [column for column in columns_of(peers) if any(map(column[1], rows))]
    lines = [["Layer", "Kernel", *(heading for heading, _, _ in columns)]]
    lines.append(["---", "---", *["--:"] * len(columns)])
    for row in rows:
        cells = [form.format(value(row)) if value(row) else "–" for _, value, form in columns]
        lines.append([row["name"], row["tuned"]["kernel"], *cells])
    means = [
        form.format(statistics.geometric_mean(filter(None, map(value, rows))))
        for _, value, form in columns
    ]
    lines.append(["**Geometric mean**", "", *means])
    print(f"### {title}\n", *("| " + " | ".join(line) + " |" for line in lines), "", sep="\n")


def main():
    # Linux often leaves two busy threads on one core, which doubles a time or worse.
    os.environ.setdefault("OMP_PROC_BIND", "true")
    os.environ.setdefault("POCL_AFFINITY", "1")
    arguments = parse_arguments()
    device = tunescope(arguments, "device", "show")
    peers = find_peers(arguments, device)
    tables = {}
    for type_name in arguments.types.split(","):
        for path in arguments.files:
            tables[f"{path.stem}, {type_name}"] = [
                {"name": layer["name"], "spec": with_fields(layer["spec"], **PRECISIONS[type_name])}
                for layer in tunescope(arguments, "--open", path, "layers")["layers"]
            ]

    def save():
        if arguments.json:
            arguments.json.write_text(json.dumps({"device": device, "tables": tables}, indent=1))

    every_row = [row for rows in tables.values() for row in rows]
    time_peers(peers, device, every_row)
    save()
    with tempfile.TemporaryDirectory() as folder:
        for _ in measure(arguments, Path(folder), every_row):
            save()
        if arguments.rounds:
            alternate(arguments, Path(folder), dict(list(peers.items())[:1]), device, every_row)
            save()
    for path in arguments.files:
        pair = (tables.get(f"{path.stem}, {name}", []) for name in ("i8", "f16"))
        for row, wider in zip(*pair, strict=False):
            row["f16"] = wider["tuned"]
    print(f"Device: {device['name']}. A speed-up above 1 means that tunescope is faster.\n")
    for title, rows in tables.items():
        print_table(title, rows, list(peers))


if __name__ == "__main__":
    main()
