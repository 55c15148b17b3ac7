"""`kernel new --from`: a problem drafted from a kernel's source."""

import json

import pytest

TILED = """#include "real.h"
#ifndef TILE
#define TILE 16
#endif
kernel void transpose(global real *out, global const real *in, int width, int height) {
    local real tile[TILE][TILE];
    int x = get_global_id(0), y = get_global_id(1);
    tile[get_local_id(1)][get_local_id(0)] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x * height + y] = tile[get_local_id(1)][get_local_id(0)];
}"""
MIXED = """typedef struct { float x, y; unsigned id[2]; } Point;
enum { ONE = 1, TWO };
__kernel void first(__global float *a) { a[0] = UNRELATED; }
__kernel void mixed(const float a, __global const T *restrict x, __global float *y,
    unsigned int total, Point p, __local float4 *spare, uchar flag, __global short2 *z,
    int offset) {
    size_t i = get_global_id(0), block = block_size_x;
#ifdef DEBUG
#endif
    if (i >= total) return;
    y[i] += a * x[i + offset] * SCALE + p.x + TWO;
    z[i].x = flag;
}"""


def draft(ts, source, *words, path="k.json"):
    (ts.folder / "k.cl").write_text(source)
    report = ts.json("kernel", "new", "--from", "k.cl", *words)
    return report, json.loads((ts.folder / path).read_text())


def test_a_draft_has_every_kind_of_argument_and_runs(ts):
    report, problem = draft(ts, MIXED, "mixed", "--dir", "a/b", path="a/b/mixed.json")
    assert (report["entry"], problem["source"]) == ("mixed", "../../k.cl")
    assert problem["sizes"] == {"mixed": {"total": 1 << 20, "offset": 0}}
    assert set(problem["tunables"]) == {"T", "SCALE", "block_size_x", "UNRELATED"}
    roles = {name: (b["type"], b["role"]) for name, b in problem["buffers"].items()}
    assert roles == dict(x=("float", "input"), y=("float", "input_output"), z=("short2", "output"))
    (stage,) = problem["stages"]
    point = [{"float": 0.5}] * 2 + [{"uint": 1}] * 2
    assert stage["args"] == [
        *({"float": 0.5}, "x", "y", {"uint": "total"}, {"struct": point}),
        *({"local": "16 * block_size_x"}, {"uchar": 1}, "z", {"int": "offset"}),
    ]
    assert (stage["global"], stage["local"]) == (["total"], ["block_size_x"])
    notes = "\n".join(report["notes"])
    assert all(part in notes for part in ("first, mixed", "DEBUG", "tunables.SCALE", "a, p, flag"))
    assert ts.json("--open", "a/b/mixed.json", "bench", "all")["layers"][0]["status"] == "ok"


def test_a_local_array_gives_the_local_size(ts):
    (ts.folder / "real.h").write_text("typedef float real;\n")
    report, problem = draft(ts, "\ufeff" + TILED.replace("\n", "\r\n"))
    assert report["opens"]
    assert problem["tunables"] == {"TILE": {"values": [4, 8, 16, 32, 64], "default": 16}}
    assert problem["constraints"] == ["width % TILE == 0", "height % TILE == 0"]
    assert problem["stages"][0]["local"] == ["TILE", "TILE"]
    assert problem["buffers"]["in"] == dict(type="float", count="width * height", role="input")


@pytest.mark.parametrize(
    "head, body, local",
    [
        ("", "", ["local_x"]),
        ("", "barrier(0);", [64]),
        ("#define W 16\n__attribute__((reqd_work_group_size(2 * W, 1, 1)))", "", ["2 * 16"]),
    ],
)
def test_the_local_size_is_tuned_only_where_it_is_free(ts, head, body, local):
    _, problem = draft(
        ts, f"{head} kernel void f(global int *p) {{ p[get_global_id(0)] = 1; {body} }}"
    )
    assert problem["stages"][0]["local"] == local


def test_images_and_options(ts):
    source = """#ifdef COPY
    kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imageui(to, at, read_imageui(from, how, at));
    }
    #endif"""
    (ts.folder / "k.cl").write_text(source)
    assert "--options" in ts.error("kernel", "new", "--from", "k.cl")
    report, problem = draft(ts, source, "--options", "-DCOPY")
    assert (report["opens"], problem["options"]) == (True, "-DCOPY")
    image = dict(width="nx", height="ny", order="RGBA", channel_type="UNSIGNED_INT8")
    assert problem["buffers"]["to"] == dict(image=image, role="output")


def test_what_can_not_be_guessed_is_named_and_nothing_is_overwritten(ts):
    report, problem = draft(ts, "kernel void f(global int *p, image3d_t volume) { *p = 1; }")
    assert not report["opens"]
    assert any("fill in volume" in note for note in report["notes"])
    assert "exists already" in ts.error("kernel", "new", "--from", "k.cl")
    assert json.loads((ts.folder / "k.json").read_text()) == problem
    assert "'g'" in ts.error("kernel", "new", "other", "--from", "k.cl", "--entry", "g")
    assert "needs a NAME" in ts.error("kernel", "new")
