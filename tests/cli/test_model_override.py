"""A batch or a shape that isn't the file's gives what the model means, or a refusal by node."""

import re

import numpy as np
import pytest
from host_runner import Refused
from networks import Ir, Onnx, Value, convolve

SAMPLE = (4, 2, 3)
i64, f32 = np.int64, np.float32


def batch_of(net, x):
    return net.node("Slice", [net.node("Shape", [x]), [0], [1]])


def sizes(net, *parts):
    return net.node("Concat", [p if isinstance(p, Value) else [p] for p in parts], axis=0)


def nodes(*steps):
    """A chain of (operator, constants, attributes)."""

    def build(net, x):
        for operator, inputs, *attributes in steps:
            x = net.node(operator, [x, *inputs], **dict(*attributes))
        return x

    return build


def with_token(net, x):
    token = net.node("Expand", [net.draw(1, 1, 2, 3), sizes(net, batch_of(net, x), 1, 2, 3)])
    return net.node("Concat", [token, x], axis=1)


def numbered(net, x):
    numbers = net.node("Range", [i64(0), net.node("Squeeze", [batch_of(net, x)]), i64(1)])
    numbers = net.node("Reshape", [net.node("Cast", [numbers], to=1), [-1, 1, 1, 1]])
    return net.node("Add", [x, numbers])


def outer_product(net, x):
    column = net.node("ReduceMean", [x], axes=[2, 3], keepdims=0)
    return net.node("Add", [column, net.node("Transpose", [column])])


def picked_by_batch(net, x):
    return net.node("Gather", [x, net.node("Sub", [batch_of(net, x), [1]])], axis=1)


MATRIX = Onnx().draw(4, 5)
MEAN = ("GlobalAveragePool", [])
KEPT = [
    nodes(("Reshape", [[1, -1]]), ("Softmax", [])),
    nodes(("Reshape", [[1, 4, 6]]), ("Transpose", [], dict(perm=[0, 2, 1])), ("MatMul", [MATRIX])),
    nodes(("Reshape", [[6, 4]]), ("MatMul", [MATRIX]), ("Reshape", [[1, 30]])),
    nodes(("Reshape", [[-1]]), ("Relu", []), ("Reshape", [[1, 2, 12]])),
    nodes(("Transpose", [], dict(perm=[1, 0, 2, 3])), ("Reshape", [[4, 1, 6]]), ("Softmax", []),
          ("Transpose", [], dict(perm=[1, 0, 2]))),
    nodes(MEAN, ("Squeeze", []), ("MatMul", [MATRIX]), ("Reshape", [[1, 5]])),
    nodes(MEAN, ("Expand", [[1, 4, 2, 2]]), ("Tile", [[1, 1, 2, 1]])),
    nodes(("Resize", [None, None, [1, 4, 4, 6]])),
    nodes(("Pad", [[0, 1, 0, 0, 0, 0, 2, 0]]), ("Slice", [[1], [9], [1], [2]])),
    lambda net, x: net.node("Reshape", [x, sizes(net, batch_of(net, x), -1)]),
    with_token,
    nodes(("Concat", [Onnx().draw(1, *SAMPLE)], dict(axis=1))),
]  # fmt: skip
REFUSED = [
    (nodes(MEAN, ("Reshape", [[-1]]), ("Gather", [[[0, 1, 2, 3]]])), "Gather1"),
    (nodes(("Gather", [[0]])), "Gather1"),
    (nodes(("Gather", [i64(0)])), "Gather1"),
    (nodes(("Slice", [[0, 0], [1, 2]])), "Slice1"),
    (nodes(("Slice", [[-1], [-9], [0], [-1]])), "Slice1"),
    (nodes(("Flatten", [], dict(axis=0)), ("Softmax", [])), "Softmax1"),
    (nodes(("Softmax", [], dict(axis=0))), "Softmax1"),
    (nodes(("ReduceMax", [])), "ReduceMax1"),
    (nodes(("ReduceMean", [], dict(axes=[0, 2, 3]))), "ReduceMean1"),
    (nodes(("Squeeze", [[0]])), "Squeeze"),
    (nodes(("Squeeze", []), ("Softmax", [], dict(axis=1))), "Softmax1"),
    (nodes(("Tile", [[2, 1, 1, 1]])), "Tile1"),
    (nodes(("Expand", [[4, 4, 2, 3]])), "Expand1"),
    (nodes(("Add", [Onnx().draw(4, 1, 1, 1)])), "Add1"),
    (nodes(("Concat", [Onnx().draw(1, *SAMPLE)], dict(axis=0))), "Concat1"),
    (nodes(("Pad", [[1, 0, 0, 0, 0, 0, 0, 0]])), "Pad1"),
    (nodes(("Transpose", [], dict(perm=[1, 0, 2, 3])), ("LRN", [], dict(size=3))), "LRN1"),
    (lambda net, x: net.node("Div", [x, net.node("Cast", [batch_of(net, x)], to=1)]), "Div1"),
    (numbered, "Add1"),
    (outer_product, "Add1"),
    (picked_by_batch, "Gather1"),
]


