"""The journal: nothing is lost or repeated, and `trials` reads, exports and replays it."""

import csv
import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from tuning import (
    CONV,
    LAYER,
    OTHER_LAYERS,
    THREE_POINTS,
    change_records,
    journal,
    records,
    toy,
    wait_until,
    workers_of,
    write_layers,
)


def test_killed_at_random_moments_it_loses_nothing(ts):
    chance = random.Random(1)
    command = toy("--open", write_layers(ts, [LAYER, OTHER_LAYERS[0]]), "tune", "all")
    kept = []
    for kill in range(8):
        tuner = ts.start(*command, "--budget", "10m")
        # Every other kill may come while it starts, or reads its files.
        if kill % 2:
            wait_until(lambda known=kept: len(journal(ts)) > len(known) + 1)
        time.sleep(chance.uniform(0, 0.4))
        seen = journal(ts)
        tuner.kill()
        tuner.communicate()
        wait_until(lambda: not workers_of(ts), seconds=30)
        kept, earlier = journal(ts), kept
        assert kept[: len(seen)] == seen and kept[: len(earlier)] == earlier
        if (ts.folder / "c.json").exists():
            assert ts.json("--kernels", toy()[1], "cache", "lint", "c.json")["findings"] == []
            tried = {(line["layer"], line["index"]) for line in kept}
            assert {(record["layer"], record["index"]) for record in records(ts)} <= tried

    report = ts.json(*command, "--trials", 1)
    assert sum(layer["resumed"] for layer in report["layers"]) == len(kept) >= 8
    tried = [(line["layer"], line["index"]) for line in journal(ts)]
    assert len(set(tried)) == len(tried) == len(kept) + 2


def test_an_interrupt_keeps_what_was_found(ts):
    tuner = ts.start("--json", *toy("tune", LAYER, "--budget", "10m"))
    wait_until(lambda: len(journal(ts)) >= 2)
    tuner.send_signal(signal.SIGINT)
    output, _ = tuner.communicate(timeout=120)
    assert tuner.returncode == 130
    assert records(ts)[0]["index"] == json.loads(output)["layers"][0]["index"]
    assert not workers_of(ts)


def test_the_journal_restores_a_lost_cache_without_a_trial(ts):
    ts.run(*toy("tune", LAYER, *THREE_POINTS))
    (ts.folder / "c.json").unlink()
    (layer,) = ts.json(*toy("tune", LAYER, *THREE_POINTS))["layers"]
    assert (sum(layer["trials"].values()), layer["resumed"]) == (0, 3)
    assert records(ts)[0]["config"]["repeats"] == layer["config"]["repeats"] == 1


def test_two_tuners_on_one_cache_and_journal_lose_nothing(ts):
    layers = [LAYER, *OTHER_LAYERS[:3]]
    command = toy("--open", write_layers(ts, layers), "tune", "all", "--trials", 2, "--shard")
    tuners = [ts.start(*command, shard) for shard in ("1/2", "2/2")]
    for tuner in tuners:
        tuner.communicate(timeout=300)
    assert [tuner.returncode for tuner in tuners] == [0, 0]
    assert sorted(record["layer"] for record in records(ts)) == sorted(layers)
    assert len(journal(ts)) == 8


def test_damage_is_reported_and_the_rest_is_kept(ts):
    ts.run(*toy("tune", LAYER, *THREE_POINTS))
    path = ts.folder / "c.json.journal"
    first, second, third = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + b"\xff" + second + third[:-20])
    done = ts.run("--json", *toy("tune", LAYER, *THREE_POINTS))
    assert "torn last line" in done.stderr and "1 damaged line (2)" in done.stderr
    (layer,) = json.loads(done.stdout)["layers"]
    assert (layer["resumed"], layer["trials"]["ok"]) == (1, 2)
    listed = ts.json("trials", "--journal", path)
    assert listed["total"] == 3 and len(listed["notes"]) == 1


def test_a_file_that_is_no_journal_is_left_alone(ts):
    (ts.folder / "notes.txt").write_text("my only copy")
    assert "not a journal" in ts.error(*toy("tune", LAYER, "--journal", "notes.txt"))
    assert (ts.folder / "notes.txt").read_text() == "my only copy"


def test_verify_leaves_alone_a_file_that_is_no_journal(ts):
    ts.run(*toy("tune", LAYER, "--trials", 1))
    change_records(ts, time_us=0.1, spread_us=0)
    (ts.folder / "notes.txt").write_text("my only copy")
    done = ts.run(*toy("cache", "verify", "c.json", "--journal", "notes.txt"), status=1)
    assert f"slower: {LAYER}\n  toy #800: " in done.stdout and "1 entry for" in done.stdout
    assert "not a journal" in done.stderr
    assert (ts.folder / "notes.txt").read_text() == "my only copy"


