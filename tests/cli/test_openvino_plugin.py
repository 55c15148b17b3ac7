"""Finding the installed OpenVINO, and asking its GPU plugin what it does with a model."""

import json
import subprocess

import numpy as np
import onnx
import pytest
from networks import convolve
from onnx import TensorProto, helper, numpy_helper
from openvino_plugin import BUILT, MADE_UP_TIMES, POCL_AS_GPU, installed_openvino, small_network

PLUGIN = "libopenvino_intel_gpu_plugin.so"
# As the plugin itself spells them, for the first convolution of the small network.
KEY = (
    "F16_BFYX_v12_p1_1_v12_p1_1_v4_p0_0_v1_p0_0;F16_BFYX_v12_p0_0_v12_p0_0_v8_p0_0_v1_p0_0;"
    "3_3_1;1_1_1;1_1_1;1_1_0;1;1"
)
HASH = "1052397069306775400"
OSV16, GEMM = "convolution_gpu_bfyx_os_iyx_osv16", "convolution_gpu_bfyx_gemm_like"


@pytest.fixture
def call(ts):
    def call(env=None, **options):
        command = [BUILT / "ask_openvino", json.dumps(options)]
        env = ts.env | {"TMPDIR": str(ts.folder)} | (env or {})
        done = subprocess.run(command, cwd=ts.folder, env=env, capture_output=True, check=True)
        assert not list(ts.folder.glob("tunescope-openvino-*"))
        return json.loads(done.stdout)

    return call


@pytest.fixture
def ask(call, tmp_path):
    small_network(tmp_path / "small.onnx")
    usual = {"openvino": str(installed_openvino()), "model": "small.onnx"}
    return lambda env=None, **options: call(env, **usual | options)


def weighted(answer):
    return [layer for layer in answer["layers"] if layer["key"]]


def keyed(value, units="96"):
    return {"version_2": {units: {"CONVOLUTION": {KEY: value}}}}


