"""Norms, GELU and rotary embeddings, as single operators and spelt out: their values on the host's
reference, and the layers that they become."""

import math

import numpy as np
import pytest
from networks import Ir, Onnx

f32 = np.float32
erf = np.vectorize(math.erf)


def standardized(x, axes, epsilon=1e-5, centred=True):
    x = x.astype(np.float64)
    x = x - x.mean(axes, keepdims=True) * centred
    return x / np.sqrt((x * x).mean(axes, keepdims=True) + epsilon)


@pytest.fixture
def lowered(ts, runner, fixtures):
    def specs(net, y, wanted):
        model = net.save(runner.folder, y)
        (got,) = runner.run(model, [value.array for value in net.inputs])
        assert got.shape == wanted.shape
        np.testing.assert_allclose(got, wanted, 2e-5, 2e-5)
        device = fixtures / "profiles" / "gpu.json"
        return [row["spec"] for row in ts.json("--device", device, model, "layers")["layers"]]

    return specs


def mean(net, x):
    return net.node("ReduceMean", [x], axes=[-1])


def divided(net, x, variance):
    return net.node("Div", [x, net.node("Sqrt", [net.node("Add", [variance, 1e-5])])])


def as_torch(net, x):
    centred = net.node("Sub", [x, mean(net, x)])
    return divided(net, centred, mean(net, net.node("Pow", [centred, 2.0])))


def centred_twice(net, x):
    first, second = (net.node("Sub", [x, mean(net, x)]) for _ in range(2))
    variance = net.node("Add", [1e-5, mean(net, net.node("Mul", [first, first]))])
    return net.node("Mul", [net.node("Pow", [variance, -0.5]), second])


def by_moments(net, x):
    middle = mean(net, x)
    moments = [mean(net, net.node("Mul", [x, x])), net.node("Mul", [middle, middle])]
    return divided(net, net.node("Sub", [x, middle]), net.node("Sub", moments))


def as_llama(net, x):
    x = net.node("Cast", [x], to=1)
    root = net.node("Sqrt", [net.node("Add", [mean(net, net.node("Pow", [x, 2.0])), 1e-5])])
    return net.node("Mul", [x, net.node("Div", [1.0, root])])


@pytest.mark.parametrize("spell", [as_torch, centred_twice, by_moments, as_llama])
def test_a_norm_that_is_spelt_out_is_one_layer(lowered, spell):
    net = Onnx()
    x, gain, bias = net.input(2, 3, 10), net.draw(10), net.draw(10)
    x.array += 1000
    y = net.node("Add", [net.node("Mul", [gain, spell(net, x)]), bias])
    wanted = standardized(x.array, -1, centred=spell != as_llama) * gain + bias
    mode = " mode=rms" * (spell == as_llama)
    assert lowered(net, y, wanted) == [f"norm in=2x3x1x10 in2=1x1x1x10 in3=1x1x1x10{mode} axis=x"]


def test_means_over_different_axes_are_no_layer_norm(lowered):
    net = Onnx()
    x = net.input(2, 4, 4)
    centred = net.node("Sub", [x, net.node("ReduceMean", [x], axes=[1])])
    y = divided(net, centred, mean(net, net.node("Pow", [centred, 2.0])))
    wanted = standardized(x.array - x.array.mean(1, keepdims=True), -1, centred=False)
    assert "mode=rms" in lowered(net, y, wanted)[-1]


def test_a_group_norm_takes_its_reshapes_gains_and_activation(lowered):
    net = Onnx()
    x, gain, bias = net.input(2, 6, 3, 5), net.draw(6, 1, 1), net.draw(6, 1, 1)
    scales, shifts = net.draw(2), net.draw(2)
    y = net.node("InstanceNormalization", [net.reshape(x, 2, 2, -1), scales, shifts])
    y = net.node("Add", [net.node("Mul", [net.node("Reshape", [y, [2, 6, 3, 5]]), gain]), bias])
    groups = standardized(x.array.reshape(2, 2, -1), 2) * scales[:, None] + shifts[:, None]
    wanted = np.maximum(groups.reshape(x.array.shape) * gain + bias, 0)
    assert lowered(net, net.node("Relu", [y]), wanted) == [
        "norm in=2x6x3x5 in2=1x6x1x1 in3=1x6x1x1 axis=fyx groups=2 act=relu layout=any"
    ]


