"""Every command shows the variant, kernel and configuration that `run` uses, and their time."""

import json
import random

import pytest
from networks import Onnx
from paths import FIXTURES
from plans import mobile_network, row_of, write_profile, write_records
from tuning import copy_toy, edit

GPU = FIXTURES / "profiles" / "gpu.json"
LAYOUTS = ("bfyx", "byxf", "b_fs_yx_fsv16")


def choice(row, layer="layer"):
    return row[layer], row["kernel"], row["index"], row["config"]


def check_one_answer(ts, *words, first=(), every=1):
    """Returns how many layers the plan gives another choice than they would get alone."""
    start = "".join(f"{line}\n" for line in first)
    *_, plan, listed = ts.objects(*words, stdin=start + "model plan\nlayers\n")
    planned = {row["name"]: choice(row) for row in plan["layers"] if "why" not in row}
    free = {copy["name"] for copy in plan["copies"] if copy["free"]}
    rows = [row for row in listed["layers"] if row["name"] not in free]
    assert len(rows) + len(free) == len(listed["layers"])
    assert {row["name"]: choice(row, "variant") for row in rows} == planned
    rows = rows[::every]
    questions = (
        "explain '{name}' --brief; export {row}; kernel configs '{name}' --limit 1;"
        "kernel inspect '{name}' --kernel {kernel}; key {row}; explain '{spec}' --brief\n"
    )
    answers = ts.objects(*words, stdin=start + "".join(questions.format(**row) for row in rows))
    answers, moved = iter(answers[len(first) :]), 0
    for row in rows:
        explained, exported, configs, inspected, key, alone = (next(answers) for _ in range(6))
        wanted = planned[row["name"]]
        assert choice(explained["chosen"], "variant") == wanted
        assert explained["variant"] == key["variant"] == wanted[0]
        assert explained["candidates"][0]["kernel"] == wanted[1]
        assert choice(exported) == choice(configs) == choice(inspected) == wanted
        starred = [(e["kernel"], e["time_us"]) for e in explained["entries"] if e["chosen"]]
        assert starred == ([(row["kernel"], row["time_us"])] if row["time_us"] else [])
        moved += choice(alone["chosen"], "variant") != wanted
    return moved


def tune_at_random(ts, device, model, seed):
    """A cache in which most convolutions have a time for each layout."""
    draw = random.Random(seed)
    rows = ts.json("--device", device, "--open", model, "layers")["layers"]
    specs = sorted({row["spec"] for row in rows if row["kind"] == "conv" and draw.random() < 0.8})
    variants = [s.replace("layout=any", f"layout={layout}") for s in specs for layout in LAYOUTS]
    return write_records(ts, device, {spec: draw.randint(20, 60) for spec in variants})


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_a_mobile_network_has_one_answer_before_and_after_tuning(ts, kind):
    device, model = GPU if kind == "gpu" else write_profile(ts), mobile_network(ts.folder)
    words = ("--device", device, "--open", model)
    moved = check_one_answer(ts, *words)
    for seed in range(2):
        cache = tune_at_random(ts, device, model, seed)
        moved += check_one_answer(ts, *words, "--cache", cache)
    assert moved > 5


@pytest.mark.parametrize(
    "change",
    [
        "deny conv_cpu_direct",
        "force conv_ref",
        "layer set Conv2 layout=byxf",
        "mode disabled",
        f"device '{GPU}'",
        "batch 2",
    ],
)
def test_the_answer_follows_each_change(ts, change):
    device, model = write_profile(ts), mobile_network(ts.folder, 1)
    words = ("--device", device, "--open", model, "--cache", tune_at_random(ts, device, model, 1))
    before, _, after = ts.objects(*words, "-c", f"layers; {change}; layers")
    assert before["layers"] != after["layers"]
    check_one_answer(ts, *words, first=["layers", change])


def test_real_models_have_one_answer(ts, shared):
    models = [shared / "cases/reorder-crash/model.onnx", *(shared / "models").glob("*.onnx")]
    device = write_profile(ts)
    assert sum(check_one_answer(ts, "--device", device, "--open", m, every=5) for m in models) > 5
    cache = tune_at_random(ts, device, models[0], 1)
    words = ("--device", device, "--open", models[0], "--cache", cache)
    assert check_one_answer(ts, *words, "--deny", "*winograd", every=3) > 0


def test_compare_plans_each_side(ts):
    device, model = write_profile(ts), mobile_network(ts.folder)
    compared = ts.json("--open", model, "compare", device, GPU, status=1)
    plans = [ts.json("--device", d, "--open", model, "model", "plan") for d in (device, GPU)]
    sides = [[choice(row) for row in plan["layers"] if "why" not in row] for plan in plans]
    for name, planned in zip("ab", sides, strict=True):
        assert [choice(row[name], "variant") for row in compared["layers"]] == planned


