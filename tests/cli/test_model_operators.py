"""What each operator computes, against ONNX's own tests and NumPy. The host's reference stands in
for the kernels, so nothing here builds one."""

import math

import numpy as np
import onnx
import pytest
from host_runner import Refused
from networks import Ir, Onnx, softmax
from onnx import TensorProto, helper
from onnx_cases import find_cases

X = Onnx().draw(1, 4, 3, 7) * 3
f32, i64 = np.float32, np.int64


def assert_close(got, wanted):
    assert got.shape == np.shape(wanted)
    np.testing.assert_allclose(got, wanted, 1e-5, 1e-5)


def test_each_of_onnxs_own_tests_passes_or_is_refused(runner):
    passed, wrong = 0, []
    for case in find_cases(["*"]):
        if not case.has_only_tensors() or case.misleads():
            continue
        try:
            files, count = case.files("input"), len(case.files("output"))
            met = case.is_met_by(runner.run_files(case.folder / "model.onnx", files, count))
            passed += met
        except Refused:
            met = not case.has_our_operators() or case.exclusion()
        if not met:
            wrong.append(case.name)
    assert wrong == [] and passed > 740


def run_onnx(runner, operator, inputs=(), opset=19, x=X, **attributes):
    """One node, of x and constants."""
    net = Onnx(opset)
    y = net.node(operator, [net.input(*x.shape), *inputs], **attributes)
    return runner.run(net.save(runner.folder, y), [x])[0]


def run_ir(runner, kind, inputs=(), x=X, first=0, **data):
    """One layer, of constants and x, which is its input number `first`."""
    ir = Ir()
    sources = [ir.constant(np.asarray(array)) for array in inputs]
    sources.insert(first, ir.layer("Parameter", [], x.shape, element_type="f32"))
    ir.layer("Result", [ir.layer(kind, sources, (), **data)], None)
    return runner.run(ir.save(runner.folder), [x])[0]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def doubled(x):
    return x.repeat(2, 2).repeat(2, 3)


def pad_columns(x, before, after, mode):
    return np.pad(x, [(0, 0)] * 3 + [(before, after)], mode)


NEAREST = dict(coordinate_transformation_mode="asymmetric", nearest_mode="floor")
SLOPES = f32([0.1, -2, 0.5, 3]).reshape(4, 1, 1)
ONNX_NODES = [
    ("Gelu", [], {}, X * (1 + np.vectorize(math.erf)(X / math.sqrt(2))) / 2),
    ("Gelu", [], dict(approximate="tanh"), X * sigmoid(1.5957691 * (X + 0.044715 * X**3))),
    ("Mish", [], {}, X * np.tanh(np.log1p(np.exp(X)))),
    ("Swish", [], {}, X * sigmoid(X)),
    ("Swish", [], dict(alpha=1.5), X * sigmoid(1.5 * X)),
    ("PRelu", [SLOPES], {}, np.where(X < 0, X * SLOPES, X)),
    ("Clip", [None, f32(1)], {}, np.minimum(X, 1)),
    ("Softmax", [], dict(opset=12, axis=2), softmax(X.reshape(4, 21), 1).reshape(X.shape)),
    ("Softmax", [], dict(opset=13, axis=2), softmax(X, 2)),
    ("ReduceMean", [i64([-1, 1])], dict(keepdims=0), X.mean((1, 3))),
    ("ReduceMax", [], dict(noop_with_empty_axes=1), X),
    ("Pad", [i64([2, 9]), None, i64([-1])], dict(mode="edge"), pad_columns(X, 2, 9, "edge")),
    ("Pad", [i64([9, 3]), None, i64([3])], dict(mode="wrap"), X[..., np.arange(-9, 10) % 7]),
    ("Pad", [i64([-2, 3]), None, i64([3])], dict(mode="wrap"),
     X[..., [*range(2, 7), 2, 3, 4]]),
    ("Pad", [i64([8, 1]), None, i64([3])], dict(mode="reflect"), pad_columns(X, 8, 1, "reflect")),
    ("Pad", [i64([-8, 3]), f32(5), i64([3])], {}, np.full((1, 4, 3, 2), 5)),
    ("Slice", [[1], [99], [3], [2]], {}, X[..., 1::2]),
    ("Slice", [[0], [99], [3], [3]], {}, X[..., ::3]),
    ("Slice", [[-99], [-99], [3], [-1]], {}, X[..., :1]),
    ("Gather", [[[1, 3], [5, -1]]], dict(axis=3), X[..., [[1, 3], [5, 6]]]),
    ("Resize", [None, f32([1, 1, 2, 2])], NEAREST, doubled(X)),
    ("Resize", [None, f32([2, 2])], dict(axes=[-1, 2]), doubled(X)),
    ("Resize", [None, None, [6, 99]], dict(axes=[2, 3], keep_aspect_ratio_policy="not_larger"),
     doubled(X)),
    ("Resize", [f32([1, 1, 2, 2])], dict(opset=10), doubled(X)),
    ("Expand", [[2, 1, 1, 1, 1]], {}, np.stack([X, X])),
]  # fmt: skip


