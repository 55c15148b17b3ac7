"""The worker is a program of its own, which tunescope finds from where it is itself."""

import shutil
import signal
import subprocess

import pytest
from paths import PROGRAM

WORKER = PROGRAM.with_name("tunescope-worker")
pytestmark = pytest.mark.skipif(
    not PROGRAM.with_name("build.ninja").exists(), reason="the program is not in a build folder"
)


@pytest.fixture
def folder(ts):
    """Holds a copy of the program, which `ts` runs through a link."""
    folder = ts.folder / "à part" / "bin"
    folder.mkdir(parents=True)
    (ts.folder / "link").symlink_to(shutil.copy(PROGRAM, folder))
    ts.program = str(ts.folder / "link")
    return folder


def test_two_copied_files_work(ts, folder):
    shutil.copy(WORKER, folder)
    assert ts.json("devices")["devices"][0]["compute_units"] > 0


def test_a_missing_worker_is_named(ts, folder):
    assert f"tunescope-worker is neither in {folder} nor in ../libexec" in ts.error("devices")


def test_a_worker_of_another_build_is_refused(ts, folder):
    stamp = subprocess.run([WORKER], capture_output=True).stderr.split()[5].rstrip(b",")
    other = WORKER.read_bytes().replace(stamp, stamp[:-16] + b"0" * 16)
    (folder / WORKER.name).write_bytes(other)
    assert f"can't run {folder / WORKER.name}: Permission denied" in ts.error("devices")
    (folder / WORKER.name).chmod(0o755)
    assert f"{folder / WORKER.name} is of another build" in ts.error("devices")


def test_a_session_survives_the_removal_of_both(ts, folder):
    shutil.copy(WORKER, folder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([ts.program, "--json"], env=ts.env, text=True, **pipes) as session:
        print("devices", file=session.stdin, flush=True)
        assert session.stdout.read(1) == "{"
        shutil.rmtree(folder)
        print("bench 'activation in=1x4x4x4 act=relu' --roofline off", file=session.stdin)
        session.stdin.close()
        assert '"status":"ok"' in "".join(session.stdout.read().split())
    assert session.returncode == 0


def test_a_crash_has_its_signal_though_the_parent_ignores_sigchld(ts, fixtures):
    words = ["--kernels", fixtures / "kernels" / "faulty", "--force", "crashes", "bench"]
    done = subprocess.run(
        [ts.program, *words, "conv in=1x4x5x5 out=4 k=1"],
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        env=ts.env | {"ASAN_OPTIONS": "handle_segv=0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "crashed: Segmentation fault (signal 11)" in done.stdout


def test_it_needs_no_terminal_library():
    libraries = subprocess.check_output(["ldd", WORKER], text=True)
    assert "libcjson" in libraries and "curses" not in libraries and "readline" not in libraries
