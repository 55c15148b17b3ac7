#!/usr/bin/env python3
"""Tunes networks on the CPU, and times them by turns with ONNX Runtime at its default settings.

Each folder is as exported_networks.py makes them: model.onnx, input0.npy... and want0.npy...
A time is the median over the rounds of the median wall time of one inference.
"""

import statistics
import time
from pathlib import Path

import driver
import numpy as np
import onnxruntime


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="for the winners")
    parser.add_argument("--budget", default="40s", help="for tuning each")
    parser.add_argument("--rounds", type=int, default=5)
    return parser.parse_args()


def time_peer(model, feed):
    # A session's threads spin while it lives, which would slow the other side's round.
    session = onnxruntime.InferenceSession(model)
    samples, end = [], time.perf_counter() + 1
    while (start := time.perf_counter()) < end:
        session.run(None, feed)
        samples.append((time.perf_counter() - start) * 1e6)
    return statistics.median(samples)


def compare(arguments, folder):
    model = folder / "model.onnx"
    names = [port.name for port in onnxruntime.InferenceSession(model).get_inputs()]
    files = {name: folder / f"input{number}.npy" for number, name in enumerate(names)}
    feed = {name: np.load(path) for name, path in files.items()}
    words = ["--cache", arguments.cache, "--open", model]
    for name, array in feed.items():
        words += ["--shape", f"{name}={'x'.join(map(str, array.shape))}"]
    driver.tunescope(arguments, *words, "tune", "all", "--budget", arguments.budget)
    words += ["run", "--expect", folder / "want0.npy"]
    for path in files.values():
        words += ["--input", path]
    rounds = [
        (driver.tunescope(arguments, *words)["time_us"], time_peer(model, feed))
        for _ in range(arguments.rounds)
    ]
    ours, peer = (statistics.median(side) / 1000 for side in zip(*rounds, strict=True))
    print(f"| {folder.name} | {ours:.2f} | {peer:.2f} | {peer / ours:.2f}× |", flush=True)


def main():
    arguments = parse_arguments()
    onnxruntime.set_default_logger_severity(3)
    print(f"| Network | ms | ONNX Runtime {onnxruntime.__version__}, ms | Speed-up |")
    print("|---|--:|--:|--:|")
    for folder in arguments.folders:
        compare(arguments, folder)


if __name__ == "__main__":
    main()
