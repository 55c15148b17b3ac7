"""Integer and boolean tensors, chains, gathers and resizes."""

import math

import numpy as np
import pytest
from host_runner import Refused
from networks import Ir, Onnx, Value
from onnx import TensorProto, helper, mapping

f32, i64 = np.float32, np.int64


def given(net, name, array):
    kind = mapping.NP_TYPE_TO_TENSOR_TYPE[array.dtype]
    net.ports.append(helper.make_tensor_value_info(name, kind, array.shape))
    net.inputs.append(Value(name, array))
    return net.inputs[-1]


def on_host(runner, net, y, *options):
    arrays = [value.array for value in net.inputs]
    return runner.run(net.save(runner.folder, y), arrays, options=options)[0]


@pytest.mark.parametrize("options", [(), ("--f16",)])
def test_integers_are_exact(runner, options):
    net = Onnx()
    a = given(net, "a", i64([[50257, -4099, 16_000_001]]))
    y = net.node("Concat", [net.node("Div", [a, i64(41)]), net.node("Mod", [a, i64(-7)])], axis=0)
    got = on_host(runner, net, net.node("ReduceSum", [y, [1]], keepdims=0), *options)
    assert got.dtype == i64 and got.tolist() == [1225 - 99 + 390243, sum(a.array[0] % -7)]


def test_bytes_wrap_round(runner):
    net = Onnx(14)
    y = net.node("Add", [given(net, "a", np.uint8([200, 3])), np.uint8(100)])
    assert on_host(runner, net, net.node("Cast", [y], to=TensorProto.FLOAT)).tolist() == [44, 103]


@pytest.mark.parametrize(
    "value, cause",
    [(2**24 + 1, "holds 16777217, but integers on a device"), (4099, "went beyond ±16777216")],
)
def test_an_integer_that_does_not_fit_is_an_error(runner, value, cause):
    net = Onnx()
    a = given(net, "a", i64([value]))
    with pytest.raises(Refused, match=cause):
        on_host(runner, net, net.node("Mod", [net.node("Mul", [a, a]), i64(10)]))


def hidden_fault(net, fault):
    """A truth that depends on an integer which has no value."""
    a = given(net, "a", i64([4099, 1]))
    if fault == "index":
        b = net.node("Gather", [f32([3, 4, 5]), net.node("Add", [a, i64(1)])])
        return net.node("Greater", [b, f32(0)])
    if fault == "sum":
        b = net.node("CumSum", [net.node("Add", [a, i64([2**24 - 4100, 1])]), i64(0)])
    else:
        b = net.node("Mul", [a, a]) if fault != "constant" else net.node("Sub", [a, i64(2**24 + 1)])
    if fault == "real":
        return net.node("Greater", [net.node("Cast", [b], to=TensorProto.FLOAT), f32(0)])
    return net.node("Greater", [b, i64(0)])


