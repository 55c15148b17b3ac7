"""What is said of today's OpenVINO without asking it. The values are the 2026 plugin's own."""

import json

import pytest
from caches import write

OSV16, OSV32 = "convolution_gpu_bfyx_os_iyx_osv16", "convolution_gpu_bfyx_os_iyx_osv32"
F16, FIRST = "convolution_gpu_bfyx_f16", "convolution_gpu_bfyx_to_bfyx_f16"
REF, OLD_REF = "convolution_gpu_ref", "fused_conv_eltwise_gpu_ref"
PLAIN = "conv in=1x16x28x28 out=32 k=3 pad=1 type=f16 in_pad=y1:1,x1:1"
STEM = "conv in=1x3x28x28 out=32 k=3 pad=1 out_layout=b_fs_yx_fsv16"
BLOCKED = "conv in=1x24x28x28 out=40 k=3 pad=1 layout=b_fs_yx_fsv16"
INT8 = "conv in=1x16x8x8 out=16 k=1 type=u8"
POOL = "pool in=1x16x8x8 k=2 stride=2"
GEN9 = ("--device", "profile:gen9")


def identity(ts, layer):
    return ts.json(*GEN9, "key", layer)


def cache_of(ts, layer, value, kind="CONVOLUTION", units="24"):
    write(ts.folder / "c.json", {"version_2": {units: {kind: {identity(ts, layer)["key"]: value}}}})
    return "--cache", "c.json"


@pytest.mark.parametrize(
    ("kernel", "index", "today", "in_2019"),
    [
        (FIRST, 3, "block width 4, default mode", "block width 2, default mode"),
        (F16, 4, "the index has no effect", "block width 2, no-prera-scheduling mode"),
        (OSV16, 467, "block 4x2, prefetch 4", "block 4x2, prefetch 4, no-prera-scheduling mode"),
        (
            OSV16,
            2,
            "block 1x1, prefetch 3, no-subgroup-ifp mode",
            "block 1x1, prefetch 3, default mode",
        ),
        (OSV32, 58, "block 4x2", None),
    ],
)
def test_an_index_means_what_the_files_release_means(ts, kernel, index, today, in_2019):
    flat = {"24": {"1": [kernel, index]}}
    for content, meaning in ({"version_1": flat}, today), (flat, in_2019):
        write(ts.folder / "c.json", content)
        assert ts.json("cache", "list", "c.json")["entries"][0].get("meaning") == meaning


@pytest.mark.parametrize(
    ("layer", "kernel", "config", "index"),
    [
        (STEM, FIRST, "block_width=2", 0),
        (STEM, FIRST, "block_width=8,compiler_mode=no-subgroup-ifp", 8),
        (PLAIN, OSV16, "block=4x2,prefetch=3", 90),
        (PLAIN, OSV32, "block=4x2", 11),
        (PLAIN, OSV32, "block=14x3", 42),
        (BLOCKED, F16, "0", 0),
        (BLOCKED, REF, "1", 1),
    ],
)
def test_set_writes_the_index_of_those_values(ts, layer, kernel, config, index):
    ts.run(*GEN9, "--cache", "c.json", "cache", "set", layer, kernel, config)
    (entry,) = ts.json("cache", "list", "c.json")["entries"]
    assert (entry["kernel"], entry["index"]) == (kernel, index)
    assert ts.json("cache", "lint", "c.json")["findings"] == []
    answer = ts.json(*GEN9, "--cache", "c.json", "--catalog", "cldnn", "explain", "--brief", layer)
    assert (answer["chosen"]["kernel"], answer["chosen"]["index"]) == (kernel, index)
    assert [each["usable"] for each in answer["candidates"] if each["kernel"] == kernel] == [True]


@pytest.mark.parametrize(
    ("layer", "kernel", "config", "cause"),
    [
        (PLAIN, OLD_REF, "0", f"OpenVINO 2026 has no kernel '{OLD_REF}'"),
        ("123", OLD_REF, "0", f"OpenVINO 2026 has no kernel '{OLD_REF}'"),
        (PLAIN, OSV16, "compiler_mode=1", "unknown tunable 'compiler_mode'"),
        (STEM, FIRST, "block_width=1", "(valid: 2, 4, 8)"),
        (STEM, FIRST, "9", "indices 0 to 8"),
        (BLOCKED, F16, "block_width=4", "the index has no effect"),
        (PLAIN, OSV32, "block=12x4", "the block is too large"),
        (BLOCKED, OSV32, "0", "can't take this layer"),
        (INT8, REF, "0", "never reads the cache for a layer with 8-bit input"),
    ],
)
def test_set_refuses_what_would_not_take_effect(ts, layer, kernel, config, cause):
    assert cause in ts.error(*GEN9, "--cache", "c.json", "cache", "set", layer, kernel, config)
    assert not (ts.folder / "c.json").exists()


