"""Dynamic sizes, --math, the example models, and the names that `explain` takes."""

import numpy as np
import pytest
from networks import Onnx


@pytest.fixture
def gpu(fixtures):
    return "--device", fixtures / "profiles" / "gpu.json"


def dynamic_sum(folder):
    net = Onnx()
    a, b = (net.input(1, 8, name=name, declared=["batch", "length"]) for name in "ab")
    np.save(folder / "a.npy", a.array)
    return net.save(folder, net.add(a, b)), a.array


def test_a_dimension_is_set_by_its_name(ts):
    model, _ = dynamic_sum(ts.folder)
    result = ts.json("-c", f"open {model}; shape length=5; shape batch=3; model")
    assert [port["shape"] for port in result["inputs"]] == [[3, 5], [3, 5]]
    assert "their dimensions: batch, length" in ts.error("open", model, "--shape", "size=5")
    assert "'length' is one dimension" in ts.error("open", model, "--shape", "length=1x5")
    for command in "model", "layers", "model plan", "tune all", "run":
        assert "--shape length=SIZE" in ts.error("--open", model, *command.split())


def test_sizes_come_from_the_input_files_and_stay(ts):
    model, a = dynamic_sum(ts.folder)
    script = f"open {model}; run --repeat 1 --input a.npy --output y.npy --output b=b.npy; model"
    assert ts.json("-c", script)["outputs"][0]["shape"] == [1, 8]
    np.testing.assert_allclose(np.load(ts.folder / "y.npy"), a + np.load(ts.folder / "b.npy"))


def test_unsupported_nodes_are_counted_and_refused_by_name(ts):
    net = Onnx()
    x, volume = net.input(2, 1, 4), net.input(1, 1, 2, 2, 2, name="volume")
    cells = [net.node("LSTM", [x, net.draw(1, 8, 4), net.draw(1, 8, 2)]) for _ in range(2)]
    model = net.save(ts.folder, *cells, net.node("Conv", [volume, net.draw(1, 1, 1, 1, 1)]))
    counts = ts.json("--open", model, "model")["unsupported_operators"]
    assert counts == [{"type": "Conv", "count": 1}, {"type": "LSTM", "count": 2}]
    assert "By operator: 1 Conv, 2 LSTM" in ts.text("--open", model, "model")
    refusal = ts.error("--open", model, "run")
    assert "LSTM (node 'LSTM1'): recurrent layers" in refusal and "3-D convolutions" in refusal


def test_explain_takes_a_fused_node_and_a_reorder(ts, gpu):
    net = Onnx()
    model = net.save(ts.folder, net.relu(net.conv(net.input(1, 16, 4, 4), 16)))
    fused = ts.json(*gpu, "--open", model, "explain", "Relu1", "--brief")
    assert fused["name"] == "Conv1" and "act=relu" in fused["layer"]
    script = "layer set Conv1 layout=byxf; model plan; explain reorder.2 --brief"
    _, plan, explained = ts.objects(*gpu, "--open", model, "-c", script)
    reorder = plan["reorders"][1]
    assert (explained["layer"], explained["chosen"]["kernel"]) == (
        reorder["layer"],
        reorder["kernel"],
    )
    assert any(reorder["why"] in note for note in explained["notes"])


@pytest.mark.parametrize("name, attentions, logits", [("vit", 12, 1000), ("decoder", 4, 4096)])
def test_the_example_models_can_be_planned(ts, gpu, name, attentions, logits):
    model, plan = ts.objects(
        *gpu, "--open", f"example:{name}", "--batch", 2, "-c", "model; model plan"
    )
    shape = model["outputs"][0]["shape"]
    assert (model["unsupported"], shape[0], shape[-1]) == ([], 2, logits)
    assert [row["kind"] for row in plan["layers"]].count("attention") == attentions


@pytest.mark.parametrize("source", ["example:vit", "example:resnet50"])
def test_math_reaches_every_product_and_can_be_undone(ts, gpu, source):
    script = "layers; math tf32; layers; math full; layers"
    before, _, rounded, _, after = ts.objects(*gpu, "--open", source, "-c", script)
    opened = ts.json(*gpu, "--open", source, "--math", "tf32", "layers")
    specs = [
        [row["spec"] for row in result["layers"]] for result in (before, rounded, after, opened)
    ]
    assert specs[0] == specs[2] and specs[1] == specs[3] and "math" not in "".join(specs[0])
    for spec in specs[1]:
        assert ("math=tf32" in spec) == (spec.split()[0] in ("conv", "fc", "matmul"))


@pytest.mark.parametrize("fields, rounds", [("", True), ("type=f16", False), ("math=full", False)])
def test_math_reaches_a_typed_spec(ts, gpu, fields, rounds):
    result = ts.json(*gpu, "--math", "tf32", "key", f"fc in=1x8 out=8 {fields}")
    assert ("math=tf32" in result["layer"]) == rounds


def test_winners_of_one_math_never_serve_the_other(ts):
    layer = "fc in=1x8 out=8 bias=no"
    cache = "--no-offline", "--cache", "c.json"
    ts.run(*cache, "--math", "tf32", "tune", layer, "--kernel", "fc_ref", "--trials", 1)

    def source(math, spec):
        return ts.json(*cache, "--math", math, "explain", spec, "--brief")["chosen"]["source"]

    assert (source("tf32", layer), source("full", layer)) == ("cache", "priority")


def test_math_gives_expect_the_tolerance_of_f16(ts):
    net = Onnx()
    x, weights = net.input(1, 8), net.draw(8, 8)
    words = net.run_words(ts.folder, net.node("MatMul", [x, weights], x.array @ weights * 1.01))
    assert ts.json(*words, "--math", "tf32")["matches"]
    assert not ts.json(*words, status=1)["matches"]
