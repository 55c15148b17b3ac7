"""`run` on small networks, against NumPy. Each layer costs a build, so each test covers much."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from caches import record
from networks import Ir, Onnx, Value, convolve, softmax, windows
from paths import FIXTURES, ROOT


def test_a_residual_classifier_matches_and_is_profiled(ts):
    net = Onnx()
    x = net.input(2, 3, 9, 9)
    stem = net.relu(net.batch_norm(net.conv(x, 20, 3, 2, pads=(0, 1, 1, 0))))
    y = stem
    for _ in range(3):
        y = net.relu(net.add(y, net.batch_norm(net.conv(y, 20, 3))))
    y = net.node("GlobalAveragePool", [y], y.array.mean((2, 3)))
    weights, bias = net.draw(20, 5), net.draw(5)
    y = net.node(
        "Gemm",
        [net.node("Flatten", [y]), weights, bias],
        y.array @ weights / 8 + 2 * bias,
        alpha=0.125,
        beta=2.0,
    )
    words = net.run_words(ts.folder, net.node("Softmax", [y], softmax(y.array, 1)), y)
    script = " ".join(map(str, words[2:])) + " --tolerance 1e-5; layers"
    run, listing = ts.objects(*words[:2], "-c", script)
    assert run["matches"] and run["time_us"] > 0 and run["repeats"] == 2
    assert run["buffer_bytes"] < run["unshared_bytes"]
    assert sum(layer["share"] for layer in run["layers"]) == pytest.approx(1, 1e-4)
    profile = {layer["name"]: layer["time_us"] for layer in run["layers"] if "why" not in layer}
    assert {layer["name"]: layer["run_us"] for layer in listing["layers"]} == profile


def test_a_channel_shuffle_and_a_chain_of_scales(ts):
    net = Onnx(opset=9)
    x = net.input(1, 6, 3, 3)
    y = net.reshape(net.transpose(net.reshape(x, 1, 2, 3, 3, 3), 0, 2, 1, 3, 4), 1, 6, 3, 3)
    y = net.batch_norm(y)
    for combine in net.mul, net.add:
        factors = net.draw(6)
        y = combine(y, net.node("Unsqueeze", [factors], factors[:, None, None], axes=[1, 2]))
    parts = [net.relu(y)] + [x] * 8
    joined = net.node("Concat", parts, np.concatenate([part.array for part in parts], 1), axis=1)
    run = ts.json(*net.run_words(ts.folder, joined))
    assert run["matches"]
    kinds = [layer["kind"] for layer in run["layers"]]
    assert kinds == ["permute", "chain", "concat", "concat"]


def test_layouts_that_disagree_get_an_explained_reorder(ts):
    net = Onnx()
    y = net.conv(net.conv(net.input(1, 5, 4, 4), 18), 3, 3)
    words = net.run_words(ts.folder, y)
    pins = "layer set Conv1 layout=byxf; layer set Conv2 layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1; "
    run = ts.json(*words[:2], "-c", pins + " ".join(words[2:]))
    assert run["matches"]
    first, middle, last = (reorder["why"] for reorder in run["reorders"])
    assert "the input arrives in bfyx, but 'Conv1' reads byxf" in first
    assert "'Conv1' writes byxf, but 'Conv2' reads b_fs_yx_fsv16 padded y1:1,x1:1" in middle
    assert "an output of the model is plain bfyx" in last
    assert run["reorders"] == [layer for layer in run["layers"] if "why" in layer]
    assert "no longer the model's" in ts.error(*words[:2], "-c", "layer set Conv1 out=4; run")


def plan_with_records(ts, model, times, *options, pinned=None):
    """The plan of a model of one convolution, which has those times in those layouts."""
    options = ["--device", FIXTURES / "profiles" / "gpu.json", "--open", model, *options]
    device, listing = ts.objects(*options, "-c", "device; layers")
    entries = {}
    for layout, time_us in times.items():
        variant = ts.json("key", listing["layers"][0]["spec"].replace("any", layout))
        entry = record(device["name"], "conv_ref", time_us, variant["layer"], config={})
        entry["pinned"] = layout == pinned
        entries[variant["key"]] = ["conv_ref", 0, {"tunescope": 1, "records": [entry]}]
    cache = {"version_2": {device["compute_units"]: {"CONVOLUTION": entries}}}
    (ts.folder / "c.json").write_text(json.dumps(cache))
    return ts.json(*options, "--cache", "c.json", "model", "plan")


def test_a_force_leaves_the_tuned_layouts_to_compete(ts):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(1, 5, 4, 4), 18))
    for force in (), ("--force", "conv_ref"):
        plan = plan_with_records(ts, model, dict(bfyx=10, byxf=9), *force)
        assert [layer["kernel"] for layer in plan["layers"]] == ["conv_ref"]


def test_a_tuned_layout_that_is_worth_its_reorders_and_a_pinned_one(ts):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(1, 5, 4, 4), 18))
    plan = plan_with_records(ts, model, dict(bfyx=500, byxf=9))
    assert "it takes 9.0 us then, against 500.0 us on" in plan["reorders"][0]["why"]
    plan = plan_with_records(ts, model, dict(bfyx=9, byxf=500), pinned="byxf")
    assert [layer["writes"] for layer in plan["layers"]] == ["byxf", "byxf", "bfyx"]


def test_weights_and_shapes_may_be_inputs(ts):
    net = Onnx()
    x, weights = net.input(1, 4, 3, 3), net.input(4, 1, 2, 2, name="w")
    net.ports.append(onnx.helper.make_tensor_value_info("s", onnx.TensorProto.INT64, [2]))
    net.inputs.append(Value("s", np.int64([2, -1])))
    # A transposed convolution is a plain one with its filter turned round.
    turned = weights.array.reshape(2, 2, 2, 2)[:, :, ::-1, ::-1]
    wanted = convolve(x.array, turned, pads=(1, 1, 1, 1), groups=2).reshape(2, -1)
    y = net.node("ConvTranspose", [x, weights], group=2)
    words = net.run_words(ts.folder, net.node("Reshape", [y, net.inputs[2]], wanted))
    assert ts.json(*words)["matches"]
    assert "its shape from 's', whose value isn't known" in ts.error(*words[:3])


@pytest.fixture
def relu(ts):
    """The words that start a run of one Relu, and its input."""
    net = Onnx()
    x = net.input(2, 3, declared=["batch", 3])
    model = net.save(ts.folder, net.relu(x))
    np.save(ts.folder / "x.npy", x.array)
    return ["--open", model, "run", "--repeat", "1"], x.array


def test_tensor_files_of_both_formats(ts, relu):
    run, x = relu
    np.save(ts.folder / "columns.npy", np.asfortranarray(x.astype(np.float64)))
    ts.run(*run, "--input", "x=columns.npy", "--output", "y.pb")
    written = onnx.numpy_helper.to_array(onnx.load_tensor(str(ts.folder / "y.pb")))
    assert np.array_equal(written, np.maximum(x, 0))
    again = ts.json(*run, "--input", "y.pb", "--expect", "y.pb", "--output", "y.npy")
    assert (again["matches"], again["max_error"]) == (True, 0)
    assert np.array_equal(np.load(ts.folder / "y.npy"), written)


def test_files_with_names_choose_their_ports_first(ts):
    net = Onnx()
    x, z = net.input(2, 3), net.input(2, 3, name="z")
    run = net.run_words(ts.folder, net.relu(x), net.relu(z))[:5]
    files = "--input z.npy --input x=x.npy --output Relu2=second.npy --output first.npy".split()
    text = ts.text(*run, *files, "--expect", "Relu1.npy")
    assert "; matches, off by at most 0" in text
    assert np.array_equal(np.load(ts.folder / "first.npy"), np.maximum(x.array, 0))
    assert np.array_equal(np.load(ts.folder / "second.npy"), np.maximum(z.array, 0))


def test_an_integer_input_refuses_what_its_type_cannot_hold(ts):
    net = Onnx()
    y = net.node("Cast", [net.input(2, 3)], np.zeros((2, 3)), to=onnx.TensorProto.FLOAT)
    net.ports[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    assert "'x' takes integers, but was given 0.02" in ts.error(*net.run_words(ts.folder, y))
    for value in -1, 256:
        net.inputs[0].array = np.full((2, 3), value)
        assert f"given {value}, which its type can't hold" in ts.error(*net.run_words(ts.folder, y))


def test_a_long_network_whose_builds_are_slow_gets_spare_workers_and_still_matches(ts):
    net = Onnx()
    y = net.input(2, 3)
    for _ in range(24):
        y = net.node("Softmax", [y], softmax(y.array, 1))
    cold = {"POCL_CACHE_DIR": str(ts.folder / "programs")}
    assert ts.json(*net.run_words(ts.folder, y), env=cold)["matches"]


def test_a_wrong_output_is_a_no(ts, relu):
    run, x = relu
    for change, error in (0.25, 0.25), (np.nan, 1e308):
        wanted = np.maximum(x, 0)
        wanted[1, 1] += change
        np.save(ts.folder / "y.npy", wanted)
        result = ts.json(*run, "--input", "x.npy", "--expect", "y.npy", status=1)
        assert (result["matches"], result["max_error"]) == (False, pytest.approx(error))
        assert "element 4" in result["outputs"][0]["mismatch"]
    assert "its shape is 1x3, but 2x3" in ts.text(*run, "--expect", "y.npy", status=1)


def test_random_input_follows_the_seed(ts, relu):
    first, second, other = (ts.json(*relu[0], "--seed", seed) for seed in (5, 5, 6))
    assert first["outputs"] == second["outputs"] != other["outputs"]
    assert (first["matches"], first["random_inputs"]) == (None, 1)


def test_bad_tensor_files_name_the_cause(ts, relu):
    run, x = relu
    np.save(ts.folder / "wide.npy", np.zeros((2, 4), np.float32))
    np.save(ts.folder / "complex.npy", x.astype("c8"))
    (ts.folder / "cut.npy").write_bytes((ts.folder / "x.npy").read_bytes()[:-4])
    (ts.folder / "text.pb").write_text("1, 2, 3")
    for words, cause in [
        (["--input", "wide.npy"], "has the shape 1x3, but was given 2x4"),
        (["--input", "complex.npy"], "'<c8' is not a real number"),
        (["--input", "cut.npy"], "wrong size"),
        (["--input", "text.pb"], "neither a .npy file nor an ONNX tensor"),
        (["--input", "x.npy", "--input", "x.npy"], "one file too many"),
        (["--input", "x=x.npy", "--input", "x=x.npy"], "the input 'x' is given twice"),
        (["--input", "image=x.npy"], "the model has no input 'image', only: x"),
        (["--output", "a.npy", "--output", "b.npy"], "b.npy is one file too many"),
        (["--output", "gone/y.npy"], "can't write gone/y.npy"),
        (["--tolerance", "-1"], "--tolerance takes a number"),
        (["--catalog", "cldnn"], "the cldnn catalog has no source"),
        (["--output", "y.txt"], "end it in .npy or .pb"),
    ]:
        assert cause in ts.error(*run, *words)


def test_run_needs_a_model_a_device_and_a_kernel(ts, relu, fixtures):
    assert "no model is open" in ts.error("--open", "example:resnet50", "run")
    assert "profile" in ts.error("--device", fixtures / "profiles" / "gpu.json", *relu[0])
    denied = ts.json("--deny", "*", *relu[0], status=1)
    assert denied["unusable"][0].startswith("Relu1") and denied["time_us"] is None


def test_a_forced_kernel_that_crashes_is_named_and_nothing_runs(ts, fixtures):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(1, 2, 4, 4), 2))
    faulty = ["--kernels", fixtures / "kernels" / "faulty", "--force", "crashes"]
    run = ts.json(*faulty, "--open", model, "run", status=1, env={"ASAN_OPTIONS": "handle_segv=0"})
    assert run["time_us"] is None and run["unusable"][0].startswith("Conv1")
    assert "Passed over crashes" in run["notes"][0] and "signal 11" in run["notes"][0]


def test_ir_with_compressed_weights_runs_in_f16(ts):
    draw, ir = Onnx().draw, Ir()
    image, weights, bias = draw(1, 4, 5, 5), draw(2, 3, 2, 3, 3).astype("f2"), draw(1, 6, 1, 1)
    x = ir.layer("Parameter", [], image.shape, element_type="f32")
    pads = dict(pads_begin="1, 1", pads_end="1, 1")
    y = ir.layer("GroupConvolution", [x, ir.constant(weights)], (1, 6, 5, 5), **pads)
    y = ir.layer("Add", [y, ir.constant(bias)], (1, 6, 5, 5))
    y = ir.layer("Clamp", [y], (1, 6, 5, 5), min=0, max=1.5)
    pool = {"kernel": "3, 3", "strides": "2, 2", "exclude-pad": "false"}
    ir.layer("Result", [ir.layer("AvgPool", [y], (1, 6, 3, 3), **pool, **pads)], None)
    wanted = convolve(image, weights.reshape(6, 2, 3, 3), pads=(1,) * 4, groups=2) + bias
    np.save(ts.folder / "x.npy", image)
    np.save(ts.folder / "y.npy", windows(wanted.clip(0, 1.5), 3, 2, (1,) * 4, 0).mean((4, 5)))
    files = ["--input", "x.npy", "--expect", "y.npy", "--tolerance", "2e-3", "--repeat", "1"]
    run = ts.json("--open", ir.save(ts.folder), "--type", "f16", "run", *files)
    assert run["matches"] and all("type=f16" in layer["layer"] for layer in run["layers"])


def pool_in_another_layout(ts):
    net = Onnx()
    x = net.input(1, 4, 4, 4)
    y = net.node(
        "MaxPool", [x], windows(x.array, 2, 1, (0,) * 4, 0).max((4, 5)), kernel_shape=[2, 2]
    )
    words = net.run_words(ts.folder, y)
    return [*words[:2], "--cache", "c.json"], "layer set 1 layout=byxf", " ".join(words[2:])


@pytest.mark.parametrize("word", ["all", "ALL"])
def test_tune_all_tunes_exactly_what_run_uses(ts, word):
    options, pin, run = pool_in_another_layout(ts)
    _, tuning, result = ts.objects(*options, "-c", f"{pin}; tune {word} --trials 1; {run}")
    assert [layer["source"] for layer in result["layers"]] == ["cache"] * 3 and result["matches"]
    assert {row["layer"] for row in tuning["layers"]} == {row["layer"] for row in result["layers"]}


def test_run_tunes_on_a_miss_only_when_told_to(ts):
    options, _, run = pool_in_another_layout(ts)
    assert ts.json(*options, "-c", run)["layers"][0]["source"] != "cache"
    assert not (ts.folder / "c.json").exists()
    tuned = ts.json(*options, "--mode", "tune-and-cache", "-c", f"{run} --budget 10m")
    assert tuned["layers"][0]["source"] == "cache"
    assert "POOLING" in json.dumps(json.loads((ts.folder / "c.json").read_text()))


def test_some_of_onnxs_own_operator_tests(ts):
    names = ["constant_pad", "matmul_4d", "logsoftmax_large_number", "dropout_default_mask"]
    script = ROOT / "tests" / "bench" / "onnx_operators.py"
    command = [sys.executable, script, "--program", ts.program, *(f"test_{n}" for n in names)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "| `node` | 4 | 4 | 0 | 0 |" in done.stdout, done.stderr