def test_a_flat_file_keeps_the_names_of_2019(ts):
    write(ts.folder / "c.json", {"24": {"1": [OLD_REF, 0]}})
    ts.run(*GEN9, "--cache", "c.json", "cache", "set", PLAIN, OLD_REF, 1)
    assert ts.json("cache", "lint", "c.json")["findings"] == []
    assert "has no kernel" in ts.error(*GEN9, "--cache", "c.json", "cache", "set", PLAIN, OSV32, 0)
    (finding,) = ts.json(*cache_of(ts, PLAIN, [OLD_REF, 0]), "cache", "lint")["findings"]
    assert finding["code"] == "unknown-kernel" and "clDNN 2019 had it" in finding["message"]


@pytest.mark.parametrize(
    ("layer", "kind", "device", "why"),
    [
        (INT8, "CONVOLUTION", "gen9", "8-bit"),
        (POOL, "POOLING", "gen9", "only for convolutions"),
        (PLAIN, "CONVOLUTION", "arc", "XMX"),
    ],
)
def test_an_entry_that_is_never_read_does_not_win(ts, layer, kind, device, why):
    options = ("--device", f"profile:{device}", *cache_of(ts, layer, [REF, 0], kind))
    found = ts.json(*options, "cache", "lookup", layer, status=1)
    assert found["winner"] is None and why in found["never_read"]
    assert {step["result"] for step in found["steps"]} == {"never read"}
    explained = ts.json(*options, "--catalog", "cldnn", "explain", "--brief", layer, status=None)
    assert why in explained["entries"][0]["problem"]
    codes = [finding["code"] for finding in ts.json(*options, "cache", "lint")["findings"]]
    assert codes == ([] if device == "arc" else ["never-read"])


def test_our_own_entries_are_read_for_every_kind(ts):
    cache = cache_of(ts, POOL, ["pool_ref", 0], "POOLING")
    found = ts.json(*GEN9, *cache, "cache", "lookup", POOL)
    assert (found["reader"], found["winner"]["kernel"]) == ("tunescope", "pool_ref")


def test_an_entry_is_judged_on_an_intel_gpu_and_not_on_the_cpu(ts):
    cache = cache_of(ts, PLAIN, [OSV32, 11])
    answer = ts.json("--device", "cpu", *cache, "--catalog", "cldnn", "explain", "--brief", PLAIN)
    assert "Gen9" in answer["device"]
    assert (answer["chosen"]["kernel"], answer["chosen"]["meaning"]) == (OSV32, "block 4x2")


def test_intels_other_layouts(ts):
    layer = (
        "conv in=4x64x8x8 out=64 k=3 pad=1 bias=no type=f16 layout=fs_b_yx_fsv32 in_pad=y1:1,x1:1"
    )
    key = (
        "F16_FS_B_YX_FSV32_v8_p1_1_v8_p1_1_v4_p0_0_v64_p0_0;"
        "F16_FS_B_YX_FSV32_v8_p0_0_v8_p0_0_v4_p0_0_v64_p0_0;3_3_1;1_1_1;1_1_1;1_1_0;1;1"
    )
    assert (identity(ts, layer)["key"], identity(ts, layer)["hash"]) == (key, "6917074848046029080")
    cache = cache_of(ts, layer, ["convolution_gpu_fs_byx_fsv32", 4])
    (entry,) = ts.json(*cache, "cache", "list", "--layout", "fs_b_yx_fsv32")["entries"]
    assert entry["layer"] == identity(ts, layer.replace("bias=no", ""))["layer"]
    for layout in "b_fs_yx_fsv32", "bs_fs_yx_bsv16_fsv16", "byfx", "image_2d_rgba":
        named = identity(ts, f"conv in=2x3x4x5 out=6 k=1 layout={layout}")
        assert named["key"].startswith(f"F32_{layout.upper()}_v5_")
        assert named["requires"]["input_layouts"] == [layout]
        assert identity(ts, named["key"])["layer"] == named["layer"]
    assert "has 5 dimensions" in ts.error("key", "conv in=2x3x4x5 out=6 k=1 layout=bfzyx")


def test_our_kernels_never_take_one_of_them(ts):
    layer = "eltwise in=1x32x4x4 in2_layout=b_fs_yx_fsv32"
    answer = ts.json(*GEN9, "explain", layer, status=1)
    assert answer["candidates"] and not any(each["usable"] for each in answer["candidates"])


def test_zero_points_follow_the_tensors(ts):
    layer = f"{INT8} zero_points=activation_zp,compensation"
    tensors, window = identity(ts, INT8)["key"].split(";1_1_1", 1)
    key = f"{tensors};activation_zp;compensation;1_1_1{window}"
    assert identity(ts, layer)["key"] == key
    released = f"{tensors};1_1_1{window};activation_zp;compensation"
    assert (
        identity(ts, key)["layer"]
        == identity(ts, released)["layer"]
        == identity(ts, layer)["layer"]
    )


def test_every_key_in_openvinos_file_suits_its_kernel(ts, shared):
    content = json.loads((shared / "caches/openvino-2026.4.json").read_text())
    write(ts.folder / "keys.json", {"version_2": content["version_2"]})
    assert ts.json("cache", "lint", "keys.json")["findings"] == []
