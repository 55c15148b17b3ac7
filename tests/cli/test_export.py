"""Seeing a kernel (`kernel configs`, `kernel inspect`, `bench --config`) and exporting it."""

import itertools
import json
import random
import struct
import subprocess

import pytest

LAYER = "activation in=1x6x1x1 act=relu"
SOURCE = """
__kernel void rectify(__global const float *input, __global float *output)
{
    __local float staged[GROUP * RUN];
    for (int i = 0; i < RUN; i++)
        staged[get_local_id(0) * RUN + i] = input[get_global_id(0) * RUN + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < RUN; i++)
        output[get_global_id(0) * RUN + i] = fmax(staged[get_local_id(0) * RUN + i], 0) + SKEW;
}
"""
MANIFEST = {
    "kind": "activation",
    "key": {
        "input_types": ["f32"],
        "output_types": ["f32"],
        "input_layouts": ["bfyx"],
        "output_layouts": ["bfyx"],
    },
    "priority": 1,
    "tunables": {"skew": {"values": [0, 1]}, "run": {"values": [1, 2, 4], "default": 2}},
    "values": {"group": "output.count / run"},
    "constraints": [{"require": "output.count % run == 0", "reason": "runs must be whole"}],
    "stages": [
        {"entry": "rectify", "args": ["input", "output"], "global": ["group"], "local": ["group"]}
    ],
}


@pytest.fixture
def mine(ts):
    """The options that force a kernel with six configurations, of which two are right."""
    (ts.folder / "kernels").mkdir()
    (ts.folder / "kernels" / "mine.cl").write_text(SOURCE)
    (ts.folder / "kernels" / "mine.json").write_text(json.dumps(MANIFEST))
    return ("--kernels", "kernels", "--force", "mine")


def test_configs_pages_through_the_space(ts, mine):
    page = ts.json(*mine, "kernel", "configs", LAYER, "mine", "--limit", 4)
    assert (page["count"], page["valid"], page["default_index"], page["next"]) == (6, 4, 1, 4)
    assert [row["valid"] for row in page["configs"]] == [True, True, False, True]
    assert "runs must be whole" in page["configs"][2]["reasons"][0]["message"]
    page = ts.json(*mine, "kernel", "configs", LAYER, "--from", 2, "--valid")
    assert ([row["index"] for row in page["configs"]], page["next"]) == ([3, 4], None)
    assert "skew=1,run=2" in ts.text(*mine, "kernel", "configs", LAYER)
    assert "byxf" in ts.text(*mine, "kernel", "configs", f"{LAYER} layout=byxf", status=1)


def test_someone_elses_kernel_has_no_known_default(ts, fixtures):
    words = ("--catalog", "cldnn", "--device", fixtures / "profiles" / "intel.json")
    text = ts.text(*words, "kernel", "configs", "conv in=1x16x8x8 out=16 k=3", "--limit", 1)
    assert "The default is not known." in text and "The next page is --from 1." in text


def test_bench_runs_the_configuration_that_is_named(ts, mine):
    def bench(*options, status=0):
        quick = ("--roofline", "off", "--duration", "1ms")
        return ts.json(*mine, "bench", LAYER, *quick, *options, status=status)["layers"][0]

    row = bench("--config", "run=1")
    assert (row["index"], row["config"]) == (0, {"skew": 0, "run": 1})
    assert bench("--index", -1)["config"] == {"skew": 0, "run": 2}
    assert bench("--index", 4, status=1)["status"] == "wrong"
    assert "runs must be whole" in bench("--config", "run=4", status=1)["reasons"][0]["message"]
    assert "run" in ts.error(*mine, "bench", LAYER, "--config", "runn=1")
    assert "0 to 5" in ts.error(*mine, "bench", LAYER, "--index", 6)


def test_inspect(ts, mine, fixtures):
    seen = ts.json(*mine, "kernel", "inspect", LAYER, "--source")
    assert (seen["constants"]["RUN"], seen["constants"]["INPUT_F"]) == ("2", "6")
    assert (seen["launches"][0]["global"], seen["launches"][0]["local"]) == ([3], [3])
    # PoCL 6 says 0 of every kernel.
    if ts.json("device", "show")["driver"].startswith("3."):
        assert seen["resources"][0]["local_memory_bytes"] >= 24
    assert SOURCE.strip() in seen["code"]

    profile = ("--device", fixtures / "profiles" / "gpu.json")
    assert "RUN=1" in ts.text(*mine, *profile, "kernel", "inspect", LAYER, "--config", "run=1")

    (ts.folder / "kernels" / "mine.cl").write_text(SOURCE.replace("SKEW", "SKWE"))
    assert "mine.cl:9" in ts.text(*mine, "kernel", "inspect", LAYER, status=1)


