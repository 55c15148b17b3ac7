"""What `layers`, `explain`, `baseline` and `tune history` make of the times that are known."""

import json
import math
import random

import pytest
from journals import MadeUpTimes, date
from plans import row_of
from pytest import approx

LAYERS = {
    "wide": "fc in=1x1000 out=1000",
    "deep": "fc in=100x1000 out=1000",
    "tiny": "fc in=1x4 out=4",
    "wide2": "fc in=1x1000 out=1000",
    "idle": "fc in=1x8 out=8",
}
WIDE_BYTES = 4 * (2000 + 1001 * 1000)


@pytest.fixture
def times(ts, fixtures):
    return MadeUpTimes(ts, fixtures, LAYERS)


@pytest.fixture
def timed(times):
    for name, time_us in ("wide", 1400), ("deep", 2500), ("tiny", 8):
        times.add(name, time_us, by="bench")
    times.add_roofline()
    return times


def names(answer):
    return [row["name"] for row in answer["layers"]]


def test_headroom_follows_from_the_limit_that_binds(timed):
    answer = timed.json("layers")
    wide, deep, tiny, _, idle = (row["timing"] for row in answer["layers"])
    assert [row["bound"] for row in (wide, deep, tiny)] == ["memory", "arithmetic", "launch"]
    least_us = [WIDE_BYTES / 10e3, 2000, 2]
    for row, least in zip((wide, deep, tiny), least_us, strict=True):
        assert row["roofline_share"] == approx(least / row["time_us"], 1e-5)
        assert row["gain_us"] == approx(row["time_us"] - least, 1e-5)
        assert row["share"] == approx(row["time_us"] / 5308, 1e-5)
    assert (deep["gflops"], wide["gb_per_s"]) == approx((80, WIDE_BYTES / 1400e3), 1e-5)
    assert idle is None and answer["layers"][0]["time_us"] == 1400
    text = timed.text("layers", "--sort", "row")
    assert row_of(text, "deep")[-6:] == [
        *("2.50 ms", "47.1%", "80.0 GFLOP/s", "80%", "arithmetic", "500 µs")
    ]


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ("--sort time", "deep wide wide2 tiny idle"),
        ("--sort headroom", "wide wide2 deep tiny idle"),
        ("--sort name", "deep idle tiny wide wide2"),
        ("--sort share --group equal", "wide deep tiny idle"),
        ("--group kernel", "wide deep"),
    ],
)
def test_orders(timed, options, order):
    assert names(timed.json("layers", *options.split())) == order.split()


def test_equal_layers_fold_and_add_up(timed):
    first = timed.json("roofline")["layers"][0]
    assert (first["names"], first["count"]) == (["wide", "wide2"], 2)
    assert first["timing"]["time_us"] == 2800
    assert first["timing"]["gain_us"] == approx(2 * (1400 - WIDE_BYTES / 10e3), 1e-5)
    assert "headroom" in timed.ts.error(*timed.words, "layers", "--sort", "speed")


def test_the_plot_puts_each_layer_under_its_part_of_the_roof(timed):
    lines = timed.text("roofline").splitlines()[:16]
    places = {
        mark: next((line.index(mark, 7), y) for y, line in enumerate(lines) if mark in line[7:])
        for mark in "23"
    }
    assert "100 GFLOP/s" in lines[0] and any("10.0 GB/s" in line for line in lines)
    # deep reaches 80% of the peak, to the right of where the slope ends; tiny hardly computes.
    assert places["2"][1] == 1 and lines[1].index("─") < places["2"][0]
    assert places["3"][1] == 15 and places["3"][0] < 15


@pytest.mark.parametrize(
    "other", [{"device": "Other"}, {"driver": "0.9"}, {"fingerprint": "0"}, {"spare": 1}]
)
def test_no_time_is_taken_from_something_else(times, other):
    times.add("wide", 5, by="race", **other)
    times.add("wide", 5, **other)
    assert times.json("layers")["layers"][0]["timing"] is None
    assert times.json("explain", "wide", "--brief")["evidence"]["time_us"] is None


def test_the_latest_measurement_counts_whichever_file_has_it(times):
    draw = random.Random(1)
    ages = draw.sample(range(1, 60), 12)
    for age in ages:
        times.add("wide", 100 + age, days_ago=age, **draw.choice([{}, {"by": "bench"}]))
    assert times.json("layers")["layers"][0]["timing"]["time_us"] == 100 + min(ages)
    times.add("wide", 0, status="wrong", reason="it differs")
    assert times.json("layers")["layers"][0]["timing"] is None
    assert "measured: it failed today: it differs" in times.text("explain", "wide", "--brief")


@pytest.mark.parametrize(
    ("other_us", "days_ago", "said"),
    [
        (140, 1, "1.40x faster than the next, fc_ref, measured yesterday"),
        (50, 3, "2.00x slower than fc_ref, measured yesterday and the other 3 days ago"),
        (101, 1, "within the noise (3%) of fc_ref, measured yesterday"),
    ],
)
def test_evidence(times, other_us, days_ago, said):
    times.add("wide", 100, days_ago=1)
    assert "no other kernel has a time" in times.text("explain", "wide", "--brief")
    times.add("wide", other_us, "fc_ref", days_ago=days_ago)
    answer = times.json("explain", "wide", "--brief")
    assert answer["evidence"]["text"] == said
    best = {row["kernel"]: row["best"]["time_us"] for row in answer["candidates"] if row["best"]}
    assert best == {"toy": 100, "fc_ref": other_us}


