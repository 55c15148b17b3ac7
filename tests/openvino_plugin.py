"""The installed OpenVINO, devices for it, and a small network, for tests to import."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from paths import PROGRAM

BUILT = PROGRAM.parent / "tests"
# An Xe-LP GPU that seems to be here: see fixtures/openvino/made_up_times.c.
MADE_UP_TIMES = {"OCL_ICD_VENDORS": str(BUILT / "libmade_up_times.so")}
POCL_AS_GPU = {"OPENCL_LAYERS": str(BUILT / "libpocl_as_gpu.so")}


def installed_openvino():
    folder = os.environ.get("TUNESCOPE_TEST_OPENVINO")
    if not folder:
        pytest.skip("TUNESCOPE_TEST_OPENVINO doesn't name an OpenVINO")
    return Path(folder)


def python_on_made_up_gpu():
    """The environment in which tunescope and Python both find that OpenVINO and that GPU."""
    if b"libasan" in (BUILT / "libmade_up_times.so").read_bytes():
        pytest.skip("Python can't load a sanitized driver")
    folder = str(installed_openvino())
    return MADE_UP_TIMES | {"PYTHONPATH": folder, "VIRTUAL_ENV": folder}


def small_network(path, batch=1):
    """x, 3x3 convolution with ReLU, grouped 1x1 convolution, fully connected, y."""
    random = np.random.default_rng(1)
    shapes = {"w1": (8, 4, 3, 3), "w2": (6, 4, 1, 1), "w3": (10, 6 * 12 * 12)}
    weights = {name: random.uniform(-1, 1, shape).astype("f") for name, shape in shapes.items()}
    nodes = [
        helper.make_node("Conv", ["x", "w1"], ["a"], "first", pads=[1] * 4),
        helper.make_node("Relu", ["a"], ["b"], "relu"),
        helper.make_node("Conv", ["b", "w2"], ["c"], "second", group=2),
        helper.make_node("Flatten", ["c"], ["d"], "flatten"),
        helper.make_node("Gemm", ["d", "w3"], ["y"], "last", transB=1),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 4, 12, 12])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch, 10])],
        [numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return weights


def save_chain(path, nodes, weights, shape):
    """Each node is (operator, name, attributes), and takes the next of the weights, by shape."""
    random = np.random.default_rng(1)
    tensors = ["x"] + [f"t{i}" for i in range(len(nodes))]
    graph = helper.make_graph(
        [
            helper.make_node(
                op, [tensors[i], f"w{i}"][: 1 + (i < len(weights))], [out], name, **rest
            )
            for i, ((op, name, rest), out) in enumerate(zip(nodes, tensors[1:], strict=True))
        ],
        "chain",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(tensors[-1], TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(random.uniform(-1, 1, size).astype("f"), f"w{i}")
            for i, size in enumerate(weights)
        ],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