@pytest.mark.parametrize("operator, inputs, attributes, wanted", ONNX_NODES)
def test_an_onnx_node(runner, operator, inputs, attributes, wanted):
    assert_close(run_onnx(runner, operator, inputs, **attributes), wanted)


ROW = f32([[[1, 2, 3, 4]]])
TAPS = f32([[[1, 10, 100]]])
SPREAD = [1, 10, 102, 20, 203, 30, 304, 40, 400]  # ROW through TAPS, transposed, with stride 2
AVERAGE = {"kernel": 3, "strides": 2, "exclude-pad": "false", "rounding_type": "ceil"}
STATISTICS = [f32([1, 2, 3, 4]), f32([5, 6, 7, 8]), f32([0, 1, 0, 1]), f32([4, 4, 1, 1])]
GAMMA, BETA, MEAN, VARIANCE = (values.reshape(4, 1, 1) for values in STATISTICS)
NORMALISED = (X - MEAN) / np.sqrt(VARIANCE) * GAMMA + BETA
IR_LAYERS = [
    ("BatchNormInference", STATISTICS, dict(epsilon=0, version="opset5"), NORMALISED),
    ("BatchNormInference", STATISTICS, dict(epsilon=0, version="opset1", first=2), NORMALISED),
    ("PReLU", [SLOPES.ravel() / 3], {}, np.where(X < 0, X * SLOPES / 3, X)),
    ("HSigmoid", [], {}, np.clip(X / 6 + 0.5, 0, 1)),
    ("SoftMax", [], {}, softmax(X, 1)),
    ("ReduceSum", [i64([])], {}, X),
    ("ReduceMax", [i64([1])], {}, X.max(1)),
    ("AdaptiveAvgPool", [i64([3, 1])], {}, X.mean(3, keepdims=True)),
    ("LRN", [i64([2, 3])], dict(size=1, alpha=0.5, beta=1, bias=2), X / (2 + X**2 / 2)),
    ("Squeeze", [i64([0, 1])], {}, X[0]),
    ("Tile", [i64([2])], {}, np.tile(X, 2)),
    ("Tile", [i64([1, 2, 2, 2, 2])], {}, np.tile(X, (1, 2, 2, 2, 2))),
    ("ShuffleChannels", [], dict(group=2), X[:, [0, 2, 1, 3]]),
    ("Slice", [i64([5]), i64([1]), i64([-2]), i64([3])], {}, X[..., 5:1:-2]),
    ("StridedSlice", [i64([0, 1, 9]), i64([0, 3, 9]), i64([1, 1, -1])],
     dict(shrink_axis_mask="1", begin_mask="0, 0, 1", end_mask="0, 0, 1"), X[0, 1:3, ::-1]),
    ("VariadicSplit", [i64(1), i64([-1])], {}, X),
    ("Pad", [i64([0, 0, 0, 2]), i64([0, 0, 0, -6])], dict(pad_mode="symmetric"), X[..., [1, 0, 0]]),
    ("Interpolate", [f32([2, 2]), i64([2, 3])], dict(shape_calculation_mode="scales"), doubled(X)),
    ("Interpolate", [i64([6, 14]), f32([9, 9]), i64([2, 3])],
     dict(shape_calculation_mode="sizes"), doubled(X)),
    ("AvgPool", [], dict(x=ROW, **AVERAGE), [[[2, 3.5]]]),
    ("SoftMax", [], dict(x=X[None], axis=2), softmax(X[None], 2)),
    ("AvgPool", [], dict(x=ROW, pads_begin=2, pads_end=0, **AVERAGE), [[[1 / 3, 2, 7 / 3]]]),
    ("ConvolutionBackpropData", [TAPS], dict(x=ROW, strides=2, auto_pad="same_upper"), [[SPREAD]]),
    ("ConvolutionBackpropData", [TAPS, i64([8])], dict(x=ROW, strides=2, auto_pad="same_upper"),
     [[SPREAD[1:]]]),
    ("ConvolutionBackpropData", [TAPS, i64([6])], dict(x=ROW, strides=2, pads_begin=1),
     [[SPREAD[1:7]]]),
]  # fmt: skip


