"""The kernels for sm_90a: when they are chosen, how they are exported, and their plain forms."""

import json
import random
import subprocess

import numpy as np
import pytest
from networks import Onnx
from test_gpu_kernels import CARD, STEM, assert_verifies, choices, copy_spelt_out, random_layer

LARGE = "conv in=32x128x28x28 out=128 k=3 pad=1"


@pytest.fixture
def hopper(ts):
    profile = CARD | {"capabilities": [*CARD["capabilities"], "sm_90a"]}
    (ts.folder / "hopper.json").write_text(json.dumps(profile))
    return ts.folder / "hopper.json"


def test_large_products_get_them_and_small_ones_do_not(ts, hopper):
    heads = "8x12x197x64"
    expected = {
        LARGE: "gemm_wgmma",
        f"{LARGE} type=f16": "gemm_wgmma",
        f"{LARGE} type=u8 quantized=yes": "gemm_wgmma",
        "matmul in=1x32x128x768 out=768 type=f16": "gemm_wgmma",
        f"attention in={heads} in2={heads} in3={heads} type=f16": "attention_wgmma",
        "matmul in=1x1x128x384 out=384 type=f16": "gemm_small_mma",
        "matmul in=1x1x512x32 out=768 type=f16": "matmul_mma",
        "conv in=8x16x56x56 out=96 k=1 type=f16": "conv_gemm_mma",
        "fc in=2x4096 out=4096 type=f16": "fc_gemv",
        f"{STEM} type=f16": "conv_stem_mma",
    }
    assert choices(ts, hopper, expected) == list(expected.values())


def test_the_default_tile_fills_the_card_in_one_wave(ts, hopper):
    """A second, nearly empty wave would double the time."""
    specs = [
        "conv in=2x320x32x32 out=320 k=3 pad=1 layout=any",
        "conv in=4x256x1x800 out=256 k=1x5 pad=0x2 layout=any",
    ]
    for spec in [*specs, "matmul in=1x1x333x1024 out=1280", "fc in=96x12544 out=1024"]:
        words = ["--no-offline", "--device", hopper, "export", f"{spec} type=f16", "k.cl"]
        launch = next(one for one in ts.json(*words)["launches"] if one["entry"] == "multiply")
        assert launch["global"][0] // launch["local"][0] > 100
        assert "\n#define TURNS 1\n" in (ts.folder / "k.cl").read_text()


@pytest.mark.parametrize(("groups", "most"), [(2, 256), (3, 192), (4, 128)])
def test_registers_are_counted_for_whole_warpgroups(ts, hopper, groups, most):
    """The assembler refused the next size, with one warp for the copy engine."""
    words = ["--device", hopper, "export", "matmul in=1x1x4096x768 out=768 type=f16", "k.cl"]
    config = f"groups_n={groups},copy_warps=1,panels=1,buffers=2,deferred=0,group_m="
    assert ts.json(*words, "--config", f"{config}{most}")["config"]["group_m"] == most
    if most < 256:
        done = ts.run(*words, "--config", f"{config}{most + 16}", status=None)
        assert "the sums must fit in registers" in done.stdout + done.stderr


def test_every_default_fits(ts, hopper):
    draw = random.Random(2)
    specs = [spec for spec in (random_layer(draw) for _ in range(80)) if "x4000x150" not in spec]
    assert not [kernel for kernel in choices(ts, hopper, specs) if kernel.endswith("_ref")]


def test_another_card_says_what_it_lacks(ts):
    (ts.folder / "card.json").write_text(json.dumps(CARD))
    answer = ts.json("--device", "card.json", "explain", f"{LARGE} type=f16 layout=byxf")
    candidate = next(one for one in answer["candidates"] if one["kernel"] == "gemm_wgmma")
    assert "compute capability 9.0" in candidate["reasons"][0]["message"]
    assert answer["chosen"]["kernel"] == "conv_patch_mma"


@pytest.mark.external
def test_an_export_compiles_only_with_its_retargeting(ts, hopper):
    ts.run("--no-offline", "--device", hopper, "export", f"{LARGE} layout=byxf", "k.cl")
    text = (ts.folder / "k.cl").read_text()
    description = json.loads(text.split("/* tunescope-launch")[1].split("*/")[0])
    steps = description["retarget"]
    assert (steps["replace"], steps["with"]) == (".target sm_90", ".target sm_90a")

    def preprocess(*options):
        words = ["cc", "-E", "-x", "c", *description["options"].split(), *options, "k.cl"]
        return subprocess.run(words, cwd=ts.folder, capture_output=True, text=True)

    assert "must be retargeted" in preprocess().stderr
    assert f'"{steps["remove"]}" "wgmma.mma_async' in preprocess(steps["option"]).stdout


