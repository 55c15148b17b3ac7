"""When an entry is replaced, and how stale and false ones are found."""

import pytest
from tuning import (
    LAYER,
    OTHER_LAYERS,
    THREE_POINTS,
    change_records,
    copy_toy,
    edit,
    journal,
    records,
    toy,
    write_layers,
)


def only(repeats):
    return ("--config", f"spare=0,extra=0,repeats={repeats}")


def test_only_a_faster_winner_replaces_an_entry(ts):
    ts.run(*toy("tune", LAYER, *only(300)))
    (layer,) = ts.json(*toy("tune", LAYER, *only(1000)))["layers"]
    assert (layer["entry"], layer["config"]["repeats"]) == ("kept", 300)
    assert records(ts)[0]["config"]["repeats"] == 300

    # The incumbent is timed again, so a time that flatters it doesn't protect it.
    change_records(ts, time_us=0.1)
    (layer,) = ts.json(*toy("tune", LAYER, *only(1)))["layers"]
    assert (layer["entry"], records(ts)[0]["config"]["repeats"]) == ("new", 1)


@pytest.mark.parametrize("change", ["rm '{}'", "set '{}' toy spare=0,extra=0,repeats=1000"])
def test_a_winner_replaces_an_unsaved_edit_of_its_entry(ts, change):
    ts.run(*toy("tune", LAYER, *only(300)))
    units = ts.json("device")["compute_units"]
    script = f"cache {change.format(LAYER)} --units {units}; tune '{LAYER}' {' '.join(only(1))}"
    chosen = ts.json(*toy("-c", f"{script}; explain '{LAYER}'"))["chosen"]
    assert chosen["config"]["repeats"] == 1
    assert [record["config"]["repeats"] for record in records(ts)] == [1]


@pytest.mark.parametrize(
    ("change", "after"),
    [("rm '{}'", "undo"), ("convert --to flat", "cache stats"), ("convert --to flat", "undo")],
)
def test_a_winner_is_no_conflict_with_unsaved_edits(ts, change, after):
    ts.run(*toy("tune", LAYER, *only(1000)))
    script = f"device; cache {change.format(LAYER)}; tune '{LAYER}' {' '.join(only(1))}; {after}"
    ts.run(*toy("-c", script))
    (entry,) = ts.json("cache", "list", "c.json")["entries"]
    assert [record["config"]["repeats"] for record in entry["records"]] == [1]
    assert entry["key"].isdigit() == (after != "undo")


def test_an_unsaved_removal_frees_a_pinned_and_faster_entry(ts):
    ts.run(*toy("tune", LAYER, *only(1)))
    change_records(ts, pinned=True, time_us=0.1)
    script = f"device; cache rm '{LAYER}'; tune '{LAYER}' {' '.join(only(300))}"
    assert ts.json(*toy("-c", script))["layers"][0]["entry"] == "new"
    assert [record["config"]["repeats"] for record in records(ts)] == [300]


def test_an_entry_set_to_the_default_is_no_miss_under_a_force(ts):
    ts.run(*toy("cache", "set", "--units", ts.json("device")["compute_units"], LAYER, "toy", -1))
    before = (ts.folder / "c.json").read_bytes()
    ts.run(*toy("--mode", "tune-and-cache", "bench", LAYER, "--budget", "3s"))
    assert (ts.folder / "c.json").read_bytes() == before and not journal(ts)


def test_a_pinned_record_stays_unless_told(ts):
    ts.run(*toy("tune", LAYER, *only(1000)))
    change_records(ts, pinned=True)
    before = (ts.folder / "c.json").read_bytes()
    (layer,) = ts.json(*toy("tune", LAYER, *only(1)))["layers"]
    assert "pinned" in layer["problem"] and layer["config"]["repeats"] == 1000
    assert (ts.folder / "c.json").read_bytes() == before
    ts.run(*toy("tune", LAYER, *only(1), "--overwrite"))
    assert records(ts)[0]["config"]["repeats"] == 1


def test_another_programs_kernel_stays_unless_told(ts):
    ts.run(*toy("tune", OTHER_LAYERS[0], "--trials", 1))
    key = ts.json("explain", LAYER)["key"]
    units = ts.json("device")["compute_units"]
    ts.run(*toy("cache", "set", "--units", units, key, "fully_connected_gpu_bf_io_gemm", 0))
    before = (ts.folder / "c.json").read_bytes()
    (layer,) = ts.json(*toy("tune", LAYER, *only(1)))["layers"]
    assert layer["entry"] == "refused" and "bf_io_gemm" in layer["refusal"]
    assert (ts.folder / "c.json").read_bytes() == before
    ts.run(*toy("tune", LAYER, *only(1), "--overwrite"))
    assert [record["kernel"] for record in records(ts)] == ["toy", "toy"]


