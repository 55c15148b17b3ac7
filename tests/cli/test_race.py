"""`race`, for layers, a problem's rows and OpenVINO's layers, and what lasts of it."""

import json
import shutil

from captures import UNCHECKED, program
from networks import Onnx
from openvino_plugin import MADE_UP_TIMES, installed_openvino
from pytest import approx

FC = "fc in=1x64 out=64"


def times_of(layer):
    return [row["time_us"] for row in layer["candidates"]]


def test_every_usable_kernel_is_verified_and_the_fastest_is_first(ts, fixtures):
    (ts.folder / "mine").mkdir()
    for name in "faulty.cl", "sound.json", "wrong_numbers.json":
        shutil.copy(fixtures / "kernels" / "faulty" / name, ts.folder / "mine")
    spec = "conv in=1x4x8x8 out=4 k=3"
    (ts.folder / "net.layers").write_text(f"a: {spec}\nb: softmax in=1x4\nc: {spec}\n")
    words = ("--kernels", "mine", "--deny", "conv_[!r]*", "--deny", "convo*", "--deny", "softmax*")
    words += ("--open", "net.layers", "--force", "sound")
    usable = {c["kernel"] for c in ts.json(*words, "explain", "a")["candidates"] if c["usable"]}
    a, b, c = ts.json(*words, "race", "all", status=1)["layers"]
    assert (a["name"], c["name"], a["candidates"]) == ("a", "c", c["candidates"])
    assert b["candidates"] == [] and "no kernel can run it" in b["problem"]
    rows = {row["kernel"]: row for row in a["candidates"]}
    assert set(rows) == usable == {"sound", "conv_ref", "wrong_numbers"}
    assert [row["status"] for row in a["candidates"]] == ["ok", "ok", "wrong"]
    first, second, none = times_of(a)
    assert first <= second and none is None
    assert a["candidates"][1]["factor"] == approx(second / first, 1e-4)
    assert [name for name, row in rows.items() if row["chosen"]] == ["sound"]

    evidence = ts.json(*words, "explain", "c", "--brief")["evidence"]
    assert evidence["factor"] == approx(
        rows["conv_ref"]["time_us"] / rows["sound"]["time_us"], 1e-4
    )
    assert "conv_ref, measured today" in evidence["text"]
    timing = ts.json(*words, "layers")["layers"][0]["timing"]
    assert (timing["time_us"], timing["by"]) == (rows["sound"]["time_us"], "race")
    assert timing["roofline_share"] == approx(timing["least_us"] / timing["time_us"], 1e-4)
    assert ts.json("cache", "stats")["entries"] == 0


def test_another_kernel_races_in_its_best_known_configuration(ts, fixtures):
    words = ("--kernels", fixtures / "kernels" / "toy", "--deny", "fc_[!r]*", "--force", "fc_ref")
    ts.run(*words, "bench", FC, "--kernel", "toy", "--index", 0, "--duration", "1ms")
    (layer,) = ts.json(*words, "race", FC)["layers"]
    toy = next(row for row in layer["candidates"] if row["kernel"] == "toy")
    assert (toy["config"]["repeats"], toy["default"]) == (1, False)


def test_times_last_for_the_session_where_they_cannot_be_written(ts, fixtures):
    (ts.folder / "data" / "tunescope").mkdir(parents=True)
    (ts.folder / "data" / "tunescope" / "timings").write_text("in the way")
    script = f"layer add l {FC}; bench l --duration 1ms --roofline off; layers"
    _, bench, layers = ts.objects("--force", "fc_ref", "-c", script)[-3:]
    assert layers["layers"][0]["timing"]["time_us"] == bench["layers"][0]["time_us"]


