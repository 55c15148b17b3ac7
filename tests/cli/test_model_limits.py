"""Opening a model costs little, whatever its file declares."""

import os
import resource

import numpy as np
import pytest
from networks import Ir, Onnx, Value
from onnx import TensorProto, helper

LARGE = 2**30
# A sanitized program takes about 300 MiB by itself. What these files declare takes 4 GiB and more.
MOST_MEBIBYTES = 768


@pytest.fixture
def open_cheaply(ts):
    def output_of(model, status=0):
        with ts.start("--open", model, "model") as process:
            output = process.stdout.read() + process.stderr.read()
            _, code, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(code)
        assert process.returncode == status, output
        # A child's peak starts at its parent's.
        inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        # AddressSanitizer keeps what was freed.
        if "ASAN_OPTIONS" not in os.environ:
            assert usage.ru_maxrss <= max(MOST_MEBIBYTES << 10, inherited)
        return output

    return output_of


def filled(net, *shape):
    return net.node("ConstantOfShape", [np.int64(shape)])


def normalised_product(net):
    y = net.node("MatMul", [net.input(1, 2), filled(net, 2, LARGE // 4)])
    return net.node("Add", [y, filled(net, LARGE // 4)])


def with_input(net, size):
    return net.input(1, declared=[size])


@pytest.mark.parametrize(
    "build, size",
    [
        (lambda net: net.node("Pad", [net.input(1), [LARGE, 0]]), LARGE + 1),
        (lambda net: net.node("Pad", [net.input(1), [LARGE, 0]], mode="edge"), LARGE + 1),
        (lambda net: net.node("Slice", [with_input(net, LARGE), [1], [LARGE]]), LARGE - 1),
        (lambda net: net.node("Expand", [net.input(1), [LARGE]]), LARGE),
        (lambda net: net.node("Tile", [net.input(1), [LARGE]]), LARGE),
        (lambda net: net.node("Range", [0.0, float(LARGE), 1.0]), LARGE),
        (normalised_product, f"1x{LARGE // 4}"),
    ],
    ids=["pad", "edge", "slice", "expand", "tile", "range", "weights"],
)
def test_large_constants_are_not_filled(ts, open_cheaply, build, size):
    net = Onnx()
    assert f": {size}\n" in open_cheaply(net.save(ts.folder, build(net)))


def shape_from_a_large_constant(net):
    large = net.node("Range", [np.int64(1), np.int64(LARGE // 2), np.int64(1)])
    return net.node("Reshape", [net.input(1), net.node("Slice", [large, [0], [1]])])


def shared_slopes(net):
    y, slopes = with_input(net, 2**21), filled(net, 2**21)
    for _ in range(9):
        y = net.node("PRelu", [y, slopes])
    return y


def many_scatters(net):
    y, lists = (
        net.input(64, 2),
        [net.constant(np.zeros([200, 1], np.int64)), net.input(200, 2, name="u")],
    )
    for _ in range(200):
        y = net.node("ScatterND", [y, *lists], reduction="add")
    return y


@pytest.mark.parametrize(
    "build, cause",
    [
        (
            lambda net: filled(net, 3, LARGE),
            "the tensors would take more than the limit of 8192 MiB",
        ),
        (lambda net: filled(net, LARGE, LARGE), "more than 2^40 elements"),
        (lambda net: net.node("Identity", [np.zeros([1] * 9)]), "more than 8 axes"),
        (
            shape_from_a_large_constant,
            "settings come from would take more than the limit of 16 MiB",
        ),
        (shared_slopes, "more than the limit of 16 MiB"),
        (many_scatters, "make more than 19584 layers and reshapes"),
    ],
)
def test_a_model_past_a_limit(ts, open_cheaply, build, cause):
    net = Onnx()
    assert cause in open_cheaply(net.save(ts.folder, build(net)), status=2)


def test_constants_may_share_their_bytes_but_not_overlap_without_end(ts, open_cheaply):
    def model(lengths):
        ir = Ir()
        ir.weights = bytes(4 << 20)
        for count in lengths:
            data = dict(element_type="f32", offset=0, size=4 * count)
            ir.layer("Result", [ir.layer("Const", [], (count,), **data)], None)
        return ir.save(ts.folder)

    assert open_cheaply(model([2**20] * 1000)).count(": 1048576") == 1000
    assert "the constants overlap" in open_cheaply(model(range(2**20, 2**20 - 9, -1)), status=2)


def test_external_data_may_lie_past_4_gib(ts):
    net, offset = Onnx(), 5 << 30
    y = net.node("Reshape", [net.input(6), [9, 9]])
    with (ts.folder / "sparse é.data").open("wb") as file:
        file.seek(offset)
        file.write(np.int64([3, 2]).tobytes())
    sizes = net.constants[0]
    sizes.ClearField("raw_data")
    sizes.data_location = TensorProto.EXTERNAL
    sizes.external_data.add(key="location", value="sparse é.data")
    place = sizes.external_data.add(key="offset", value=str(offset))
    assert ts.json("open", net.save(ts.folder, y))["outputs"][0]["shape"] == [3, 2]
    for place.value in "-8", str(2**64 - 8):
        assert "the offset of its external data" in ts.error("open", net.save(ts.folder, y))


def test_a_sum_of_too_many_layers(ts, open_cheaply):
    net = Onnx()
    y, axis = net.input(2), net.constant(0)
    for _ in range(100001):
        net.nodes.append(helper.make_node("CumSum", [y.name, axis.name], [f"y{len(net.nodes)}"]))
        y = Value(net.nodes[-1].output[0], None)
    assert "more than 100000 layers" in open_cheaply(net.save(ts.folder, y), status=2)


def test_a_long_name_is_cut_for_the_layer(ts):
    net = Onnx()
    y = net.relu(net.input(2))
    net.nodes[0].name = "é" * 1000
    model = net.save(ts.folder, y)
    assert ts.json("--open", model, "layers")["layers"][0]["name"] == "é" * 127
