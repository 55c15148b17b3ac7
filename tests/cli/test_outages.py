"""A failure of the machine is no fact about a configuration; a kernel's own is paid for twice."""

import json
import os
import signal

import pytest
from tuning import (
    CONV,
    LAYER,
    THREE_POINTS,
    TOY,
    copy_toy,
    edit,
    journal,
    records,
    toy,
    wait_until,
    workers_of,
)

OUTAGE = {"POCL_EXTRA_BUILD_FLAGS": "-DOUTAGE"}


def write_journal(ts, lines, end="\n"):
    (ts.folder / "c.json.journal").write_text("".join(json.dumps(line) + end for line in lines))


def failed(line, status, reason="it failed", **members):
    times = ("time_us", "spread_us", "samples_us")
    line = {name: value for name, value in line.items() if name not in times}
    return line | dict(status=status, reason=reason, log="", **members)


def tune(ts, *words, kernels=TOY, **options):
    command = toy("tune", LAYER, *(words or THREE_POINTS), "--budget", "10m", kernels=kernels)
    return ts.json(*command, **options)["layers"][0]


def sound_lines(ts):
    """The journal's lines by their repeats, from a run whose cache is then lost."""
    tune(ts)
    (ts.folder / "c.json").unlink()
    return {line["config"]["repeats"]: line for line in journal(ts)}


@pytest.mark.parametrize("fault", ["__builtin_trap();", "return;"])
def test_an_outage_of_several_runs_leaves_no_trace(ts, fault):
    kernels = copy_toy(ts)
    edit(kernels / "toy.cl", "    int f =", f"#ifdef OUTAGE\n{fault}\n#endif\n    int f =")
    for _ in range(2):
        assert tune(ts, kernels=kernels, env=OUTAGE, status=1)["trials"]["ok"] == 0
    layer = tune(ts, kernels=kernels)
    assert (layer["trials"]["ok"], layer["resumed"], layer["failures"]) == (3, 0, [])
    assert records(ts)[0]["config"]["repeats"] == 1


def test_an_outage_leaves_a_tuned_cache_as_it_was(ts):
    kernels = copy_toy(ts)
    edit(kernels / "toy.cl", "    int f =", "#ifdef OUTAGE\n__builtin_trap();\n#endif\n    int f =")
    tune(ts, kernels=kernels)
    before = (ts.folder / "c.json").read_bytes()
    assert "entry stays" in tune(ts, kernels=kernels, env=OUTAGE, status=1)["problem"]
    assert (ts.folder / "c.json").read_bytes() == before
    layer = tune(ts, kernels=kernels)
    assert (layer["entry"], layer["config"]["repeats"], layer["failures"]) == ("kept", 1, [])


def test_one_trial_decides_the_repeated_failures_of_its_cause(ts):
    """As after a linker that was missing for two runs, with no variable changed."""
    kernels = copy_toy(ts)
    edit(kernels / "toy.cl", "float sum", "flout sum")
    for new in (3, 0, 0):
        layer = tune(ts, kernels=kernels, status=1)
        assert (layer["trials"]["build_failed"], layer["resumed"]) == (new, 3 - new)
    lines = journal(ts)
    assert [line.get("confirmed") for line in lines] == [None] * 3 + [True] * 3

    tune(ts, "--trials", 1)
    fingerprint = journal(ts)[-1]["fingerprint"]
    write_journal(ts, [line | dict(fingerprint=fingerprint) for line in lines])
    layer = tune(ts)
    assert (layer["trials"]["ok"], layer["resumed"], layer["config"]["repeats"]) == (3, 0, 1)


@pytest.mark.parametrize("status", ["build_failed", "launch_failed", "crashed", "timeout"])
def test_an_old_journal_and_the_winner_that_it_left_heal(ts, status):
    """The lines have only what the first release wrote, and the best configuration failed."""
    lines = sound_lines(ts)
    write_journal(ts, [lines[300]])
    tune(ts, "--config", "spare=0,extra=0,repeats=300")
    assert records(ts)[0]["config"]["repeats"] == 300
    write_journal(ts, [failed(lines[1000], status), failed(lines[1], status), lines[300]], "\r")
    layer = tune(ts)
    assert (layer["trials"]["ok"], layer["resumed"], layer["failures"]) == (2, 1, [])
    assert records(ts)[0]["config"]["repeats"] == 1


def test_a_wrong_result_is_not_given_another_chance(ts):
    lines = sound_lines(ts)
    write_journal(ts, [lines[1000], lines[1], lines[300], failed(lines[1], "wrong")])
    layer = tune(ts)
    assert (sum(layer["trials"].values()), layer["config"]["repeats"]) == (0, 300)


def test_a_hang_is_tried_twice_and_again_only_with_more_time(ts, fixtures):
    command = (
        "--kernels",
        fixtures / "kernels" / "faulty",
        "--force",
        "hangs",
        "--cache",
        "c.json",
    )
    for timeout in ("0.2s", "0.2s", "0.2s", "0.1s", "0.3s", "0.3s"):
        ts.run(*command, "tune", CONV, "--timeout", timeout, "--budget", "10m", status=1)
    tried = [(line["timeout_seconds"], line.get("confirmed")) for line in journal(ts)]
    assert tried == [(0.2, None), (0.2, True), (0.3, True)]


def test_a_killed_worker_fails_no_trial(ts, fixtures):
    command = (
        "--kernels",
        fixtures / "kernels" / "faulty",
        "--force",
        "hangs",
        "--cache",
        "c.json",
    )
    tuner = ts.start(*command, "tune", CONV, "--timeout", "10m", "--budget", "10m")

    def spinning():
        """A worker that has used a second, and so is past opening the device."""
        for worker in workers_of(ts):
            with open(f"/proc/{worker}/stat") as stat:
                if int(stat.read().rsplit(")", 1)[1].split()[11]) > os.sysconf("SC_CLK_TCK"):
                    return worker
        return None

    wait_until(lambda: (ts.folder / "c.json.journal.underway").exists() and spinning())
    killed = spinning()
    os.kill(killed, signal.SIGKILL)
    wait_until(lambda: tuner.poll() is not None or set(workers_of(ts)) - {killed})
    tuner.send_signal(signal.SIGINT)
    tuner.communicate(timeout=120)
    assert (tuner.returncode, journal(ts)) == (130, [])
