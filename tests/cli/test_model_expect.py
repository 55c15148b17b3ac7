"""What `run` says of its outputs, and of the work that its time leaves out."""

import numpy as np
import onnx
import pytest
from networks import Onnx, Value, softmax

f32 = np.float32
RANDOM = np.random.default_rng(1)
LOGITS = f32(RANDOM.standard_normal((1, 200)) * 3)
BOXES = f32(np.concatenate([RANDOM.uniform(0, 640, (1, 4, 50)), RANDOM.random((1, 3, 50))], 1))
SCORES = f32(np.arange(7) >= 4)[:, None]
MASKED = np.where(np.arange(200) % 2, LOGITS, f32(-1e9))
SPECIAL = f32([np.nan, np.inf, -np.inf, 1])


def compare(ts, got, wanted, *options, kind="f32"):
    """The output is a constant of the model, so nothing is built."""
    net = Onnx()
    words = net.run_words(ts.folder, net.node("Identity", [got], wanted))
    done = ts.json("--type", kind, *words, *options, status=None)
    assert done["outputs"][0]["matches"] == done["matches"]
    return done


@pytest.mark.parametrize("kind, noise", [("f32", 2e-6), ("f16", 2e-3)])
def test_rounding_matches_and_a_fault_in_small_elements_differs(ts, kind, noise):
    def rounded(array):
        return array + f32(noise * array.std() * RANDOM.uniform(-1, 1, array.shape))

    for got, wanted, matches in [
        (rounded(LOGITS), LOGITS, True),
        (np.maximum(rounded(LOGITS), 0), np.maximum(LOGITS, 0), True),
        (softmax(rounded(LOGITS), 1), softmax(LOGITS, 1), True),
        (f32([0, 6e-8, 4e-7]), f32([6e-8, 0, 3e-7]), True),
        (f32([1e-8]), f32([0]), True),
        (BOXES * f32(1 + noise), BOXES, True),
        (BOXES + 0.3 * SCORES, BOXES, False),
        ((BOXES + 0.3 * SCORES).T, BOXES.T, False),
        (BOXES * (1 - SCORES) + 0.3 * SCORES, BOXES * (1 - SCORES), False),
        ((BOXES + 0.3 * SCORES).ravel(), BOXES.ravel(), False),
        (f32([300, 200, 90, 80, 0.5, 0.4]), f32([300, 200, 90, 80, 0.5, 0.1]), False),
        (MASKED + 1, MASKED, False),
        (LOGITS * 2e-5, LOGITS * 1e-5, False),
    ]:
        assert compare(ts, got, wanted, kind=kind)["matches"] == matches


@pytest.mark.parametrize("size", [0.03, 1, 30])
def test_a_class_that_is_near_zero_in_every_sample_is_judged_as_the_others(ts, size):
    random = np.random.default_rng(2)
    logits = f32(size * (LOGITS * (np.arange(200) != 7) + 1e-4 * random.standard_normal((32, 200))))
    noise = f32(2e-3 * logits.std() * random.uniform(-1, 1, logits.shape))
    assert compare(ts, logits + noise, logits, kind="f16")["matches"]
    assert not compare(ts, logits + 50 * noise, logits, kind="f16")["matches"]


def test_one_column_of_scores_is_not_judged_by_four_of_boxes(ts):
    rows = BOXES[0, :5].T
    assert not compare(ts, rows + 0.3 * SCORES[:5, 0], rows, kind="f16")["matches"]


def test_what_is_not_finite_matches_only_itself(ts):
    same = compare(ts, SPECIAL, SPECIAL)
    assert (same["matches"], same["max_error"]) == (True, 0)
    for shift in 1, 2:
        for options in [], ["--rtol", "1e9", "--atol", "1e9"], ["--tolerance", "1e9"]:
            moved = compare(ts, np.roll(SPECIAL, shift), SPECIAL, *options)
            assert (moved["matches"], moved["max_error"]) == (False, 1e308)
            assert "4 of 4 are too far off" in moved["outputs"][0]["mismatch"]