def test_export_prints_and_spares_the_kernels_own_source(ts, mine):
    ts.run(*mine, "export", LAYER, "-o", "out.cl")
    assert ts.text(*mine, "export", LAYER) == (ts.folder / "out.cl").read_text()
    assert "once" in ts.error(*mine, "export", LAYER, "a.cl", "-o", "b.cl")
    assert "would replace the kernel's file" in ts.error(
        *mine, "export", LAYER, "./kernels/mine.cl"
    )
    assert (ts.folder / "kernels" / "mine.cl").read_text() == SOURCE
    assert "no source" in ts.error("--catalog", "cldnn", "export", "fc in=1x8 out=8")


def test_a_configuration_moves_to_a_layout_that_it_suits(ts, mine, fixtures):
    layouts = {"input_layouts": ["bfyx", "byxf"], "output_layouts": ["bfyx", "byxf"]}
    picky = {"require": "(run == 1) == (input.layout == byxf)", "reason": "each has its run"}
    manifest = MANIFEST | {"key": MANIFEST["key"] | layouts, "constraints": [picky]}
    (ts.folder / "kernels" / "mine.json").write_text(json.dumps(manifest))
    words = (*mine, "--device", fixtures / "profiles" / "gpu.json", "export", f"{LAYER} layout=any")
    assert ts.json(*words, "--config", "run=1")["layer"] == f"{LAYER} layout=byxf"
    assert ts.json(*words, "--config", "run=2")["layer"] == LAYER


def places(shape):
    return itertools.product(*map(range, shape))


def tensor_index(tensor, b, f, y, x):
    block, lane = divmod(f + tensor.get("features_before", 0), tensor.get("feature_block", 1))
    steps = zip((b, block, y, x), tensor["pitch"], strict=True)
    return tensor["offset"] + lane + sum(index * pitch for index, pitch in steps)


def weights_index(weights, *place):
    if weights["layout"].endswith("osv16"):
        slices = weights | {"layout": "oiyx"}
        return weights_index(slices, place[0] // 16, *place[1:]) * 16 + place[0] % 16
    index = 0
    for axis in map("oiyx".index, weights["layout"]):
        index = index * weights["shape"][axis] + place[axis]
    return index


def write_random(folder, buffer, shape, index_of):
    values = {place: random.randint(-8, 8) / 8 for place in places(shape)}
    content = bytearray(buffer["bytes"])
    for place, value in values.items():
        struct.pack_into("f", content, 4 * index_of(buffer, *place), value)
    (folder / f"{buffer['name']}.bin").write_bytes(content)
    return values


def test_an_exported_kernel_runs_without_tunescope(ts, fixtures):
    layer = "conv in=1x20x5x6 out=18 k=3 pad=1 act=relu layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1"
    ts.run("--device", 0, "export", layer, "exported.cl")
    text = (ts.folder / "exported.cl").read_text()
    description = json.loads(text.split("/* tunescope-launch")[1].split("*/")[0])
    buffers = {buffer["name"]: buffer for buffer in description["buffers"]}
    random.seed(1)
    inputs = write_random(ts.folder, buffers["input"], (1, 20, 5, 6), tensor_index)
    weights = write_random(ts.folder, buffers["weights"], (18, 20, 3, 3), weights_index)
    bias = write_random(ts.folder, buffers["bias"], (18,), lambda _, f: f)

    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "libcjson", "OpenCL"])
    build = ["cc", fixtures / "export_host.c", "-o", "host", *flags.split()]
    subprocess.run(build, cwd=ts.folder, check=True)
    subprocess.run(["./host", "exported.cl"], cwd=ts.folder, check=True)

    output = memoryview((ts.folder / "output.bin").read_bytes()).cast("f")
    for b, f, y, x in places((1, 18, 5, 6)):
        total = bias[f,] + sum(
            inputs.get((b, i, y + row - 1, x + column - 1), 0) * weights[f, i, row, column]
            for i, row, column in places((20, 3, 3))
        )
        got = output[tensor_index(buffers["output"], b, f, y, x)]
        assert got == pytest.approx(max(total, 0), abs=1e-3)
