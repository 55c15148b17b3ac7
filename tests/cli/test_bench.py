"""`bench`: its figures, its options, failing kernels, baselines and its workers."""

import fcntl
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from tuning import wait_until

SMALL = "conv in=1x3x6x5 out=4 k=3 pad=1"
QUICK = ("--roofline", "off", "--duration", "1ms")


@pytest.fixture
def faulty(fixtures):
    return ("--device", "cpu", "--kernels", fixtures / "kernels" / "faulty")


def test_figures_follow_from_the_time_and_the_roofline_is_remembered(ts, faulty):
    answer = ts.json(*faulty, "bench", SMALL, "--kernel", "sound", "--duration", "1ms")
    row, roofline = answer["layers"][0], answer["roofline"]
    assert (row["layer"], row["kernel"], row["index"]) == (SMALL, "sound", -1)
    flops, least_bytes = 2 * 120 * 27, 4 * (90 + 108 + 4 + 120)
    assert row["gflops"] == pytest.approx(flops / row["time_us"] / 1e3, rel=1e-4)
    assert row["gb_per_s"] == pytest.approx(least_bytes / row["time_us"] / 1e3, rel=0.02)
    rates = row["gflops"] / roofline["gflops"], row["gb_per_s"] / roofline["gb_per_s"]
    assert row["roofline_share"] == pytest.approx(
        max(*rates, roofline["launch_us"] / row["time_us"]), rel=1e-3
    )
    (file,) = (ts.folder / "data" / "tunescope" / "rooflines").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"gflops": 12345}))
    assert "12345 GFLOP/s" in ts.text(*faulty, "bench", SMALL, "--kernel", "sound")


def test_many_layers_keep_their_order_and_a_failure_stops_no_other(ts, faulty):
    layers = [f"a: {SMALL}", "b: fc in=1x8 out=4", f"c: {SMALL}", f"d: {SMALL} bias=no"]
    (ts.folder / "net.layers").write_text("\n".join(layers))
    words = (*faulty, "--open", "net.layers", "bench", "all", "--kernel", "sound", *QUICK)
    a, b, c, d = ts.json(*words, status=1)["layers"]
    assert [row["name"] for row in (a, b, c, d)] == list("abcd")
    assert a["time_us"] == c["time_us"] > 0 and d["time_us"] > 0
    assert (b["status"], b["time_us"]) == ("unusable", None)
    assert "not a kernel for fc" in b["reason"]


@pytest.mark.parametrize(
    ("kernel", "status", "words"),
    [
        ("no_build", "build_failed", "undeclared_name"),
        ("crashes", "crashed", "crashed"),
        ("writes_past_end", "wrong", "out of bounds"),
        ("wrong_border", "wrong", "f=3 y=4 x=4"),
    ],
)
def test_a_bad_kernel_gets_a_reason_and_no_time(ts, faulty, kernel, status, words):
    row = ts.json(*faulty, "--force", kernel, "bench", SMALL, status=1)["layers"][0]
    assert (row["status"], row["time_us"]) == (status, None)
    done = ts.run(*faulty, "--force", kernel, "bench", SMALL, status=1)
    assert words in row["reason"] and words in done.stdout
    assert "generated" not in done.stderr
    assert not list(ts.folder.glob("core*"))


def test_a_forced_kernel_that_cant_take_the_layer(ts, faulty):
    words = (*faulty, "--force", "sound", "bench", f"{SMALL} layout=byxf")
    row = ts.json(*words, status=1)["layers"][0]
    assert row["kernel"] is None
    assert {reason["kernel"] for reason in row["reasons"]} == {"sound"}
    assert "byxf" in ts.text(*words, status=1)


def test_what_cant_be_run_says_why(ts):
    assert "no source" in ts.error("--catalog", "cldnn", "bench", SMALL)
    assert "conv_ref" in ts.error("bench", SMALL, "--kernel", "conv_reff")
    assert any(map(str.isdigit, ts.error("bench", "conv in=4096x512x512x512 out=512 k=1")))
    assert "--baseline" in ts.error("bench", SMALL, "--max-regression", "5%")


def test_baseline(ts, faulty):
    def judge(time_us, *options, status):
        row = saved["layers"][0] | {"time_us": time_us}
        (ts.folder / "base.json").write_text('{"other": 1}\n' + json.dumps({"layers": [row]}))
        return ts.json(*words, "--baseline", "base.json", *options, status=status)["layers"][0]

    words = (*faulty, "bench", "conv in=1x16x24x24 out=16 k=3", "--kernel", "sound", *QUICK)
    saved = ts.json(*words)
    assert judge(1e9, status=0)["change"] < 0
    assert judge(0.06, "--max-regression", "5%", status=1)["regressed"]
    assert not judge(0.06, "--max-regression", "1e15%", status=0)["regressed"]

    for impossible in (0, 0.001, -3):
        rows = [saved["layers"][0], {"name": "other", "time_us": impossible}]
        (ts.folder / "broken.json").write_text(json.dumps({"layers": rows}))
        assert f"{impossible} us of 'other'" in ts.error(*words, "--baseline", "broken.json")
    assert "none of these layers" in ts.error("bench", SMALL, "--baseline", "base.json")
    assert "percentage" in ts.error(*words, "--baseline", "base.json", "--max-regression", "x")
    for content, cause in (("{}", "no timed layers"), ('{"layers": [', "invalid JSON")):
        (ts.folder / "base.json").write_text(content)
        assert cause in ts.error(*words, "--baseline", "base.json")


def status_fields(pid):
    """Those of /proc/PID/stat after the name; empty for a process that has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [] if fields[0] == "Z" else fields


def spinning_worker(parent):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        fields = status_fields(pid)
        if fields and int(fields[1]) == parent and int(fields[11]) > os.sysconf("SC_CLK_TCK") * 0.8:
            return int(pid)
    return None


@pytest.mark.parametrize(
    ("ending", "suspended"),
    [(signal.SIGINT, False), (signal.SIGKILL, False), (signal.SIGKILL, True)],
)
def test_no_worker_is_left_behind(ts, faulty, ending, suspended):
    with ts.start(*faulty, "bench", SMALL, "--kernel", "hangs", "--timeout", "5m") as program:
        try:
            wait_until(lambda: spinning_worker(program.pid))
            worker = spinning_worker(program.pid)
            assert os.getpgid(worker) == worker
            assert "libpocl" not in Path(f"/proc/{program.pid}/maps").read_text()
            status = Path(f"/proc/{worker}/status").read_text()
            blocked = int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16)
            assert blocked >> (signal.SIGTERM - 1) & 1, "Slurm's signal would pass for a crash"
            if suspended:
                os.kill(worker, signal.SIGSTOP)
            program.send_signal(ending)
            assert program.wait(60) == (130 if ending == signal.SIGINT else -ending)
        finally:
            program.kill()
    wait_until(lambda: not status_fields(worker))


def test_timing_waits_for_another_process(ts, faulty):
    words = (*faulty, "bench", SMALL, "--kernel", "sound", *QUICK)
    ts.run(*words)
    (path,) = (ts.folder / "data" / "tunescope" / "locks").iterdir()
    with path.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        program = ts.start(*words)
        with pytest.raises(subprocess.TimeoutExpired):
            program.wait(2)
    program.communicate(timeout=120)
    assert program.returncode == 0