def save(runner, build, shape):
    net = Onnx()
    return net.save(runner.folder, build(net, net.input(*shape)))


def assert_like_single_runs(runner, model, x, own_batch=1):
    """The one axis that grows with the batch holds the samples in turn."""
    (got,) = runner.run(model, [x], options=[f"--batch={len(x)}"])
    singles = [runner.run(model, [sample[None].repeat(own_batch, 0)])[0] for sample in x]
    if got.ndim > singles[0].ndim:
        singles = [single[None] for single in singles]
    (axis,) = np.flatnonzero(np.array(got.shape) != singles[0].shape)
    wanted = np.concatenate([np.split(single, own_batch, axis)[0] for single in singles], axis)
    assert got.shape == wanted.shape
    np.testing.assert_allclose(got, wanted, 1e-5, 1e-5)


@pytest.mark.parametrize("build", KEPT)
def test_a_batch_that_an_export_holds_is_replaced(runner, build):
    assert_like_single_runs(runner, save(runner, build, (1, *SAMPLE)), Onnx().draw(4, *SAMPLE))


@pytest.mark.parametrize("build, node", REFUSED)
@pytest.mark.parametrize("option", ["--batch=4", "--shape=4x4x2x3"])
def test_a_node_that_would_drop_or_mix_samples_is_named(runner, build, node, option):
    model, x = save(runner, build, (1, *SAMPLE)), Onnx().draw(4, *SAMPLE)
    runner.run(model, [x[:1]])
    with pytest.raises(Refused, match=f"node '{node}"):
        runner.run(model, [x], options=[option])


def draw_node(net, random, x, shape, earlier):
    """One that suits a tensor of that shape, with any of its sizes written in."""
    rank, axis = len(shape), int(random.integers(len(shape)))
    order, cut = random.permutation(rank).tolist(), int(random.integers(rank + 1))
    halves = [int(np.prod(shape[:cut])), int(np.prod(shape[cut:]))]
    other = earlier[random.integers(len(earlier))]
    choices = [
        ("Reshape", [[shape[a] for a in order]], {}),
        ("Reshape", [[halves[0], -1]], {}),
        ("Reshape", [[-1, 1, halves[1]]], {}),
        ("Flatten", [], dict(axis=cut)),
        ("Transpose", [], dict(perm=order)),
        ("Squeeze", [], {}),
        ("Unsqueeze", [[cut]], {}),
        ("Softmax", [], dict(axis=axis)),
        ("ReduceMax", [], dict(axes=[axis], keepdims=int(random.integers(2)))),
        ("Slice", [[0], [shape[axis]], [axis], [int(random.integers(1, 3))]], {}),
        ("Gather", [random.permutation(shape[axis])], dict(axis=axis)),
        ("Tile", [[1 + (a == axis) for a in range(rank)]], {}),
        ("Expand", [[3 if n == 1 and random.integers(2) else n for n in shape]], {}),
        ("Mul", [net.draw(*shape[axis:])], {}),
        ("MatMul", [net.draw(shape[-1], 2)], {}),
        ("MatMul", [other], {}),
        ("Sub", [other], {}),
        ("Concat", [other], dict(axis=axis)),
    ]
    operator, inputs, attributes = choices[random.integers(len(choices))]
    return net.node(operator, [x, *inputs], **attributes)


