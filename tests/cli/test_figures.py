"""The values of the totals, shares and rates that commands print, worked out again from sizes."""

import json
import re

import pytest
from caches import KEY, Pairs, write
from networks import Onnx
from paths import FIXTURES
from plans import microseconds, row_of, write_records
from pytest import approx
from tuning import write_layers

GPU = FIXTURES / "profiles" / "gpu.json"
# JSON has six digits. A printed time has three, and so does what is worked out from one.
DIGITS, PRINTED = 1e-4, 0.011


def number(cell):
    return float(re.search(r"[-+]?[\d.]+", cell)[0])


def shows(cell, value, decimals):
    """Whether the cell is the value, which comes from printed times, to so many decimals."""
    return abs(number(cell) - value) <= 0.5 * 10**-decimals + PRINTED * abs(value)


def fc_cost(batch, inputs, outputs):
    return 2 * batch * inputs * outputs, 4 * (batch * (inputs + outputs) + (inputs + 1) * outputs)


def test_the_figures_of_bench(ts):
    shapes = [(1, 512, 512), (16, 256, 128), (1, 512, 512)]
    specs = [f"fc in={b}x{i} out={o}" for b, i, o in shapes]
    bench = ("--open", write_layers(ts, specs), "--force", "fc_ref", "bench", "all")
    bench += ("--duration", "1ms")
    ts.run(*bench[:-3], "l0", "--duration", "1ms")
    [remembered] = (ts.folder / "data/tunescope/rooflines").glob("*.json")
    peaks = {"gflops": 2, "gb_per_s": 0.5, "launch_us": 1}
    remembered.write_text(json.dumps(json.loads(remembered.read_text()) | peaks))
    before = [3.0e6, 2.0e6, 5.0e6]
    rows = [{"name": f"l{i}", "spec": specs[i], "time_us": before[i]} for i in range(3)]
    (ts.folder / "slow.json").write_text(json.dumps({"layers": rows}))
    costs = [fc_cost(*shape) for shape in shapes]
    least_us = [max(flops / 2e3, size / 0.5e3) for flops, size in costs]

    data = ts.json(*bench, "--baseline", "slow.json")
    for i, (row, (flops, size)) in enumerate(zip(data["layers"], costs, strict=True)):
        time_us = row["time_us"]
        assert row["gflops"] == approx(flops / time_us / 1e3, DIGITS)
        assert row["gb_per_s"] == approx(size / time_us / 1e3, DIGITS)
        assert row["roofline_share"] == approx(least_us[i] / time_us, DIGITS)
        assert row["baseline_time_us"] == before[i]
        assert row["change"] == approx(time_us / before[i] - 1, abs=2e-6)
    assert [row["bound"] for row in data["layers"]] == ["memory", "arithmetic", "memory"]
    assert data["total_time_us"] == approx(sum(row["time_us"] for row in data["layers"]), DIGITS)
    assert (data["regressions"], data["failed"], data["max_regression"]) == (0, 0, 0.05)

    before = [1.0, 2.0e6, 2.0]
    rows = [row | {"time_us": time_us} for row, time_us in zip(rows, before, strict=True)]
    (ts.folder / "fast.json").write_text(json.dumps({"layers": rows}))
    text = ts.text(*bench, "--baseline", "fast.json", "--max-regression", "7%", status=1)
    total_us = 0
    for i, (flops, size) in enumerate(costs):
        *_, time, _, gflops, gb_per_s, roofline, change = row_of(text, f"l{i}")
        total_us += (time_us := microseconds(time))
        assert shows(gflops, flops / time_us / 1e3, 1) and shows(gb_per_s, size / time_us / 1e3, 1)
        assert shows(roofline, 100 * least_us[i] / time_us, 0)
        assert shows(f"{number(change) + 100:f}", 100 * time_us / before[i], 1)
        assert (roofline.split()[-1], "SLOWER" in change) == (
            ("arith", False) if i == 1 else ("memory", True)
        )
    assert microseconds(text.split("3 layers take")[1]) == approx(total_us, PRINTED)
    assert "roofline is 2 GFLOP/s and 0.5 GB/s" in text
    assert "2 layers are slower than the baseline by more than 7%" in text


def test_the_figures_of_run(ts):
    net = Onnx()
    x = net.node("Gemm", [net.input(1, 512), net.draw(512, 512), net.draw(512)])
    model = net.save(ts.folder, net.node("Gemm", [x, net.draw(512, 128), net.draw(128)]))
    words = ("--open", model, "--force", "fc_ref", "-c", "run --repeat 5; layers")
    flops = 2 * 512 * (512 + 128)

    data, listed = ts.objects(*words)
    times = [row["time_us"] for row in data["layers"]]
    assert len(times) == 2 and data["layers_us"] == approx(sum(times), DIGITS)
    shares = approx([time_us / sum(times) for time_us in times], DIGITS)
    assert [row["share"] for row in data["layers"]] == shares
    assert data["gflops"] == approx(flops / data["time_us"] / 1e3, DIGITS)
    assert data["fastest_us"] <= data["time_us"] <= data["slowest_us"] and data["repeats"] == 5
    assert [row["run_us"] for row in listed["layers"]] == times
    assert [row["run_share"] for row in listed["layers"]] == shares

    text = ts.text(*words)
    rows = [row_of(text, name) for name in ("Gemm1", "Gemm2")]
    times = [microseconds(row[-2]) for row in rows]
    assert all(shows(r[-1], 100 * t / sum(times), 1) for r, t in zip(rows, times, strict=True))
    summary = re.search(r"(.*) per inference .*\(median of 5, (.*) to (.*); (.*) GFLOP/s", text)
    median, fastest, slowest = map(microseconds, summary.groups()[:3])
    assert fastest <= median <= slowest and shows(summary[4], flops / median / 1e3, 1)
    listing = text[summary.end() :]
    assert [row_of(listing, row[0])[-2] for row in rows] == [row[-2] for row in rows]


