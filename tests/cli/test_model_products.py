"""Matrix products of any rank, what is fused into them, and the views that they read and write."""

import numpy as np
import pytest
from host_runner import HostRunner, Refused
from networks import Onnx
from paths import FIXTURES

PROFILE = ("--device", FIXTURES / "profiles" / "gpu.json")


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with HostRunner(tmp_path_factory.mktemp("products")) as running:
        yield running


def check(runner, net, output):
    model = net.save(runner.folder, output)
    (got,) = runner.run(model, [value.array for value in net.inputs])
    assert got.shape == output.array.shape
    np.testing.assert_allclose(got, output.array, 1e-5, 1e-5)
    return model


def specs_of(ts, model):
    return [row["spec"] for row in ts.json(*PROFILE, "--open", model, "layers")["layers"]]


def matmul(net, a, b):
    return net.node("MatMul", [a, b], a.array @ b.array)


def test_stacks_of_any_rank_are_broadcast(runner):
    random = np.random.default_rng(1)
    for _ in range(60):
        stack = random.integers(2, 4, random.integers(0, 6))
        left, right = (
            np.where(random.random(len(stack)) < 0.4, 1, stack)[random.integers(0, 2) :].tolist()
            for _ in range(2)
        )
        net = Onnx()
        a, b = net.input(*left, 3, 4, name="a"), net.input(*right, 4, 2, name="b")
        check(runner, net, matmul(net, a, net.relu(b)))


EQUATIONS = {
    "ij,jk->ik": [(2, 3), (3, 4)],
    "bhid, bhjd -> bhij": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "bhwc,hkc->bhwk": [(2, 3, 4, 5), (3, 6, 5)],
    "...ij,...jk": [(2, 1, 3, 4), (5, 4, 2)],
    "ij,j": [(2, 3), (3,)],
    "i,i": [(5,), (5,)],
    "i,j->ji": [(2,), (3,)],
    "ba": [(2, 3)],
    "ijk->j": [(2, 3, 4)],
    "...ii->...i": [(3, 4, 4)],
    "iji": [(3, 2, 3)],
    "ab,bc,cd->da": [(2, 3), (3, 4), (4, 5)],
    "ij,ij->ij": [(2, 1), (2, 3)],
    "ij,jk->k": [(2, 1), (3, 4)],
    "ij,jk->i": [(2, 3), (1, 4)],
    ",ij->ij": [(), (2, 3)],
}


@pytest.mark.parametrize("equation", EQUATIONS)
def test_einsum_is_numpys(runner, equation):
    net = Onnx()
    inputs = [net.input(*shape, name=f"x{i}") for i, shape in enumerate(EQUATIONS[equation])]
    wanted = np.einsum(equation, *(value.array for value in inputs))
    check(runner, net, net.node("Einsum", inputs, wanted, equation=equation))


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("ij", "isn't one for 2 inputs"),
        ("ijk,jk", "'ijk' doesn't label 2 axes"),
        ("ij,ij->ij", "labelled i differ in size"),
        ("ij,jk->iz", "label z is repeated, or no input's"),
        ("i2,jk", "more than letters"),
    ],
)
def test_a_wrong_einsum_is_refused(runner, equation, message):
    net = Onnx()
    inputs = [net.input(2, 3, name="a"), net.input(3, 4, name="b")]
    with pytest.raises(Refused, match=message):
        check(runner, net, net.node("Einsum", inputs, equation=equation))


def test_a_product_takes_its_bias_scale_residual_and_activation(runner, ts):
    net = Onnx()
    x = net.input(2, 6, 6)
    y = net.add(net.constant(net.draw(6)), matmul(net, x, net.constant(net.draw(6, 6))))
    y = net.relu(net.add(x, net.mul(y, net.constant(net.draw(6)))))
    assert specs_of(ts, check(runner, net, y)) == [
        "matmul in=1x1x12x6 in2=1x1x12x6 out=6 bias=yes act=relu"
    ]


def test_a_constant_for_each_row_is_no_bias(runner):
    net = Onnx()
    y = net.add(
        matmul(net, net.input(1, 6, 4), net.constant(net.draw(4, 6))), net.constant(net.draw(6))
    )
    check(runner, net, net.mul(y, net.constant(net.draw(6, 1))))


def test_transposes_and_slices_around_a_product_are_views(runner, ts):
    net = Onnx()
    x = net.input(1, 5, 24)
    heads = net.transpose(net.reshape(x, 1, 5, 2, 3, 4), 2, 0, 3, 1, 4)
    q, k = (net.node("Gather", [heads, np.int64(i)], heads.array[i]) for i in range(2))
    y = net.transpose(matmul(net, q, net.transpose(k, 0, 1, 3, 2)), 0, 2, 1, 3)
    assert specs_of(ts, check(runner, net, y)) == [
        "matmul in=1x3x5x4 in2=1x3x4x5 in_view=0,4,24,1 in2_view=0,4,1,24+12 out_view=0,5,15,1"
    ]


def move_at_random(net, x, random):
    shape = x.array.shape
    way = random.integers(3)
    if way == 0:
        return net.transpose(x, *random.permutation(len(shape)).tolist())
    if way == 1:
        sizes, rest = np.ones(random.integers(2, 6), int), x.array.size
        for factor in range(2, rest + 1):
            while rest % factor == 0:
                sizes[random.integers(len(sizes))] *= factor
                rest //= factor
        return net.reshape(x, *sizes)
    axis = random.integers(len(shape))
    first, end = sorted(random.choice(shape[axis] + 1, 2, replace=False))
    bounds = [np.int64([number]) for number in (first, end, axis)]
    return net.node("Slice", [x, *bounds], x.array.take(range(first, end), axis))


def test_any_moves_around_a_product_keep_its_values(runner):
    random = np.random.default_rng(2)
    for _ in range(250):
        net = Onnx()
        x = net.input(2, 4, 6, 4)
        for _ in range(random.integers(4)):
            x = move_at_random(net, x, random)
        rank = x.array.ndim
        y = matmul(net, x, net.transpose(x, *range(rank - 2), rank - 1, rank - 2))
        for _ in range(random.integers(3)):
            y = move_at_random(net, y, random)
        check(runner, net, y)


def test_the_scores_of_a_long_attention_need_memory_for_their_operands_only(ts, shared):
    model = shared / "cases" / "attention" / "model.onnx"
    assert specs_of(ts, model) == ["matmul in=1x6x1500x64 in2=1x6x64x1500"]
