"""Attention, spelt out or as one operator: what it becomes, and that it computes the same."""

import numpy as np
import pytest
from host_runner import HostRunner
from networks import Ir, Onnx, Value
from onnx import TensorProto, helper
from paths import FIXTURES

PROFILE = ("--device", FIXTURES / "profiles" / "gpu.json")
LOWEST = np.finfo(np.float32).min
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with HostRunner(tmp_path_factory.mktemp("attention")) as running:
        yield running


def check(runner, net, *outputs, options=()):
    model = net.save(runner.folder, *outputs)
    results = runner.run(model, [value.array for value in net.inputs], len(outputs), options)
    for got, output in zip(results, outputs, strict=True):
        assert got.shape == output.array.shape
        np.testing.assert_allclose(got, output.array, 0, 5e-3 if "--f16" in options else 1e-5)
    return model


def layers_of(ts, model):
    return ts.json(*PROFILE, "--open", model, "layers")["layers"]


def kinds_of(ts, model):
    return [row["kind"] for row in layers_of(ts, model)]


def given(net, name, array):
    kind = {"b": TensorProto.BOOL, "f": TensorProto.FLOAT, "i": TensorProto.INT32}
    net.ports.append(helper.make_tensor_value_info(name, kind[array.dtype.kind], array.shape))
    net.inputs.append(Value(name, array))
    return net.inputs[-1]


def number(net, value):
    return net.constant(np.float32(value))


def matmul(net, a, b):
    return net.node("MatMul", [a, b], a.array @ b.array)


def where(net, *values):
    return net.node("Where", values, np.where(*(value.array for value in values)))


