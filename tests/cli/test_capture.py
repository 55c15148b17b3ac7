"""`capture`: what it saves, what it can't, its folder, and the program's streams and signals."""

import json
import os
import re
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from captures import BUILT, plain_output, program, run

DATA = np.arange(1 << 14, dtype=np.uint32) * np.uint32(2654435761) + np.uint32(1)
ITEMS = 64 * 16


def saved(ts, field, name="scale"):
    """The bytes that each buffer argument of the problem starts with, or must end with."""
    problem = json.loads((ts.folder / "c" / f"{name}.json").read_text())
    found = []
    for argument in problem["stages"][0]["args"][:2]:
        buffer = problem["buffers"][argument]
        view = buffer.get("view", {"of": argument, "offset": 0})
        path = problem["buffers"][view["of"]].get(field)
        found.append(path and np.fromfile(ts.folder / "c" / path, "u4", offset=view["offset"]))
    return found


def test_a_launch_becomes_a_private_problem_and_a_row(ts):
    output, _, result = run(ts, "capture", program(launches=5, status=7), status=7)
    assert output == plain_output(ts, program(launches=5))
    assert result["exit_status"] == 7 and result["not_captured"] == []
    (row,) = ts.json("--open", "c", "layers")["layers"]
    assert (row["name"], row["entry"], row["launches"], row["share"]) == ("scale", "scale", 5, 1)
    assert (row["global"], row["local"], row["reason"]) == ([64, 16], [2, 1], None)
    assert row["total_us"] > 0
    assert np.array_equal(saved(ts, "file")[1], DATA)
    assert np.array_equal(saved(ts, "expect")[0], np.r_[DATA[:ITEMS] * 3, DATA[ITEMS:]])
    for path in ts.folder / "c", *(ts.folder / "c").rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