@pytest.mark.parametrize("kind, inputs, data, wanted", IR_LAYERS)
def test_an_ir_layer(runner, kind, inputs, data, wanted):
    assert_close(run_ir(runner, kind, inputs, **data), wanted)


@pytest.mark.parametrize(
    "stride, wanted",
    [(2, SPREAD[:8]), (4, [1, 10, 100, 0, 2, 20, 200, 0, 3, 30, 300, 0, 4, 40, 400])],
)
def test_onnx_pads_a_transposed_convolution_to_the_same_size_but_not_below_zero(
    runner, stride, wanted
):
    got = run_onnx(runner, "ConvTranspose", [TAPS], x=ROW, strides=[stride], auto_pad="SAME_UPPER")
    assert_close(got, [[wanted]])


def test_a_transposition_of_more_axes_than_a_layer_has(runner):
    x, order = Onnx().draw(2, 3, 2, 3, 2, 2), [5, 3, 1, 4, 2, 0]
    assert_close(run_onnx(runner, "Transpose", x=x, perm=order), x.transpose(order))
    other = Onnx().draw(2, 1, 2, 1, 2, 1)
    assert_close(run_onnx(runner, "Sub", [other], x=x), x - other)


@pytest.mark.parametrize(
    "left, right",
    [((4,), (4,)), ((4,), (4, 3)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((2, 1, 3, 4), (5, 4, 2))],
)
def test_matmul_of_vectors_and_stacks_is_numpys(runner, left, right):
    net = Onnx()
    a, b = net.input(*left), net.input(*right, name="b")
    model = net.save(runner.folder, net.node("MatMul", [a, b]))
    assert_close(runner.run(model, [a.array, b.array])[0], a.array @ b.array)
    assert_close(run_onnx(runner, "MatMul", [b.array], x=a.array), a.array @ b.array)


def test_operands_of_five_axes_that_each_broadcast(runner):
    x, other = Onnx().draw(1, 3, 1, 3, 1), Onnx().draw(2, 1, 2, 1, 2)
    assert_close(run_onnx(runner, "Sub", [other], x=x), x - other)


FOLDS = [
    ("Div", [[7, -7], [2]], {}, [3, -3]),
    ("Mod", [[7, -7], [3]], {}, [1, 2]),
    ("Mod", [[7, -7], [3]], dict(fmod=1), [1, -1]),
    ("Neg", [[2**40 + 1]], {}, [-(2**40) - 1]),
    ("Clip", [[2**30 + 1, -5], i64(0)], {}, [2**30 + 1, 0]),
    ("Cast", [[2.5, 0, -0.1]], dict(to=TensorProto.BOOL), [1, 0, 1]),
    ("Cast", [[200, -129]], dict(to=TensorProto.INT8), [-56, 127]),
    ("Cast", [[2.9, -2.9]], dict(to=TensorProto.INT64), [2, -2]),
    ("Range", [i64(10), i64(3), i64(-3)], {}, [10, 7, 4]),
    ("ReduceProd", [[2, 3, 4]], dict(keepdims=0), 24),
    ("ReduceProd", [[2, 3]], dict(noop_with_empty_axes=1), [2, 3]),
    ("Where", [[True, False], [[1], [2]], [7, 8]], {}, [[1, 8], [2, 8]]),
    ("Tile", [[1, 2], [2]], {}, [1, 2, 1, 2]),
    ("Concat", [[[1], [2]], np.zeros((2, 0), i64), [[3, 4], [5, 6]]], dict(axis=1),
     [[1, 3, 4], [2, 5, 6]]),
    ("Pad", [[[1, 2], [3, 4]], [0, 1, 1, -1], i64(9)], {}, [[9, 1], [9, 3], [9, 9]]),
    ("Constant", [], dict(value_floats=[1.5]), [1.5]),
]  # fmt: skip


@pytest.mark.parametrize("operator, inputs, attributes, wanted", FOLDS)
def test_an_onnx_node_of_constants(runner, operator, inputs, attributes, wanted):
    net = Onnx(19)
    (got,) = runner.run(net.save(runner.folder, net.node(operator, inputs, **attributes)), [])
    assert got.tolist() == wanted


@pytest.mark.parametrize(
    "kind, inputs, data, wanted",
    [
        ("Divide", [i64([7, -7]), i64([2])], {}, [3, -4]),
        ("Divide", [i64([7, -7]), i64([2])], dict(m_pythondiv="false"), [3, -3]),
        ("Mod", [i64([-7]), i64([3])], dict(auto_broadcast="numpy"), [-1]),
        ("FloorMod", [i64([-7]), i64([3])], {}, [2]),
        ("Range", [f32(0.5), f32(3.5), f32(1)], dict(output_type="i32"), [0, 1, 2]),
    ],
)
def test_an_ir_layer_of_constants(runner, kind, inputs, data, wanted):
    ir = Ir()
    ir.layer("Result", [ir.layer(kind, [ir.constant(a) for a in inputs], (), **data)], None)
    assert runner.run(ir.save(runner.folder), [])[0].tolist() == wanted


FLOAT8 = TensorProto(data_type=17, dims=[1], raw_data=b"8")
REFUSED_ONNX = [
    ("Relu", [], dict(slope=0.5), "we don't know its attribute 'slope'"),
    ("Relu", [X], {}, "we don't know what its input 2 means"),
    ("Add", [None], {}, "its input 2 is missing"),
    ("Gather", [f32([0])], {}, "its indices are not integers"),
    ("Add", [f32([1, 2])], {}, "1x4x3x7 and 2 can't be broadcast"),
    ("Relu", [], dict(domain="com.example"), "com.example.Relu (node 'Relu1'): there is no kernel"),
    ("Elu", [], dict(alpha="2"), "its alpha is 2, but we know only numbers"),
    ("Elu", [], dict(alpha=math.nan), "one of its settings is NaN"),
    ("Gelu", [], dict(approximate="sigmoid"), "is sigmoid, but we know only none|erf|tanh"),
    ("Clip", [f32([0, 1])], {}, "min has 2 values, not one"),
    ("MaxPool", [], dict(kernel_shape=[2, 2], auto_pad="SAME"), "its auto_pad is SAME"),
    ("MaxPool", [], dict(kernel_shape=[2]), "kernel_shape has 1 values, but needs 2"),
    ("MaxPool", [], dict(kernel_shape=[2, 2], strides=[-1, 1]), "strides holds -1"),
    ("MaxPool", [], {}, "it has no kernel_shape"),
    ("Conv", [f32([[[[1]]] * 4]), f32([1, 2])], {}, "its bias has the wrong size: 2, for 1"),
    ("MatMul", [f32([1, 2])], {}, "its weights have the wrong size"),
    ("MatMul", [f32(1)], {}, "an operand is a scalar"),
    ("Unsqueeze", [[1, 1]], {}, "one is there twice"),
    ("Resize", [None, f32([2, 2])], {}, "a scale or a size for each axis"),
    ("DepthToSpace", [], dict(blocksize=3), "its blocks don't divide the features"),
    ("LRN", [], dict(size=3, bias=math.inf), "must be finite"),
    ("BatchNormalization", [f32([1])] * 4, {}, "its weights have the wrong size"),
    ("Softmax", [], dict(axis=4), "there is no axis 4 in a tensor of 4"),
    ("Transpose", [], dict(perm=[0, 1, 1, 2]), "doesn't name each of 4 axes once"),
    ("Concat", [f32([1])], dict(axis=0), "can't be joined"),
    ("Reshape", [[5, -1]], {}, "1x4x3x7 can't be reshaped to 5x?"),
    ("Reshape", [[0, 0, 21]], dict(allowzero=1), "can't be reshaped to 0x0x21"),
    ("Reshape", [[1] * 8 + [-1]], {}, "more than 8 axes"),
    ("Squeeze", [[1]], {}, "can't be reshaped"),
    ("Split", [[3]], dict(axis=1), "its parts don't add up to 4"),
    ("Slice", [[0], [1], [0, 1]], {}, "as many starts as ends, axes and steps"),
    ("Slice", [[0], [1], [0], [0]], {}, "its step is 0"),
    ("Gather", [[1]], {}, "index 1 is outside its axis of 1"),
    ("Pad", [[0, 0, 0, 99999, 0, 0, 0, 0]], dict(mode="wrap"), "many times the size"),
    ("Pad", [[0, 0, 0, -4, 0, 0, 0, -4]], {}, "an axis of 7 can't be padded by -4 and -4"),
    ("TopK", [[8]], {}, "it takes 8 entries of an axis of 7"),
    ("GatherND", [[[0, 4]]], {}, "index 4 is outside its axis of 4"),
    ("ScatterND", [[[1]], X], {}, "an index is outside its axis"),
    ("GroupNormalization", [f32([1] * 4)] * 2, dict(num_groups=3), "3 groups don't divide"),
    ("LSTM", [], {}, "LSTM (node 'LSTM1'): recurrent layers have no kernel"),
    ("Cast", [], dict(to=TensorProto.STRING), "a type that we don't have"),
    ("Dropout", [f32(0.5), True], {}, "it is in training mode"),
    ("ConstantOfShape", [], dict(value=FLOAT8), "its value is of another type"),
]  # fmt: skip


@pytest.mark.parametrize("operator, inputs, attributes, cause", REFUSED_ONNX)
def test_an_onnx_node_is_refused(runner, operator, inputs, attributes, cause):
    with pytest.raises(Refused) as refusal:
        run_onnx(runner, operator, inputs, **attributes)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "kind, inputs, data, cause",
    [
        ("Add", [X], dict(auto_broadcast="pdpd"), "its attribute 'auto_broadcast'"),
        ("Elu", [], dict(version="extension"), "there is no kernel"),
        ("LRN", [i64([1])], dict(size=2), "its size is even"),
        ("LRN", [i64([3])], dict(size=1), "neither across features nor within one"),
        ("AdaptiveAvgPool", [i64([2, 1])], {}, "not equal rectangles"),
        ("ShuffleChannels", [], dict(group=3), "3 groups don't divide its axis"),
        ("Pad", [i64([1]), i64([1])], dict(pad_mode="edge"), "it needs 4 pads on each side"),
        ("Broadcast", [i64([1]), i64([0])], dict(mode="explicit"), "its mode is explicit"),
        ("Interpolate", [i64([1, 4, 6, 14])], dict(pads_end="0, 0, 1, 0"), "pads its input first"),
        ("MaxPool", [], dict(x=ROW, kernel=1, strides=2, rounding_type="ceil"), "starts past"),
        ("StridedSlice", [i64([0]), i64([1])], dict(new_axis_mask=1), "a new axis"),
    ],
)
def test_an_ir_layer_is_refused(runner, kind, inputs, data, cause):
    with pytest.raises(Refused, match=cause):
        run_ir(runner, kind, inputs, **data)


