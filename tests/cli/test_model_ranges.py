"""No rewrite overflows, underflows or loses a NaN where the model as written doesn't."""

import numpy as np
import pytest
from networks import Onnx
from onnx import TensorProto

f32 = np.float32
INF, NAN = np.inf, np.nan
FUNCTIONS = dict(Add=np.add, Sub=np.subtract, Mul=np.multiply, Div=np.divide)
UNIT = f32([[0, 0.5, -0.75, 1], [0.25, -1, 0, 0.5]])


def run_chain(runner, x, chain, options=(), weights=None):
    """The result, and what the steps give one by one in f32."""
    net = Onnx()
    y, wanted = net.input(*x.shape), x
    if weights is not None:
        y, wanted = net.node("MatMul", [y, weights]), x @ weights
    for operator, constant in chain:
        y = net.node(operator, [y, f32(constant)])
        with np.errstate(all="ignore"):
            wanted = FUNCTIONS[operator](wanted, f32(constant))
    return runner.run(net.save(runner.folder, y), [x], options=options)[0], wanted


@pytest.mark.parametrize("weights", [None, f32(np.eye(4) - np.eye(4, k=1) / 8)])
@pytest.mark.parametrize(
    "size, chain",
    [
        (1e-30, [("Div", 1e-40)]),
        (1e-30, [("Div", [1e-45, 1, -3e-39, 2])]),
        (1e38, [("Div", 3e38)]),
        (1, [("Div", 0)]),
        (1, [("Mul", INF)]),
        (1e-30, [("Mul", 1e30), ("Mul", 1e30)]),
        (1e30, [("Mul", 1e-30), ("Mul", 1e-30)]),
        (1e30, [("Mul", 1e30), ("Mul", 1e-30)]),
        (1e-20, [("Mul", 1e20), ("Sub", 1e20), ("Mul", 1e18)]),
        (3.3, [("Add", 1.5 * 2**23), ("Sub", 1.5 * 2**23)]),
    ],
)
def test_a_chain_of_constants_in_f32(runner, size, chain, weights):
    got, wanted = run_chain(runner, UNIT * f32(size), chain, weights=weights)
    np.testing.assert_allclose(got, wanted, 1e-6)


@pytest.mark.parametrize("weights", [None, f32(np.eye(4) / 4)])
@pytest.mark.parametrize(
    "size, chain",
    [
        (2**-8, [("Div", 1e-6)]),
        (2**-12, [("Div", [1e-8, 1, 1e-5, 2])]),
        (2**15, [("Div", 1e7)]),
        (2**15, [("Mul", 1e-7)]),
        (2**-8, [("Mul", 1e6)]),
        (2**-8, [("Mul", 1000), ("Mul", 1000)]),
        (2**15, [("Mul", 3e-4), ("Mul", 3e-4)]),
    ],
)
def test_a_chain_of_constants_in_f16(runner, size, chain, weights):
    got, wanted = run_chain(runner, UNIT * f32(size), chain, ["--f16"], weights)
    np.testing.assert_allclose(got, wanted, 3e-3)


def test_a_division_by_a_denormal_on_the_device(ts):
    net = Onnx()
    x = net.input(2, 4)
    x.array = UNIT * f32(1e-30)
    y = net.node("Div", [x, f32(1e-40)], x.array / f32(1e-40))
    assert ts.json(*net.run_words(ts.folder, y), "--rtol", "1e-6")["matches"]


def test_the_layers_that_are_listed_are_those_of_a_run(ts):
    net = Onnx()
    y = net.node("Div", [net.input(1, 4), net.node("Mul", [f32(1e-3), f32(1e-3)])])
    listing = ts.json("--open", net.save(ts.folder, y), "--type", "f16", "layers")
    assert [layer["spec"].split()[2] for layer in listing["layers"]] == ["expr=in*1024*976.5624"]


