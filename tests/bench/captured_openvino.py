#!/usr/bin/env python3
"""Captures, tunes and applies unmodified OpenVINO, which runs a model in f32 on its GPU plugin.

It times whole inferences without and under `apply`, in turn, and compares the outputs' bytes. It
fails if they differ, or if the gain is under --least-gain. The ICD loader must take layers.
"""

import argparse
import ctypes
import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tunescope", type=Path)
    parser.add_argument("openvino", type=Path, help="the folder that holds libopenvino_c.so.*")
    parser.add_argument("model", type=Path, help="constant weights are replaced by random ones")
    parser.add_argument("--budget", default="50s", help="as for tune")
    parser.add_argument("--folder", type=Path, help="for the capture; by default a temporary one")
    parser.add_argument("--inferences", type=int, default=100, help="in each timed run")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--least-gain", type=float, default=1.4)
    parser.add_argument("--json", type=Path, help="write the rows and the times to this file")
    parser.add_argument("--infer", action="store_true", help="be the program that is captured")
    return parser.parse_args()


class OpenVINO:
    """Its C API. A function's last argument receives a pointer or a size, which is returned."""

    def __init__(self, folder):
        self.library = ctypes.CDLL(str(min(folder.resolve().glob("libopenvino_c.so*"))))
        self.library.ov_get_last_err_msg.restype = ctypes.c_char_p

    def call(self, name, *arguments):
        if getattr(self.library, "ov_" + name)(*arguments):
            sys.exit(f"{name}: {self.library.ov_get_last_err_msg().decode()}")

    def get(self, name, *arguments, then=()):
        result = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(result), *then)
        return result

    def floats(self, request, side):
        tensor = self.get(f"infer_request_get_{side}_tensor_by_index", request, ctypes.c_size_t(0))
        size = self.get("tensor_get_byte_size", tensor).value
        data = self.get("tensor_data", tensor).value
        return np.frombuffer((ctypes.c_char * size).from_address(data), np.float32)


def infer(arguments):
    ov = OpenVINO(arguments.openvino)
    core = ov.get("core_create")
    model = ov.get("core_read_model", core, bytes(arguments.model), None)
    precision = b"INFERENCE_PRECISION_HINT", b"f32"
    compiled = ov.get("core_compile_model", core, model, b"GPU", ctypes.c_size_t(2), then=precision)
    request = ov.get("compiled_model_create_infer_request", compiled)
    image = ov.floats(request, "input")
    digest, seconds, random = hashlib.sha256(), [], np.random.default_rng(1)
    # Each input is new, so the outputs are compared on data that the capture never saw.
    for _ in range(arguments.inferences):
        image[:] = random.standard_normal(image.size, np.float32)
        start = time.perf_counter()
        ov.call("infer_request_infer", request)
        seconds.append(time.perf_counter() - start)
        output = ov.floats(request, "output")
        digest.update(output.tobytes())
    values = len(np.unique(output[np.isfinite(output)]))
    time_us = statistics.median(seconds) * 1e6
    print(json.dumps({"time_us": time_us, "sha256": digest.hexdigest(), "values": values}))


def with_random_weights(path, folder):
    """ONNX's light models have one value for all weights, so their outputs would prove nothing."""
    if path.suffix != ".onnx":
        return path
    import onnx
    from onnx import numpy_helper

    model, random = onnx.load(path), np.random.default_rng(0)
    graph = model.graph
    shapes = {tensor.name: tensor for tensor in graph.initializer}
    filled = [n for n in graph.node if n.op_type == "ConstantOfShape" and n.input[0] in shapes]
    for node in filled:
        shape = numpy_helper.to_array(shapes[node.input[0]])
        values = random.uniform(0.4, 0.6, shape)
        if len(shape) > 1:
            values = random.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))
        graph.initializer.append(numpy_helper.from_array(values.astype("f4"), node.output[0]))
        graph.node.remove(node)
    model.ir_version = max(model.ir_version, 4)
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def run(*words):
    """Returns the last lines of its standard output and error."""
    started = time.perf_counter()
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        print(f"{' '.join(done.args)}: status {done.returncode}\n{done.stderr}")
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(1)
    print(f"{time.perf_counter() - started:6.1f} s  {' '.join(done.args[1:5])}", flush=True)
    return [(text.splitlines() or [""])[-1] for text in (done.stdout, done.stderr)]


def print_rows(profile, tuned, applied):
    trials = {row["name"]: row for row in tuned.get("layers", [])}
    outcomes = {row["name"]: row for row in applied["layers"]}
    print(f"{'share':>6} {'launches':>8} {'own µs':>8} {'best µs':>8} {'gain':>5} trials  row")
    for row in sorted(profile["layers"], key=lambda row: -row["share"]):
        found, outcome = trials.get(row["name"], {}), outcomes[row["name"]]
        own, best = found.get("default_time_us") or 0, found.get("time_us") or 0
        counts = {name: count for name, count in found.get("trials", {}).items() if count}
        print(
            f"{row['share']:6.1%} {row['launches']:8} {own:8.1f} {best:8.1f} "
            f"{own / best if best else 1:5.2f} {counts} {row['name']} {row['global']} "
            f"{row['local']}: {outcome['reason'] or outcome['change']}"
            + (f", applied {outcome['applied']} times" if outcome["change"] else "")
        )
    for note in tuned.get("notes", []) + applied.get("notes", []):
        print(f"note: {note}")
    for row in profile["not_captured"]:
        print(f"{row['share']:6.1%} {row['launches']:8} {row['entry']}: {row['reason']}")


def measure(arguments, scratch):
    tunescope, folder = arguments.tunescope.resolve(), arguments.folder or scratch / "capture"
    model = with_random_weights(arguments.model, scratch)
    program = [sys.executable, __file__, "--infer", tunescope, arguments.openvino, model]
    program += ["--inferences", arguments.inferences]
    run(tunescope, "capture", "-o", folder, "--", *program)
    profile = json.loads(run(tunescope, "--json", "--open", folder, "layers")[0])
    tuning = "tune", "all", "--budget", arguments.budget
    tuned = json.loads(run(tunescope, "--json", "--open", folder, *tuning)[0])
    plain, under_apply = [], []
    for _ in range(arguments.rounds):
        plain.append(json.loads(run(*program)[0]))
        output, applied = map(json.loads, run(tunescope, "--json", "apply", folder, "--", *program))
        under_apply.append(output)
    results = {"profile": profile, "tuned": tuned, "applied": applied}
    if arguments.json:
        arguments.json.write_text(json.dumps(results | {"plain": plain, "apply": under_apply}))
    print_rows(**results)
    before, after = (statistics.median(r["time_us"] for r in runs) for runs in (plain, under_apply))
    same = len({result["sha256"] for result in plain + under_apply}) == 1
    print(f"One inference: {before:.0f} µs, and {after:.0f} under apply: {before / after:.2f}x")
    print(
        f"The outputs of {arguments.inferences} inputs {'are identical' if same else 'DIFFER'}; "
        f"the last has {plain[0]['values']} different finite values"
    )
    return same and before / after >= arguments.least_gain


def main():
    arguments = parse_arguments()
    if arguments.infer:
        return infer(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if measure(arguments, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
