"""Finding the installed OpenVINO, and listing what its GPU plugin does with a model."""

import json
import signal
import time

import onnx
import pytest
from onnx import TensorProto, helper
from openvino_plugin import MADE_UP_TIMES, POCL_AS_GPU, installed_openvino, small_network

PLUGIN = "libopenvino_intel_gpu_plugin.so"
WHEEL = "lib/python3.12/site-packages/openvino/libs"
# As the plugin itself spells them, for the first convolution of the small network.
KEY = (
    "F16_BFYX_v12_p1_1_v12_p1_1_v4_p0_0_v1_p0_0;F16_BFYX_v12_p0_0_v12_p0_0_v8_p0_0_v1_p0_0;"
    "3_3_1;1_1_1;1_1_1;1_1_0;1;1"
)
HASH = "1052397069306775400"
OSV16, OSV32 = "convolution_gpu_bfyx_os_iyx_osv16", "convolution_gpu_bfyx_os_iyx_osv32"
GEMM = "convolution_gpu_bfyx_gemm_like"
XE_LP = ["--device", "profile:xe-lp"]
HANGS = MADE_UP_TIMES | {"MADE_UP_HANG": "convolution"}


@pytest.fixture
def plugin(ts):
    """The options that ask the plugin about the small network, in an unusual order."""
    small_network(ts.folder / "small.onnx")
    (ts.folder / "scratch").mkdir()
    ts.env["TMPDIR"] = str(ts.folder / "scratch")
    yield ["--open", "small.onnx", "--catalog", "openvino", "--openvino", installed_openvino()]
    assert not list((ts.folder / "scratch").glob("tunescope-openvino-*"))


def keyed(value, units="96"):
    return {"version_2": {units: {"CONVOLUTION": {KEY: value}}}}


def with_cache(ts, cache):
    (ts.folder / "mine.json").write_text(json.dumps(cache))
    return ["--cache", "mine.json"]


def named(listing, name):
    (layer,) = [layer for layer in listing["layers"] if layer["name"] == name]
    return layer


def save_graph(ts, nodes, shape, constant):
    """In place of the small network."""
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "net", [x], [y], [constant])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)])
    onnx.save(model, ts.folder / "small.onnx")


def lay_out(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()


@pytest.mark.parametrize(
    ("variable", "library", "folder", "levels"),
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
def test_an_installation_is_found_from_any_level(ts, variable, library, folder, levels):
    root = ts.folder / "my env [1]"
    lay_out(root, library, f"{folder}/{PLUGIN}", "bin/python3")
    env = {"VIRTUAL_ENV": "", "CONDA_PREFIX": "", variable: str(root)}
    answers = [ts.json("openvino", env=env)]
    answers += [ts.json("openvino", root / level) for level in [".", library, folder, *levels]]
    found = {(answer["version"], answer["plugin"]) for answer in answers}
    assert found == {("2024.6.0", str(root / folder / PLUGIN))}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (["x"], "pip install openvino"),
        (["libopenvino.so.2230"], "(2022.3.0) is too old"),
        (["libopenvino_c.so.2530"], "has no GPU plugin"),
        (["libopenvino_c.so.2530", PLUGIN], "OpenVINO can't be loaded"),
    ],
)
def test_an_unusable_installation_says_what_to_do(ts, files, cause):
    lay_out(ts.folder, "m.onnx", *(f"ov/{file}" for file in files))
    words = ["--catalog", "openvino", "--openvino", "ov", "--open", "m.onnx"]
    assert cause in ts.error(*XE_LP, *words, "layers")


