"""What the first release stored still opens, and what its scripts rely on is still there."""

import json
import shutil

import pytest
import tour
from journals import fnv_1a
from tour import RELEASED

DEVICE = "pthread-skylake-avx512-Intel(R) Xeon(R) Processor @ 2.60GHz"
TUNED = "fc in=1x64 out=16"
CONV = "conv in=1x8x12x12 out=16 k=3 pad=1"
AS_THEN = ("--device", "profile.json", "--kernels", "kernels")


@pytest.fixture(autouse=True)
def released_files(ts):
    shutil.copytree(RELEASED, ts.folder, dirs_exist_ok=True)


def store(ts, name, place):
    path = ts.folder / "data" / "tunescope" / place
    path.parent.mkdir(parents=True)
    shutil.copy(RELEASED / name, path)


def pick(row, *names):
    return tuple(row[name] for name in names)


def entries(ts, name):
    rows = ts.json("cache", "list", name)["entries"]
    return [pick(row, "units", "kernel", "index") for row in rows]


def test_the_tour_has_every_command(ts):
    table = ts.json("help")["commands"]
    toured = {tour.command_of(statement, table) for statement in tour.statements()}
    # These answer on standard error, and test_capture.py and test_apply.py read their fields.
    assert toured | {"capture", "apply"} == {command["name"] for command in table}


def test_no_option_or_field_is_dropped_or_changes_its_type(ts):
    promised = set(tour.INTERFACE.read_text().splitlines())
    assert len(promised) > 1000
    assert sorted(promised - tour.with_weaker_promises(tour.interface(ts))) == []


@pytest.mark.parametrize("name", ["cache.json", "flat.json"])
def test_a_cache_keeps_its_records_and_its_pin(ts, name):
    assert entries(ts, name) == [
        (2, "every_field", 4),
        (24, "convolution_gpu_bfyx_os_iyx_osv16", 7),
    ]
    (pinned,) = ts.json("cache", "list", name, "--pinned")["entries"]
    (record,) = pinned["records"]
    assert pick(record, "device", "driver", "layer") == (DEVICE, "3.1+debian", TUNED)
    assert pick(record, "time_us", "spread_us", "pinned") == (2.26066, 0.190129, True)
    chosen = ts.json(*AS_THEN, "--cache", name, "explain", TUNED, "--brief")["chosen"]
    assert pick(chosen, "kernel", "source", "stale") == ("every_field", "cache", False)
    assert chosen["config"] == {"group": 4, "math": 0}


def test_each_kind_of_layer_finds_its_key(ts):
    layers = [line.split(":")[0] for line in (RELEASED / "saved.layers").read_text().splitlines()]
    layers.remove("spread")  # layout=any has no key
    script = "".join(f"cache lookup {name} every_kind.json --units 8;" for name in layers)
    found = ts.objects(*AS_THEN, "--open", "every_field.layers", "-c", script)
    assert [answer["winner"]["kernel"] for answer in found] == [f"for_{name}" for name in layers]


def test_a_journal(ts):
    trials = ts.json("trials", "--journal", "cache.json.journal")["trials"]
    assert [(trial["config"]["group"], trial["index"], trial["time_us"]) for trial in trials] == [
        (1, 0, 2.20065),
        (4, 4, 3.38716),
        (2, 2, 8.72992),
    ]
    assert pick(trials[2], "device", "layer", "status", "default") == (DEVICE, TUNED, "ok", True)
    assert trials[1]["samples_us"][:2] == [98.721, 2.241]


@pytest.mark.parametrize("name", ["recording.json", "cache.json.journal"])
def test_a_recorded_space(ts, name):
    (space,) = ts.json("trials", "replay", name, "--seeds", 1)["spaces"]
    assert pick(space, "device", "layer", "kernel") == (DEVICE, TUNED, "every_field")
    assert pick(space, "points", "best_us", "default_us") == (3, 2.20065, 8.72992)


@pytest.mark.parametrize("name", ["every_field.layers", "saved.layers"])
def test_layers_keep_their_spelling_and_their_shapes(ts, name):
    rows = ts.json(*AS_THEN, "--open", name, "layers")["layers"]
    saved = (RELEASED / "saved.layers").read_text().splitlines()
    assert [f"{row['name']}: {row['spec']}" for row in rows] == saved
    outputs = {row["name"]: row["output"] for row in rows}
    assert pick(outputs, "windowed", "spread", "head") == ([2, 16, 6, 10], [1, 4, 12, 12], [2, 10])
    assert pick(outputs, "largest", "difference") == ([1, 4, 4, 4], [1, 4, 3, 3])
    assert pick(outputs, "row", "least", "turned") == ([1, 2, 3, 36], [1, 4, 3, 2], [1, 3, 4, 2])


