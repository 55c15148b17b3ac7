#!/usr/bin/env python3
"""How soon tunescope and Kernel Tuner reach a given kernel time, on the same problems and device.

Run it with a Python that has kernel_tuner and pyopencl. Each tuner gets the same seconds, space and
reference, verifies its trials, and has no compile cache. Afterwards, every configuration that was
ever a tuner's best is timed again here, in alternating rounds, so neither's clock decides.
Kernel Tuner's seconds start at tune_kernel, after its imports; tunescope's start with its process.
"""

import importlib
import json
import math
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from datetime import datetime
from pathlib import Path

import driver
import numpy

NO_CACHES = {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
LANES = {"float": 1, "float4": 4}


class Problem:
    """An example with one stage and float buffers, at its first size."""

    def __init__(self, name):
        self.path = driver.ROOT / "examples" / f"{name}.json"
        self.text = json.loads(self.path.read_text())
        self.source = self.path.with_suffix(".cl").read_text()
        self.size_name, self.size = next(iter(self.text["sizes"].items()))
        (self.stage,) = self.text["stages"]
        listed = self.text["tunables"].items()
        self.tunables = {n: t["values"] if isinstance(t, dict) else t for n, t in listed}
        self.constraints = [
            c["require"] if isinstance(c, dict) else c for c in self.text["constraints"]
        ]
        self.arguments = [self.argument(each) for each in self.stage["args"]]

    def evaluate(self, expression, config=None):
        functions = {"ceil_div": lambda a, b: -(-a // b)}
        return eval(str(expression), functions, self.size | dict(config or {}))

    def with_size(self, expression):
        return re.sub(r"\w+", lambda word: str(self.size.get(word[0], word[0])), expression)

    def argument(self, given):
        if isinstance(given, dict):
            ((kind, value),) = given.items()
            return {"int": numpy.int32, "float": numpy.float32}[kind](self.evaluate(value))
        buffer = self.text["buffers"][given]
        count = self.evaluate(buffer["count"]) * LANES[buffer["type"]]
        values = numpy.random.default_rng(list(given.encode())).uniform(
            *buffer.get("range", (-1, 1)), count
        )
        return values.astype(numpy.float32) * (buffer["role"] == "input")

    def sizes(self, stage, config):
        wanted = [self.evaluate(each, config) for each in stage["global"]]
        local = [self.evaluate(each, config) for each in stage.get("local", [])]
        if not local:
            return wanted, None
        return [-(-w // side) * side for w, side in zip(wanted, local, strict=True)], local


class Launcher:
    """Runs a problem's kernels with pyopencl."""

    def __init__(self, problem, device):
        import pyopencl as cl

        self.cl, self.problem = cl, problem
        self.context = cl.Context([cl.get_platforms()[device[0]].get_devices()[device[1]]])
        self.queue = cl.CommandQueue(
            self.context, properties=cl.command_queue_properties.PROFILING_ENABLE
        )
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.arguments = [
            cl.Buffer(self.context, flags, hostbuf=a) if a.ndim else a for a in problem.arguments
        ]

    def build(self, stage, config):
        """A function that launches it, and gives the microseconds."""
        defines = "".join(f"#define {name} {value}\n" for name, value in config.items())
        program = self.cl.Program(self.context, defines + self.problem.source).build()
        kernel, sizes = getattr(program, stage["entry"]), self.problem.sizes(stage, config)

        def launch():
            event = kernel(self.queue, *sizes, *self.arguments)
            event.wait()
            return (event.profile.end - event.profile.start) / 1e3

        return launch

    def answer(self):
        """The reference's output, which is every example's first argument."""
        first = {name: values[0] for name, values in self.problem.tunables.items()}
        self.build(self.problem.text["reference"], first)()
        output = numpy.empty_like(self.problem.arguments[0])
        self.cl.enqueue_copy(self.queue, output, self.arguments[0])
        return output


def tune_kernel(name, device, strategy, seed, cache, started):
    os.environ.update(NO_CACHES)
    warnings.simplefilter("ignore")
    import kernel_tuner

    importlib.import_module(f"kernel_tuner.strategies.{strategy}")
    problem = Problem(name)
    answer = Launcher(problem, device).answer()
    random.seed(seed)
    numpy.random.seed(seed)
    started.send(time.time())
    kernel_tuner.tune_kernel(
        problem.stage["entry"],
        problem.source,
        lambda config: tuple(problem.evaluate(each, config) for each in problem.stage["global"]),
        problem.arguments,
        problem.tunables,
        restrictions=[problem.with_size(each) for each in problem.constraints],
        block_size_names=list(problem.stage["local"]),
        answer=[answer] + [None] * (len(problem.arguments) - 1),
        atol=1e-3 * math.sqrt(numpy.mean(answer**2)),
        lang="OpenCL",
        platform=device[0],
        device=device[1],
        strategy=strategy,
        strategy_options=None if strategy == "brute_force" else {"max_fevals": 10**6},
        cache=str(cache),
        quiet=True,
    )


def run_kernel_tuner(arguments, problem, device, strategy, seed):
    """Its passing trials, as (seconds, time, configuration). Its default strategy takes no time
    limit, so each is ended from outside."""
    spawning = multiprocessing.get_context("spawn")
    receiver, sender = spawning.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder) / "cache.json"
        tuner = spawning.Process(
            target=tune_kernel, args=(problem.path.stem, device, strategy, seed, cache, sender)
        )
        tuner.start()
        sender.close()
        start = receiver.recv()
        tuner.join(arguments.seconds)
        if tuner.exitcode:
            sys.exit(f"Kernel Tuner's {strategy} failed")
        tuner.kill()
        tuner.join()
        entries = re.findall(r'^"[^"]*": (\{".*\})[,}]$', cache.read_text(), re.MULTILINE)
    return [
        (
            datetime.fromisoformat(r["timestamp"]).timestamp() - start,
            r["time"],
            {n: r[n] for n in problem.tunables},
        )
        for r in map(json.loads, entries)
        if isinstance(r.get("time"), float)
    ]


def run_tunescope(arguments, problem, seed):
    """The same. A trial counts from when it shows in the journal."""
    with tempfile.TemporaryDirectory() as folder:
        journal = Path(folder) / "cache.json.journal"
        words = (
            "--open",
            problem.path,
            "--cache",
            journal.with_suffix(""),
            "tune",
            problem.size_name,
        )
        command = driver.command_line(
            arguments, *words, "--budget", arguments.seconds, "--seed", seed
        )
        environment = os.environ | NO_CACHES | {"XDG_DATA_HOME": folder}
        start, moments, running = time.time(), [], True
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as tuner:
            while running:
                time.sleep(0.05)
                running = tuner.poll() is None
                lines = journal.read_text().split("\n")[:-1] if journal.exists() else []
                moments += [time.time() - start] * (len(lines) - len(moments))
        if tuner.returncode:
            sys.exit(f"{' '.join(command)} failed")
    trials = zip(moments, map(json.loads, lines), strict=True)
    return [(at, t["time_us"], t["config"]) for at, t in trials if t.get("status") == "ok"]


def improvements(trials):
    best = []
    for trial in sorted(trials, key=lambda trial: trial[0]):
        if not best or trial[1] < best[-1][1]:
            best.append(trial)
    return [(at, json.dumps(config, sort_keys=True)) for at, _, config in best]


def time_again(problem, device, configs):
    launcher = Launcher(problem, device)
    launches = {config: launcher.build(problem.stage, json.loads(config)) for config in configs}
    times = {config: [] for config in configs}
    for _ in range(7):
        for config, launch in launches.items():
            times[config].append(min(launch() for _ in range(3)))
    return {config: statistics.median(each) for config, each in times.items()}


def compare(arguments, name, device, seed):
    problem = Problem(name)
    runs = {"tunescope": run_tunescope(arguments, problem, seed)}
    for strategy in arguments.strategies.split(","):
        runs[strategy] = run_kernel_tuner(arguments, problem, device, strategy, seed)
    # Neither gains from a trial that ends after the deadline.
    runs = {
        tuner: [t for t in trials if t[0] <= arguments.seconds] for tuner, trials in runs.items()
    }
    steps = {tuner: improvements(trials) for tuner, trials in runs.items()}
    times = time_again(problem, device, {config for each in steps.values() for _, config in each})
    final = {tuner: times[each[-1][1]] if each else math.inf for tuner, each in steps.items()}
    peers_best = min(time_us for tuner, time_us in final.items() if tuner != "tunescope")
    for tuner, each in steps.items():
        cells = [name, str(seed), tuner, str(len(runs[tuner])), f"{final[tuner]:.1f}"]
        for target in (1.05 * peers_best, 1.1 * min(final.values())):
            reached = [at for at, config in each if times[config] <= target]
            cells.append(f"{reached[0]:.1f}" if reached else "never")
        print(f"| {' | '.join(cells)} |", flush=True)


def find_device(arguments):
    """pyopencl's platform and device numbers for the device that tunescope takes."""
    import pyopencl as cl

    with tempfile.TemporaryDirectory() as folder:
        wanted = driver.tunescope(arguments, "device", XDG_DATA_HOME=folder)["name"]
    for i, platform in enumerate(cl.get_platforms()):
        for j, device in enumerate(platform.get_devices()):
            if device.name.strip() == wanted:
                print(f"{wanted}, {arguments.seconds:g} s for each tuner\n")
                return i, j
    sys.exit(f"pyopencl doesn't see {wanted}")


def main():
    parser = driver.new_parser(__doc__)
    parser.add_argument("--problems", default="stencil,nbody,product")
    parser.add_argument(
        "--strategies",
        default="brute_force,genetic_algorithm,bayes_opt",
        help="Kernel Tuner's; brute_force is its default",
    )
    parser.add_argument("--seconds", type=float, default=15, help="for each tuner on each problem")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    device = find_device(arguments)
    targets = "s to Kernel Tuner's best + 5% | s to the best + 10%"
    print(f"| Problem | Seed | Tuner | Trials | Best, µs | {targets} |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name in arguments.problems.split(","):
        for seed in range(1, arguments.seeds + 1):
            compare(arguments, name, device, seed)


if __name__ == "__main__":
    main()
