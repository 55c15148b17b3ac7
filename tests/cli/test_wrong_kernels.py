"""Nothing that is known or likely to be wrong is run or exported."""

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from program import Tunescope
from tuning import change_records, edit

LAYER = "fc in=1x8 out=6 act=relu"
QUICK = ("--roofline", "off", "--duration", "1ms")
MINE = ("--kernels", "mine", "--cache", "c.json")

# With run=4 the launch leaves out a row's tail. No tunable is in the source, to spare compiles.
SOURCE = """#include <gain.h>
__kernel void k(__global const float *input, __global const float *weights,
                __global const float *bias, __global float *output)
{
    int f = get_global_id(0);
    float sum = 0;
    for (int i = DROPS_A_TAP; i < INPUT_F; i++)
        sum += input[i] * weights[f * INPUT_F + i];
    output[f] = fmax(sum * GAIN + bias[f], 0);
}
"""
KEY = {f"{side}_types": ["f32"] for side in ("input", "output", "weights")}
KEY |= {"input_layouts": ["bf"], "output_layouts": ["bf"], "features": ["bias_per_feature"]}
STAGE = {"entry": "k", "args": ["input", "weights", "bias", "output"], "options": "-Iinc"}
MANIFEST = {
    "kind": "fc",
    "key": KEY,
    "priority": "tutorial",
    "tunables": {"run": {"values": [1, 4]}},
    "constraints": [{"require": "act == relu", "reason": "it has only ReLU"}],
    "stages": [STAGE | {"global": ["output.f / run * run"]}],
}


def set_header(ts, gain=1, drops="0"):
    (ts.folder / "mine/inc/gain.h").write_text(
        f"#define GAIN {gain}\n#define DROPS_A_TAP {drops}\n"
    )


def write_files(ts):
    """A kernel with a header, and a model of LAYER with its input and right output."""
    (ts.folder / "mine" / "inc").mkdir(parents=True)
    (ts.folder / "mine" / "k.cl").write_text(SOURCE)
    (ts.folder / "mine" / "k.json").write_text(json.dumps(MANIFEST))
    set_header(ts)
    random = np.random.default_rng(1)
    x, w, b = (random.uniform(0.1, 1, shape).astype("f") for shape in ((1, 8), (6, 8), 6))
    np.save(ts.folder / "x.npy", x)
    np.save(ts.folder / "want.npy", x @ w.T + b)
    nodes = [
        helper.make_node("Gemm", ["x", "w", "b"], ["sum"], name="head", transB=1),
        helper.make_node("Relu", ["sum"], ["y"]),
    ]
    ports = [[helper.make_tensor_value_info(n, 1, [1, s])] for n, s in (("x", 8), ("y", 6))]
    constants = [numpy_helper.from_array(w, "w"), numpy_helper.from_array(b, "b")]
    graph = helper.make_graph(nodes, "g", *ports, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, ts.folder / "m.onnx")


@pytest.fixture
def mine(ts):
    write_files(ts)


@pytest.fixture(scope="module")
def tuned_cache(tmp_path_factory):
    ts = Tunescope(tmp_path_factory.mktemp("tuned"))
    write_files(ts)
    ts.run(*MINE, "--force", "k", "tune", LAYER, "--config", "run=1")
    assert chosen(ts) == "k"
    return ts.folder / "c.json"


@pytest.fixture
def tuned(ts, mine, tuned_cache):
    shutil.copy(tuned_cache, ts.folder)


def chosen(ts, *options):
    return ts.json(*MINE, *options, "explain", LAYER)["chosen"]["kernel"]


def run(ts, *options, status=0, env=None):
    words = ("run", "--input", "x.npy", "--expect", "want.npy", "--repeat", 1)
    return ts.json(*options, "--open", "m.onnx", *words, status=status, env=env)


def says(result, words):
    return any(words in note for note in result.get("notes", []))


def header_of(text):
    return json.loads(text.split("/* tunescope-launch")[1].split("*/")[0])


def profile_of(ts):
    ts.run("device", "save", "profile.json")
    return ("--device", "profile.json")


