"""Explaining, timing and comparing the layers of the installed plugin."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from openvino_plugin import MADE_UP_TIMES, installed_openvino, small_network

FC = "fully_connected_gpu_"
VLOAD = FC + "bs_f_bsv16_af8_vload"
FC_KEY = "F16_BFYX_v1_p0_0_v1_p0_0_v64_p0_0_v1_p0_0;F16_BF_v64_p0_0_v1_p0_0"


def save(path, nodes, shape, weights):
    random = np.random.default_rng(1)
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(random.random(size, "f"), name) for name, size in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)


def opened(model):
    return ["--catalog", "openvino", "--openvino", installed_openvino(), "--open", model]


def write_cache(path, entry):
    path.write_text(json.dumps({"version_2": {"96": {"FULLY_CONNECTED": {FC_KEY: entry}}}}))


@pytest.fixture
def two_fc(ts):
    """Two layers with one key, the second with a bias."""
    nodes = [
        helper.make_node("MatMul", ["x", "v"], ["a"], "plain"),
        helper.make_node("MatMul", ["a", "w"], ["b"], "biased"),
        helper.make_node("Add", ["b", "u"], ["c"]),
        helper.make_node("Softmax", ["c"], ["y"], "softmax"),
    ]
    save(ts.folder / "fc.onnx", nodes, [1, 64], {"u": (1, 64), "v": (64, 64), "w": (64, 64)})
    return [*opened("fc.onnx"), "--device", "profile:xe-lp"]


def test_candidates_are_probed_once_and_entries_explained(ts, two_fc):
    write_cache(ts.folder / "c.json", [FC + "bf_io_gemm", -1])
    page = f"kernel configs plain {FC}bf_tiled --limit 2"
    script = f"explain plain --brief; explain plain; key '{FC_KEY}'; try key 1; {page}"
    script += f"; try kernel configs plain {VLOAD}"
    brief, plain, key, reorder, configs, refused = ts.objects(
        *two_fc, "--cache", "c.json", "-c", script
    )

    def usable(answer):
        return {each["kernel"].removeprefix(FC) for each in answer["candidates"] if each["usable"]}

    assert usable(brief) == {"bf_io_gemm"}
    others = {"bf_io_input_spatial", "bf_io_ref", "bf_tiled", "bfyx_ref", "bs_f_bsv16_b1"}
    assert usable(plain) == {"bf_io_gemm"} | others
    assert (plain["key"], plain["entry"], plain["same_key"]) == (FC_KEY, "obeyed", ["biased"])
    assert (plain["chosen"]["kernel"], plain["chosen"]["source"]) == (FC + "bf_io_gemm", "cache")
    reasons = {each["kernel"]: each["reason"] for each in plain["candidates"]}
    assert reasons[FC + "gemv"] == "the plugin gives no reason"
    assert reasons[VLOAD] == refused["reason"]
    assert reasons[VLOAD].startswith("in clDNN 2019: ")
    assert (key["name"], key["hash"], key["section"]) == ("plain", plain["hash"], "FULLY_CONNECTED")
    assert reorder["key"] is None
    assert reorder["why"] == "only convolutions and fully connected layers read the cache"
    _, zero, one = configs["configs"]
    assert (zero["index"], one["index"], configs["next"]) == (0, 1, 2)
    assert one["configuration"] == zero["configuration"] + " -cl-intel-no-prera-scheduling"
    (stored,) = (ts.folder / "data/tunescope/openvino").iterdir()
    assert [row["fusion"] for row in json.loads(stored.read_text())["keys"]] == ["", "bias"]

    written = stored.stat().st_mtime_ns
    write_cache(ts.folder / "c.json", [VLOAD, 1])
    script = f"explain plain; key plain; {page}"
    text = " ".join(ts.text(*two_fc, "--cache", "c.json", "-c", script).split())
    assert stored.stat().st_mtime_ns == written
    assert f"version_2, section 96: {VLOAD}, index 1 (ignored)" in text
    assert f"silently ignored: {VLOAD} refuses the layer" in text
    assert f"{FC}bf_tiled 3 configurations so far" in text
    assert f"1 {one['configuration']} An index" in text


def test_what_cannot_steer_or_time_the_plugin_is_refused(ts, two_fc):
    script = f"force {FC}bf_tiled; deny {FC}bf_tiled; what-if 1 {FC}bf_tiled; bench all"
    answers = ts.objects(*two_fc, "--keep-going", "-c", script, status=2)
    causes = ["cache entry can steer"] * 2 + ["doesn't say why", "simulated, so it has no times"]
    for answer, cause in zip(answers, causes, strict=True):
        assert cause in answer["error"]["message"]


def test_bench_gives_the_plugins_times_and_checks_an_alternative(ts):
    small_network(ts.folder / "small.onnx")
    ts.env |= MADE_UP_TIMES
    bench = [*opened("small.onnx"), "bench"]
    base = ts.json(*bench, "all")
    assert [row["time_us"] for row in base["layers"]] == [100, 100, 110, 100]
    assert base["layers"][1]["gflops"] == pytest.approx(2 * 8 * 4 * 9 * 144 / 100e3)

    (ts.folder / "base.json").write_text(json.dumps(base))
    other = ["second", "--index", "0", "--baseline", "base.json", "--max-regression", "50"]
    text = " ".join(ts.text(*bench, *other).split())
    assert "osv16 #0 forced 70.0 µs" in text
    assert "-36.4%; against 110 µs now; OUTPUT_BLOCK_WIDTH=1 OUTPUT_BLOCK_HEIGHT=1" in text

    base["layers"][1]["time_us"] = 50
    (ts.folder / "base.json").write_text(json.dumps(base))
    again = ts.json(*bench, "first", "second", "--baseline", "base.json", status=1)
    assert [(row["change"], row["regressed"]) for row in again["layers"]] == [(1, True), (0, False)]

    assert "needs one layer" in ts.error(*bench, "all", "--config", "PREFETCH=2")
    direct = ["all", "--kernel", "convolution_gpu_bfyx_direct_10_12_16"]
    wrong = ts.json(*bench, *direct, env={"MADE_UP_WRONG": "direct_10"}, status=1)
    assert [row["status"] for row in wrong["layers"]] == ["wrong", "unusable", "unusable"]


def test_two_caches_differ_in_kernel_and_time(ts, two_fc):
    ts.env |= MADE_UP_TIMES
    (ts.folder / "a.json").write_text("{}")
    write_cache(ts.folder / "b.json", [FC + "bf_io_gemm", -1])
    text = " ".join(ts.text(*two_fc[:-2], "compare", "a.json", "b.json", status=1).split())
    assert f"plain A {FC}bs_f_bsv16_b1 100 µs" in text
    assert f"B {FC}bf_io_gemm 30.0 µs" in text
    assert "The choice differs for 2 of" in text
    assert "The time differs for 2," in text


def test_layers_are_matched_between_devices_that_name_them_differently(ts):
    """A folded batch norm gives its convolution a name with a count of the nodes made so far."""
    nodes, weights = [], {}
    for x, y, inputs, outputs in ("x", "a", 16, 32), ("a", "b", 32, 48):
        weights |= {f"w{x}": (outputs, inputs, 3, 3), f"n{x}": (outputs,)}
        nodes.append(helper.make_node("Conv", [x, f"w{x}"], [f"c{x}"]))
        nodes.append(helper.make_node("BatchNormalization", [f"c{x}", *[f"n{x}"] * 4], [y]))
    nodes.append(helper.make_node("Softmax", ["b"], ["y"], axis=1))
    save(ts.folder / "bn.onnx", nodes, [1, 16, 8, 8], weights)
    answer = ts.json(*opened("bn.onnx"), "compare", "profile:gen9", "profile:arc", status=1)
    rows = [row for row in answer["layers"] if row["a"] and "convolution" in row["a"]["kernel"]]
    assert [(row["b"]["kernel"], row["changes"]) for row in rows] == [("jit:ir", ["kernel"])] * 2
    assert rows[0]["b"]["name"] < rows[1]["b"]["name"] != rows[1]["a"]["name"]