def draw_model(runner, random, shape):
    net = Onnx()
    values = [net.input(*shape)]
    while len(values) < 4 and shape:
        y = draw_node(net, random, values[-1], shape, values)
        try:
            shape = runner.run(net.save(runner.folder, y), [net.inputs[0].array])[0].shape
            values.append(y)
        except Refused:
            net.nodes.pop()
    return net.save(runner.folder, values[-1])


def check_random_batch(runner, seed):
    """Whether the model ran."""
    random = np.random.default_rng(seed)
    own, batch = [(1, 2), (1, 3), (1, 3), (2, 3), (2, 1), (2, 4)][seed % 6]
    sample = random.integers(1, 4, random.integers(1, 4)).tolist()
    model = draw_model(runner, random, (own, *sample))
    try:
        assert_like_single_runs(runner, model, Onnx().draw(batch, *sample), own)
    except Refused as refusal:
        assert re.search(r"node '\w+'", str(refusal))
        return False
    return True


def test_a_random_graph_gives_each_sample_its_own_result_or_is_refused_by_node(runner):
    assert sum(check_random_batch(runner, seed) for seed in range(150)) > 30


def test_a_dynamic_batch_means_what_the_graph_says(runner):
    net, x = Onnx(), Onnx().draw(4, 3)
    y = net.node("ReduceMax", [net.input(1, 3, declared=["n", 3])], axes=[0], keepdims=0)
    (got,) = runner.run(net.save(runner.folder, y), [x], options=["--batch=4"])
    assert got.tolist() == x.max(0).tolist()


def test_the_batch_of_an_ir_model(runner):
    def model(last, *constants):
        ir = Ir()
        y = ir.layer("Parameter", [], (1, *SAMPLE), element_type="f32")
        y = ir.layer("Reshape", [y, ir.constant(i64([1, 24]))], (1, 24), special_zero="false")
        ir.layer("Result", [ir.layer(last, [y, *map(ir.constant, constants)], ())], None)
        return ir.save(runner.folder)

    x = Onnx().draw(3, *SAMPLE)
    assert_like_single_runs(runner, model("SoftMax"), x)
    with pytest.raises(Refused, match="node 'StridedSlice"):
        runner.run(model("StridedSlice", i64([0, 0]), i64([1, 9])), [x], options=["--batch=3"])


def test_the_tokens_of_an_embedding_take_the_batch(runner):
    net, tokens = Onnx(), i64([[0, 3], [2, 2], [1, 0]])
    y = net.node("Gather", [MATRIX, net.input(1, 2)])
    net.ports[0].type.tensor_type.elem_type = 7
    model = net.save(runner.folder, net.node("Reshape", [net.node("Neg", [y]), [1, 10]]))
    (got,) = runner.run(model, [tokens], options=["--batch=3"])
    assert got.tolist() == (-MATRIX[tokens]).reshape(3, 10).tolist()


def test_a_batch_that_no_input_takes_is_an_error(ts):
    net = Onnx()
    model = net.save(ts.folder, net.node("MatMul", [MATRIX, net.input(5, 2)]))
    assert "no input of the model has a batch" in ts.error("open", model, "--batch", 3)


def test_an_exported_gate_is_refused_for_another_batch(ts, shared):
    case = shared / "cases" / "batch"
    words = ["--open", case / "model.onnx", "--batch", 4, "run", "--input", case / "x.npy"]
    assert "Gather (node 'node_as_strided')" in ts.error(*words, "--output", "o.npy")
    assert not (ts.folder / "o.npy").exists()