@pytest.mark.parametrize(
    "way",
    "threads out_of_order user_event callback host_pointer no_access clone all_kernels crash "
    "aliased sub_buffers".split(),
)
def test_each_way_to_launch_saves_what_the_kernel_saw(ts, way):
    words = program(way=way, launches=2)
    output, _, result = run(ts, "capture", words, status=-9 if way == "crash" else 0)
    assert output == ("" if way == "crash" else plain_output(ts, program(way=way, launches=2)))
    (row,) = result["layers"]
    assert row["launches"] == (6 if way == "threads" else 2)
    source = DATA[len(DATA) // 4 if way == "sub_buffers" else 0 :][:ITEMS]
    assert np.array_equal(saved(ts, "file")[1][:ITEMS], source)
    expected = saved(ts, "expect")[0]
    if way in ("user_event", "callback"):
        assert expected is None  # the layer must not wait for them
    else:
        assert np.array_equal(expected[:ITEMS], source * 3)
    if way in ("user_event", "aliased", "sub_buffers"):
        assert ts.json("--open", "c", "bench", "all")["layers"][0]["status"] == "ok"


def test_an_image_a_sampler_and_a_null_buffer_replay(ts):
    (ts.folder / "image.cl").write_text(
        """// Gr\xf6\xdfe
        kernel void scale(global uint4 *out, read_only image2d_t in, uint factor, sampler_t sampler,
                          global int *none)
        {
            int x = get_global_id(0), y = get_global_id(1);
            out[y * 64 + x] = none ? 0 : read_imageui(in, sampler, (int2)(x - 1, y)) * factor;
        }""",
        encoding="latin-1",
    )
    run(ts, "capture", program("image.cl", way="image"))
    pixels = DATA.view("u1")[: ITEMS * 4].reshape(16, 64, 4).astype("u4")
    wanted = np.concatenate([pixels[:, :1], pixels[:, :-1]], axis=1) * 3
    assert np.array_equal(saved(ts, "expect")[0][: ITEMS * 4], wanted.ravel())
    ts.run("--open", "c", "tune", "all", "--trials", 1)
    (row,) = run(ts, "apply", ["true"])[2]["layers"]
    assert row["reason"] == "nothing beat the program's own choice"


def test_linked_units_keep_their_own_macros(ts):
    (ts.folder / "a.cl").write_text(
        "#define GLOBAL\nsize_t place(void);\n"
        "kernel void scale(global uint *o, global uint *i, uint f) { o[place()] = f; }"
    )
    (ts.folder / "b.cl").write_text(
        "size_t place(void) {\n#ifdef GLOBAL\nreturn get_global_id(0);\n#else\n"
        "return get_local_id(0);\n#endif\n}"
    )
    (row,) = run(ts, "capture", program("a.cl", link="b.cl"))[2]["layers"]
    assert "get_local_id" in row["reason"]


def test_what_cannot_be_captured_is_listed_and_is_no_success(ts):
    plain_output(ts, program(binary="cache.bin"))
    (ts.folder / "volume.cl").write_text("kernel void scale(global int *o, image3d_t i, uint f) {}")
    (ts.folder / "unit.cl").write_text("void unused(void) {}")
    for words, options, reason in (
        (program("volume.cl", way="volume"), [], "image that isn't 2-D"),
        (program(link="unit.cl", link_options="-DOTHER"), [], "different options"),
        (program(binary="cache.bin"), [], "binary"),
        (program(way="svm"), [], "shared virtual memory"),
        (program(), ["--limit", "100K"], "size limit"),
    ):
        result = run(ts, "capture", words, *options, folder=reason, status=1)[2]
        (row,) = result["not_captured"]
        assert result["layers"] == [] and row["launches"] == 1 and reason in row["reason"]
        assert reason in ts.error("--open", reason, "layers")
    assert result["capture"]["bytes"] < 100 << 10
    # With more room, the same launch is tried again.
    result = run(ts, "capture", program(), folder="size limit")[2]
    assert [row["launches"] for row in result["layers"]] == [2] and result["not_captured"] == []


def test_children_and_a_second_capture_add_up(ts):
    twice = ["sh", "-c", '"$@" & "$@" offset=0,1; wait', "sh", *program()]
    run(ts, "capture", twice)
    first = {row["name"]: row["offset"] for row in ts.json("--open", "c", "layers")["layers"]}
    assert sorted(first) == ["scale", "scale-2"]
    (ts.folder / "c" / "scale.json").unlink()  # as if tunescope had been killed
    rows = run(ts, "capture", program(seed=2, launches=3))[2]["layers"]
    assert {row["name"]: row["offset"] for row in rows} == first
    assert {row["offset"][1]: row["launches"] for row in rows} == {0: 4, 1: 1}
    assert np.array_equal(saved(ts, "file")[1], DATA)


def test_a_folder_of_the_users_is_refused_before_the_program_runs(ts):
    (ts.folder / "c").mkdir()
    (ts.folder / "c" / "counts").write_text("mine")
    message = run(ts, "capture", ["touch", "ran"], status=2)[2]["error"]["message"]
    assert "holds other files" in message and not (ts.folder / "ran").exists()
    assert [path.read_text() for path in (ts.folder / "c").iterdir()] == ["mine"]
    assert "not a folder that `capture` wrote" in ts.run("apply", "c", "true", status=2).stderr
    assert "put -- before" in ts.run("capture", "-o", "d", "cc", "-o", "x", status=2).stderr
    assert "can't run ./none" in ts.run("capture", "-o", "d", "--", "./none", status=2).stderr


def test_an_empty_capture_fails_and_names_the_remedy(ts):
    for words in ["true"], ["env", "-u", "OPENCL_LAYERS", *program()]:
        assert "ocl-icd 2.3" in run(ts, "capture", words, status=2)[2]["error"]["message"]
    result = run(ts, "capture", program(launches=0), status=2)[2]
    assert "launched no kernel" in result["error"]["message"]


def test_a_loader_that_ignores_layers_is_named(ts):
    found = subprocess.check_output(["ldd", BUILT / "opencl_program"], text=True)
    loader = Path(re.search(r"libOpenCL.so.1 => (\S+)", found)[1]).read_bytes()
    (ts.folder / "libOpenCL.so.1").write_bytes(loader.replace(b"OPENCL_LAYERS", b"OPENCL_UNUSED"))
    result = run(ts, "capture", program(), status=2, env={"LD_LIBRARY_PATH": str(ts.folder)})[2]
    assert f"{ts.folder}/libOpenCL.so.1, ignores layers" in result["error"]["message"]


def test_other_layers_stay(ts):
    env = {"OPENCL_LAYERS": str(BUILT / "libwatching_layer.so")}
    _, lines, result = run(ts, "capture", program(), env=env)
    assert "launch 2x1" in lines and len(result["layers"]) == 1


@pytest.mark.parametrize("command", ["capture", "apply"])
def test_streams_and_signals_are_the_programs(ts, command):
    run(ts, "capture", program())
    start = ["capture", "-o", "c", "--"] if command == "capture" else ["apply", "c", "--"]
    done = ts.run(*start, "sh", "-c", "cat; echo e >&2; exit 42", stdin="in\n", status=42)
    assert done.stdout == "in\n" and done.stderr.startswith("e\n")
    ts.run(*start, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.02; done"
    with ts.start(*start, "sh", "-c", script) as process:
        assert process.stdout.readline() == "ready\n"
        os.kill(process.pid, signal.SIGTERM)
        assert process.wait(20) == 5


def test_the_layer_exports_only_its_entry_points():
    layer = BUILT.parent / "libtunescope-layer.so"
    lines = subprocess.check_output(["nm", "-D", layer], text=True).splitlines()
    symbols = {line.split()[-1].split("@")[0]: line.split()[-2] for line in lines}
    exported = {name for name, kind in symbols.items() if kind not in "UwvV" and name[0] != "_"}
    assert exported == {
        "clDeinitLayer",
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
    }
    assert not {"abort", "exit", "stdout", "stderr", "printf", "puts"} & set(symbols)