@pytest.mark.parametrize("opset, values", [(18, 2), (21, 6)])
def test_group_normalization(lowered, opset, values):
    net = Onnx(opset)
    x, gain, bias = net.input(2, 6, 2, 3, 2), net.draw(values), net.draw(values)
    y = net.node("GroupNormalization", [x, gain, bias], num_groups=2)
    wanted = standardized(x.array.reshape(2, 2, -1), 2).reshape(2, values, -1)
    wanted = wanted * gain[:, None] + bias[:, None]
    assert len(lowered(net, y, wanted.reshape(x.array.shape))) == 1


def test_a_norm_over_features_needs_no_transposes_and_takes_the_sum_before_it(lowered):
    net = Onnx(17)
    x = net.add(net.input(1, 5, 2, 3), net.input(1, 5, 2, 3, name="skip"))
    gain, bias = net.draw(5), net.draw(5)
    y = net.node("LayerNormalization", [net.transpose(x, 0, 2, 3, 1), gain, bias])
    wanted = standardized(x.array, 1) * gain[:, None, None] + bias[:, None, None]
    assert lowered(net, net.node("Transpose", [y], perm=[0, 3, 1, 2]), wanted) == [
        "norm in=1x5x2x3 in2=1x5x1x1 in3=1x5x1x1 in4=1x5x2x3 layout=any"
    ]


def test_a_convnext_block_is_a_norm_and_two_convolutions(lowered):
    net = Onnx(17)
    x, gain, scale = net.input(2, 5, 3, 4), net.draw(5), net.draw(5, 1, 1)
    y = net.transpose(x, 0, 2, 3, 1)
    y = net.node("LayerNormalization", [y, gain], standardized(y.array, -1) * gain)
    for shape in (5, 12), (12, 5):
        weights, bias = net.draw(*shape), net.draw(shape[1])
        y = net.node("Add", [bias, net.node("MatMul", [y, weights])], y.array @ weights + bias)
        y = with_erf(net, y) if shape[1] == 12 else net.transpose(y, 0, 3, 1, 2)
    y = net.add(net.node("Mul", [y, scale], y.array * scale), x)
    assert lowered(net, y, y.array) == [
        "norm in=2x5x3x4 in2=1x5x1x1 layout=any",
        "conv in=2x5x3x4 out=12 k=1 act=gelu layout=any",
        "conv_eltwise in=2x12x3x4 out=5 k=1 layout=any",
    ]


def test_the_angles_of_late_positions_are_right_in_f16(runner):
    net = Onnx()
    x, frequencies = net.input(1, 1, 3), f32([[[1], [0.3162], [0.1]]])
    net.ports[0].type.tensor_type.elem_type = 7
    x.array = np.int64([[[2049, 4099, 30001]]])
    angles = net.node("MatMul", [frequencies, net.node("Cast", [x], to=1)])
    angles = net.node("Transpose", [angles], perm=[0, 2, 1])
    y = net.node("Sin", [net.node("Concat", [angles, angles], axis=-1)])
    (got,) = runner.run(net.save(runner.folder, y), [x.array], options=["--f16"])
    wanted = np.sin(frequencies @ f32(x.array)).transpose(0, 2, 1)
    np.testing.assert_allclose(got, np.tile(wanted, 2), atol=1e-3)


def test_torchs_normalize_keeps_a_row_of_zeros(lowered):
    net = Onnx()
    x = net.input(2, 7)
    x.array[1] = 0
    length = net.node("Clip", [net.node("ReduceL2", [x], axes=[1]), 1e-12])
    y = net.node("Div", [x, net.node("Expand", [length, [2, 7]])])
    assert lowered(net, y, x.array / np.linalg.norm(x.array[0]))[0].startswith(
        "norm in=2x7 mode=l2"
    )


X = Onnx().draw(2, 4, 3, 5)
GAIN = f32([1, 2, 3, 4, 5])


