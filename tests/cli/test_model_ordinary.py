"""Files as exporters write them: with attributes that mean nothing, and sizes that nobody knows."""

import numpy as np
import pytest
from host_runner import Refused
from networks import Ir, Onnx, convolve, windows
from onnx import TensorProto, helper

X = Onnx().draw(1, 2, 5, 5)
W = Onnx().draw(2, 2, 3, 3)
CONVOLVED = convolve(X, W)
POOLED = windows(X, 2, 1, (0,) * 4, 0).max((4, 5))


def run_ir10(runner, kind, constants, data):
    ir = Ir(10)
    x = ir.layer("Parameter", [], X.shape, element_type="f32")
    sources = [x, *(ir.constant(np.asarray(array)) for array in constants)]
    ir.layer("Result", [ir.layer(kind, sources, (), **{"version": "opset1"} | data)], None)
    return runner.run(ir.save(runner.folder), [X])[0]


@pytest.mark.parametrize(
    "kind, constants, data, wanted",
    [
        ("Convolution", [W], dict(output_padding="0,0"), CONVOLVED),
        ("Convolution", [W], dict(output_padding="1,1", pad_value=0, mode="x"), CONVOLVED),
        ("Convolution", [W], dict(group=2, kernel="1,1", output=9, pads="1,1,1,1"), CONVOLVED),
        ("GroupConvolution", [W[None]], dict(output_padding="0,0", auto_pad="notset"), CONVOLVED),
        ("MaxPool", [], {"kernel": "2,2", "exclude-pad": "true", "pool-method": "max"}, POOLED),
        ("MaxPool", [], dict(kernel="2,2", dilations="2,2"), POOLED),
        ("MaxPool", [], dict(kernel="2,2", dilations="4,4", version="opset8"),
         X[..., ::4, ::4].max((2, 3), keepdims=True)),
        ("ConvolutionBackpropData", [np.eye(2, dtype="f4")[..., None, None]],
         dict(output_padding="0,1", strides="1,2"),
         np.stack([X, 0 * X], -1).reshape(1, 2, 5, 10)),
        ("VariadicSplit", [1, [2]], dict(axis=3), X),
        ("Add", [np.float32(1)], dict(operation="sum", PrimitivesPriority="cpu:ref"), X + 1),
        ("Reshape", [[0, -1]], dict(special_zero="True", dim="5,10"), X.reshape(1, 50)),
    ],
)  # fmt: skip
def test_an_ir_attribute_counts_only_where_openvino_reads_it(runner, kind, constants, data, wanted):
    np.testing.assert_allclose(run_ir10(runner, kind, constants, data), wanted, 1e-5, 1e-5)


def test_an_attribute_of_a_later_opset_may_change_the_meaning(runner):
    with pytest.raises(Refused, match="its attribute 'output_padding'"):
        run_ir10(runner, "Convolution", [W], dict(output_padding="1,1", version="opset99"))


def test_model_optimizers_convolution_runs(runner, shared):
    case = shared / "cases" / "ir10-attributes"
    (got,) = runner.run_files(case / "model.xml", [case / "x.npy"])
    np.testing.assert_allclose(got, np.load(case / "want.npy"), 1e-5, 1e-5)


def after_a_mystery(ts, declared, operator="Mystery"):
    """The shape of an unsupported node's output, for an input of 3x7x8 declared as n x m x 8."""
    net = Onnx()
    y = net.node(operator, [net.input(1, 1, 8, declared=["n", "m", 8])])
    model = net.model(y)
    model.graph.output[0].CopyFrom(
        helper.make_tensor_value_info(y.name, TensorProto.FLOAT, declared)
    )
    (ts.folder / "m.onnx").write_bytes(model.SerializeToString())
    return ts.json("open", "m.onnx", "--shape", "3x7x8")["outputs"][0]["shape"]


def test_a_dynamic_size_is_known_only_where_an_input_fixes_it(ts):
    assert after_a_mystery(ts, ["m", "n", 2]) == [7, 3, 2]
    assert after_a_mystery(ts, [None, 7, 2], "LpPool") == [3, 7, 2]
    for unknown in ["boxes"], [None], ["boxes", 7, 8], [None, 4]:
        assert after_a_mystery(ts, unknown) is None


def test_a_model_with_an_unknown_length_opens(ts, shared):
    opened = ts.json("open", shared / "cases" / "unknown-length" / "model.onnx")
    assert opened["unsupported"] == []
    assert opened["outputs"][0]["shape"] == []
