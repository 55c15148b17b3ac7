"""The CPU kernels: the paths that random layers seldom reach, and what is chosen untuned."""

import json

import pytest

BLOCKED = "layout=b_fs_yx_fsv16"

# A kernel, a layer and a configuration for each path.
CORNERS = {
    "groups that straddle vectors and blocks": (
        "conv_cpu_direct",
        f"conv in=2x42x7x9 out=57 k=3x2 stride=2x1 pad=1,0,2,1 groups=3 in_pad=f5:2 {BLOCKED}",
        "lanes=8,vectors=2,pixels=5,tiles=4",
    ),
    "several passes into a planar sum in place": (
        "conv_cpu_direct",
        "conv_eltwise in=2x37x5x7 out=21 k=3 dilation=2 pad=2 in_place=yes act=relu",
        "chunk=16",
    ),
    "a padded input and output": (
        "conv_cpu_direct",
        f"conv in=1x32x5x5 out=48 k=3 pad=1 in_pad=y1:1,x1:1 out_pad=y1:2,x2:1 type=f16 {BLOCKED}",
        "lanes=8,vectors=2,chunk=16",
    ),
    "a transposed filter": (
        "conv_cpu_direct",
        "conv in=1x5x4x6 out=18 k=4x3 stride=2x3 pad=1 transposed=yes extra=1 layout=byxf",
        "pixels=4",
    ),
    "rows cut into spans and bands": (
        "conv_cpu_stem",
        "conv in=2x3x17x45 out=19 k=5 stride=2 pad=2 out_layout=byxf",
        "pixels=4,tiles=2,rows=4",
    ),
    "large cells over the edge, from a planar input": (
        "conv_cpu_winograd",
        "conv in=2x37x9x22 out=41 k=3 pad=1,0,2,1 act=leaky:0.1",
        "edge=4,lanes=8,vectors=2,pixels=4,tiles=2,part_slabs=2,chunk=16",
    ),
    "small cells, read in place": (
        "conv_cpu_winograd",
        f"conv_eltwise in=1x19x7x5 out=33 k=3 pad=1 mode=prod {BLOCKED}",
        "edge=2",
    ),
    "a short last vector of pixels and tile of features": (
        "conv_cpu_1x1",
        "conv in=2x45x7x11 out=29 k=1 type=f16",
        "chunk=32,tiles=4",
    ),
    "a short last vector of features": (
        "conv_cpu_depthwise",
        "conv in=2x21x9x31 out=21 k=3 stride=2 pad=1 groups=21 layout=byxf",
        "pixels=4,rows=2",
    ),
    "two outputs for each plane": (
        "conv_cpu_depthwise_planar",
        "conv in=1x5x23x39 out=10 k=5 stride=2 pad=2 groups=5 bias=output",
        "rows=4,tiles=2",
    ),
    "whole vectors past the last feature": ("fc_cpu", "fc in=1x7 out=176", "lanes=8,vectors=4"),
    "a batch of blocked images": (
        "fc_cpu",
        f"fc in=7x19x3x2 out=23 out_layout=fb {BLOCKED}",
        "rows=3,chunk=64",
    ),
}


def bench(ts, kernel, layer, config):
    words = ["bench", layer, "--config", config, "--duration", "1ms", "--roofline", "off"]
    return ts.json("--device", "Portable", "--force", kernel, *words)["layers"][0]


@pytest.fixture(params=[4, 8, 16])
def cpu(request, ts, fixtures):
    """The options for an untuned CPU with vectors of NEON's, AVX2's or AVX-512's width."""
    profile = json.loads((fixtures / "profiles" / "gpu.json").read_text())
    changes = {"type": "cpu", "compute_units": 8, "vector_width": request.param}
    (ts.folder / "cpu.json").write_text(json.dumps(profile | changes))
    return ["--device", "cpu.json", "--no-offline"]


@pytest.mark.parametrize("corner", CORNERS)
def test_a_corner_matches_the_reference(ts, corner):
    kernel, layer, config = CORNERS[corner]
    result = bench(ts, kernel, layer, config)
    assert (result["kernel"], result["status"]) == (kernel, "ok")


@pytest.mark.parametrize(("edge", "stated_error"), [(2, 1e-5), (4, 1e-4)])
def test_winograd_stays_within_its_stated_error(ts, edge, stated_error):
    layer = f"conv in=1x512x12x12 out=64 k=3 pad=1 {BLOCKED}"
    share = bench(ts, "conv_cpu_winograd", layer, f"edge={edge}")["error_share"]
    assert 0 < share * 5e-4 < stated_error


@pytest.mark.parametrize(
    ("layer", "kernel"),
    [
        ("conv in=1x3x99x99 out=40 k=5 stride=2 layout=any", "conv_cpu_stem"),
        ("conv in=1x48x30x30 out=80 k=3 pad=1 layout=any", "conv_cpu_winograd"),
        ("conv in=1x48x3x3 out=80 k=3 pad=1 layout=any", "conv_cpu_direct"),
        ("conv in=1x48x30x30 out=80 k=1 layout=any", "conv_cpu_direct"),
        ("conv in=1x48x30x30 out=80 k=1", "conv_cpu_1x1"),
        ("conv in=1x48x30x30 out=48 k=3 groups=48 layout=any", "conv_cpu_depthwise"),
        ("conv in=1x48x30x30 out=48 k=3 groups=48", "conv_cpu_depthwise_planar"),
        ("fc in=3x50x2x2 out=70", "fc_cpu"),
    ],
)
def test_an_untuned_layer_gets_the_kernel_made_for_it(ts, cpu, layer, kernel):
    assert ts.json(*cpu, "explain", layer)["chosen"]["kernel"] == kernel


def test_a_gpu_never_spends_time_on_them(ts, fixtures):
    profile = fixtures / "profiles" / "gpu.json"
    answer = ts.json("--device", profile, "explain", "conv in=1x8x30x30 out=80 k=3")
    ours = [row for row in answer["candidates"] if row["kernel"].startswith("conv_cpu_")]
    assert len(ours) >= 6
    assert not any(row["usable"] for row in ours)