def test_asking_for_a_batch_normalisations_statistics_means_training(runner):
    net = Onnx(9)
    y = net.batch_norm(net.input(*X.shape))
    net.nodes[-1].output.extend(["mean", "variance", "saved_mean", "saved_variance"])
    with pytest.raises(Refused, match="training mode"):
        runner.run(net.save(runner.folder, y), [X])


@pytest.mark.parametrize("kind", ["FLOAT16", "BFLOAT16", "DOUBLE", "INT8", "UINT16", "UINT32"])
def test_a_constant_of_each_type_in_onnxs_typed_fields(runner, kind):
    net = Onnx()
    y = net.node("Cast", [[0]], to=TensorProto.FLOAT)
    values = [3, 100, 0 if "UINT" in kind else -2]
    net.constants[0] = helper.make_tensor("c0", getattr(TensorProto, kind), [3], values)
    assert runner.run(net.save(runner.folder, y), [])[0].tolist() == values


@pytest.fixture
def copy(runner):
    """Gives what is read from a tensor file of 2x3."""
    net = Onnx()
    model = net.save(runner.folder, net.node("Identity", [net.input(2, 3)]))

    def through_model(content, name="t.npy"):
        (runner.folder / name).write_bytes(content)
        return runner.run_files(model, [name])[0].tolist()

    return through_model