def test_a_problem_races_its_default_its_winner_and_the_best_known(ts):
    (ts.folder / "spin.cl").write_text(
        "__kernel void spin(__global int *out, int turns) { volatile int x = 0;"
        "for (int i = 0; i < turns; i++) x++; out[get_global_id(0)] = x - turns + 7; }"
    )
    turns = [200000, 1, 2, 3, 50000, 100000, 150000]
    stage = {"entry": "spin", "args": ["out", {"int": "turns"}], "global": [4], "local": [1]}
    problem = {"problem": 1, "tunables": {"turns": {"values": turns, "macro": False}}}
    problem |= {
        "buffers": {"out": {"type": "int", "count": 4, "role": "output"}},
        "stages": [stage],
    }
    (ts.folder / "spin.json").write_text(json.dumps(problem))
    words = ("--open", "spin.json")
    untuned = ts.json(*words, "race", "all")["layers"][0]["candidates"]
    assert len({row["config"]["turns"] for row in untuned if row["status"] == "ok"}) == 5
    assert [row["config"]["turns"] for row in untuned if row["chosen"]] == [200000]
    (tuned,) = ts.json(*words, "tune", "all", "--strategy", "exhaustive", "--workers", 1)["layers"]
    (past,) = ts.json(*words, "tune", "history")["layers"]
    assert (past["time_us"], past["default_time_us"]) == (
        tuned["time_us"],
        tuned["default_time_us"],
    )
    assert past["saved"] and past["trials"]["ok"] == len(turns)

    (layer,) = ts.json(*words, "race", "spin")["layers"]
    rows = {row["config"]["turns"]: row for row in layer["candidates"]}
    assert len(rows) == 5 and rows[200000]["default"] and rows[tuned["config"]["turns"]]["chosen"]
    assert times_of(layer) == sorted(times_of(layer))
    explained = ts.json(*words, "explain", "spin")["evidence"]
    assert explained["time_us"] == rows[tuned["config"]["turns"]]["time_us"]
    assert explained["rival"]["config"]["turns"] in set(rows) - {tuned["config"]["turns"]}
    (benched,) = ts.json(*words, "bench", "all", "--duration", "1ms")["layers"]
    timing = ts.json(*words, "layers")["layers"][0]["timing"]
    assert (timing["time_us"], timing["by"]) == (benched["time_us"], "bench")


def test_openvinos_kernels_race_without_a_cache(ts):
    """A fully connected layer has the fewest kernels to probe."""
    net = Onnx()
    gemm = net.node("Gemm", [net.input(1, 64), net.draw(64, 16)], net.draw(1, 16))
    model = net.save(ts.folder, gemm)
    ts.env |= MADE_UP_TIMES
    words = ("--catalog", "openvino", "--openvino", installed_openvino(), "--open", model)
    script = "race all; explain 2; layers --sort time"
    race, explained, listed = ts.objects(*words, "-c", script)[-3:]
    (layer,) = race["layers"]
    rows = {row["kernel"]: row for row in layer["candidates"]}
    assert set(rows) == {row["kernel"] for row in explained["candidates"] if row["usable"]}
    assert times_of(layer) == sorted(times_of(layer))
    assert rows["fully_connected_gpu_bfyx_ref"]["time_us"] >= 1000
    assert rows[explained["chosen"]["kernel"]]["chosen"]
    assert explained["evidence"]["time_us"] == rows[explained["chosen"]["kernel"]]["time_us"]
    assert listed["total"]["timing"]["time_us"] == sum(row["time_us"] for row in listed["layers"])
    assert "is a profile" in ts.error(*words, "--device", "profile:xe-lp", "race", "all")


def test_a_captured_launch_counts_as_often_as_it_ran(ts):
    ts.run("capture", "-o", "app", "--", *program(), env=UNCHECKED)
    (row,) = ts.json("--open", "app", "layers", "--sort", "time")["layers"]
    assert row["timing"]["total_us"] == approx(row["total_us"], 1e-4)
    assert row["timing"]["time_us"] == approx(row["total_us"] / row["launches"], 1e-4)
    candidates = ts.json("--open", "app", "race", "all")["layers"][0]["candidates"]
    (candidate,) = [each for each in candidates if each["chosen"]]
    assert (candidate["status"], candidate["default"], candidate["chosen"]) == ("ok", True, True)