def lay_out(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()


WHEEL = "lib/python3.12/site-packages/openvino/libs"


@pytest.mark.parametrize(
    ("variable", "library", "plugin", "levels"),
    [
        ("VIRTUAL_ENV", f"{WHEEL}/libopenvino_c.so.2460", WHEEL, ["bin/python3", f"{WHEEL}/../.."]),
        ("CONDA_PREFIX", "lib/libopenvino_c.so.2024.6.0", "lib/openvino-2024.6.0", ["lib"]),
        (
            "INTEL_OPENVINO_DIR",
            "runtime/lib/intel64/libopenvino_c.so.2024.6.0",
            "runtime/lib/intel64",
            ["runtime"],
        ),
    ],
)
def test_an_installation_is_found_from_any_level(call, tmp_path, variable, library, plugin, levels):
    root = tmp_path / "my env [1]"
    lay_out(root, library, f"{plugin}/{PLUGIN}", "bin/python3")
    answers = [call({"VIRTUAL_ENV": "", "CONDA_PREFIX": "", variable: str(root)})]
    answers += [call(openvino=str(root / level)) for level in [".", library, plugin, *levels]]
    found = {(answer["version"], answer["plugin"]) for answer in answers}
    assert found == {("2024.6.0", str(root / plugin / PLUGIN))}


def test_an_unusable_installation_says_what_to_do(call, tmp_path):
    lay_out(tmp_path, "none/x", "old/libopenvino.so.2230", "part/libopenvino_c.so.2530", "m.onnx")
    lay_out(tmp_path, "broken/libopenvino_c.so.2530", f"broken/{PLUGIN}")
    assert "pip install openvino" in call(openvino="none")["error"]
    assert "(2022.3.0) is too old" in call(openvino="old")["error"]
    assert "has no GPU plugin" in call(openvino="part")["error"]
    broken = call(openvino="broken", model="m.onnx", profile="profile:gen9")
    assert "OpenVINO can't be loaded" in broken["error"]


def test_layers_come_in_launch_order_with_their_keys(ask):
    answer = ask(profile="profile:xe-lp", inferences=3, outputs=True)
    reorder, first, second, last = answer["layers"]
    assert (reorder["key"], reorder["input"]) == (None, "f32 bfyx 1x4x12x12")
    assert (first["name"], first["type"]) == ("first", "Convolution")
    assert (first["key"], first["hash"], first["entry"]) == (KEY, HASH, "none")
    assert (second["kernel"], second["key"][-4:]) == (OSV16, ";1;2")
    assert last["type"] == "FullyConnected"
    assert [layer["time_us"] for layer in answer["layers"]] == [0] * 4
    assert answer["outputs"] == {}


@pytest.mark.parametrize(
    ("cache", "kernel", "entry", "section"),
    [
        (keyed([GEMM, 0], "24") | {"version_1": {"96": {HASH: [OSV16, 0]}}}, OSV16, "obeyed", "96"),
        (keyed([GEMM, 0], "24"), GEMM, "obeyed", "24"),
        (
            keyed(["convolution_gpu_bfyx_f16", 0]) | {"version_1": {"24": {HASH: [GEMM, 0]}}},
            "convolution_gpu_bfyx_os_iyx_osv32",
            "ignored",
            "96",
        ),
    ],
)
def test_the_entry_is_the_one_that_the_plugin_finds(ask, cache, kernel, entry, section):
    first = weighted(ask(profile="profile:xe-lp", cache=json.dumps(cache)))[0]
    assert (first["kernel"], first["entry"], first["section"]) == (kernel, entry, section)


def test_onednn_layers_have_no_key(ask):
    layers = ask(profile="profile:arc")["layers"]
    convolutions = [layer for layer in layers if layer["type"] == "Convolution"]
    assert [(layer["name"], layer["key"]) for layer in convolutions] == [
        ("first", None),
        ("second", None),
    ]
    assert "oneDNN" in convolutions[0]["why"]


def test_batches_and_open_sizes_are_in_the_key(ask, tmp_path):
    small_network(tmp_path / "small.onnx", batch="n")
    assert weighted(ask(profile="profile:gen9", batch=3))[0]["output"] == "f16 bfyx 3x8x12x12"
    answer = ask(profile="profile:gen9")
    assert answer["stand_ins"] == "x=1x4x12x12"
    assert "_v4_p0_0_v0_p0_0;" in weighted(answer)[0]["key"]


def test_a_failure_is_one_clear_error(ask, tmp_path):
    crash = ask(profile="profile:xe-lp", cache=json.dumps(keyed([])))["error"]
    assert "crashed" in crash
    assert f"has [] at {KEY}" in crash
    hang = ask(MADE_UP_TIMES | {"MADE_UP_HANG": "convolution"}, seconds=0.5)["error"]
    assert "didn't finish within 0.5 s" in hang
    (tmp_path / "bad.onnx").write_text("no model")
    assert "can't read the model" in ask(profile="profile:gen9", model="bad.onnx")["error"]
    assert "needs a GPU" in ask()["error"]


def test_each_layer_gets_the_time_of_its_own_launch(ask):
    answer = ask(MADE_UP_TIMES, inferences=3, cache=json.dumps(keyed([GEMM, 1])))
    assert [layer["time_us"] for layer in answer["layers"]] == [100, 87, 110, 100]


def test_a_real_device_gives_times_and_outputs(ask, tmp_path):
    """The input is an output too, so that the others can be checked."""
    weights = small_network(tmp_path / "small.onnx")
    model = onnx.load(tmp_path / "small.onnx")
    model.graph.node.append(helper.make_node("Neg", ["x"], ["minus_x"]))
    model.graph.output.append(helper.make_tensor_value_info("minus_x", TensorProto.FLOAT, None))
    onnx.save(model, tmp_path / "small.onnx")
    answer = ask(POCL_AS_GPU, precision="f32", inferences=2, outputs=True, seed=5)
    assert [layer["name"] for layer in weighted(answer)][:2] == ["first", "second"]
    assert all(layer["time_us"] > 0 for layer in answer["layers"])
    x = -np.reshape(answer["outputs"]["minus_x"], (1, 4, 12, 12))
    hidden = np.maximum(convolve(x, weights["w1"], pads=(1, 1, 1, 1)), 0)
    want = weights["w3"] @ convolve(hidden, weights["w2"], groups=2).ravel()
    assert x.std() > 0.5
    np.testing.assert_allclose(answer["outputs"]["y"], want, atol=1e-3)


def test_candidates_are_probed_once(ask, tmp_path):
    """With a batch of 16 the default kernel reorders its input, which the key doesn't show."""
    nodes, inputs, outputs = [], [], []
    for batch in (1, 16):
        x, a, y = (f"{name}{batch}" for name in "xay")
        nodes += [helper.make_node("MatMul", [x, "w"], [a]), helper.make_node("Softmax", [a], [y])]
        inputs.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, [batch, 64]))
        outputs.append(helper.make_tensor_value_info(y, TensorProto.FLOAT, None))
    w = numpy_helper.from_array(np.random.default_rng(1).random((64, 128), "f"), "w")
    graph = helper.make_graph(nodes, "fc", inputs, outputs, [w])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "fc.onnx")
    options = {"model": "fc.onnx", "profile": "profile:xe-lp", "cache": "{}"}
    options |= {"probe": 2, "kernel": "fully_connected_gpu_bf_tiled"}
    found = ask(**options)["candidates"]
    one, many = (
        {each["kernel"].split("_gpu_")[1]: each["configs"] for each in row["candidates"]}
        for row in sorted(found["keys"], key=lambda row: "_FB_" in row["key"])
    )
    assert "F16_BFYX_v1_p0_0_v1_p0_0_v64_p0_0_v16_p0_0;F16_FB_v16_p0_0_v128_p0_0" in str(found)
    assert set(one) & set(many) == {"bfyx_ref"}
    assert {"bs_f_bsv16_af8_vload", "fb_io_ref"} < set(many)
    (_, default), (zero, plain), (first, scheduled) = one["bf_tiled"]
    assert (zero, first, scheduled) == (0, 1, f"{plain} -cl-intel-no-prera-scheduling")
    assert "TILE_K=1" in plain != default
    (stored,) = (tmp_path / "data/tunescope/openvino").iterdir()
    written = stored.stat().st_mtime_ns
    assert ask(**options)["candidates"] == found
    assert stored.stat().st_mtime_ns == written


