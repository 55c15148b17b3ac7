#!/usr/bin/env python3
"""Measures the tuner itself. docs/performance.md has the method and the results.

throughput   verified trials a second, beside CLBlast's xgemm tuner, with driver caches off
convergence  ResNet-50's total time after a short run, beside a long one and a long random search
record       sub-spaces of a few kernels, timed exhaustively, for `tunescope trials replay`
"""

import json
import os
import pty
import random
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import driver

NO_DRIVER_CACHES = {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0"}

FSV16 = "layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1"
SPACES = {
    "gpu_tiled": ("conv_gemm_tiled", "conv in=1x128x28x28 out=128 k=3 pad=1 layout=byxf"),
    "gpu_mma": ("conv_gemm_mma", "conv in=8x256x14x14 out=256 k=3 pad=1 type=f16 layout=byxf"),
    "gpu_fc": ("fc_gemm_tiled", "fc in=32x2048 out=1000"),
    "gpu_1x1": ("conv_1x1", "conv in=1x1024x14x14 out=256 k=1 layout=byxf"),
    "cpu_direct": ("conv_cpu_direct", f"conv in=1x128x56x56 out=128 k=3 pad=1 {FSV16}"),
    "cpu_1x1": ("conv_cpu_1x1", "conv in=4x256x56x56 out=128 k=1"),
    "cpu_stem": (
        "conv_cpu_stem",
        "conv in=4x3x224x224 out=64 k=7 stride=2 pad=3 layout=byxf in_pad=y3:3,x3:3",
    ),
}


def tunescope(arguments, *words, env=None):
    """With an empty data folder."""
    with tempfile.TemporaryDirectory() as data:
        return driver.tunescope(arguments, *words, XDG_DATA_HOME=data, **env or {})


def new_cache(arguments, name):
    """A path with neither a cache nor a journal."""
    cache = arguments.out / f"{name}.json"
    cache.unlink(missing_ok=True)
    cache.with_suffix(".json.journal").unlink(missing_ok=True)
    return cache


def run_clblast(arguments):
    """Its verified trials, and the seconds to the last. It prints line by line to a terminal."""
    reader, writer = pty.openpty()
    size = ["-m", str(arguments.size), "-n", str(arguments.size), "-k", str(arguments.size)]
    command = [arguments.clblast, "-platform", str(arguments.clblast_platform), *size]
    start, output, last = time.monotonic(), b"", 0
    with subprocess.Popen(
        command, stdout=writer, cwd=arguments.out, env=os.environ | NO_DRIVER_CACHES
    ) as tuner:
        while time.monotonic() - start < arguments.seconds and tuner.poll() is None:
            if select.select([reader], [], [], 0.05)[0]:
                before = output.count(b"results match")
                output += os.read(reader, 1 << 16)
                if output.count(b"results match") > before:
                    last = time.monotonic() - start
        tuner.kill()
    (arguments.out / "clblast.log").write_bytes(output)
    return output.count(b"results match"), last


def throughput(arguments):
    size = arguments.size
    # Both layouts, so that the space lasts for most of the run.
    layer = f"fc in={size}x{size} out={size} bias=no layout=any"
    start = time.monotonic()
    report = tunescope(
        arguments,
        *("--cache", new_cache(arguments, "throughput"), "tune", layer),
        *("--kernel", "fc_gemm_tiled", "--budget", arguments.seconds),
        env=NO_DRIVER_CACHES,
    )
    ours, our_seconds = report["layers"][0]["trials"]["ok"], time.monotonic() - start
    theirs, their_seconds = run_clblast(arguments)
    if theirs == 0:
        sys.exit(f"CLBlast verified nothing; see {arguments.out / 'clblast.log'}")
    print(f"{report['devices'][0]['name']}, {report['workers']} workers, {size}^3 GEMM")
    print(f"tunescope: {ours} verified trials in {our_seconds:.1f} s")
    print(f"CLBlast:   {theirs} verified trials in {their_seconds:.1f} s")
    print(f"ratio of the rates: {ours / our_seconds / (theirs / their_seconds):.1f}")


def on_network(arguments, cache, command, env=None):
    settings = ("--no-offline", "--open", arguments.layers, "--cache", cache)
    return tunescope(arguments, *settings, *command.split(), env=env)


def convergence(arguments):
    runs = {
        "short": f"--budget {arguments.short} --seed 1",
        "long": f"--budget {arguments.long} --seed 2",
        "random": f"--budget {arguments.long} --seed 3 --strategy random",
    }
    for name in arguments.runs.split(",") if arguments.runs else []:
        # Each run has a driver cache of its own, so none gains from another's builds.
        with tempfile.TemporaryDirectory() as folder:
            env = {"CUDA_CACHE_PATH": folder, "POCL_CACHE_DIR": folder}
            report = on_network(
                arguments, new_cache(arguments, name), f"tune all {runs[name]}", env
            )
        (arguments.out / f"{name}.report.json").write_text(json.dumps(report))
        device = report["devices"][0]
        print(
            f"{name}: {report['trials']} trials in {report['seconds']:.0f} s on {device['name']};",
            f"by its own times, {device['default_time_us']:.1f} to {device['time_us']:.1f} us",
            flush=True,
        )
    # The totals that count are timed afresh, by `bench`, one after the other.
    totals = {}
    for name in runs:
        if (arguments.out / f"{name}.json").exists():
            layers = on_network(
                arguments, arguments.out / f"{name}.json", "bench all --roofline off"
            )["layers"]
            totals[name] = sum(layer["time_us"] for layer in layers)
            print(f"{name}: {totals[name]:.1f} us over {len(layers)} layers", flush=True)
    if len(totals) == len(runs):
        print(f"short / best long: {totals['short'] / min(totals['long'], totals['random']):.3f}")


def narrowing(tunables):
    return ",".join(f"{name}={'/'.join(map(str, values))}" for name, values in tunables.items())


def choose_subspace(arguments, kernel, layer):
    """Drops random values, never the default's, until few enough points are left. It looks at no
    time, so the choice can't favour a strategy."""

    def survey(*options):
        report = tunescope(arguments, "tune", layer, "--kernel", kernel, "--dry-run", *options)
        return next(iter(report["layers"][0]["spaces"]), {"valid": 0})

    space = survey()
    if space["valid"] < arguments.points:
        sys.exit(f"{kernel} has only {space['valid']} valid points on {layer}")
    droppable = [
        (name, value)
        for name, values in space["tunables"].items()
        for value in values
        if value != space["default"][name]
    ]
    random.Random(1).shuffle(droppable)
    for name, value in droppable:
        if space["valid"] < 1.1 * arguments.points:
            break
        fewer = space["tunables"] | {name: [v for v in space["tunables"][name] if v != value]}
        smaller = survey("--config", narrowing(fewer))
        if smaller["valid"] >= arguments.points:
            space = smaller
    return space


def record(arguments):
    for name in arguments.spaces:
        kernel, layer = SPACES[name]
        space = choose_subspace(arguments, kernel, layer)
        print(f"{name}: {space['valid']} points, {narrowing(space['tunables'])}", flush=True)
        cache = new_cache(arguments, f"{name}.cache")
        report = tunescope(
            arguments,
            *("--cache", cache, "tune", layer, "--kernel", kernel, "--strategy", "exhaustive"),
            *("--config", narrowing(space["tunables"]), "--budget", arguments.seconds),
        )
        complete = report["trials"] == space["valid"]
        output = arguments.out / f"{name}{'' if complete else '.partial'}.json"
        export = ("trials", "export", "--format", "recording", "-o", output)
        tunescope(arguments, "--cache", cache, *export)
        print(f"{output}: {report['trials']} trials in {report['seconds']:.0f} s", flush=True)


def main():
    parser = driver.new_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True, help="folder for caches and journals")
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("throughput")
    command.add_argument("--seconds", type=float, default=40, help="for each tuner")
    command.add_argument("--size", type=int, default=512, help="of the square matrices")
    command.add_argument("--clblast", default="clblast_tuner_xgemm", help="the program")
    command.add_argument("--clblast-platform", type=int, default=0)
    command.set_defaults(run=throughput)

    command = commands.add_parser("convergence")
    command.add_argument("--layers", default="example:resnet50")
    command.add_argument("--short", type=float, default=60, help="seconds")
    command.add_argument("--long", type=float, default=240, help="seconds")
    command.add_argument("--runs", default="short,long,random", help="others are taken from --out")
    command.set_defaults(run=convergence)

    command = commands.add_parser("record")
    command.add_argument("spaces", nargs="+", choices=SPACES)
    command.add_argument("--points", type=int, default=500, help="at least so many in each")
    command.add_argument("--seconds", type=float, default=120, help="at most, for each")
    command.set_defaults(run=record)

    arguments = parser.parse_args()
    arguments.out = arguments.out.resolve()
    arguments.out.mkdir(parents=True, exist_ok=True)
    arguments.run(arguments)


if __name__ == "__main__":
    main()
