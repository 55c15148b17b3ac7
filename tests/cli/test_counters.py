"""benchmark_app's counters and execution graphs, as rows and in `compare`."""

import json

import pytest

GEMM, F16 = "convolution_gpu_bfyx_gemm_like", "convolution_gpu_bfyx_f16"
ROWS = [("stem", GEMM, 100), ("stem relu", None, None)]
ROWS += [("/layer1/layer1.0/conv1", F16, 1250), ("/layer1/layer1.0/conv2", "jit:ir", 40)]


@pytest.fixture
def pasted(fixtures):
    return fixtures / "pasted"


def rows(ts, content, name="report"):
    (ts.folder / name).write_bytes(content.encode())
    layers = ts.json("--open", name, "layers")["layers"]
    return [(layer["name"], layer["kernel"], layer.get("time_us")) for layer in layers]


def test_the_text_of_both_tools(ts, pasted):
    text = (pasted / "counters.txt").read_text()
    cut = [("/layer1/layer1.0...", F16, 1250), ("/layer1/layer1.0...#2", "jit:ir", 40)]
    for form in text, text.replace("Status.", ""), "\ufeff" + text.replace("\n", "\r\n"):
        assert rows(ts, form) == ROWS[:2] + cut
    # Releases up to 2022 count in microseconds, and the C++ tool may leave no space.
    older = (
        "a_long_name...EXECUTED   layerType: Convolution realTime: 285   cpu: 9  execType: k__f16\n"
        "b  Status.EXECUTED layerType: Add realTime: 0:00:01.000250 cpu: 0:00:00 execType: e__f32\n"
    )
    assert rows(ts, older) == [("a_long_name...", "k", 285), ("b", "e", 1000250)]


def test_the_reports_of_both_tools(ts, pasted):
    csv = (pasted / "counters.csv").read_text()
    python = csv.replace(";\n", "\n").replace(";EXEC", ";Status.EXEC")
    by_time = python.replace(";", ",").replace("cpuTime (ms)", 'cpuTime (ms),"proportion (%)\n"')
    spreadsheet = "Run of Monday\r\n\r\n" + csv.replace(";0.", ";0,").replace(";1.", ";1,")
    for form in csv, python, by_time + "Total time: 1.39 milliseconds\n", spreadsheet:
        assert rows(ts, form) == ROWS
    assert rows(ts, "```\n" + csv.replace("Time (ms)", "TIME（MS）") + "```\n") == ROWS
    assert rows(ts, csv.replace("stem relu", "a;b"))[1][0] == "a;b"
    nodes = [
        dict(
            zip(
                ("name", "status", "node_type", "exec_type", "real_time"),
                line.split(";"),
                strict=False,
            )
        )
        for line in csv.splitlines()[1:5]
    ]
    assert rows(ts, json.dumps({"detailed_performance": [{"nodes": nodes}]}), "r.json") == ROWS
    nodes = [node | {"real_time": float(node["real_time"])} for node in nodes]
    assert rows(ts, json.dumps({"avg_performance": {"nodes": nodes}}), "r.json") == ROWS


def test_requests_that_ran_are_averaged(ts, pasted):
    csv = (pasted / "counters.csv").read_text()
    idle = csv.splitlines()[0] + "\nstem;NOT_RUN;Convolution;undef;0;0\n"
    assert rows(ts, idle + csv + csv.replace(";0.1;", ";0.3;")) == [("stem", GEMM, 200), *ROWS[1:]]


def test_a_graph_is_in_launch_order_without_its_results(ts, pasted):
    options = "--open", pasted / "graph.xml"
    stem, conv = ts.json(*options, "layers")["layers"]
    assert (stem["kernel"], stem["time_us"], stem["fused"]) == (GEMM, 101, "stem,stem relu")
    assert conv["output_tensor"] == "f16 b_fs_yx_fsv16 ?x32x8x8"
    assert "79.8%" in ts.text(*options, "layers")
    assert "stem,stem relu" in ts.text(*options, "explain", "stem")
    assert "open a model or layers" in ts.error(*options, "tune", "all")


def test_compare_tells_what_changed(ts, pasted):
    text, csv, graph = (pasted / name for name in ("counters.txt", "counters.csv", "graph.xml"))
    same = ts.json("compare", text, csv)
    assert [row["changes"] for row in same["layers"]] == [[]] * 3
    assert [row["b"]["name"] for row in same["layers"]] == [
        name for name, kernel, _ in ROWS if kernel
    ]
    changed = ts.json("--catalog", "openvino", "compare", csv, graph, status=1)["layers"]
    assert [row["changes"] for row in changed] == [[], ["kernel", "time"], ["removed"]]
    assert (changed[1]["a"]["time_us"], changed[1]["b"]["time_us"]) == (1250, 400)
    assert f"{F16}_1x1" in ts.text("compare", csv, graph, status=1)
    assert "has no layer's counters" in ts.error("compare", csv, pasted / "clinfo.txt")


def test_a_message_is_decoded_whatever_is_open(ts, pasted):
    for options in ("--open", pasted / "counters.csv"), ("--catalog", "openvino"):
        answer = ts.json(*options, "explain", pasted / "traceback.txt", status=None)
        assert answer["report"]["kind"] == "conv" and answer["layer"].startswith("conv in=4x64")


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (
            "counters.txt",
            " realTime (ms): 1.250",
            "\nrealTime (ms): 1.250",
            "line 5: a layer's line",
        ),
        ("counters.txt", "layerType", "", "run benchmark_app with -pc"),
        ("counters.csv", "1.25", "fast", "line 4: 'fast' is not a time"),
        ("counters.csv", "OPTIMIZED_OUT", "GONE", "line 3: 'GONE' is not a layer's status"),
        ("graph.xml", '"101"', '"-1"', "line 8: '-1' is not a time"),
    ],
)
def test_a_damaged_file_names_its_line(ts, pasted, name, old, new, cause):
    (ts.folder / name).write_text((pasted / name).read_text().replace(old, new))
    assert cause in ts.error("open", name)


def test_the_real_files_of_one_run_agree(ts, shared):
    names = "benchmark_app-pc.txt", "benchmark_detailed_counters_report.csv", "small-exec-graph.xml"
    text, csv, graph = (shared / "openvino" / name for name in names)
    for path in text, csv, graph:
        assert ts.json("--open", path, "layers")["time_us"] == 578
        answer = ts.json("compare", path, csv)
        assert (len(answer["layers"]), answer["different"], answer["retimed"]) == (8, 0, 0)