def two_convolutions(ts):
    """Alone, the second is fastest in byxf; but not by the two reorders that this would take."""
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.conv(net.input(1, 16, 8, 8), 32), 16))
    first, second = "conv in=1x16x8x8 out=32 k=1 bias=no", "conv in=1x32x8x8 out=16 k=1 bias=no"
    return model, {first: 40, second: 50, f"{second} layout=byxf": 49}


def test_explain_says_why_the_plan_passes_over_the_fastest_variant(ts):
    model, times = two_convolutions(ts)
    words = ("--device", GPU, "--open", model, "--cache", write_records(ts, GPU, times))
    explained = ts.json(*words, "explain", "Conv2")
    assert (explained["chosen"]["variant_label"], explained["chosen"]["time_us"]) == ("bfyx", 50)
    assert {e["time_us"]: e["chosen"] for e in explained["entries"]} == {50: True, 49: False}
    assert "as byxf; the model's plan takes" in explained["notes"][0]


def test_a_layer_that_is_no_longer_the_models_is_chosen_alone(ts):
    model, times = two_convolutions(ts)
    words = ("--device", GPU, "--open", model, "--cache", write_records(ts, GPU, times))
    script = "layer add copy Conv2; layer set Conv1 out=64; layers"
    rows = ts.json(*words, "-c", script)["layers"]
    assert [row["time_us"] for row in rows] == [None, 50, 49]
    assert "out=64" in rows[0]["variant"]


@pytest.mark.parametrize("other", [{"device": "Another GPU"}, {"fingerprint": "0123"}])
def test_a_time_from_another_device_or_source_is_not_shown_as_this_ones(ts, other):
    model, times = two_convolutions(ts)
    times = {spec: 7777 + time_us for spec, time_us in times.items()}
    cache = write_records(ts, GPU, times, **other)
    words = ("--device", GPU, "--open", model, "--cache", cache)
    listed, plan, explained = ts.objects(*words, "-c", "layers; model plan; explain Conv1")
    assert [(row["stale"], row["time_us"]) for row in listed["layers"]] == [(True, None)] * 2
    assert not any(row["measured"] for row in plan["layers"]) and plan["expected_us"] < 100
    assert explained["chosen"]["time_us"] is None
    assert explained["entries"][0]["time_us"] == 7817 and explained["entries"][0]["stale"]


def test_a_time_stays_with_its_own_layer_but_outlives_a_driver(ts):
    device, spec = write_profile(ts), "conv in=1x16x8x8 out=32 k=1"
    cache = write_records(ts, device, {spec: 40}, driver="0")
    script = f"explain '{spec}'; explain '{spec} act=tanh'"
    own, twin = ts.objects("--device", device, "--cache", cache, "-c", script)
    assert (own["chosen"]["time_us"], own["chosen"]["stale"]) == (40, True)
    assert (twin["chosen"]["source"], twin["chosen"]["time_us"]) == ("cache", None)
    assert twin["entries"][0]["time_us"] is None


def test_bench_times_what_run_uses_and_a_runs_time_stays_with_its_choice(ts):
    kernels = copy_toy(ts)
    net = Onnx()
    x = net.input(1, 64)
    model = net.save(ts.folder, net.node("Gemm", [x, net.draw(64, 16), net.draw(16)]))
    words = ["--json", "--kernels", kernels, "--force", "toy", "--cache", "c.json", "--open", model]
    with ts.start(*words, stdin=-1) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        def time_after(line):
            assert "error" not in ask(line)
            return ask("layers")["layers"][0].get("run_us")

        [ran] = ask("run --repeat 1")["layers"]
        assert choice(ask("bench all --roofline off --duration 1ms")["layers"][0]) == choice(ran)
        assert time_after("layers") == ran["time_us"] > 0
        assert time_after("allow all") == ran["time_us"]
        assert time_after("deny toy") is None
        assert time_after("allow all") == ran["time_us"]
        assert time_after(f"cache set '{ran['layer']}' toy 3") is None
        assert time_after("undo") == ran["time_us"]
        assert time_after("layer set Gemm1 layout=fb") is None
        assert time_after("layer set Gemm1 layout=any") == ran["time_us"]
        assert time_after(f"device '{GPU}'") is None
        assert time_after("device 0") == ran["time_us"]
        edit(kernels / "toy.cl", "float sum", "// edited\n    float sum")
        assert time_after("kernel reload") is None
        process.stdin.close()
    assert row_of(ts.text(*words[1:], "layers"), "Gemm1")[-2] == "-"
