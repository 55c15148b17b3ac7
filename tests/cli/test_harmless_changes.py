"""What-ifs that keep the maths, and undoing edits of layers."""

import random

import pytest
from openvino_plugin import small_network

# The cldnn catalog describes a fixed release, so its verdicts stay put as our kernels change.
CLDNN = ["--device", "profile:gen9", "--catalog", "cldnn", "--open", "net.layers"]
LAYERS = """\
stem: conv in=1x3x224x224 out=64 k=7 stride=2 pad=3
body: conv in=1x64x56x56 out=64 k=3 pad=1 type=f16 layout=fyxb
pool: pool in=1x8x8x8 k=2 mode=max
"""
BLOCKED = "convolution_gpu_bfyx_f16"
STORAGE = {"layout", "out_layout", "in_pad", "out_pad"}


@pytest.fixture(autouse=True)
def layers(ts):
    (ts.folder / "net.layers").write_text(LAYERS)


def fields(changes):
    return {word.split("=")[0] for word in changes.split()}


def test_each_what_if_says_whether_it_keeps_the_maths(ts):
    answers = ts.objects(*CLDNN, "-c", "explain stem; try explain body")
    found = [c["what_if"] for a in answers for c in a["candidates"] if c["what_if"]]
    for what_if in found:
        assert fields(what_if["maths_changes"]) == fields(what_if["changes"]) - STORAGE
        assert what_if["keeps_maths"] == (fields(what_if["changes"]) <= STORAGE)
    assert {what_if["keeps_maths"] for what_if in found} == {True, False}


def test_a_change_of_type_is_applied_only_when_confirmed(ts):
    add = "layer add a conv in=1x64x56x56 out=64 k=3 pad=1; "
    message = ts.error(*CLDNN, "-c", f"{add} what-if a {BLOCKED} --apply")
    assert "needs type=f16, which changes what a computes" in message
    layer = ts.json(*CLDNN, "-c", f"{add} what-if a {BLOCKED} --apply --anyway; key a")["layer"]
    assert "type=f16" in layer


def test_the_harmless_changes_of_all_layers_are_listed_applied_and_undone(ts):
    script = "layers; what-if all --apply; layers; what-if all; undo; layers"
    before, found, after, again, _, undone = ts.objects(*CLDNN, "-c", script)
    assert "body" in [row["name"] for row in found["layers"]] and found["searched"] == 3
    kernels = [{row["name"]: row["kernel"] for row in a["layers"]} for a in (before, after)]
    for row in found["layers"]:
        assert fields(row["changes"]) <= STORAGE
        assert row["now"]["kernel"] == kernels[0][row["name"]]
        assert row["then"]["kernel"] == kernels[1][row["name"]] != row["now"]["kernel"]
    assert again["layers"] == [] and undone == before


def test_random_edits_are_undone_and_redone_one_by_one(ts):
    rng, names, edits = random.Random(5), ["stem", "body"], []
    for i in range(30):
        kind = rng.choice(["add", "set", "rm"] if len(names) > 2 else ["add"])
        if kind == "add":
            names.append(f"n{i}")
            edits.append(f"layer add n{i} fc in=1x8 out=2")
        elif kind == "set":
            edits.append(f"layer set {rng.choice(names)} out={100 + i}")
        else:
            gone = [names.pop(rng.randrange(len(names))) for _ in range(2)]
            edits.append(f"layer rm {' '.join(gone)}")
    steps = edits + ["undo"] * 30 + ["redo"] * 30
    states = ts.objects(*CLDNN, "-c", "layers; " + "; layers; ".join(steps) + "; layers")[::2]
    assert states[30:61] == states[30::-1] and states[60:] == states[:31]


def test_undo_takes_the_latest_edit_of_the_cache_or_the_layers(ts):
    edits = "layer rm pool; cache set --units 24 7 k 0; layer rm stem"
    steps = "undo; undo; undo; redo; redo; undo --only layers; open net.layers; try redo"
    answers = ts.objects(*CLDNN, "--cache", "c.json", "-c", f"{edits}; {steps}")
    assert [answer["of"] for answer in answers if "of" in answer] == [
        *["layers", "cache", "layers", "layers", "cache", "layers", None]
    ]


def test_a_kind_without_kernels_is_not_called_unusable(ts):
    why = ts.json(*CLDNN, "explain", "pool", status=1)["why"]
    assert why == "the cldnn catalog doesn't cover pool layers"


def test_a_model_s_layer_gets_the_better_kernel_in_its_plan(ts):
    small_network(ts.folder / "small.onnx")
    script = "layer set first layout=yxfb; model plan; what-if all --apply; model plan"
    words = ["--device", "profile:gen9", "--open", "small.onnx", "-c", script]
    _, before, found, after = ts.objects(*words)
    kernels = [{row["name"]: row["kernel"] for row in plan["layers"]} for plan in (before, after)]
    row = next(row for row in found["layers"] if row["name"] == "first")
    assert fields(row["changes"]) <= STORAGE
    assert kernels[0]["first"] == row["now"]["kernel"] == "conv_ref"
    assert kernels[1]["first"] == row["then"]["kernel"] != "conv_ref"