def test_a_manifest_with_every_field(ts):
    shown = ts.json(*AS_THEN, "kernel", "show", "every_field")
    assert pick(shown, "kinds", "configurations", "tolerance") == (["fc"], 6, 0.0005)
    assert [rule["limits"] for rule in shown["constraints"]] == ["layers", "configurations"]
    words = ("kernel", "inspect", TUNED, "--kernel", "every_field", "--config", "math=1")
    plan = ts.json(*AS_THEN, *words)
    assert pick(plan, "index", "config") == (3, {"group": 2, "math": 1})
    assert sorted(plan["options"].split()) == ["-DSTEP=1", "-cl-mad-enable"]
    assert pick(plan["buffers"][-1], "name", "bytes") == ("packed", 4096)
    assert [pick(launch, "entry", "prepare", "global", "local") for launch in plan["launches"]] == [
        ("pack", True, [1024], None),
        ("multiply", False, [16], [2]),
    ]


def test_a_manifest_without_a_source(ts):
    shown = ts.json(*AS_THEN, "kernel", "show", "foreign")
    assert pick(shown, "runnable", "key_only", "tuning") == (False, True, False)
    assert pick(shown["key"], "needs", "weights_layouts") == (["fp16", "subgroups"], ["yxio"])


def test_a_profile(ts):
    saved = json.loads((RELEASED / "profile.json").read_text())
    del saved["tunescope_profile"]
    saved["capabilities"].insert(0, "fp64")  # implied by an extension
    shown = ts.json("device", "show", "profile.json")
    assert {name: shown[name] for name in saved} == saved


def test_a_baseline_and_a_roofline(ts):
    name, driver, units = pick(ts.json("device", "show"), "name", "driver", "compute_units")
    store(ts, "roofline.json", f"rooflines/{fnv_1a(name + driver):016x}-{units}.json")
    words = ("bench", TUNED, "--kernel", "every_field", "--baseline", "baseline.json")
    answer = ts.json("--kernels", "kernels", *words, "--duration", "1ms", "--max-regression", 1e8)
    assert answer["layers"][0]["baseline_time_us"] == 6.24424
    assert pick(answer["roofline"], "gflops", "gb_per_s") == (345.133, 7.72158)


def test_a_diff(ts):
    assert ts.json("cache", "apply", "diff.json", "cache.json")["changed"] == 3
    assert entries(ts, "cache.json") == [
        (24, "convolution_gpu_bfyx_gemm_like", 2),
        (24, "fully_connected_gpu_bf_io_ref", -1),
    ]


def test_decoded_names(ts):
    words = ("cache", "list", "flat.json", "--units", 24)
    assert ts.json(*words)["entries"][0]["layer"] is None
    store(ts, "decoded-names.tsv", "decoded-names.tsv")
    assert ts.json(*words)["entries"][0]["layer"] == CONV


def test_unsaved_layers_and_picks(ts):
    # The script's paths were made relative.
    store(ts, "unsaved.script", "unsaved/1798692646-9829.script")
    shutil.copy(RELEASED / "unsaved.layers", ts.folder)
    for index, name in enumerate(("base", "a", "my b")):
        values = {"1": ["kernel", index], "2": ["kernel", 10 + index]}
        (ts.folder / f"{name}.json").write_text(json.dumps({"24": values}))
    ts.run("-c", "recover; layer save mine.layers; merge save -o merged.json")
    assert (ts.folder / "mine.layers").read_text() == "mine: fc in=1x8 out=2\n"
    assert entries(ts, "merged.json") == [(24, "kernel", 2), (24, "kernel", 11)]
    ts.run("recover", status=1)


def test_a_recovery_file(ts):
    # Its cache's path was made relative. The edit is to an entry that other.json changes too.
    store(ts, "recovery.json", "recovery/01798216281-1-0_lost.json")
    shutil.copy(RELEASED / "other.json", ts.folder / "lost.json")
    ts.run("-c", "cache recover; cache save --keep mine")
    assert entries(ts, "lost.json") == [
        (24, "convolution_gpu_ref", -1),
        (24, "fully_connected_gpu_bf_io_ref", -1),
    ]


def test_a_saved_history(ts):
    script = "\n".join([(RELEASED / "history.script").read_text(), "layers"])
    *_, denial, listing = ts.objects(*AS_THEN, stdin=script)
    assert denial["denied"] == ["fc_*"]
    assert [pick(row, "name", "spec") for row in listing["layers"]] == [
        ("head", "fc in=1x64 out=10 act=relu"),
        ("first conv", "conv in=1x3x8x8 out=4 k=3"),
    ]
