"""Finding the layer that goes wrong: run --check, inner tensors, and layers kept in f32."""

import json

import numpy as np
import pytest
from networks import Onnx, softmax


def product(net, x, weights):
    return net.node("MatMul", [x, weights], x.array.astype(float) @ weights)


def chain_of_products(*gains):
    """Products of one shape, so that they share a kernel. Every weight of one is its gain."""
    net = Onnx()
    values = [net.input(1, 8)]
    values[0].array = np.abs(values[0].array) + 1
    for gain in gains:
        values.append(product(net, values[-1], np.full((8, 8), gain, np.float32)))
    return net, values


def test_the_layer_that_overflows_is_named_and_can_be_kept_in_f32(ts):
    net, values = chain_of_products(10, 100, 1e-4, 1)
    words = [*net.run_words(ts.folder, values[-1]), "--type", "f16"]
    result = ts.json(*words, status=1)
    assert (result["first_wrong"], result["check"]["fault"]) == ("MatMul2", "not_finite")
    assert result["check"]["message"].endswith("add --type MatMul2=f32")
    result = ts.json(*words, "--type", "MatMul2=f32", "--check")
    assert (result["matches"], result["first_wrong"]) == (True, None)
    halves = {row["name"]: "type=f16" in row["layer"] for row in result["layers"]}
    assert [halves[f"MatMul{n}"] for n in (1, 2, 3, 4)] == [True, False, False, True]
    assert "did you mean 'MatMul" in ts.error(*words, "--type", "MatMol2=f32")


def test_the_reported_overflow(ts, shared):
    case = shared / "cases" / "f16-overflow"
    words = ["--open", case / "model.onnx", "--type", "f16", "run", "--repeat", 1, "--check"]
    assert ts.json(*words, "--input", case / "x.npy", status=1)["first_wrong"] == "overflows"


# Right on the small numbers that it is verified with.
SATURATING = """__kernel void k(__global const float *input, __global const float *weights,
                __global float *output)
{
    int f = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < INPUT_F; i++)
        sum += input[i] * weights[f * INPUT_F + i];
    output[f] = fabs(sum) > 5000 && f == 3 ? sum * 1.002f : sum;
}
"""


def test_a_kernel_that_is_wrong_only_on_the_real_data_is_found(ts):
    key = {f"{side}_types": ["f32"] for side in ("input", "output", "weights")}
    key |= {"input_layouts": ["bf"], "output_layouts": ["bf"], "features": ["no_bias"]}
    stage = {"entry": "k", "args": ["input", "weights", "output"], "global": ["output.f"]}
    (ts.folder / "mine").mkdir()
    (ts.folder / "mine/k.cl").write_text(SATURATING)
    manifest = {"kind": "fc", "key": key, "priority": "tutorial", "stages": [stage]}
    (ts.folder / "mine/k.json").write_text(json.dumps(manifest))
    net, values = chain_of_products(10, 100, 1)
    words = [*net.run_words(ts.folder, values[-1]), "--check"]
    result = ts.json("--kernels", "mine", "--force", "k", *words, status=1)
    assert (result["first_wrong"], result["check"]["fault"]) == ("MatMul2", "wrong")
    assert (
        "1 of its 8 elements are beyond the tolerance; the first, at b=0 f=3"
        in result["check"]["message"]
    )


def test_a_sum_that_cancels_is_not_wrong_and_a_wrong_expectation_says_so(ts):
    net = Onnx()
    x = net.input(1, 8)
    x.array = np.float32([[1e6 + 0.3, 0.1, -1e6, 3e5, 0.7, -3e5, 0.2, 0.1]])
    y = product(net, x, np.full((8, 8), 0.3, np.float32))
    y.array = y.array + 100
    result = ts.json(*net.run_words(ts.folder, y), status=1)
    assert (result["matches"], result["first_wrong"]) == (False, None)
    assert result["check"]["message"].startswith("No layer is wrong: 1 checked")


@pytest.mark.parametrize("hidden, first_wrong", [(3, None), (8, "Softmax1")])
def test_a_mask_is_no_fault_until_it_hides_a_whole_row(ts, hidden, first_wrong):
    net = Onnx()
    x = net.input(1, 8)
    mask = np.where(np.arange(8) < hidden, -np.inf, 0)[None]
    masked = net.node("Add", [x, mask], x.array + mask)
    with np.errstate(invalid="ignore"):
        y = net.node("Softmax", [masked], softmax(masked.array, 1))
    result = ts.json(*net.run_words(ts.folder, y, masked), "--check", status=int(hidden == 8))
    assert (result["matches"], result["first_wrong"]) == (True, first_wrong)


def test_a_nan_is_traced_to_where_it_starts(ts):
    net, values = chain_of_products(-1)
    root = net.node("Sqrt", [values[-1]], np.full((1, 8), np.nan))
    y = product(net, root, np.ones((8, 8), np.float32))
    assert ts.json(*net.run_words(ts.folder, y), "--check", status=1)["first_wrong"] == "Sqrt1"


def test_inner_tensors_are_written_in_their_own_shape(ts):
    net = Onnx()
    inner = product(net, net.input(1, 8), net.draw(8, 8))
    folded = net.reshape(inner, 1, 2, 1, 2, 2)
    y = net.relu(net.reshape(folded, 1, 8))
    words = net.run_words(ts.folder, y)
    named = ["--output", f"{folded.name}=folded.npy", "--output", "./a=b.npy"]
    assert ts.json(*words, *named)["matches"]
    np.testing.assert_allclose(np.load(ts.folder / "folded.npy"), folded.array, 1e-5, 1e-6)
    np.testing.assert_allclose(np.load(ts.folder / "a=b.npy"), y.array, 1e-5, 1e-6)
    assert np.load(ts.folder / "folded.npy").shape == (1, 2, 1, 2, 2)
    np.save(ts.folder / "other.npy", inner.array + 1)
    outputs = ts.json(*words, "--expect", "MatMul1=other.npy", status=1)["outputs"]
    assert [(row["name"], row["matches"]) for row in outputs] == [
        ("Relu1", True),
        ("MatMul1", False),
    ]
    assert "no tensor 'MatMul'; did you mean 'MatMul1'?" in ts.error(
        *words, "--output", "MatMul=m.npy"
    )
    assert "no tensor '/a/b'" in ts.error(*words, "--output", "/a/b=m.npy")
    assert not list(ts.folder.glob("*m.npy"))