def test_only_the_trial_that_froze_the_machine_twice_is_blamed(ts, fixtures):
    kernels = shutil.copytree(fixtures / "kernels" / "faulty", ts.folder / "kernels")
    shutil.copy(kernels / "hangs.json", kernels / "hangs_too.json")
    options = ("--kernels", kernels, "--cache", "c.json", "tune", CONV, "--workers", 2)
    options += ("--timeout", "10m", "--budget", "10m")
    marks = ts.folder / "c.json.journal.underway"
    this_boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    for boot, at_once in (("first", 2), ("second", 1)):
        tuner = ts.start(*options, "--kernel", "hangs", "--kernel", "hangs_too")
        wait_until(lambda count=at_once: len(list(marks.glob(f"*-{this_boot}"))) >= count)
        time.sleep(0.2)
        tuner.kill()
        tuner.communicate()
        left = list(marks.glob(f"*-{this_boot}"))
        assert len(left) == at_once
        for mark in left:
            mark.rename(str(mark).replace(this_boot, boot))
            blamed = json.loads(Path(str(mark).replace(this_boot, boot)).read_text())["kernel"]
    for _ in range(2):
        done = ts.run(*options, "--kernel", blamed, status=1)
        assert "froze" in done.stdout
    assert [(line["kernel"], line["status"]) for line in journal(ts)] == [(blamed, "crashed")]
    assert len(list(marks.iterdir())) == 1


@pytest.mark.parametrize("name", ["c.json", "c.json.journal"])
def test_a_file_that_goes_bad_during_a_run_ends_it(ts, name):
    tuner = ts.start(*toy(), stdin=subprocess.PIPE)
    print(f"tune '{LAYER}' --budget 10m --background; tune pause", file=tuner.stdin, flush=True)
    wait_until((ts.folder / "c.json.journal").exists)
    (ts.folder / "folder").mkdir()
    (ts.folder / "link").symlink_to("folder")
    (ts.folder / "link").rename(ts.folder / name)
    _, complaint = tuner.communicate("try tune resume; wait\n", timeout=300)
    assert tuner.returncode == 2 and f" {name}: " in complaint


def test_a_full_disk_ends_the_run(ts):
    message = ts.error(*toy("tune", LAYER, "--journal", "/dev/full"))
    assert message == "can't write the journal /dev/full: No space left on device"


def line(**fields):
    usual = dict(journal=1, at="2026-01-01T00:00:00Z", device="d", driver="1.5", layer=LAYER)
    usual |= dict(kernel="k", fingerprint="00e5", index=0, config={"tile": 1}, status="ok")
    times = {} if "status" in fields else dict(time_us=5, samples_us=[4, 5, 6])
    return usual | times | fields


@pytest.fixture
def recorded(ts):
    lines = [
        line(),
        line(index=1, config={"tile": 2}, time_us=3),
        line(kernel="=cmd()", status="wrong", reason='-1 is "off",\nby far', config={"n": -4}),
        line(layer=OTHER_LAYERS[0], status="timeout", reason="hung"),
    ]
    (ts.folder / "j").write_text("".join(json.dumps(each) + "\n" for each in lines))
    return ("--journal", "j")


def test_trials_filters_and_sorts(ts, recorded):
    def listed(*words):
        return [(t["status"], t["index"]) for t in ts.json("trials", *recorded, *words)["trials"]]

    assert listed("--limit", 2) == [("ok", 1), ("ok", 0)]
    assert listed("--status", "failed", "--sort", "newest") == [("timeout", 0), ("wrong", 0)]
    assert listed(f"{OTHER_LAYERS[0]} layout=any") == [("timeout", 0)]
    assert listed("--kernel", "=*") == [("wrong", 0)]
    assert "4 trials in j: 2 ok, 1 wrong, 1 timeout" in ts.text("trials", *recorded)


def test_trials_prints_each_time_and_spread(ts):
    lines = [line(time_us=1250, spread_us=2.5, index=7), line(time_us=2000)]
    (ts.folder / "j").write_text("".join(json.dumps(each) + "\n" for each in lines))
    rows = ts.text("trials", "--journal", "j", "--limit", 1).splitlines()
    assert rows[2].split() == ["1.25", "ms", "2.50", "µs", "k", "#7", "tile=1"]
    assert rows[3] == "2 trials in j: 2 ok (--limit 0 lists them all)"


def test_replay_gives_the_share_of_successes_and_the_gaps(ts):
    """A run of one trial ends on any of the points, each as likely."""
    times = [10, 10.4, 12, 12, 12, 12, 15, 15]
    lines = [line(config={"a": a}, time_us=time_us) for a, time_us in enumerate(times)]
    (ts.folder / "j").write_text("".join(json.dumps(each) + "\n" for each in lines))
    words = ("trials", "replay", "j", "--strategy", "random", "--share", "13%", "--seeds")
    ends = [
        ts.json(*words, 1, "--seed", seed)["spaces"][0]["strategies"][0]["worst_gap"]
        for seed in range(1, 21)
    ]
    assert set(ends) == {0, 0.04, 0.2, 0.5}
    share = sum(gap <= 0.05 for gap in ends) / 20
    (result,) = ts.json(*words, 20)["spaces"][0]["strategies"]
    assert result == dict(strategy="random", success_share=share, median_gap=0.2, worst_gap=0.5)
    rows = ts.text(*words, 20).splitlines()
    assert rows[2] == "  8 points, 2 near the best (10.0 µs); 1 trial a run"
    assert rows[4].split() == ["random", f"{share:.0%}", "+20.0%", "+50.0%"]
    assert rows[-1] == "A success ends within 5% of the best; 20 runs each."