def test_a_dead_feature_costs_no_layer(ts):
    net = Onnx()
    y = net.node("Mul", [net.input(1, 2), f32([1e-30, 1])])
    assert ts.json("open", net.save(ts.folder, y), "--type", "f16")["layer_count"] == 1


@pytest.mark.parametrize("options, mean, root", [([], 1e6, 0.5), (["--f16"], 1000, 0.01)])
def test_a_batch_normalisation_far_from_zero(runner, options, mean, root):
    net, x = Onnx(), f32(mean + np.round(UNIT * 4))
    lists = [np.full(4, value, f32) for value in (0.3, 0.1, mean, root**2)]
    y = net.node("BatchNormalization", [net.input(2, 4), *lists], epsilon=0.0)
    (got,) = runner.run(net.save(runner.folder, y), [x], options=options)
    np.testing.assert_allclose(got, (x - mean) / root * 0.3 + 0.1, 2e-3)


EDGES = f32([[INF, -INF, NAN, 3e38, -2]])
SLOPES = f32([0, 0.5, 0.5, 0.25, 0.5])


@pytest.mark.parametrize(
    "operator, inputs, attributes, wanted",
    [
        ("Clip", [f32(0), f32(INF)], {}, [INF, 0, NAN, 3e38, 0]),
        ("Clip", [f32(-1), f32(INF)], {}, [INF, -1, NAN, 3e38, -1]),
        ("Clip", [f32(-INF), f32(1)], {}, [1, -INF, NAN, 1, -2]),
        ("PRelu", [SLOPES], {}, [INF, -INF, NAN, 3e38, -1]),
        ("PRelu", [SLOPES * 4], {}, [INF, -INF, NAN, 3e38, -4]),
        ("Celu", [], dict(alpha=0.5), [INF, -0.5, NAN, 3e38, 0.5 * np.expm1(-4)]),
        ("Max", [f32(0)], {}, [INF, 0, NAN, 3e38, 0]),
    ],
)
def test_an_activation_at_the_ends_of_the_range(runner, operator, inputs, attributes, wanted):
    net = Onnx()
    y = net.node(operator, [net.input(1, 5), *inputs], **attributes)
    np.testing.assert_allclose(runner.run(net.save(runner.folder, y), [EDGES])[0], [wanted], 1e-6)


def test_a_threshold_clears_minus_infinity(runner):
    net = Onnx()
    y = net.node("ThresholdedRelu", [net.input(4)], alpha=-3.0)
    (got,) = runner.run(net.save(runner.folder, y), [f32([-INF, -3, -2, INF])])
    assert got.tolist() == [0, 0, -2, INF]


@pytest.mark.parametrize(
    "operator, inputs, attributes, wanted",
    [
        ("Max", [[NAN, 1.0], [0.0, NAN]], {}, [NAN, NAN]),
        ("Min", [[NAN, 1.0], [0.0, NAN]], {}, [NAN, NAN]),
        ("Clip", [[NAN, 9.0], 0.0, 1.0], {}, [NAN, 1]),
        ("Cast", [[1e5, 0.1, 1e-7]], dict(to=TensorProto.FLOAT16), [INF, *np.float16([0.1, 1e-7])]),
        ("Cast", [[1.01]], dict(to=TensorProto.BFLOAT16), [1 + 2**-7]),
    ],
)
def test_a_fold_of_constants(runner, operator, inputs, attributes, wanted):
    net = Onnx()
    (got,) = runner.run(net.save(runner.folder, net.node(operator, inputs, **attributes)), [])
    np.testing.assert_array_equal(got, wanted)


def test_a_repeat_keeps_the_sign_of_a_zero(runner):
    net = Onnx()
    y = net.node("Reciprocal", [net.node("Tile", [net.input(2), [2]])])
    assert runner.run(net.save(runner.folder, y), [f32([-0.0, 0])])[0].tolist() == [-INF, INF] * 2