def test_layers_come_in_launch_order_with_their_keys(ts, plugin):
    listing, completed = ts.objects(*plugin, *XE_LP, "-c", "layers; complete 'explain ' s")
    reorder, first, second, last = listing["layers"]
    assert (reorder["key"], reorder["entry"]) == (None, "none")
    assert reorder["input_tensor"] == "f32 bfyx 1x4x12x12"
    assert "only convolutions" in reorder["no_lookup"]
    assert (first["name"], first["type"], first["kernel"]) == ("first", "Convolution", OSV32)
    assert (first["key"], first["hash"], first["entry"]) == (KEY, HASH, "none")
    assert (second["kernel"], second["key"][-4:]) == (OSV16, ";1;2")
    assert "OUTPUT_BLOCK_WIDTH=" in second["configuration"]
    assert last["type"] == "FullyConnected"
    assert listing["simulated"]
    assert not any("time_us" in layer for layer in listing["layers"])
    assert listing["cache"] == str(installed_openvino() / "openvino/libs/cache.json")
    assert completed["matches"] == ["second"]


@pytest.mark.parametrize(
    ("cache", "kernel", "entry", "found"),
    [
        (keyed([GEMM, 0], "24") | {"version_1": {"96": {HASH: [OSV16, 0]}}}, OSV16, "obeyed", HASH),
        (
            keyed(["convolution_gpu_bfyx_f16", 0]) | {"version_1": {"24": {HASH: [GEMM, 0]}}},
            OSV32,
            "ignored",
            KEY,
        ),
    ],
)
def test_the_entry_is_the_one_that_the_plugin_finds(ts, plugin, cache, kernel, entry, found):
    first = named(ts.json(*plugin, *XE_LP, *with_cache(ts, cache), "layers"), "first")
    assert (first["kernel"], first["entry"]) == (kernel, entry)
    assert (first["found"]["units"], first["found"]["key"]) == ("96", found)


def test_the_listing_follows_unsaved_edits_and_the_device(ts, plugin):
    script = "layers; cache prune --kernel *gemm*; layers; undo; device profile:arc; layers"
    cache = with_cache(ts, keyed([GEMM, 0], "24"))
    answers = ts.objects(*plugin, *XE_LP, *cache, "-c", script)
    before, pruned, arc = (named(answer, "first") for answer in answers if "layers" in answer)
    assert (before["kernel"], before["found"]["units"]) == (GEMM, "24")
    assert (pruned["kernel"], pruned["entry"]) == (OSV32, "none")
    assert arc["key"] is None
    assert "oneDNN" in arc["no_lookup"]


def test_the_type_the_batch_and_open_sizes_are_in_the_key(ts, plugin):
    small_network(ts.folder / "small.onnx", batch="n")
    script = "layers; type f32; batch 3; layers; batch auto; shape x=2x4x12x12; layers"
    answers = ts.objects(*plugin, *XE_LP, *with_cache(ts, {}), "-c", script)
    dynamic, batched, shaped = (answer for answer in answers if "layers" in answer)
    assert "x=1x4x12x12" in dynamic["notes"][0]
    assert "_v4_p0_0_v0_p0_0;" in named(dynamic, "first")["key"]
    assert named(batched, "first")["output_tensor"] == "f32 bfyx 3x8x12x12"
    assert named(shaped, "first")["output_tensor"] == "f32 bfyx 2x8x12x12"


def test_a_model_stays_open_when_the_catalog_changes(ts, plugin):
    script = "catalog builtin; layers; try run; catalog openvino; layers; try run; try impls"
    answers = ts.objects(*plugin, *XE_LP, *with_cache(ts, {}), "--batch", 2, "-c", script)
    _, ours, _, _, theirs, run, impls = answers
    assert named(ours, "first")["output"] == [2, 8, 12, 12]
    assert named(theirs, "first")["output_tensor"] == "f16 bfyx 2x8x12x12"
    assert "'run' doesn't work on OpenVINO's layers" in run["error"]["message"]
    assert "the catalog is openvino" in impls["error"]["message"]


def test_a_model_that_only_openvino_can_run_is_listed(ts, plugin):
    axis = helper.make_tensor("axis", TensorProto.INT64, [], [1])
    save_graph(ts, [helper.make_node("CumSum", ["x", "axis"], ["y"])], [4, 8], axis)
    listing = ts.json(*plugin, *XE_LP, *with_cache(ts, {}), "layers")
    assert "CumSum" in [layer["type"] for layer in listing["layers"]]


