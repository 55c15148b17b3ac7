"""What the machine and the environment are like: its folders, its cores, its processes."""

import json
import os
import signal
import stat

import pytest
from tuning import LAYER, change_records, journal, records, toy, wait_until, workers_of

BIDI = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
ONE_POINT = ("--config", "spare=0,extra=0", "--trials", 1)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("value", ["relative", "./relative", ""])
def test_a_relative_data_home_is_ignored_and_new_folders_are_private(ts, fixtures, value):
    home = ts.folder / "home"
    home.mkdir()
    home.chmod(0o755)
    profile = fixtures / "profiles" / "gpu.json"
    env = {"XDG_DATA_HOME": value, "HOME": str(home)}
    ts.run("--device", profile, "cache", "set", "--units", 2, LAYER, "fc_ref", -1, env=env)
    (cache,) = ts.folder.rglob("*.json")
    assert cache.parent == home / ".local" / "share" / "tunescope"
    assert [mode(folder) for folder in cache.parents[:4]] == [0o700, 0o700, 0o700, 0o755]


def test_a_users_own_folder_follows_the_umask(ts):
    with ts.start("kernel", "new", "k", "--kind", "fc", "--dir", "a/b", umask=0o022) as program:
        program.communicate()
    assert mode(ts.folder / "a") == mode(ts.folder / "a" / "b") == 0o755


@pytest.mark.parametrize("variable", ["POCL_MAX_PTHREAD_COUNT", "POCL_PTHREAD_MIN_THREADS"])
@pytest.mark.parametrize("more", [{}, {"POCL_AFFINITY": "1"}])
def test_pocl_may_have_more_threads_than_there_are_cores(ts, variable, more):
    threads = os.cpu_count() + 3
    (device,) = ts.json("devices", env={variable: str(threads)} | more)["devices"]
    assert device["compute_units"] == threads


def test_a_stopped_worker_is_replaced_and_its_configuration_not_blamed(ts):
    words = toy("--json", "tune", LAYER, "--trials", 3, "--timeout", "500ms")
    with ts.start(*words, env={"TUNESCOPE_WORKERS": "1"}) as program:
        wait_until(lambda: journal(ts))
        for worker in workers_of(ts):
            os.kill(worker, signal.SIGSTOP)
        output, errors = program.communicate(timeout=120)
    assert program.returncode == 0, errors
    counts = json.loads(output)["layers"][0]["trials"]
    assert (counts["timeout"], counts["ok"] >= 2) == (0, True)


def test_times_that_a_broken_clock_stored_are_measured_again(ts):
    ts.run(*toy("tune", LAYER, *ONE_POINT))
    change_records(ts, time_us=1e-5, spread_us=0)
    lines = [line | {"time_us": 1e-5} for line in journal(ts)]
    (ts.folder / "c.json.journal").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "1e-05" not in ts.text("--json", *toy("-c", f"explain '{LAYER}'; layers; trials"))
    row = ts.json(*toy("tune", LAYER, *ONE_POINT))["layers"][0]
    assert min(row["time_us"], row["default_time_us"], records(ts)[0]["time_us"]) > 0.1


@pytest.mark.parametrize("manner", [[], ["--json"]])
def test_bidirectional_controls_are_escaped(ts, fixtures, manner):
    name = f"שם{BIDI}x"
    (ts.folder / f"{name}.layers").write_text(f"{name}: {LAYER}\n")
    (ts.folder / "c.json").write_text(json.dumps({"24": {name: [name, 0]}}))
    profile = json.loads((fixtures / "profiles" / "gpu.json").read_text())
    (ts.folder / "p.json").write_text(json.dumps(profile | {"name": name}))
    script = f"""open {name}.layers; layers; explain 1; device show; cache list; cache lint
        history; open missing{name}.layers; {name}"""
    words = ("--device", "p.json", "--cache", "c.json", "--keep-going", *manner, "-c", script)
    done = ts.run(*words, status=2)
    assert not set(BIDI) & set(done.stdout + done.stderr)
    if manner:
        assert json.loads(done.stdout.splitlines()[1])["layers"][0]["name"] == name
    else:
        assert r"שם\xd8\x9c\xe2\x80\x8e" in done.stdout