@pytest.mark.parametrize("finder", ["cache verify", "bench", "run", "export"])
def test_what_one_command_finds_wrong_no_later_one_uses(ts, tuned, finder):
    set_header(ts, gain=2)
    assert chosen(ts) == "k"
    if finder == "cache verify":
        assert ts.json(*MINE, "cache", "verify", status=1)["wrong"] == 1
    elif finder == "bench":
        assert ts.json(*MINE, "bench", LAYER, *QUICK, status=1)["layers"][0]["status"] == "wrong"
    else:
        result = run(ts, *MINE) if finder == "run" else ts.json(*MINE, "export", LAYER, "o.cl")
        assert says(result, "Passed over k with run=1")

    explained = ts.json(*MINE, "explain", LAYER)
    other = explained["chosen"]["kernel"]
    assert other != "k"
    assert "it was found wrong: the output at" in explained["entries"][0]["problem"]
    assert ts.json(*MINE, "--open", "m.onnx", "layers")["layers"][0]["kernel"] == other
    assert ts.json(*MINE, *profile_of(ts), "export", LAYER)["kernel"] == other
    if finder == "cache verify":
        ran, timed = run(ts, *MINE), ts.json(*MINE, "bench", LAYER, *QUICK)
        assert (
            ran["matches"] and ran["layers"][0]["kernel"] == timed["layers"][0]["kernel"] == other
        )
        assert says(ran, "found wrong") and says(timed, "found wrong")
    set_header(ts)
    assert chosen(ts) == "k"


def test_what_tuning_finds_wrong_is_not_chosen_by_priority(ts, mine):
    edit(ts.folder / "mine" / "k.json", '"tutorial"', "1")
    set_header(ts, gain=2)
    assert chosen(ts) == "k"
    ts.run(*MINE, "--force", "k", "tune", LAYER, "--config", "run=1", status=1)
    explained = ts.json(*MINE, "--mode", "disabled", "explain", LAYER)
    assert explained["chosen"]["kernel"] != "k" and says(explained, "Passed over k")


def test_only_a_pass_with_other_driver_settings_undoes_a_finding(ts, mine):
    source = ts.folder / "mine" / "k.cl"
    edit(source, "__kernel", "#ifdef FLAG\n#undef GAIN\n#define GAIN 2\n#endif\n__kernel")
    tune = (*MINE, "--force", "k", "tune", LAYER, "--config", "run=1")
    ts.run(*tune)
    ts.run(*MINE, "bench", LAYER, *QUICK, status=1, env={"POCL_EXTRA_BUILD_FLAGS": "-DFLAG"})
    assert chosen(ts) != "k"
    ts.run(*tune, "--stale")
    assert chosen(ts) == "k"


def test_a_finding_outlasts_a_trial_that_passes(ts, tuned):
    """The default seed's data doesn't show this fault."""
    source = ts.folder / "mine" / "k.cl"
    edit(source, "sum * GAIN", "sum * GAIN + (fabs(input[0]) > fabs(input[1]))")
    seeds = "; ".join(f"try bench '{LAYER}' --seed {s} {' '.join(QUICK)}" for s in range(1, 7))
    forced = (*MINE, "--force", "k")
    statuses = [row["layers"][0]["status"] for row in ts.objects(*forced, "-c", seeds)]
    assert statuses[0] == "ok" and "wrong" in statuses
    assert ts.json(*MINE, "cache", "verify", status=1)["wrong"] == 1
    assert chosen(ts) != "k"
    shutil.rmtree(ts.folder / "data" / "tunescope" / "wrong")
    assert chosen(ts) == "k"


def test_a_session_sees_a_finding_at_once_even_if_it_cannot_be_stored(ts, tuned):
    set_header(ts, gain=2)
    (ts.folder / "data" / "tunescope").mkdir(parents=True, exist_ok=True)
    (ts.folder / "data" / "tunescope" / "wrong").write_text("in the folder's way")
    script = "layers; try cache verify; layers"
    before, _, after = ts.objects(*MINE, "--open", "m.onnx", "-c", script)
    assert before["layers"][0]["kernel"] == "k" != after["layers"][0]["kernel"]


def test_a_forced_kernel_that_is_wrong_is_refused_but_can_be_examined(ts, mine):
    set_header(ts, gain=2)
    forced = (*MINE, "--force", "k")
    for _ in range(2):
        refused = run(ts, *forced, status=1)
        assert refused["unusable"][0].startswith("head") and says(refused, "found wrong")
        assert "found wrong" in ts.json(*forced, "export", LAYER, "o.cl", status=1)["reason"]
    assert not (ts.folder / "o.cl").exists()
    assert ts.json(*forced, "bench", LAYER, *QUICK, status=1)["layers"][0]["status"] == "wrong"
    assert ts.json(*forced, "kernel", "inspect", LAYER)["kernel"] == "k"