@pytest.mark.parametrize(
    "kernel, spec, config",
    [
        (
            "gemm_wgmma",
            "conv_eltwise in=3x72x9x6 out=72 k=3 pad=1,0,1,1 type=f16 layout=byxf act=relu",
            "patched=1,group_m=48,deferred=1,buffers=2",
        ),
        (  # By the copy engine: the zero point pads, and a work-group takes several tiles.
            "gemm_wgmma",
            "conv in=2x64x9x7 out=64 k=3 pad=1,0,1,2 type=u8 quantized=yes layout=byxf",
            "patched=1,group_m=32,copy_warps=1,panels=3,buffers=2",
        ),
        (  # The last panel lies beyond the sum, and the last rows beyond the input.
            "gemm_wgmma",
            "matmul in=1x2x19x1040 out=72 type=f16",
            "groups_n=1,group_m=32,parts=1,deferred=1,copy_warps=1,copies_bypass=0,panels=2,buffers=2",
        ),
        (  # The last part has a step beyond the features.
            "gemm_wgmma",
            "conv in=1x192x3x3 out=8 k=2x1 type=f16 layout=byxf",
            "patched=1,group_m=16,parts=2,deferred=0,panels=1,buffers=2",
        ),
        (
            "gemm_wgmma",
            "conv in=2x32x15x6 out=70 k=3 stride=2 pad=1 type=u8 quantized=yes layout=byxf",
            "group_m=16,buffers=2",
        ),
        (
            "gemm_wgmma",
            "matmul in=1x2x7x72 out=56 bias=yes in2=1x2x7x56 math=tf32",
            "group_m=16,parts=2,deferred=0,panels=1,buffers=3",
        ),
        (
            "attention_wgmma",
            "attention in=1x4x19x72 in2=1x2x37x72 in3=1x2x37x80 in4=1x1x1x37 causal=yes past=18"
            " type=f16",
            "tile_keys=32",
        ),
        (
            "gemm_wgmma",
            "conv in=2x3x16x32 out=24 k=4x8 stride=4x8 type=f16 out_layout=byxf act=gelu",
            "group_m=16,buffers=2",
        ),
        ("matmul_mma", "matmul in=1x2x19x40 out=36 in2=1x2x19x36 act=gelu type=f16", "tile_m=32"),
    ],
)
def test_with_their_instructions_spelt_out(ts, kernel, spec, config):
    assert_verifies(ts, "spelt_out", spec, config, "--kernels", copy_spelt_out(ts, kernel))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_split_terms_keep_the_range_of_f32_and_its_infinities(ts):
    net = Onnx()
    x = net.input(1, 1, 16, 40)
    x.array *= 10.0 ** np.linspace(-30, 30, 16, dtype=np.float32)[:, None]
    x.array[0, 0, 3, 7], x.array[0, 0, 4, 0], x.array[0, 0, 5, 39] = np.inf, np.nan, 3.4e38
    weights = net.draw(40, 8) / 8
    want = x.array.astype(np.float64) @ weights
    model = net.save(ts.folder, net.node("MatMul", [x, weights], want.astype(np.float32)))
    np.save(ts.folder / "x.npy", x.array)
    options = ["--kernels", copy_spelt_out(ts, "gemm_wgmma"), "--force", "spelt_out"]
    words = ["run", "--repeat", 1, "--input", "x.npy", "--output", "y.npy"]
    run = ts.json(*options, "--open", model, *words)
    assert "spelt_out" in [layer["kernel"] for layer in run["layers"]]
    size = np.nan_to_num(np.sqrt((want**2).mean(-1, keepdims=True)), nan=1, posinf=1)
    np.testing.assert_allclose(np.load(ts.folder / "y.npy") / size, want / size, 0, 3e-5)


def test_tf32_is_only_for_f32(ts):
    done = ts.run("explain", "fc in=8x64 out=64 type=f16 math=tf32", status=2)
    assert "math=tf32 applies only to f32" in done.stderr


@pytest.mark.external
@pytest.mark.parametrize(
    ("fields", "packs"), [("out_type=u8", False), ("type=u8 quantized=yes", True)]
)
def test_only_quantised_values_are_packed_by_one_instruction(ts, hopper, fields, packs):
    """After a ReLU, the assembler makes it one that faults."""
    ts.run(
        "--no-offline",
        "--device",
        hopper,
        "export",
        f"{LARGE} act=relu layout=byxf {fields}",
        "k.cl",
    )
    words = ["cc", "-E", "-x", "c", "-DRETARGET_SM_90A", "k.cl"]
    code = subprocess.run(words, cwd=ts.folder, capture_output=True, text=True, check=True).stdout
    assert ("cvt.pack.sat" in code) == packs


def test_an_untuned_layers_estimate_counts_its_kernels_tensor_cores(ts, hopper):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(32, 256, 14, 14), 256, 3))

    def estimate(kernel):
        words = ["--device", hopper, "--type", "f16", "--force", kernel, "--open", model]
        [row] = [r for r in ts.json(*words, "model", "plan")["layers"] if r["kind"] == "conv"]
        assert (row["kernel"], row["measured"]) == (kernel, False)
        return row["expected_us"]

    measured_us = 13.7  # res4_3x3 in docs/performance.md
    assert measured_us / 1.5 < estimate("gemm_wgmma") < measured_us * 1.5
    assert estimate("conv_ref") > 20 * measured_us
