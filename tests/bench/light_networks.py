#!/usr/bin/env python3
"""Opens, tunes and runs ONNX's light_* networks, and checks their numbers against ONNX Runtime.

Every weight in those files is equal, which would hide most faults. So each is run as it is, and
then again with random weights, where the input of its last node is compared too.
"""

import functools
import tempfile
from pathlib import Path

import driver
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--budget", default="30s", help="for tuning each; 0 doesn't tune")
    return parser.parse_args()


def with_random_weights(path, random):
    model = onnx.load(path)
    graph = model.graph
    shapes = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        if len(shape) == 1:  # it may be a variance
            weights = random.random(shape, np.float32) / 2 + 0.25
        else:
            fan_in = np.prod(shape) / shape[shape > 1][0]
            weights = random.standard_normal(shape, np.float32) / float(np.sqrt(fan_in))
        graph.initializer.append(numpy_helper.from_array(weights, node.output[0]))
        graph.node.remove(node)
    kind = onnx.TensorProto.FLOAT
    graph.output.append(helper.make_tensor_value_info(graph.node[-1].input[0], kind, None))
    model.ir_version = 4  # the first whose initializers needn't be inputs
    return model


def record_expected(path, folder):
    """Writes the random network and its tensors, and gives the words that run it."""
    random = np.random.default_rng(1)
    onnx.save(with_random_weights(path, random), folder / "random.onnx")
    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(folder / "random.onnx")
    port = session.get_inputs()[0]
    image = random.standard_normal(port.shape, np.float32)
    np.save(folder / "input.npy", image)
    words = ["--open", folder / "random.onnx", "run", "--input", folder / "input.npy"]
    for i, output in enumerate(session.run(None, {port.name: image})):
        np.save(folder / f"{i}.npy", output)
        words += ["--expect", folder / f"{i}.npy"]
    return words


def check(arguments, path, folder):
    tunescope = functools.partial(driver.tunescope, arguments, XDG_DATA_HOME=folder)

    if arguments.budget != "0":
        tunescope("--open", path, "tune", "all", "--budget", arguments.budget)
    run = tunescope("--open", path, "run")
    outputs = tunescope(*record_expected(path, folder), "--repeat", "1")["outputs"]
    error = max(o["max_error"] / max(o["max"], -o["min"]) for o in outputs)
    tuned = sum(layer["source"] == "cache" for layer in run["layers"])
    print(
        f"| {path.stem} | {len(run['layers'])} | {len(run['reorders'])} | {tuned} "
        f"| {run['time_us'] / 1000:.1f} | {error:.1e} |",
        flush=True,
    )


def main():
    arguments = parse_arguments()
    print(
        "| Network | Layers | Reorders | Tuned | ms | Relative error |\n|---|--:|--:|--:|--:|--:|"
    )
    for path in arguments.models:
        with tempfile.TemporaryDirectory() as folder:
            check(arguments, path, Path(folder))


if __name__ == "__main__":
    main()