@pytest.fixture
def chain(ts):
    """Four convolutions with known times, whose tensors take 1, 2, 0.5, 2 and 0.25 MiB."""
    net, features, times = Onnx(), [16, 32, 8, 32, 4], [1250, 40.5, 300, 9]
    x, specs = net.input(1, 16, 128, 128), []
    for inputs, outputs in zip(features, features[1:], strict=False):
        x = net.node("Conv", [x, net.draw(outputs, inputs, 1, 1), net.draw(outputs)])
        specs.append(f"conv in=1x{inputs}x128x128 out={outputs} k=1")
    model = net.save(ts.folder, x)
    write_records(ts, GPU, dict(zip(specs, times, strict=True)))
    return ("--device", GPU, "--open", model, "--cache", "c.json"), specs, times


def test_the_figures_of_model(ts, chain):
    products = 16 * 32 + 32 * 8 + 8 * 32 + 32 * 4
    data = ts.json(*chain[0], "model")
    assert (data["nodes"], data["layer_count"], data["weights"]) == (4, 4, products + 76)
    assert data["gflop"] == approx(2 * products * 128 * 128 / 1e9, DIGITS)
    assert "4 nodes as 4 layers, 1,228 weights, 0.0377 GFLOP" in ts.text(*chain[0], "model")


def test_the_figures_of_a_plan_and_of_layers(ts, chain):
    words, _, times = chain
    plan, listed = ts.objects(*words, "-c", "model plan; layers")
    assert [(row["expected_us"], row["measured"]) for row in plan["layers"]] == [
        (time_us, True) for time_us in times
    ]
    assert [row["time_us"] for row in listed["layers"]] == times
    assert plan["expected_us"] == sum(times)
    # The two tensors of 2 MiB share a buffer.
    assert (plan["buffers"], plan["buffer_bytes"]) == (4, 3.75 * 2**20)
    assert plan["unshared_bytes"] == 5.75 * 2**20
    printed = ["1.25 ms", "40.5 µs", "300 µs", "9.00 µs"]
    text = ts.text(*words, "model", "plan")
    assert [row_of(text, f"Conv{i + 1}")[-1] for i in range(4)] == printed
    assert "0 reorders; 4 buffers of 3.8 MiB, against 5.8 MiB unshared\nAbout 1.60 ms on" in text
    text = ts.text(*words, "layers")
    assert [row_of(text, f"Conv{i + 1}")[-3] for i in range(4)] == printed


def test_a_plans_total_counts_its_reorders_and_marks_estimates(ts, chain):
    words, script = chain[0], "layer set Conv2 layout=byxf; model plan"
    plan = ts.json(*words, "-c", script)
    assert len(plan["reorders"]) == 2 and len(plan["layers"]) == 6
    assert plan["expected_us"] == approx(sum(r["expected_us"] for r in plan["layers"]), DIGITS)
    text = ts.text(*words, "-c", script)
    marked = [row["name"] for row in plan["layers"] if "~" in row_of(text, row["name"])[-1]]
    assert marked == ["reorder.1", "Conv2", "reorder.2"]


def test_the_figures_of_compare(ts, chain):
    words, specs, times = chain
    other = dict(zip(specs[:2], times, strict=False))
    other |= {f"{specs[2]} layout=byxf": 77, f"{specs[3]} layout=byxf": 2.5}
    compare = (*words, "compare", "c.json", write_records(ts, GPU, other, file="d.json"))
    data = ts.json(*compare, status=1)
    assert [(row["a"]["time_us"], row["b"]["time_us"], row["same"]) for row in data["layers"]] == [
        (1250, 1250, True),
        (40.5, 40.5, True),
        (300, 77, False),
        (9, 2.5, False),
    ]
    assert data["different"] == 2
    text = ts.text(*compare, status=1)
    assert re.findall(r"[\d.]+ [µm]s", text) == ["300 µs", "77.0 µs", "9.00 µs", "2.50 µs"]
    assert "The choice differs for 2 of 4 layers." in text


def test_the_figures_of_cache_stats(ts):
    a, b = ["a", 0], ["b", 1]
    flat = {"24": Pairs([("1", a), ("1", a), ("1", a), ("2", a), ("2", b), ("3", b), ("4", 0)])}
    flat["48"] = Pairs([("3", a), ("5", a), ("5", b), ("6", a), ("7", a), ("8", b)])
    keyed = {"96": {"CONVOLUTION": {KEY(size): b for size in range(1, 6)}}}
    path = write(ts.folder / "c.json", {"version_2": keyed, "version_1": flat})
    totals = {"entries": 18, "distinct": 14, "shadowed": 4, "conflicting": 2, "malformed": 1}
    totals |= {"version_2": 5, "hashes": 8}
    data = ts.json("cache", "stats", path)
    assert {name: data[name] for name in totals} == totals
    by_units = {row["units"]: (row["entries"], row["shadowed"]) for row in data["by_units"]}
    assert by_units == {24: (7, 3), 48: (6, 1), 96: (5, 0)}
    assert {row["kernel"]: row["entries"] for row in data["by_kernel"]} == {"a": 8, "b": 9, None: 1}
    text = ts.text("cache", "stats", path)
    assert [int(line.split()[0]) for line in text.splitlines()[1:8]] == list(totals.values())
    names = "24", "48", "96", "CONVOLUTION", "a", "b"
    counts = ["7 3", "6 1", "5 0", "5 0", "8 2", "9 2"]
    assert [" ".join(row_of(text, name)[1:]) for name in names] == counts