@pytest.mark.parametrize("way", ["cache set", "edit"])
def test_a_configuration_set_by_hand_is_verified(ts, tuned, way):
    if way == "edit":
        change_records(ts, config={"run": 4})
    else:
        ts.run(
            *MINE,
            "cache",
            "set",
            "--units",
            ts.json("device", "show")["compute_units"],
            LAYER,
            "k",
            1,
        )
    assert ts.json(*MINE, *profile_of(ts), "export", LAYER)["verified"] is False
    result = run(ts, *MINE)
    assert result["matches"] and says(result, "Passed over k with run=4")


def test_an_export_says_whether_it_is_verified(ts, tuned):
    refused = ts.json(*MINE, "export", LAYER, "--config", "run=4", status=1)
    assert "not written" in refused["reason"] and "program" not in refused
    assert header_of(ts.text(*MINE, "export", LAYER))["verified"] is True

    words = (*MINE, *profile_of(ts), "export")
    assert "unverified" not in ts.text(*words, LAYER)
    ts.run(*words, LAYER, "--config", "run=4", status=1)
    other = ("fc in=1x8 out=7 act=relu", "--kernel", "k")
    assert "unverified" in ts.text(*words, *other, "o.cl")
    text = (ts.folder / "o.cl").read_text()
    assert header_of(text)["verified"] is False and "unverified" in text
    printed = ts.run(*words, *other)
    assert printed.stdout == text and "unverified" in printed.stderr


def test_a_failure_that_may_be_the_machines_is_not_remembered(ts, tuned):
    edit(ts.folder / "mine" / "k.cl", "__kernel", "#ifdef OUTAGE\n#error outage\n#endif\n__kernel")
    result = run(ts, *MINE, env={"POCL_EXTRA_BUILD_FLAGS": "-DOUTAGE"})
    assert result["matches"] and says(result, "it failed to verify")
    assert run(ts, *MINE)["layers"][0]["kernel"] == "k"


def test_a_winner_whose_folder_is_not_given_is_named(ts, tuned):
    cache = ("--cache", "c.json")
    exported = ts.json(*cache, "export", LAYER, "o.cl")
    for result in exported, run(ts, *cache), ts.json(*cache, "bench", LAYER, *QUICK):
        assert says(result, "entry for k:") and says(result, "--kernels")
    assert "entry for k:" in ts.run(*cache, "export", LAYER).stderr


def test_verifying_a_misspelt_kernel_is_no_success(ts, tuned):
    assert "no kernel 'kk'" in ts.error(*MINE, "cache", "verify", "--kernel", "kk")
    unloaded = ts.json("--cache", "c.json", "cache", "verify", "--kernel", "k", status=1)
    assert unloaded["broken"] == 1


def test_relu_hides_no_dropped_tap(ts, mine):
    set_header(ts, drops="(f == 5)")
    script = "; ".join(
        f"try bench '{LAYER}' --kernel k --seed {seed} {' '.join(QUICK)}" for seed in range(6)
    )
    assert [row["layers"][0]["status"] for row in ts.objects(*MINE, "-c", script)] == ["wrong"] * 6


def test_a_scaling_activation_scales_the_tolerance(ts):
    layer = "pool in=1x591x197x64 k=197x1 mode=avg act=linear:197:0"
    assert ts.json("bench", layer, *QUICK)["layers"][0]["status"] == "ok"


def test_the_shared_cases(ts, shared):
    cases = shutil.copytree(shared / "cases" / "wrong-kernels", ts.folder / "cases")
    layer = "conv in=1x16x12x12 out=16 k=3 pad=1 act=relu"
    corner = ts.json("--kernels", "cases/corner", "tune", layer, "--kernel", "m_edge", status=None)
    assert corner["layers"][0]["trials"]["wrong"] == 1 and corner["layers"][0]["kernel"] != "m_edge"

    header = ("--kernels", "cases/header", "--cache", "h.json")
    ts.run(*header, "--force", "hk", "tune", layer)
    (cases / "header" / "gain.h").chmod(0o644)
    edit(cases / "header" / "gain.h", "1", "2")
    ts.run(*header, "cache", "verify", status=1)
    files = ("--input", "cases/x.npy", "--expect", "cases/want.npy", "--repeat", 1)
    assert ts.json(*header, "--open", "cases/model.onnx", "run", *files)["matches"]
    assert ts.json(*header, "export", layer)["kernel"] != "hk"

    tail = ("--kernels", "cases/tail", "--cache", "t.json", "--force", "tailbug")
    ts.run(*tail, "tune", layer, "--config", "run=4,group=64")
    larger = layer.replace("12x12", "13x13")
    assert ts.json(*tail, "export", larger, status=None).get("config", {}).get("run") != 4
    ts.run(*tail, "export", larger, "--config", "run=4", status=1)