@pytest.mark.parametrize("profile", ["xe-lp", "gen9"])
def test_squeezenet_gets_the_recorded_choices(ask, shared, profile):
    rows = map(json.loads, (shared / "openvino" / "choices.jsonl").read_text().splitlines())
    (row,) = [row for row in rows if "squeezenet" in row["model"] and row["profile"] == profile]
    model = str(shared / "models" / row["model"])
    answer = ask(model=model, profile=f"profile:{profile}", precision=row["type"])
    got = {(layer["key"], layer["kernel"]) for layer in weighted(answer)}
    assert got == {(choice["key"], choice["kernel"]) for choice in row["choices"]}


@pytest.mark.parametrize(
    ("members", "want"),
    [
        ({}, ("9.0.9", [], True)),
        ({"compute_units": 96}, ("12.0.0", ["dp4a"], True)),
        ({"intel_ip_version": "12.10.0", "integrated": False}, ("12.10.0", ["dp4a"], False)),
    ],
)
def test_a_profile_gets_the_intel_members_that_it_lacks(ts, members, want):
    profile = {"name": "GPU", "compute_units": 24, "max_work_group_size": 256}
    profile |= {"local_memory_bytes": 65536, "extensions": ["cl_intel_subgroups"]} | members
    (ts.folder / "given.json").write_text(json.dumps(profile))
    ts.run("--device", "given.json", "device", "save", "saved.json")
    saved = json.loads((ts.folder / "saved.json").read_text())
    assert (saved["intel_ip_version"], saved["intel_features"], saved["integrated"]) == want


def test_profiles_are_built_in(ts):
    ts.run("--device", "profile:arc", "device", "save", "saved.json")
    saved = json.loads((ts.folder / "saved.json").read_text())
    assert (saved["compute_units"], saved["intel_features"]) == (512, ["dp4a", "xmx"])
    assert "did you mean 'xe-lp'" in ts.error(
        "--device", "profile:xelp", "device", "save", "saved.json"
    )