@pytest.mark.parametrize(
    "kind, inputs, data, wanted",
    [
        ("MVN", [np.int64([-1, 2])], dict(eps=0.5, eps_mode="INSIDE_SQRT"),
         standardized(X, (2, 3), 0.5)),
        ("MVN", [np.int64([1])], dict(eps=0.5, normalize_variance="true", eps_mode="OUTSIDE_SQRT"),
         (X - X.mean(1, keepdims=True)) / (X.std(1, keepdims=True) + 0.5)),
        ("MVN", [], dict(eps=0.5, normalize_variance="false", across_channels="true"),
         X - X.mean((1, 2, 3), keepdims=True)),
        ("RMS", [GAIN], dict(epsilon=0.5, version="ie_internal_opset"),
         standardized(X, -1, 0.5, False) * GAIN),
        ("NormalizeL2", [np.int64([1])], dict(eps=0.5, eps_mode="add"),
         X / np.sqrt((X * X).sum(1, keepdims=True) + 0.5)),
    ],
)  # fmt: skip
def test_an_ir_norm(runner, kind, inputs, data, wanted):
    ir = Ir()
    sources = [ir.layer("Parameter", [], X.shape, element_type="f32"), *map(ir.constant, inputs)]
    ir.layer("Result", [ir.layer(kind, sources, (), **data)], None)
    np.testing.assert_allclose(runner.run(ir.save(runner.folder), [X])[0], wanted, 1e-5, 1e-5)


def with_erf(net, x, half=0.5):
    gate = net.node("Add", [net.node("Erf", [net.node("Div", [x, 2**0.5])]), 1.0])
    wanted = half * x.array * (1 + erf(x.array / 2**0.5))
    return net.node("Mul", [net.node("Mul", [x, gate]), half], wanted)


def with_tanh(net, x):
    inner = net.node("Add", [x, net.node("Mul", [0.044715, net.node("Pow", [x, 3.0])])])
    gate = net.node("Add", [1.0, net.node("Tanh", [net.node("Mul", [0.7978846, inner])])])
    wanted = x.array / 2 * (1 + np.tanh(0.7978846 * (x.array + 0.044715 * x.array**3)))
    return net.node("Mul", [net.node("Mul", [0.5, x]), gate], wanted)


@pytest.mark.parametrize("spell, name", [(with_erf, "gelu"), (with_tanh, "gelu_tanh")])
def test_gelu_that_is_spelt_out_joins_its_convolution(lowered, spell, name):
    net = Onnx()
    y = spell(net, net.conv(net.input(1, 9, 3, 3), 4))
    assert lowered(net, y, y.array) == [f"conv in=1x9x3x3 out=4 k=1 bias=no act={name} layout=any"]


def test_what_is_nearly_gelu_is_a_chain(lowered):
    net = Onnx()
    y = with_erf(net, net.input(2, 9), half=0.5001)
    assert lowered(net, y, y.array) == ["chain in=2x9 expr=in*(erf(in*0.70710677)+1)*0.5001"]


def rotated(x):
    return np.concatenate([-x[..., 3:], x[..., :3]], -1)


def test_a_rotary_embedding_that_is_spelt_out_is_two_layers(lowered):
    net = Onnx()
    x, cosines, sines = net.input(1, 2, 4, 6), net.draw(4, 6), net.draw(4, 6)
    first, second = (net.node("Slice", [x, [a], [b], [-1]]) for a, b in [(0, 3), (3, 99)])
    turned = net.node("Concat", [net.node("Neg", [second]), first], axis=-1)
    y = net.node("Add", [net.node("Mul", [x, cosines]), net.node("Mul", [turned, sines])])
    specs = lowered(net, y, x.array * cosines + rotated(x.array) * sines)
    assert [spec.split()[0] for spec in specs] == ["gather", "chain"]


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding_of_some_features(lowered, interleaved):
    net = Onnx(23)
    x, cosines, sines, positions = (
        net.input(2, 3, 12),
        net.draw(9, 2),
        net.draw(9, 2),
        [[0, 8, 2], [5, 1, 1]],
    )
    settings = dict(num_heads=2, rotary_embedding_dim=4, interleaved=interleaved)
    y = net.node("RotaryEmbedding", [x, cosines, sines, positions], **settings)
    heads = x.array.reshape(2, 3, 2, 6).copy()
    a, b = ([0, 2], [1, 3]) if interleaved else ([0, 1], [2, 3])
    turned = (heads[..., a] + 1j * heads[..., b]) * (cosines + 1j * sines)[positions, None]
    heads[..., a], heads[..., b] = turned.real, turned.imag
    assert len(lowered(net, y, heads.reshape(2, 3, 12))) == 2