def test_trials_needs_no_readable_cache_and_never_exports_over_one(ts, recorded):
    (ts.folder / "c.json").write_text("<<<<<<< ours")
    assert "there is no journal" in ts.error("--cache", "c.json", "trials")
    (ts.folder / "j").rename(ts.folder / "c.json.journal")
    assert ts.json("--cache", "c.json", "trials", "--status", "Wrong,timeout")["total"] == 2
    export = ("--cache", "c.json", "trials", "export")
    assert "would replace a tuned cache" in ts.error(*export, "-o", "c.json")
    assert "needs -o" in ts.error(*export)
    assert ts.json(*export, "-o", "T.JSON")["format"] == "t4"


def test_names_stay_text_in_csv(ts, recorded):
    ts.run("trials", "export", *recorded, "-o", "t.csv")
    with open(ts.folder / "t.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["time_us"] for row in rows] == ["5", "3", "", ""]
    wrong = rows[2]
    assert (wrong["kernel"], wrong["reason"]) == ("'=cmd()", '\'-1 is "off",\nby far')
    assert (wrong["fingerprint"], wrong["driver"], wrong["config.n"]) == ("'00e5", "'1.5", "-4")
    assert "would replace its input j" in ts.error("trials", "export", *recorded, "-o", "./j")


def test_t4_has_every_trial_in_milliseconds(ts, recorded):
    ts.run("trials", "export", *recorded, "-o", "t.json")
    results = json.loads((ts.folder / "t.json").read_text())["results"]
    assert [r["invalidity"] for r in results] == ["correct", "correct", "correctness", "timeout"]
    assert results[0]["measurements"] == [{"name": "time", "value": 0.005, "unit": "ms"}]
    assert results[0]["configuration"] == {"tile": 1, "layer": LAYER, "kernel": "k"}


def test_t4_validates_against_its_schema(ts, recorded, shared):
    jsonschema = pytest.importorskip("jsonschema")
    ts.run(*toy("tune", LAYER, "--trials", 1, *recorded))
    ts.run("trials", "export", *recorded, "--format", "t4", "-o", "t4")
    export = json.loads((ts.folder / "t4").read_text())
    assert len(export["results"]) == 5
    schema = json.loads((shared / "bench" / "t4-results-schema.json").read_text())
    jsonschema.validate(export, schema)


def test_a_recording_replays_as_its_journal_does(ts):
    lines = [
        line(config={"a": a, "b": 2**b}, time_us=10 + abs(a - 7) + abs(b - 3) * 2)
        for a in range(20)
        for b in range(10)
    ]
    (ts.folder / "j").write_text("".join(json.dumps(each) + "\n" for each in lines))
    ts.run("trials", "export", "--journal", "j", "--format", "recording", "-o", "r.json")
    no_driver = {"OCL_ICD_VENDORS": str(ts.folder / "none")}
    report = ts.json("trials", "replay", "j", "r.json", "--seeds", 10, env=no_driver)
    space, from_recording = report["spaces"]
    assert space == from_recording
    assert (space["points"], space["trials"], space["best_us"]) == (200, 20, 10)
    guided, by_chance = space["strategies"]
    assert guided["success_share"] > by_chance["success_share"]

    for tenth in ("10%", "10", "0.1"):
        shown = ts.text("trials", "replay", "j", "--seeds", 1, "--share", tenth)
        assert "200 points, 1 near the best (10.0 µs); 20 trials a run" in shown
    whole = ts.text("trials", "replay", "j", "--share", "100%", "--strategy", "exhaustive")
    assert whole.splitlines()[4].split() == ["exhaustive", "100%", "+0.0%", "+0.0%"]

    text = (ts.folder / "r.json").read_text()
    renamed = json.loads(text.replace('"name":"a"', '"name":"z"'))
    (ts.folder / "sorted.json").write_text(json.dumps(renamed, sort_keys=True))
    assert ts.json("trials", "replay", "sorted.json", "--seeds", 10)["spaces"] == [space]
    old = renamed["spaces"][0]
    old["tunables"] = {tunable["name"]: tunable["values"] for tunable in old["tunables"]}
    (ts.folder / "old.json").write_text(json.dumps(renamed | {"recording": 1}))
    assert ts.json("trials", "replay", "old.json", "--seeds", 10)["spaces"] == [space]
    (ts.folder / "old.json").write_text(json.dumps(renamed | {"recording": 1}, sort_keys=True))
    assert "members sorted" in ts.error("trials", "replay", "old.json")

    (ts.folder / "r.json").write_text(text.replace("[199,", "[200,"))
    assert "r.json:2" in ts.error("trials", "replay", "r.json")
    (ts.folder / "empty").touch()
    assert "no trial to replay" in ts.error("trials", "replay", "empty")