def test_the_key_is_of_the_input_before_the_kernel_reordered_it(ts, plugin):
    nodes = [helper.make_node("MatMul", ["x", "w"], ["a"]), helper.make_node("Softmax", "a", "y")]
    weights = helper.make_tensor("w", TensorProto.FLOAT, [64, 128], range(64 * 128))
    save_graph(ts, nodes, [16, 64], weights)
    listing = ts.json(*plugin, *XE_LP, *with_cache(ts, {}), "layers")
    assert [layer["key"] for layer in listing["layers"] if layer["key"]] == [
        "F16_BFYX_v1_p0_0_v1_p0_0_v64_p0_0_v16_p0_0;F16_FB_v16_p0_0_v128_p0_0"
    ]


def test_a_failure_is_one_clear_error_and_the_script_goes_on(ts, plugin):
    (ts.folder / "bad.onnx").write_text("no model")
    script = """try layers; device profile:xe-lp; try layers; open bad.onnx; try layers
        catalog builtin; open example:resnet50; catalog openvino; try layers"""
    answers = ts.objects(*plugin, *with_cache(ts, keyed([])), "-c", script)
    cpu, crash, refusal, no_model = (a["error"]["message"] for a in answers if "error" in a)
    assert "needs a GPU" in cpu
    assert "profile:xe-lp" in cpu
    assert "crashed" in crash
    assert f"has [] at {KEY}" in crash
    assert "can't read the model" in refusal
    assert "the model was closed" in answers[5]["notes"][0]
    assert "needs a model" in no_model


def test_without_any_device_it_offers_the_profiles(ts, plugin):
    env = {"OCL_ICD_VENDORS": str(ts.folder / "scratch")}
    assert "--device profile:gen9, profile:xe-lp" in ts.error(*plugin, "layers", env=env)


def test_a_hang_ends_at_the_timeout(ts, plugin):
    message = ts.error(*plugin, "layers", "--timeout", "0.5s", env=HANGS)
    assert "didn't finish within 0.5 s" in message


def test_ctrl_c_cancels_a_compile(ts, plugin):
    with ts.start(*plugin, "layers", env=HANGS) as running:
        while running.poll() is None and not list((ts.folder / "scratch").glob("*/plugins.xml")):
            time.sleep(0.01)
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == 130
        assert running.stdout.read() == ""


def test_each_layer_gets_the_time_of_its_own_launch(ts, plugin):
    text = ts.text(*plugin, *with_cache(ts, keyed([GEMM, 1])), "layers", env=MADE_UP_TIMES)
    rows = [line.split() for line in text.splitlines()[1:5]]
    assert [float(row[row.index("µs") - 1]) for row in rows] == [100, 87, 110, 100]
    assert rows[1][1:6] == ["first", "1x8x12x12", "bfyx", GEMM, "obeyed"]


def test_a_gpu_of_another_vendor_gives_times_and_a_note(ts, plugin):
    listing = ts.json(*plugin, "--type", "f32", "layers", env=POCL_AS_GPU)
    assert named(listing, "first")["kernel"] == "convolution_gpu_ref"
    assert all(layer["time_us"] > 0 for layer in listing["layers"])
    assert "isn't an Intel GPU" in listing["notes"][0]


@pytest.mark.parametrize("row", range(10))
def test_the_recorded_networks_get_the_recorded_choices(ts, plugin, shared, row):
    want = json.loads((shared / "openvino" / "choices.jsonl").read_text().splitlines()[row])
    words = ["--open", shared / "models" / want["model"], "--type", want["type"]]
    listing = ts.json(*plugin[2:], *words, "--device", f"profile:{want['profile']}", "layers")
    got = {(layer["key"], layer["kernel"]) for layer in listing["layers"] if layer["key"]}
    assert got == {(choice["key"], choice["kernel"]) for choice in want["choices"]}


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