def test_integers_match_exactly(ts):
    assert not compare(ts, np.int64([20001]), np.int64([20000]))["matches"]


@pytest.mark.parametrize(
    "bounds",
    [dict(rtol=0.11, atol=0.011), dict(rtol=0.095, atol=0.011), dict(rtol=0.11), dict(atol=10.0),
     dict(atol=9.9), dict(rtol=0, atol=0)],
)  # fmt: skip
def test_rtol_and_atol_are_numpys(ts, bounds):
    got, wanted = f32([110, 0.01]), f32([100, 0])
    options = [word for name, bound in bounds.items() for word in (f"--{name}", bound)]
    assert compare(ts, got, wanted, *options)["matches"] == np.allclose(got, wanted, **bounds)


def test_the_worst_element_is_the_one_furthest_off_for_its_size(ts):
    output = compare(ts, f32([101, 1.5]), f32([100, 1]), "--rtol", 0.1, "--atol", 0)["outputs"][0]
    assert (output["max_error"], output["worst_error"], output["allowed_error"]) == (1, 0.5, 0.1)
    assert output["mismatch"] == "element 1 is 1.5, but 1 was expected; 1 of 2 are too far off"
    words = ["--open", "model.onnx", "run", "--expect", "Identity1.npy"]
    assert "off by at most 1 (50% of the tolerance)" in ts.text(*words, "--tolerance", 0.02)
    assert "give either" in ts.error(*words, "--tolerance", 1, "--atol", 1)
    assert "--rtol takes a number" in ts.error(*words, "--rtol", -1)


def run_case(ts, shared, name):
    case = shared / "cases" / name
    files = ["--input", case / "x.npy", "--expect", case / "want.npy"]
    return ts.json("--open", case / "model.onnx", "run", "--repeat", 1, *files)


def test_an_empty_mask_matches(ts, shared):
    assert run_case(ts, shared, "near-zero")["matches"]


def test_a_detectors_scores_are_not_judged_by_its_boxes(ts, runner, shared):
    (got,) = runner.run(shared / "cases" / "reorder-crash" / "model.onnx", [])
    wanted = got + f32(0.3) * (np.arange(84) >= 4)[:, None]
    for kind in "f32", "f16":
        mismatch = compare(ts, got, wanted, kind=kind)["outputs"][0]["mismatch"]
        assert mismatch.endswith("160000 of 168000 are too far off")


def test_an_embedding_and_the_layers_after_it_are_timed(ts, shared):
    run = run_case(ts, shared, "host-folding")
    assert run["matches"] and [layer["name"] for layer in run["layers"]] == ["lookup", "add", "fc"]
    assert run["not_timed"] == []


def test_what_the_host_does_with_an_input_is_reported_as_not_timed(ts):
    net = Onnx()
    x, weights, table = net.input(1, 3), net.input(3, 3, name="w"), net.draw(5, 3)
    x.array = np.uint8([[1, 2, 3]])
    net.ports[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    net.ports.append(onnx.helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, [1]))
    net.inputs.append(Value("ids", np.int64([4])))
    y = net.node("MatMul", [net.node("Cast", [x], to=1), net.node("Neg", [weights])])
    row = net.node("Gather", [table, net.inputs[2]], table[[4]])
    y = net.node("Mul", [y, row], x.array @ -weights.array * row.array)
    words = net.run_words(ts.folder, y, row)
    run = ts.json(*words)
    assert run["matches"] and [layer["name"] for layer in run["layers"]] == [
        "Cast1",
        "MatMul1",
        "Gather1",
        "Mul1",
    ]
    untimed = [(row["node"], row["input"]) for row in run["not_timed"]]
    assert untimed == [("Neg1", "w"), ("MatMul1", "w")]
    line = "not timed: Neg1 (Neg): the host computes it beforehand, from the input 'w'\n"
    assert line in ts.text(*words)
