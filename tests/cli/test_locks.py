"""Waiting for another process's lock, and what a lock leaves behind."""

import fcntl
import json
import signal
from contextlib import contextmanager

import pytest
from caches import lookups, write
from tuning import LAYER, toy

SET = "cache set --units 24 7 k 1"
SHORT = {"TUNESCOPE_LOCK_TIMEOUT": "50ms"}


@pytest.fixture(autouse=True)
def cache(ts):
    write(ts.folder / "c.json", {"24": {"1": ["k", 0]}})


@contextmanager
def holding(path):
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def keys(ts):
    return sorted(key for _, _, key in lookups(ts.folder / "c.json"))


def assert_edit_is_kept(ts):
    assert keys(ts) == ["1"]
    ts.run("cache", "recover")
    assert keys(ts) == ["1", "7"]


@pytest.mark.parametrize("script", [SET, f"{SET}; cache save"])
def test_the_wait_has_a_deadline_and_keeps_the_edit(ts, script):
    with holding(ts.folder / "c.json.lock"):
        errors = ts.run("--cache", "c.json", "-c", script, env=SHORT, status=2).stderr
    assert "gave up waiting for c.json after 0.05 s" in errors and "cache recover" in errors
    assert_edit_is_kept(ts)


@pytest.mark.parametrize(
    ("script", "number"), [(SET, signal.SIGTERM), (f"{SET}; cache save", signal.SIGINT)]
)
def test_the_wait_says_so_and_a_signal_ends_it(ts, script, number):
    with holding(ts.folder / "c.json.lock"), ts.start("--cache", "c.json", "-c", script) as program:
        assert "Waiting for c.json, for up to 20 s" in program.stderr.readline()
        program.send_signal(number)
        assert program.wait() == 130
    assert_edit_is_kept(ts)


def test_a_lock_on_a_file_that_was_removed_meanwhile_does_not_count(ts):
    lock = ts.folder / "c.json.lock"
    with lock.open("a") as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        with ts.start(
            "--cache", "c.json", "-c", SET, env={"TUNESCOPE_LOCK_TIMEOUT": "2s"}
        ) as program:
            assert "Waiting" in program.stderr.readline()
            lock.unlink()
            with holding(lock):
                first.close()
                assert program.wait() == 2
    assert_edit_is_kept(ts)


def test_many_writers_lose_nothing_and_leave_no_lock_file(ts):
    def script(writer):
        return "; ".join(f"cache set --units 24 {writer}{i} k 0; cache save" for i in range(10))

    for program in [ts.start("--cache", "c.json", "-c", script(writer)) for writer in range(1, 7)]:
        errors = program.communicate()[1]
        assert program.returncode == 0, errors
    ts.run("cache", "merge", "c.json", "-o", "m.json")
    assert keys(ts) == sorted(["1", *map(str, range(10, 70))])
    assert sorted(path.name for path in ts.folder.iterdir()) == ["c.json", "m.json"]


def test_a_journals_lock_has_a_deadline(ts):
    (ts.folder / "c.json").unlink()
    with holding(ts.folder / "c.json.journal"):
        for words in (["trials"], ["tune", LAYER]):
            assert "gave up waiting for c.json.journal" in ts.error(*toy(*words), env=SHORT)


def test_the_devices_lock_has_a_deadline_and_fails_no_configuration(ts):
    (ts.folder / "c.json").unlink()
    ts.run(*toy("bench", LAYER, "--roofline", "off", "--duration", "1ms"))
    (lock,) = (ts.folder / "data" / "tunescope" / "locks").iterdir()
    with holding(lock):
        done = ts.run(*toy("tune", LAYER, "--trials", 1), env=SHORT, status=2)
    assert "gave up waiting for the device" in done.stdout + done.stderr
    lines = (ts.folder / "c.json.journal").read_text().splitlines()
    assert [json.loads(line)["status"] for line in lines] == []