def weights_of(scores):
    powers = np.exp(scores - scores.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def softmax(net, scores, guarded=False):
    weights = net.node("Softmax", [scores], weights_of(scores.array), axis=-1)
    if not guarded:
        return weights
    return where(
        net, net.node("IsNaN", [weights], np.isnan(weights.array)), number(net, 0), weights
    )


def operands(net, heads=2):
    return [net.input(2, heads, 5 - (name == "q"), 3, name=name) for name in "qkv"]


def products(net, q, k):
    return matmul(net, q, net.transpose(k, 0, 1, 3, 2))


VISIBLE = np.array([[1, 1, 0, 1, 0], [0] * 5], bool)[:, None, None]


@pytest.mark.parametrize("options", [(), ("--f16",)])
@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("fill", [-np.inf, LOWEST])
@pytest.mark.parametrize("form", ["added", "computed", "converted", "kept", "dropped", "both"])
def test_a_query_that_sees_no_key_gives_what_the_nodes_would(runner, form, fill, guarded, options):
    net = Onnx(17)
    q, k, v = operands(net)
    scores = products(net, q, k)
    if form == "added":
        scores = net.add(scores, given(net, "m", np.where(VISIBLE, 0, fill).astype(np.float32)))
    elif form == "computed":  # as BERT does; 0 times infinity would be NaN
        hidden = given(net, "m", (~VISIBLE).astype(np.float32))
        scores = net.add(net.mul(hidden, number(net, max(fill, LOWEST))), scores)
    elif form == "converted":
        mask = where(net, given(net, "m", VISIBLE), number(net, 0), number(net, fill))
        scores = net.add(scores, mask)
    elif form == "dropped":
        scores = where(net, given(net, "m", ~VISIBLE), number(net, fill), scores)
    else:
        scores = where(net, given(net, "m", VISIBLE), scores, number(net, fill))
    if form == "both":
        scores = net.add(scores, net.constant(np.triu(np.full((4, 5), LOWEST), 2)))
    check(runner, net, matmul(net, softmax(net, scores, guarded), v), options=options)


def project(net, x, heads, biased=True):
    y = matmul(net, x, net.constant(net.draw(x.array.shape[-1], 4 * heads)))
    y = net.add(y, net.constant(net.draw(4 * heads))) if biased else y
    return net.transpose(net.reshape(y, *x.array.shape[:2], heads, 4), 0, 2, 1, 3)


def repeat_heads(net, x, times):
    batch, heads, *rest = x.array.shape
    x, shape = net.reshape(x, batch, heads, 1, *rest), (batch, heads, times, *rest)
    x = net.node("Expand", [x, np.int64(shape)], np.broadcast_to(x.array, shape))
    return net.reshape(x, batch, heads * times, *rest)


def block(net, x):
    q, k, v = project(net, x, 4), project(net, x, 2, biased=False), project(net, x, 2)
    k = net.mul(repeat_heads(net, k, 2), number(net, 0.5))
    scores = products(net, net.mul(number(net, 3), q), k)
    scores = net.node("Div", [scores, number(net, 4)], scores.array / 4)
    y = matmul(net, softmax(net, scores), repeat_heads(net, v, 2))
    y = net.reshape(net.transpose(y, 0, 2, 1, 3), *x.array.shape[:2], 16)
    return net.add(x, matmul(net, y, net.constant(net.draw(16, 6))))


def test_a_block_with_grouped_heads_is_three_layers(runner, ts):
    net = Onnx(17)
    model = check(runner, net, block(net, net.input(2, 5, 6)))
    assert [row["spec"] for row in layers_of(ts, model)] == [
        "matmul in=1x1x10x6 out=32 bias=yes",
        "attention in=2x4x5x4 in2=2x2x5x4 in3=2x2x5x4 scale=0.375 in_view=160,4,32,1 "
        "in2_view=160,4,32,1+16 in3_view=160,4,32,1+24 out_view=80,4,16,1",
        "matmul in=1x1x10x16 in2=1x1x10x6 out=6",
    ]
    np.save(ts.folder / "x.npy", net.inputs[0].array)
    np.save(ts.folder / "y.npy", np.load(runner.folder / "0.npy"))
    run = ts.json("--open", model, "run", "--input", "x.npy", "--expect", "y.npy", "--repeat", "1")
    assert run["matches"] and not run["reorders"]


def test_another_batch_keeps_the_samples_apart(runner):
    def with_token(net, x):
        token = net.draw(1, 1, 6)
        joined = np.concatenate([token.repeat(len(x.array), 0), x.array], 1)
        return block(net, net.node("Concat", [token, x], joined, axis=1))

    one, three = Onnx(17), Onnx(17)
    model = one.save(runner.folder, with_token(one, one.input(1, 5, 6)))
    three.draw(1, 5, 6)  # so that the weights are the same
    x = Value("x", np.random.default_rng(3).uniform(-1, 1, (3, 5, 6)).astype(np.float32))
    (got,) = runner.run(model, [x.array], options=["--batch=3"])
    np.testing.assert_allclose(got, with_token(three, x).array, 0, 1e-5)


def test_windows_have_a_bias_and_a_mask_that_repeats_over_the_batch(runner, ts):
    net = Onnx(17)
    q, k, v = (net.input(6, 2, 4, 3, name=name) for name in "qkv")
    scores = net.add(products(net, q, k), net.constant(net.draw(1, 2, 4, 4)))
    scores = net.add(net.reshape(scores, 2, 3, 2, 4, 4), net.constant(net.draw(1, 3, 1, 4, 4)))
    model = check(runner, net, matmul(net, softmax(net, net.reshape(scores, 6, 2, 4, 4)), v))
    (layer,) = layers_of(ts, model)
    assert "in4=3x2x4x4" in layer["spec"]


def test_einsums_a_soft_cap_and_a_scaled_mask_are_recognised(runner, ts):
    net = Onnx(17)
    q, k, v = operands(net)
    scores = net.node(
        "Einsum", [q, k], q.array @ k.array.swapaxes(2, 3), equation="bhid,bhjd->bhij"
    )
    scores = net.mul(net.node("Tanh", [scores], np.tanh(scores.array)), number(net, 3))
    weights = softmax(net, net.mul(net.add(scores, net.constant(net.draw(4, 5))), number(net, 2)))
    y = net.node("Einsum", [weights, v], weights.array @ v.array, equation="...ij,...jd->...id")
    assert kinds_of(ts, check(runner, net, y)) == ["attention"]


@pytest.mark.parametrize("change", ["axis", "fill", "factors", "output"])
def test_what_only_looks_like_attention_stays_apart(runner, ts, change):
    net = Onnx(17)
    q, k, v = operands(net)
    scores = products(net, q, k)
    if change == "fill":
        scores = where(net, given(net, "m", VISIBLE), scores, number(net, -2))
    if change == "factors":
        scores = net.mul(scores, net.constant(net.draw(2, 1, 5)))
    if change == "axis":
        columns = weights_of(scores.array.swapaxes(2, 3)).swapaxes(2, 3)
        weights = net.node("Softmax", [scores], columns, axis=2)
    else:
        weights = softmax(net, scores)
    outputs = [matmul(net, weights, v), weights][: 1 + (change == "output")]
    kinds = kinds_of(ts, check(runner, net, *outputs))
    assert kinds.count("matmul") == 2 and "attention" not in kinds


@pytest.mark.parametrize("form", ["cosine", "values first", "rounded"])
def test_other_spellings_are_recognised(runner, ts, form):
    net = Onnx(17)
    q, k, v = operands(net)
    scores = products(net, q, k)
    if form == "cosine":
        scores = net.mul(scores, net.constant(net.draw(2, 1, 1)))
    weights = softmax(net, net.add(scores, net.constant(net.draw(4, 5))))
    for kind in (TensorProto.FLOAT16, TensorProto.FLOAT) if form == "rounded" else ():
        weights = net.node("Cast", [weights], weights.array, to=kind)
    if form == "values first":
        y = matmul(net, net.transpose(v, 0, 1, 3, 2), net.transpose(weights, 0, 1, 3, 2))
    else:
        y = matmul(net, weights, v)
    kinds = kinds_of(ts, check(runner, net, y))
    assert "attention" in kinds and not {"matmul", "softmax"} & set(kinds)


@pytest.mark.parametrize("form", ["given", "added", "kept"])
@pytest.mark.parametrize("multiplied", [False, True])
def test_the_lowest_float_stays_finite_in_f16_without_an_attention_layer(runner, form, multiplied):
    net = Onnx(17)
    q, k, v = operands(net)
    scores = products(net, q, k)
    if form == "kept":
        scores = where(net, given(net, "m", VISIBLE), scores, number(net, LOWEST))
    elif form == "given" and multiplied:
        scores = net.add(scores, given(net, "m", np.where(VISIBLE, 0, LOWEST).astype(np.float32)))
    else:
        hidden = given(net, "m", (~VISIBLE).astype(np.float32))
        scores = net.add(scores, net.mul(hidden, number(net, LOWEST)))
    weights = softmax(net, scores)
    check(runner, net, weights, *[matmul(net, weights, v)] if multiplied else [], options=["--f16"])


def cached_step(batch, length, declared=None):
    net = Onnx(17)
    x, past = net.input(batch, 1, 4), net.input(batch, 1, length, 4, name="past", declared=declared)
    q = net.reshape(x, batch, 1, 1, 4)
    k = net.node("Concat", [past, q], np.concatenate([past.array, q.array], 2), axis=2)
    return net, matmul(net, softmax(net, products(net, q, k)), k)


def test_another_batch_reaches_the_past(runner):
    (one, y), (three, want) = cached_step(1, 5), cached_step(3, 5)
    arrays = [value.array for value in three.inputs]
    (got,) = runner.run(one.save(runner.folder, y), arrays, options=["--batch=3"])
    np.testing.assert_allclose(got, want.array, 0, 1e-5)


def test_the_past_may_be_empty(runner):
    check(runner, *cached_step(2, 0, [2, 1, "length", 4]), options=["--shape=past=2x1x0x4"])


def attend(q, k, v, visible, scale=None):
    k, v = (np.repeat(x, q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = q @ k.swapaxes(-1, -2) * (scale or q.shape[-1] ** -0.5)
    return np.nan_to_num(weights_of(np.where(visible, scores, -np.inf))) @ v


def split(x, heads):
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def merge(x):
    return x.swapaxes(1, 2).reshape(x.shape[0], x.shape[2], -1)


def operator(net, name, inputs, results, **attributes):
    names = [f"y{i}" for i in range(len(results))]
    net.nodes.append(helper.make_node(name, [net.name_of(x) for x in inputs], names, **attributes))
    return [Value(*pair) for pair in zip(names, results, strict=True)]


def decoding_step(net):
    new = [net.input(2, 3, size, name=name) for name, size in zip("qkv", (16, 8, 8), strict=True)]
    past = [net.input(2, 2, 2, 4, name=name) for name in ("pk", "pv")]
    joined = [
        np.concatenate([p.array, split(x.array, 2)], 2) for p, x in zip(past, new[1:], strict=True)
    ]
    return new, past, joined


@pytest.mark.parametrize("window", [-1, 1])
def test_onnxs_operator_with_a_cache(runner, ts, window):
    net = Onnx(25)
    new, past, present = decoding_step(net)
    mask = given(net, "m", VISIBLE)
    visible = VISIBLE & np.tri(3, 5, 2, bool) & ~np.tri(3, 5, 0 if window == 1 else -9, bool)
    y = merge(attend(split(new[0].array, 4), *present, visible))
    settings = dict(q_num_heads=4, kv_num_heads=2, is_causal=1, left_window_size=window)
    outputs = operator(net, "Attention", [*new, mask, *past], [y, *present], **settings)
    layer = layers_of(ts, check(runner, net, *outputs))[-1]
    assert "causal=yes past=2" in layer["spec"]


def test_grouped_queries_follow_each_samples_length(runner):
    net = Onnx(17)
    new, past, present = decoding_step(net)
    for cache in present:  # The second sample has one key less in its past.
        cache[1] = np.concatenate([np.delete(cache[1], 1, 1), np.zeros((2, 1, 4))], 1)
    visible = np.stack([np.tri(3, 5, 2, bool), np.tri(3, 5, 1, bool)])[:, None]
    y = merge(attend(split(new[0].array, 4), *present, visible))
    inputs = [*new, *past, given(net, "last", np.int32([4, 3])), np.int32(5)]
    settings = dict(domain="com.microsoft", num_heads=4, kv_num_heads=2)
    check(runner, net, *operator(net, "GroupQueryAttention", inputs, [y, *present], **settings))


@pytest.mark.parametrize("name", ["Attention", "MultiHeadAttention"])
def test_onnx_runtimes_operators_with_lengths(runner, name):
    net = Onnx(17)
    x, weights, bias = net.draw(2, 3, 6), net.draw(6, 24), net.draw(24)
    if name == "Attention":
        inputs = [given(net, "x", x), weights, bias]
    else:
        parts = np.split(x @ weights, 3, 2)
        inputs = [*(given(net, *pair) for pair in zip("qkv", parts, strict=True)), bias]
    visible = (np.arange(3) < np.reshape([3, 2], (2, 1, 1, 1))) & np.tri(3, dtype=bool)
    y = merge(attend(*(split(part, 2) for part in np.split(x @ weights + bias, 3, 2)), visible))
    inputs.append(given(net, "lengths", np.int32([3, 2])))
    settings = dict(domain="com.microsoft", num_heads=2, unidirectional=1)
    check(runner, net, *operator(net, name, inputs, [y], **settings))


def test_openvinos_operator_broadcasts_its_stack(runner):
    net, ir = Onnx(), Ir()
    arrays = [net.draw(2, 3, 2, 4, 3), net.draw(1, 3, 1, 5, 3), net.draw(1, 3, 1, 5, 2)]
    inputs = [ir.layer("Parameter", [], a.shape, element_type="f32") for a in arrays]
    mask = net.draw(2, 1, 1, 4, 5)
    inputs += [ir.constant(mask), ir.constant(np.array(0.3, np.float32))]
    y = ir.layer("ScaledDotProductAttention", inputs, (2, 3, 2, 4, 2), "opset13", causal="false")
    ir.layer("Result", [y], None)
    (got,) = runner.run(ir.save(runner.folder), arrays)
    q, k, v = arrays
    np.testing.assert_allclose(got, weights_of(q @ k.swapaxes(3, 4) * 0.3 + mask) @ v, 0, 1e-5)