def npy(header, data=b"", version=1):
    length = len(header).to_bytes(2 if version == 1 else 4, "little")
    return b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data


TABLE = [[0, 1, 2], [3, 4, 100]]


def test_npy_files_of_every_kind(copy):
    for kind in "f2 f4 f8 i1 u1 i2 u2 i4 u4 i8 u8".split():
        for version, order, columns in (1, "<", False), (2, ">", False), (3, ">", True):
            header = (
                f"{{'descr': '{order}{kind}', 'fortran_order': {columns}, 'shape': (2, 3), }}\n"
            )
            data = np.array(TABLE, order + kind).tobytes("F" if columns else "C")
            assert copy(npy(header, data, version)) == TABLE, header
    # As Python 2 and other writers spell it.
    header = '{"shape":(2L,\t3L),"fortran_order" : False,"descr":"=f4"}'
    assert copy(npy(header, f32(TABLE).tobytes()), "T É.NPY") == TABLE
    assert copy(onnx.numpy_helper.from_array(i64(TABLE)).SerializeToString(), "t.pb") == TABLE


def test_bad_npy_files_name_the_cause(copy):
    header, data = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}", bytes(24)
    for content, cause in [
        (b"PK\x03\x04", "write one array with numpy.save"),
        (npy(header)[:20], "ends inside its header"),
        (npy(header, data * 2), "48 bytes, where 2x3 takes 24"),
        (npy(header, data, version=4), "newer than version 3"),
        (npy(header.replace("False", "0"), data), "no fortran_order"),
        (npy(header.replace("'<f4'", "[('a', '<f4')]"), data), "not a real number's"),
        (npy(header.replace("<f4", "<f16"), data), "not a real number's"),
        (npy(header.replace("2, 3", "1, " * 9), data), "no shape of up to 8 axes"),
        (npy(header.replace("2, 3", "2000000, 500000"), data), "wrong size"),
    ]:
        with pytest.raises(Refused, match=cause):
            copy(content)
