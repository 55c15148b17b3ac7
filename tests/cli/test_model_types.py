"""A Cast rounds as the model says, and f16 loses nothing within a node."""

import numpy as np
import pytest
from networks import Onnx
from onnx import TensorProto

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
f32 = np.float32


def there_and_back(net, x, to):
    return net.node("Cast", [net.node("Cast", [x], to=to)], to=TensorProto.FLOAT)


def test_a_cast_to_f16_rounds_on_the_device(ts):
    net = Onnx()
    x = net.input(1, 4)
    x.array[:] = [2049, 1.0004, 70000, 1e-9]
    y = net.node("Sub", [x, there_and_back(net, x, TensorProto.FLOAT16)])
    np.save(ts.folder / "x.npy", x.array)
    model = net.save(ts.folder, y)
    ts.run("--open", model, "run", "--repeat", 1, "--input", "x.npy", "--output", "y.npy")
    wanted = [[1, f32(1.0004) - 1, -np.inf, f32(1e-9)]]
    np.testing.assert_array_equal(np.load(ts.folder / "y.npy"), wanted)


def test_a_cast_to_bf16_rounds_to_the_nearest_even(runner):
    bits = np.random.default_rng(1).integers(20 << 23, 255 << 23, 4000, np.uint32)
    bits[::4] = bits[::4] & 0xFFFF0000 | 0x8000
    bits[1::2] |= 1 << 31
    bits[:4] = f32([np.inf, np.nan, np.finfo(f32).max, 0]).view(np.uint32)
    wanted = (bits + 0x7FFF + (bits >> 16 & 1) & 0xFFFF0000).astype(np.uint32).view(f32)
    net = Onnx()
    y = there_and_back(net, net.input(4000), TensorProto.BFLOAT16)
    (got,) = runner.run(net.save(runner.folder, y), [bits.view(f32)])
    np.testing.assert_array_equal(got, wanted)


def test_an_f16_model_gets_the_range_that_it_casts_to(ts):
    def types(compute):
        net = Onnx()
        x = net.input(1, 4)
        net.ports[0].type.tensor_type.elem_type = TensorProto.FLOAT16
        layers = ts.json("--open", net.save(ts.folder, compute(net, x)), "layers")["layers"]
        return {"f16" if " type=f16" in layer["spec"] else "f32" for layer in layers}

    def wide(net, x):
        return net.node("Cast", [x], to=TensorProto.FLOAT)

    assert types(lambda net, x: net.node("Mul", [wide(net, x)] * 2)) == {"f32"}
    assert types(lambda net, x: wide(net, net.node("Mul", [x, x]))) == {"f16"}


LARGE = f32([[300, 300, 1]])
HALVES = f32([[[6e4, 6e4]], [[-6e4, -59008]]]).repeat(2, 1)


@pytest.mark.parametrize(
    "operator, inputs, attributes, wanted",
    [
        ("MatMul", [LARGE, f32([[300], [-300], [300]])], {}, [[300]]),
        ("MatMul", [f32([[1025, 1]]), f32([[3], [-3072]])], {}, [[3]]),
        ("Gemm", [LARGE, f32([[300], [300], [0]])], dict(alpha=1 / 1024), [[175.75]]),
        ("Mean", [f32([4e4]), f32([6e4])], {}, [49984]),
        ("Sum", [f32([4e4]), f32([4e4]), f32([-4e4])], {}, [4e4]),
        ("ReduceSum", [HALVES.transpose(2, 1, 0)], dict(axes=[0, 2], keepdims=0), [992, 992]),
    ],
)
def test_f16_overflows_only_if_a_nodes_result_does(runner, operator, inputs, attributes, wanted):
    net = Onnx(opset=11)
    operands = [net.input(*array.shape, name=f"x{i}") for i, array in enumerate(inputs)]
    model = net.save(runner.folder, net.node(operator, operands, **attributes))
    (got,) = runner.run(model, inputs, options=("--f16",))
    np.testing.assert_allclose(got, wanted, 1e-3)