WIDE = Onnx().draw(1, 4, 6, 8)
FILTER = Onnx().draw(2, 4, 3, 3)


@pytest.mark.parametrize(
    "build, wanted",
    [
        (nodes(("Conv", [FILTER]), ("Reshape", [[1, 2, -1]])),
         convolve(WIDE, FILTER).reshape(1, 2, 24)),
        (nodes(("Reshape", [[1, 2, 2, -1]])), WIDE.reshape(1, 2, 2, 48)),
        (nodes(("Slice", [[1, 1], [2**62, -1], [2, 3], [2, 1]])), WIDE[:, :, 1::2, 1:-1]),
        (nodes(("Gather", [i64(-1)], dict(axis=3))), WIDE[..., -1]),
        (nodes(("Resize", [None, f32([1, 1, 2, 1])])), WIDE.repeat(2, 2)),
        (nodes(MEAN, ("Reshape", [[1, 4]])), WIDE.mean((2, 3))),
    ],
)  # fmt: skip
def test_other_sizes_that_the_graph_follows(runner, build, wanted):
    model = save(runner, build, (1, 4, 4, 4))
    (got,) = runner.run(model, [WIDE.repeat(2, 0)], options=["--shape=2x4x6x8"])
    np.testing.assert_allclose(got, wanted.repeat(2, 0), 1e-5, 1e-5)


@pytest.mark.parametrize(
    "build, own, node",
    [
        (nodes(("Reshape", [[-1, 64]])), (4, 4), "Reshape1"),
        (nodes(("Reshape", [[1, -1, 4, 4]])), (4, 4), "Reshape1"),
        (nodes(("Reshape", [[1, 4, -1]]), ("Add", [Onnx().draw(48)])), (8, 6), "Reshape1"),
        (nodes(("Slice", [[0, 0], [2, 4], [1, 3]])), (4, 4), "Slice1"),
        (nodes(("Slice", [[2], [2**62], [3]])), (4, 4), "Slice1"),
        (nodes(("Reshape", [[-1]]), ("Gather", [[0, 16, 32, 48]])), (4, 4), "Gather1"),
        (nodes(("Resize", [None, None, [1, 4, 24, 24]])), (4, 4), "Resize1"),
        (nodes(("AveragePool", [], dict(kernel_shape=[5, 5], strides=[5, 5]))), (5, 5),
         "AveragePool1"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("batch", [1, 2])
def test_a_node_that_holds_the_files_sizes_is_named(runner, build, own, node, batch):
    model = save(runner, build, (1, 4, *own))
    with pytest.raises(Refused, match=f"node '{node}'.* exported for an input of"):
        runner.run(model, [WIDE.repeat(batch, 0)], options=[f"--shape={batch}x4x6x8"])


def test_one_shape_serves_the_inputs_whose_sizes_have_the_same_names(ts):
    net = Onnx()
    inputs = [net.input(1, 4, name=name, declared=["n", "length"]) for name in "ab"]
    opened = ts.json("open", net.save(ts.folder, net.node("Sum", inputs)), "--shape", "2x9")
    assert [port["shape"] for port in opened["inputs"]] == [[2, 9], [2, 9]]


@pytest.mark.parametrize("operator, number", [("Div", 49), ("Div", 48), ("Mul", 1 / 49)])
def test_a_sum_over_its_old_count_is_refused_with_another_shape(ts, operator, number):
    def unsupported(number, shape):
        net = Onnx()
        total = net.node("Flatten", [net.node("ReduceSum", [net.input(1, 2, 7, 7), [2, 3]])])
        model = net.save(ts.folder, net.node(operator, [total, np.float32(number)]))
        return ts.json("--open", model, "--shape", shape, "model", status=None)["unsupported"]

    assert "a sum of 49 elements, which now has 64" in str(unsupported(number, "1x2x8x8"))
    assert not unsupported(number, "1x3x7x7")
    assert not unsupported(255, "1x2x8x8")
