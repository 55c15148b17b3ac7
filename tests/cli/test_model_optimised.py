"""The operators that ONNX Runtime's optimiser writes, and the names that OpenVINO's leaves."""

import numpy as np
import pytest
from networks import Ir, Onnx, convolve
from paths import FIXTURES

i32 = np.int32


def fused(net, operator, inputs, **attributes):
    return net.node(operator, inputs, domain="com.microsoft", **attributes)


def check(runner, net, y, want):
    (got,) = runner.run(net.save(runner.folder, y), [value.array for value in net.inputs])
    np.testing.assert_allclose(got, want, 0, 1e-5)


@pytest.mark.parametrize("alpha", [None, 1.0])
def test_quick_gelu(runner, alpha):
    net = Onnx()
    x = net.input(2, 5)
    want = x.array / (1 + np.exp(-(alpha or 1.702) * x.array))
    check(runner, net, fused(net, "QuickGelu", [x], alpha=alpha), want)


def test_a_product_with_transposes_and_a_factor(runner):
    net = Onnx()
    a, b = net.input(3, 2, 6, 4), net.input(2, 6, 5, 4, name="b")
    y = fused(net, "FusedMatMul", [a, b], alpha=0.5, transB=1, transBatchA=1)
    check(runner, net, y, 0.5 * a.array.transpose(1, 2, 0, 3) @ b.array.swapaxes(2, 3))


def test_a_convolution_with_a_residual_and_an_activation(runner):
    net = Onnx()
    x, weights, bias = net.input(1, 3, 4, 4), net.draw(3, 3, 3, 3), net.draw(3)
    settings = dict(pads=[1] * 4, activation="Clip", activation_params=[-0.5, 0.75])
    want = convolve(x.array, weights, 1, [1] * 4) + bias[:, None, None] + x.array
    y = fused(net, "FusedConv", [x, weights, bias, x], **settings)
    check(runner, net, y, want.clip(-0.5, 0.75))


def test_a_gemm_with_an_activation(runner):
    net = Onnx()
    x, weights = net.input(2, 4), net.draw(5, 4)
    y = fused(
        net, "FusedGemm", [x, weights], transB=1, activation="LeakyRelu", activation_alpha=0.3
    )
    check(runner, net, y, np.maximum(x.array @ weights.T, 0.3 * x.array @ weights.T))


def test_a_product_that_quantises_its_input(runner):
    net = Onnx()
    x, weights = net.input(3, 8), (127 * net.draw(8, 5)).astype(np.int8)
    scales, bias = abs(net.draw(5)) / 100, net.draw(5)
    step = np.ptp(x.array) / 255
    want = np.rint(x.array / step) * step @ (weights * scales) + bias
    check(runner, net, fused(net, "DynamicQuantizeMatMul", [x, weights, scales, None, bias]), want)


def test_a_sum_and_its_rms_norm(runner):
    net = Onnx()
    x, skip, gain, bias = net.input(1, 3, 8), net.input(1, 3, 8, name="s"), *net.draw(2, 8)
    total = x.array + skip.array + bias
    y = fused(net, "SkipSimplifiedLayerNormalization", [x, skip, gain, bias])
    check(runner, net, y, total / np.sqrt((total**2).mean(2, keepdims=True)) * gain)


def test_embeddings_and_their_norm(runner):
    net, tokens, segments = Onnx(), i32([[4, 0, 2], [1, 1, 3]]), i32([[0, 0, 1], [0, 1, 1]])
    tables, (gain, bias) = [net.draw(rows, 8) for rows in (5, 6, 2)], net.draw(2, 8)
    x = tables[0][tokens] + tables[1][:3] + tables[2][segments]
    want = (x - x.mean(2, keepdims=True)) / x.std(2, keepdims=True) * gain + bias
    y = fused(net, "EmbedLayerNormalization", [tokens, segments, *tables, gain, bias])
    y = net.node("Add", [y, net.input(2, 3, 8)])
    check(runner, net, y, want + net.inputs[0].array)


def test_an_input_keeps_the_name_that_its_author_gave_it(ts):
    net = Ir()
    x = net.layer("Parameter", [], [1, 3], element_type="f32")
    net.layer("Result", [net.layer("ReLU", [x], [1, 3])], None)
    model = net.save(ts.folder)
    model.write_text(model.read_text().replace('id="0">', 'id="0" names="36,Parameter0">', 1))
    words = "--device", FIXTURES / "profiles" / "gpu.json", "--open", model, "model"
    assert [port["name"] for port in ts.json(*words)["inputs"]] == ["Parameter0"]
