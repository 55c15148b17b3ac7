"""Tuning makes neither its own layer nor another slower, and says what it measured against."""

import json
import re

import pytest
from caches import record
from networks import Onnx, windows
from tuning import LAYER, OTHER_LAYERS, THREE_POINTS, copy_toy, edit, journal, records, toy


@pytest.fixture
def two_toys(ts):
    """`toy` has the priority and a default of 300 repeats; `other` is the same, and ranks lower."""
    kernels = copy_toy(ts)
    edit(kernels / "toy.json", '"default": 1000', '"default": 300')
    edit(kernels / "toy.json", "[1, 300, 1000]", "[1, 300, 30000]")
    manifest = json.loads((kernels / "toy.json").read_text())
    (kernels / "other.json").write_text(json.dumps(manifest | dict(priority=2, source="toy.cl")))
    return ("--kernels", kernels, "--deny", "f*", "--cache", "c.json")


def only(kernel, repeats):
    """A pattern limits the search, where a full name would also choose the kernel."""
    return ("--kernel", f"{kernel}*", "--config", f"spare=0,extra=0,repeats={repeats}")


def chosen(ts, options, layer):
    choice = ts.json(*options, "explain", layer)["chosen"]
    return choice["kernel"], choice["config"]["repeats"], choice["source"]


@pytest.mark.parametrize("kernel", ["toy", "other"])
def test_a_restricted_winner_that_loses_to_the_default_is_not_stored(ts, two_toys, kernel):
    (layer,) = ts.json(*two_toys, "tune", LAYER, *only(kernel, 30000))["layers"]
    assert (layer["kernel"], layer["entry"], layer["trials"]["ok"]) == (kernel, "refused", 1)
    ratio = float(re.search(r"takes (\S+) times as long as toy", layer["refusal"])[1])
    assert ratio == pytest.approx(layer["time_us"] / layer["default_time_us"], abs=0.01)
    assert [line["config"]["repeats"] for line in journal(ts)] == [30000]
    assert chosen(ts, two_toys, LAYER) == ("toy", 300, "priority")


def test_a_kernel_that_is_named_in_full_is_stored_beside_the_real_defaults_time(ts, two_toys):
    words = ["tune", LAYER, "--kernel", "other", "--config", "spare=0,extra=0,repeats=30000"]
    (layer,) = ts.json(*two_toys, *words)["layers"]
    assert layer["time_us"] > layer["default_time_us"] > 0
    assert chosen(ts, two_toys, LAYER) == ("other", 30000, "cache")


def test_an_entry_that_loses_to_the_default_gives_way_to_it(ts, two_toys):
    units = ts.json("device")["compute_units"]
    ts.run(*two_toys, "cache", "set", "--units", units, LAYER, "other", "repeats=30000")
    ts.run(*two_toys, "tune", LAYER, *only("other", 30000))
    assert chosen(ts, two_toys, LAYER) == ("toy", 300, "cache")


def test_only_a_winner_that_met_the_borrowers_default_is_lent(ts, two_toys):
    similar = OTHER_LAYERS[0]
    ts.run(*two_toys, "tune", LAYER, "--trials", 1)
    assert chosen(ts, two_toys, similar) == ("toy", 300, "priority")
    ts.run(*two_toys, "--force", "other", "tune", LAYER, *only("other", 1))
    assert records(ts)[0]["compared"] == ["other bf"]
    assert chosen(ts, two_toys, similar) == ("toy", 300, "priority")

    (ts.folder / "c.json").unlink()
    ts.run(*two_toys, "tune", LAYER, *only("other", 1))
    assert chosen(ts, two_toys, similar) == ("other", 1, "nearest")
    assert chosen(ts, two_toys, "fc in=1x64 out=512") == ("toy", 300, "priority")

    # What it borrows is faster than its default, so a run that times only that stores nothing.
    assert ts.json(*two_toys, "tune", similar, "--trials", 1)["layers"][0]["entry"] == "refused"
    assert chosen(ts, two_toys, similar) == ("other", 1, "nearest")


def test_one_trial_of_one_layer_changes_no_other_of_resnet(ts):
    def choices():
        listing = ts.json("--open", "example:resnet50", "layers")["layers"]
        return [(row["name"], row["kernel"], row["variant"]) for row in listing]

    before = choices()
    ts.run("--open", "example:resnet50", "tune", "res2a_1", "--trials", 1)
    assert choices() == before


def test_status_and_cache_agree_on_the_winner_and_its_time(ts):
    ts.run(*toy("tune", LAYER, *THREE_POINTS))
    script = f"tune '{LAYER}' --config spare=0,extra=0,repeats=1000; tune status"
    report, status = ts.objects(*toy("-c", script))
    (saved,) = [leader for leader in status["layers"][0]["leaders"] if leader["saved"]]
    assert saved["index"] == records(ts)[0]["index"] == 0
    assert saved["time_us"] == status["layers"][0]["time_us"] == report["layers"][0]["time_us"]


def test_a_model_whose_reorders_change_is_tuned_and_its_total_has_them(ts):
    """False times put the first pool in byxf, until tuning corrects them and the plan changes."""
    net = Onnx()
    y = net.input(1, 4, 4, 4)
    for _ in range(2):
        pooled = windows(y.array, 2, 1, (0,) * 4, 0).max((4, 5))
        y = net.node("MaxPool", [y], pooled, kernel_shape=[2, 2])
    options = ("--open", net.save(ts.folder, y), "--cache", "c.json")
    device, listing = ts.objects(*options, "-c", "device; layers")
    entries = {}
    for layout, time_us in dict(bfyx=1e6, byxf=0.1, b_fs_yx_fsv16=1e6).items():
        variant = ts.json("key", listing["layers"][0]["spec"].replace("any", layout))
        entry = record(device["name"], "pool_vector", time_us, variant["layer"], config={})
        entry |= dict(index=0, driver="an older one")
        entries[variant["key"]] = ["pool_vector", 0, {"tunescope": 1, "records": [entry]}]
    cache = {"version_2": {device["compute_units"]: {"POOLING": entries}}}
    (ts.folder / "c.json").write_text(json.dumps(cache))
    script = "layer set 2 layout=b_fs_yx_fsv16; tune all --trials 1 --budget 10m"
    report = ts.json(*options, "-c", script)
    rows = report["layers"]
    assert [row["layer"].split()[0] for row in rows[:3]] == ["pool", "pool", "reorder"]
    for figure in ("default_time_us", "time_us"):
        total = sum(row["count"] * row[figure] for row in rows)
        assert report["devices"][0][figure] == pytest.approx(total, rel=1e-4)
    assert report["trials"] == len(journal(ts)) == len(rows)
    assert report["budget_seconds"] == 600


@pytest.mark.parametrize(
    "layer",
    ["conv in=1x512x256x256 out=512 k=15 pad=7", "pool in=1x16x1024x1024 k=512 stride=1 mode=max"],
)
def test_the_budget_ends_a_reference_that_would_take_many_minutes(ts, layer):
    tuner = ts.start("--json", "tune", layer, "--budget", "0.7s")
    report = json.loads(tuner.communicate(timeout=60)[0])
    assert (tuner.returncode, report["ending"], report["unreached"]) == (1, "budget", 1)