FAULTS = {
    "index": "layer 'Gather1', index 4100 is outside its axis of 3",
    "product": "element 0 of the layer 'Mul1' has no value",
    "real": "element 0 of the layer 'Mul1' has no value",
    "sum": "element 1 of the layer 'CumSum1' has no value",
    "constant": "its integer 16777217 is beyond",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_comparison_hides_no_fault(runner, fault):
    net = Onnx()
    with pytest.raises(Refused, match=FAULTS[fault]):
        on_host(runner, net, hidden_fault(net, fault))


def test_a_comparison_hides_no_overflow_on_the_device(ts):
    net = Onnx()
    model = net.save(ts.folder, hidden_fault(net, "product"))
    np.save(ts.folder / "a.npy", net.inputs[0].array)
    assert FAULTS["product"] in ts.error("--open", model, "run", "--input", "a.npy")


def test_a_quotient_that_is_rounded_is_a_true_one(runner):
    net = Onnx()
    x = given(net, "x", f32(41 * np.arange(99)))
    y = net.node("Floor", [net.node("Div", [x, f32(41)])])
    assert on_host(runner, net, y).tolist() == list(range(99))


def test_an_index_outside_its_table_is_reported(runner):
    net = Onnx()
    ids = net.node("Unsqueeze", [given(net, "ids", i64([[0, -6]])), [0]])
    with pytest.raises(Refused, match="input 'ids', index -6 is outside its axis of 5"):
        on_host(runner, net, net.node("Gather", [net.draw(5, 3), ids]))


def test_random_inputs_lie_in_their_tables(runner):
    net = Onnx()
    y = net.node("Gather", [f32([3, 4, 5]), given(net, "ids", np.zeros([1, 99], i64))])
    assert set(runner.run(net.save(runner.folder, y), [])[0].flat) == {3, 4, 5}


def test_tokens_take_another_batch(runner):
    net, ids = Onnx(), i64([[1, 2], [4, 0], [3, 3]])
    table = net.draw(5, 3)
    y = net.node("Gather", [table, given(net, "ids", ids[:1])])
    (got,) = runner.run(net.save(runner.folder, y), [ids], options=["--batch=3"])
    assert np.array_equal(got, table[ids])


def test_of_two_updates_the_last_counts(runner):
    for constant in False, True:
        net, indices = Onnx(), i64([[1, -1], [0, 0], [1, 2]])
        x = given(net, "x", np.zeros([2, 3], "f"))
        y = net.node(
            "ScatterND", [x, indices if constant else given(net, "i", indices), f32([7, 8, 9])]
        )
        assert on_host(runner, net, y).tolist() == [[8, 0, 0], [0, 0, 9]]


def test_a_scatter_into_a_corner(runner):
    net = Onnx()
    x = given(net, "x", np.ones([2, 3], "f"))
    y = net.node("ScatterElements", [x, given(net, "i", i64([[1, 0]])), f32([[7, 8]])])
    assert on_host(runner, net, y).tolist() == [[1, 8, 1], [7, 1, 1]]


def test_a_long_reversal_and_reflection(runner):
    net = Onnx()
    x = net.input(2, 700)
    y = net.node(
        "Pad", [net.node("Slice", [x, [-1], [-999], [1], [-1]]), [0, 300, 0, 1500]], mode="reflect"
    )
    assert np.array_equal(
        on_host(runner, net, y), np.pad(x.array[:, ::-1], [(0, 0), (300, 1500)], "reflect")
    )


def test_irs_roll_and_scatter(runner):
    ir, x = Ir(), f32(np.arange(12).reshape(3, 4))
    source = ir.layer("Parameter", [], x.shape, element_type="f32")
    y = ir.layer("Roll", [source, ir.constant(i64([1, -5])), ir.constant(i64([0, 1]))], x.shape)
    lists = i64([2]), f32([[-1], [-2], [-3]]), i64(1)
    ir.layer("Result", [ir.layer("ScatterUpdate", [y, *map(ir.constant, lists)], x.shape)], None)
    wanted = np.roll(x, (1, -5), (0, 1))
    wanted[:, 2] = -1, -2, -3
    assert np.array_equal(runner.run(ir.save(runner.folder), [x])[0], wanted)


def test_any_graph_of_element_wise_nodes_keeps_its_values(runner):
    """However the chains are cut, by their limits and by values that others read."""
    functions = dict(Add=np.add, Sub=np.subtract, Mul=np.multiply, Max=np.maximum)
    for seed in range(30):
        net, random = Onnx(), np.random.default_rng(seed)
        shapes = [
            np.where(random.random(5) < 0.5, 1, [2, 3, 2, 2, 3])[seed % 4 :] for _ in range(11)
        ]
        values = [net.input(*shape.tolist(), name=f"x{i}") for i, shape in enumerate(shapes)]
        for _ in range(60):
            a, b = values[-1 - random.integers(3)], values[random.integers(len(values))]
            name = random.choice(list(functions))
            y = net.node(name, [a, b], functions[name](a.array, b.array))
            values.append(net.node("Sin", [y], np.sin(y.array)))
        outputs = values[-1], values[40]
        got = runner.run(net.save(runner.folder, *outputs), [x.array for x in net.inputs], 2)
        for array, output in zip(got, outputs, strict=True):
            np.testing.assert_allclose(array, output.array, 1e-4, 1e-5)


def test_tokens_masks_and_top_k_on_the_device(ts):
    net = Onnx()
    ids, mask = (
        given(net, "ids", i64([[2050, -1, 7, 7] * 5])),
        given(net, "mask", np.arange(20)[None] % 3 > 0),
    )
    table = f32(np.arange(3000) % 1000)
    found = net.node("Gather", [table, ids])
    scores = np.where(mask.array, table[ids.array], -np.inf)
    order = np.argsort(-scores, kind="stable")[:, :12]
    best = net.node("TopK", [net.node("Where", [mask, found, -np.inf]), [12]], scores[0, order])
    net.nodes[-1].output.append("order")
    after = net.node("Add", [ids, i64(1)], ids.array + 1)
    run = ts.json(
        "--type",
        "f16",
        *net.run_words(ts.folder, best, Value("order", order), after),
        "--tolerance",
        0,
    )
    assert run["matches"] and run["not_timed"] == []
    assert "arg_max_min_radix" in [layer["kernel"] for layer in run["layers"]]


def test_a_computed_index_outside_its_table_fails_the_run(ts):
    net = Onnx()
    ids = given(net, "ids", i64([0, 3, -4, 16_000_000, 2]))
    y = net.node("Gather", [f32([5, 6, 7]), net.node("Abs", [ids])], np.zeros(5, f32))
    assert "'Gather1', index 3 is outside its axis of 3" in ts.error(*net.run_words(ts.folder, y))


FUNCTIONS = dict(
    Abs=np.abs, Sign=np.sign, Floor=np.floor, Ceil=np.ceil, Round=np.rint, Sqrt=np.sqrt, Exp=np.exp,
    Log=np.log, Erf=np.vectorize(math.erf), Sin=np.sin, Cos=np.cos, Tan=np.tan, Atan=np.arctan,
    Tanh=np.tanh, Asinh=np.arcsinh, IsNaN=np.isnan, IsInf=np.isinf, Reciprocal=np.reciprocal,
)  # fmt: skip


def test_functions_on_the_device_at_the_values_that_verification_leaves_out(ts):
    """Each row takes one function, so that they share a kernel."""
    net = Onnx()
    x = given(
        net, "x", f32([[0, -0.0, 0.5, -1.5, 2.5, 1e-20, -3.95, 80, np.inf, -np.inf, np.nan] * 3])
    )
    row, y = np.arange(len(FUNCTIONS))[:, None], x
    rows = given(net, "row", row)
    with np.errstate(all="ignore"):
        for number, (name, function) in enumerate(FUNCTIONS.items()):
            value = net.node("Cast", [net.node(name, [x])], to=TensorProto.FLOAT)
            wanted = f32(np.where(row == number, function(np.float64(x.array)), y.array))
            y = net.node("Where", [net.node("Equal", [rows, number]), value, y], wanted)
    assert ts.json(*net.run_words(ts.folder, y), "--rtol", 2e-6, "--atol", 0)["matches"]


@pytest.mark.parametrize("name", ["elementwise-math", "resize-linear", "long-reflect"])
def test_a_reported_model(runner, shared, name):
    case = shared / "cases" / name
    (got,) = runner.run_files(case / "model.onnx", [case / "x.npy"])
    np.testing.assert_allclose(got, np.load(case / "want.npy"), 1e-5, 1e-5)
