"""A NaN or an infinity reaches the outputs that depend on it, and no others."""

import math

import numpy as np
import pytest
from host_runner import HostRunner
from networks import Onnx, windows
from test_gpu_kernels import copy_spelt_out

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_outputs(ts, net, outputs, *options):
    """Both on the device and in the host's references."""
    model, x = net.save(ts.folder, *outputs), net.inputs[0].array
    np.save(ts.folder / "x.npy", x)
    files = [word for y in outputs for word in ("--output", f"{y.name}.npy")]
    run = ts.json("--open", model, *options, "run", "--repeat", 1, "--input", "x.npy", *files)
    with HostRunner(ts.folder) as host:
        references = host.run(model, [x], len(outputs))
    for y, reference in zip(outputs, references, strict=True):
        for got in np.load(ts.folder / f"{y.name}.npy"), reference:
            np.testing.assert_allclose(got, y.array, 1e-3, 1e-4, err_msg=y.name)
    return run


def test_every_activation_keeps_a_nan(ts):
    net = Onnx(opset=20)
    x = net.input(1, 19)
    v = x.array
    v[0, [0, 17]], v[0, 1], v[0, 2] = np.nan, np.inf, -np.inf
    elu = np.where(v < 0, np.expm1(v), v)
    wanted = {
        "Relu": np.maximum(v, 0),
        "LeakyRelu": np.where(v < 0, 0.01 * v, v),
        "Sigmoid": 1 / (1 + np.exp(-v)),
        "Tanh": np.tanh(v),
        "Elu": elu,
        "Selu": 1.050701 * np.where(v < 0, 1.673263 * elu, v),
        "HardSigmoid": np.clip(0.2 * v + 0.5, 0, 1),
        "HardSwish": v * np.clip(v / 6 + 0.5, 0, 1),
        "Gelu": v * (1 + np.vectorize(math.erf)(v / 2**0.5)) / 2,
        "Softplus": np.logaddexp(v, 0),
        "Abs": np.abs(v),
    }
    outputs = [net.node(name, [x], want) for name, want in wanted.items()]
    outputs.append(net.node("Clip", [x, np.float32(-0.5), np.float32(0.25)], v.clip(-0.5, 0.25)))
    assert_outputs(ts, net, outputs)


def test_a_nan_wins_every_maximum_and_minimum_wherever_it_lies(ts):
    net = Onnx()
    x = net.input(1, 6, 4, 4)
    v = x.array
    for feature, (row, column) in enumerate([(0, 0), (0, 1), (3, 2), (3, 3)]):
        v[0, feature, row, column] = np.nan
    v[0, 4] = np.nan
    other = net.draw(1, 6, 4, 4)
    other[0, 5, 1, 1] = np.nan
    patches = windows(v, 2, 2, (0, 0, 0, 0), 0)
    window = dict(kernel_shape=[2, 2], strides=[2, 2])
    outputs = [
        net.node("MaxPool", [x], patches.max((4, 5)), **window),
        net.node("AveragePool", [x], patches.mean((4, 5)), **window),
        net.node("GlobalMaxPool", [x], v.max((2, 3), keepdims=True)),
        net.node("Max", [x, other], np.maximum(v, other)),
        net.node("Min", [x, other], np.minimum(v, other)),
    ]
    assert_outputs(ts, net, outputs)


@pytest.mark.parametrize("kernel", ["conv_cpu_winograd", "conv_winograd", "conv_cpu_direct"])
def test_a_convolution_spoils_only_the_windows_that_hold_one(ts, kernel):
    net = Onnx()
    x = net.input(1, 17, 15, 14)
    v = x.array
    v[0, 3, 4, 5], v[0, 16, 14, 13], v[0, 0, 9, 0] = np.nan, np.inf, -np.inf
    y = net.relu(net.conv(x, 18, 3))
    assert np.isnan(y.array).sum() == 9 * 18
    run = assert_outputs(ts, net, [y], "--force", kernel)
    assert kernel in [layer["kernel"] for layer in run["layers"]]


def test_the_taps_that_pad_a_tensor_core_product_leave_an_infinity_alone(ts):
    net = Onnx()
    x = net.input(1, 3, 6, 6)
    x.array[0, 1, 3, 3] = np.inf
    y = net.conv(x, 8, 3)
    np.save(ts.folder / "x.npy", x.array)
    options = ["--kernels", copy_spelt_out(ts, "conv_stem_mma"), "--force", "spelt_out"]
    words = ["run", "--repeat", 1, "--input", "x.npy", "--output", "y.npy"]
    ts.run(*options, "--type", "f16", "--open", net.save(ts.folder, y), *words)
    np.testing.assert_allclose(np.load(ts.folder / "y.npy"), y.array, 4e-3, 4e-3)


def test_the_shared_case_has_onnx_runtimes_nans(ts, shared):
    case = shared / "cases" / "nan"
    words = ["run", "--repeat", 1, "--input", case / "x.npy", "--output", "y.npy"]
    ts.run("--open", case / "model.onnx", *words)
    assert np.isnan(np.load(ts.folder / "y.npy")).sum() == 144
