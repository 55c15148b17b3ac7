"""Concatenations and slices that cost nothing, pixel shuffles, and softmax along any axis."""

import subprocess

import numpy as np
import pytest
from copy_graphs import CopyGraph, draw_graph
from paths import PROGRAM
from plans import write_profile


def plan_of(ts, net, *outputs, before=""):
    words = "--device", write_profile(ts), "--open", net.save(ts.folder, *outputs)
    return ts.json(*words, "-c", before + "model plan")


def reasons(plan):
    return {copy["name"]: copy["why"] for copy in plan["copies"]}


def split_block(net):
    """YOLO's C2f, and then its pyramid of pools."""
    stem = net.conv(net.input(1, 3, 5, 6), 32, 3)
    left, right = net.slice(stem, 0, 16), net.slice(stem, 16, 32)
    joined = net.concat([left, right, net.add(right, net.conv(right, 16, 3))])
    return net.conv(net.concat([joined, net.pool(joined)]), 4)


def test_a_split_block_runs_without_a_copy(ts):
    net = CopyGraph()
    words = net.run_words(ts.folder, split_block(net))
    run, explained = ts.objects(*words[:2], "-c", " ".join(words[2:]) + "; explain Concat1")
    assert run["matches"]
    free = [copy["name"] for copy in run["copies"] if copy["free"]]
    assert free == ["Slice1", "Slice2", "Concat1", "Concat2"]
    places = {layer["name"]: layer["writes"].partition(" padded ")[2] for layer in run["layers"]}
    assert not set(free) & set(places)
    assert [places[name] for name in ("Conv1", "Conv2", "MaxPool1")] == ["f0:64", "f32:48", "f48:0"]
    assert "costs nothing, since its parts are written in place" in str(explained)


def test_a_copy_that_stays_says_why(ts):
    net = CopyGraph()
    x = net.input(1, 16, 4, 4)
    a, b, c, d, e, f, g = (net.conv(x, 16) for _ in range(7))
    joins = [
        net.concat([x, a]),
        net.concat([b, b]),
        net.relu(net.concat([c, d])),
        net.concat([e, f], 2),
        net.concat([g, net.pool(e)]),
    ]
    outputs = *(net.conv(y, 2) for y in joins), g, net.slice(a, 0, 8)
    why = reasons(plan_of(ts, net, *outputs, before="layer set Conv5 layout=bfyx; "))
    assert "a part is an input or a constant of the model" in why["Concat1"]
    assert "used twice" in why["Concat2"]
    assert why["Concat3"] == "copies, since it applies an activation"
    assert "'MaxPool1' reads a part too, and needs zeros around it" in why["Concat4"]
    assert "a part is an output of the model" in why["Concat5"]
    assert "a part is an output of the model" in why["Slice1"]


@pytest.mark.parametrize(
    ("layout", "first", "unit"),
    [
        ("b_fs_yx_fsv16", 8, 16),
        ("b_fs_yx_fsv16", 16, 0),
        ("byxf", 6, 4),
        ("byxf", 8, 0),
        ("bfyx", 3, 0),
    ],
)
def test_a_part_must_keep_its_alignment(ts, layout, first, unit):
    net = CopyGraph()
    x = net.input(1, 16, 4, 4)
    y = net.conv(net.concat([net.conv(x, first), net.conv(x, 16)]), 2)
    why = reasons(plan_of(ts, net, y, before=f"layer set Concat1 layout={layout}; "))["Concat1"]
    assert (f"must start at a multiple of {unit} features" if unit else "costs nothing") in why


def test_every_layer_of_random_plans_finds_its_inputs(ts):
    files = [ts.folder / f"{seed}.onnx" for seed in range(40)]
    for file in files:
        net, outputs = draw_graph(int(file.stem))
        file.write_bytes(net.model(*outputs).SerializeToString())
    words = [PROGRAM.parent / "tests/plan_checker", ts.folder / write_profile(ts), *files]
    lines = subprocess.check_output(words, text=True).splitlines()
    free, copied = np.loadtxt(lines).sum(0)
    assert len(lines) == len(files) and free > 100 and copied > 100


SHUFFLES = [
    ((2, 3, 2, 4, 5, 3), (0, 1, 4, 2, 5, 3), (2, 24, 5, 3), (2, 3, 10, 12)),
    ((2, 2, 4, 3, 5, 3), (0, 3, 4, 1, 5, 2), (2, 24, 5, 3), (2, 3, 10, 12)),
    ((2, 3, 5, 2, 3, 4), (0, 1, 3, 5, 2, 4), (2, 3, 10, 12), (2, 24, 5, 3)),
    ((2, 3, 5, 2, 3, 4), (0, 3, 5, 1, 2, 4), (2, 3, 10, 12), (2, 24, 5, 3)),
    ((6, 2, 4, 5, 3), (0, 3, 1, 4, 2), (2, 24, 5, 3), (2, 3, 10, 12)),
]


@pytest.mark.parametrize(("split", "order", "before", "after"), SHUFFLES)
def test_a_spelt_out_pixel_shuffle_is_one_layer(ts, runner, split, order, before, after):
    net = CopyGraph()
    x = net.input(*before)
    y = net.reshape(net.transpose(net.reshape(x, *split), *order), *after)
    assert [layer["kind"] for layer in plan_of(ts, net, y)["layers"]] == ["pixel_shuffle"]
    assert np.array_equal(runner.run(net.save(ts.folder, y), [x.array])[0], y.array)


def test_pixel_shuffles_and_softmaxes_match_on_the_device(ts):
    net = CopyGraph()
    x = net.input(1, 12, 3, 18)
    pixels = x.array.reshape(1, 3, 2, 2, 3, 18).transpose(0, 1, 4, 2, 5, 3).reshape(1, 3, 6, 36)
    up = net.node("DepthToSpace", [x], pixels, blocksize=2, mode="CRD")
    deep = pixels.reshape(1, 3, 2, 3, 12, 3).transpose(0, 3, 5, 1, 2, 4).reshape(1, 27, 2, 12)
    down = net.node("SpaceToDepth", [up], deep, blocksize=3)
    run = ts.json(*net.run_words(ts.folder, up, down, net.softmax(x, 1), net.softmax(x, 3)))
    assert run["matches"]
    kernels = [layer["kernel"] for layer in run["layers"]]
    assert kernels == ["pixel_shuffle_gather"] * 2 + ["softmax_vector"] * 2