def test_stale_redoes_only_what_changed(ts):
    net = write_layers(ts, [LAYER, OTHER_LAYERS[0]])
    ts.run(*toy("tune", LAYER, *only(1)))
    change_records(ts, driver="an older one")
    ts.run(*toy("tune", OTHER_LAYERS[0], *only(1)))
    report = ts.json(*toy("--open", net, "tune", "all", "--stale", *only(1)))
    assert [layer["layer"] for layer in report["layers"]] == [LAYER]
    assert "an older one" not in {record["driver"] for record in records(ts)}
    assert ts.json(*toy("tune", "--stale"))["layers"] == []


def test_a_changed_kernel_is_tried_again(ts):
    kernels = copy_toy(ts)
    ts.run(*toy("tune", LAYER, *THREE_POINTS, kernels=kernels))
    old = records(ts)[0]["fingerprint"]
    edit(kernels / "toy.cl", "// A fully", "// One fully")
    (layer,) = ts.json(*toy("tune", "--stale", *THREE_POINTS, kernels=kernels))["layers"]
    assert (layer["trials"]["ok"], layer["resumed"]) == (3, 0)
    assert records(ts)[0]["fingerprint"] != old


def test_verify_runs_entries_that_were_set_by_hand(ts):
    units = ts.json("device")["compute_units"]
    # Index 19 has extra=19, and 380 has spare=19, which a constraint forbids.
    keys = [ts.json("key", layer)["key"] for layer in (LAYER, *OTHER_LAYERS[:2])]
    indices = zip(keys, (19, 380, 1200), strict=True)
    put = f"cache set --units {units} --anyway"
    script = "".join(f"{put} '{key}' toy {index};" for key, index in indices)
    entries = ts.json(*toy("-c", script + "cache verify"), status=1)["entries"]
    found = {entry["index"]: (entry["result"], entry["reason"]) for entry in entries}
    assert found[19] == ("ok", None)
    assert found[380][0] == "broken" and "has no spare 19" in found[380][1]
    assert found[1200] == ("broken", "toy has no configuration 1200")


def test_an_entry_spelt_as_openvino_does_is_judged_on_the_layer_that_it_serves(ts):
    # The toy takes only 2-D inputs.
    units = ts.json("device")["compute_units"]
    serves, other = (
        ts.json("key", f"fc in={size} out=16")["key"] for size in ("1x64x1x1", "1x16x2x2")
    )
    assert "notes" not in ts.json(*toy("cache", "set", "--units", units, serves, "toy", 0))
    assert ts.json(*toy("explain", LAYER))["chosen"]["index"] == 0
    assert ts.json(*toy("cache", "lint"))["findings"] == []
    (entry,) = ts.json(*toy("cache", "verify"))["entries"]
    assert (entry["layer"], entry["result"]) == (LAYER, "ok")

    assert "notes" in ts.json(*toy("cache", "set", "--units", units, other, "toy", 0))
    assert len(ts.json(*toy("cache", "lint"))["findings"]) == 1
    assert ts.json(*toy("cache", "verify"), status=1)["broken"] == 1


def test_verify_reports_the_wrong_the_broken_and_the_slower(ts):
    kernels = copy_toy(ts)

    def verify(*options, status):
        return ts.json(*toy("cache", "verify", *options, kernels=kernels), status=status)

    ts.run(*toy("tune", LAYER, *only(1000), kernels=kernels))
    assert verify("--max-regression", "100000%", status=0)["ok"] == 1

    change_records(ts, time_us=0.1, spread_us=0)
    before = (ts.folder / "c.json").read_bytes()
    assert verify(status=1)["slower"] == 1
    assert (ts.folder / "c.json").read_bytes() == before
    stale = toy("tune", "--stale", *only(1000), kernels=kernels)
    assert len(ts.json(*stale)["layers"]) == 1
    assert ts.json(*stale)["layers"] == []

    edit(kernels / "toy.cl", "= sum;", "= -sum;")
    (entry,) = verify(status=1)["entries"]
    assert (entry["result"], entry["stale"]) == ("wrong", True)

    edit(kernels / "toy.json", "[1, 300, 1000]", "[1, 300]")
    (entry,) = verify(status=1)["entries"]
    assert entry["result"] == "broken" and "1000" in entry["reason"]