def test_a_slow_kernels_large_spread_hides_no_large_factor(times):
    times.add("wide", 100, spread_us=30)
    times.add("wide", 5000, "fc_ref", spread_us=3000)
    assert times.json("explain", "wide", "--brief")["evidence"]["is_clear"]


def test_a_kernels_best_is_its_fastest_until_a_race_has_timed_it(times):
    def best():
        rows = times.json("--force", "fc_ref", "explain", "wide", "--brief")["candidates"]
        return next(row["best"]["time_us"] for row in rows if row["kernel"] == "toy")

    for spare, time_us in enumerate([30, 10, 20]):
        times.add("wide", time_us, spare=spare, days_ago=2)
    assert best() == 10
    times.add("wide", 25, spare=1, days_ago=1, by="race")
    assert best() == 25
    times.add("wide", 15, spare=5)
    assert best() == 15


def test_files_that_are_no_journals_only_hide_their_times(timed):
    (timed.ts.folder / "c.json.journal").write_bytes(b'\xff\x00{"journal": 1, "layer": 3}\n' * 9)
    assert timed.json("layers")["total"]["timing"]["time_us"] == 5308


def test_a_baseline_follows_a_change_of_kernel_and_of_the_layer(timed, ts):
    timed.add("wide", 700, "fc_ref")
    timed.add("tiny", 8.1, "fc_ref")
    script = "baseline -o base.json; force fc_ref; layer set deep in=1x1000; layers --sort change"
    pinned, *_, answer = ts.objects(*timed.words, "-c", script)[-4:]
    assert (pinned["pinned"], pinned["total_time_us"]) == (4, 5308)
    assert names(answer) == ["deep", "wide", "wide2", "tiny", "idle"]
    changes = [
        (row["baseline"]["change"], row["baseline"]["is_clear"]) for row in answer["layers"][:4]
    ]
    assert changes == [(approx(-0.72), True), (-0.5, True), (-0.5, True), (approx(0.0125), False)]
    assert answer["total"]["baseline"]["change_us"] == approx(-3199.9)
    text = timed.text("-c", "baseline base.json; force fc_ref; layers")
    assert row_of(text, "wide")[-3:] == ["1.40 ms", "-50.0%", "toy"]
    assert row_of(text, "tiny")[-2] == "~+1.2%" and row_of(text, "deep")[-1] == "~+0.0%"
    assert (
        "baseline_us"
        not in ts.objects(*timed.words, "-c", "baseline; baseline --clear; layers")[-1]
    )


def test_a_baseline_needs_times(times, ts):
    assert "no row has a time" in ts.error(*times.words, "baseline")
    (ts.folder / "b.json").write_text(json.dumps({"layers": [{"name": "x", "time_us": 1}]}))
    assert "none of these rows" in ts.error(*times.words, "baseline", "b.json")


def test_past_tuning(times):
    assert times.json("tune", "history", status=1)["layers"] == []
    trials = [(1000, 0, 90), (1000, 1, 95), (300, 0, 40), (1, 0, 12), (1, 1, 11), (300, 1, 42)]
    trials += [(1, 2, 13), (300, 2, 41), (1000, 2, 92)]
    for repeats, spare, time_us in trials:
        times.add("wide", time_us, repeats=repeats, spare=spare, days_ago=1)
    times.add("wide", 0, spare=7, days_ago=1, status="crashed", reason="SIGSEGV")
    times.add("wide", 1, spare=8, days_ago=1, fingerprint="old")
    times.add("wide", 80, days_ago=1, by="comparison", untuned=True)
    times.add("wide", 10, repeats=1, days_ago=1, by="comparison")
    times.add("wide", 5, repeats=1, spare=9, by="bench")
    answer = times.json("tune", "history", "wide2")
    (layer,) = answer["layers"]
    assert (layer["names"], layer["when"], answer["outdated"]) == (
        ["wide", "wide2"],
        "yesterday",
        1,
    )
    assert layer["at"][:10] == date(1)[:10]
    assert (layer["default_time_us"], layer["time_us"], layer["speed_up"]) == (80, 10, 8)
    assert layer["is_clear"] and layer["noise"] == approx(
        math.expm1(2 * math.hypot(0.01, 0.01)), 1e-4
    )
    assert [point["best_us"] for point in layer["points"]] == [90, 90, 40, 12, *[11] * 6]
    assert (layer["trials"]["ok"], layer["failures"][0]["reason"]) == (9, "SIGSEGV")
    assert layer["importance"][0]["tunable"] == "repeats" and layer["importance"][0]["share"] > 0.9
    assert row_of(times.text("tune", "history"), "wide")[1:7] == [
        *("yesterday", "80.0 µs", "10.0 µs", "8.00x", "beyond the noise (3%)", "toy (not in use)")
    ]
