"""The first SIGINT or SIGTERM ends a command with status 130, whatever it is doing."""

import json
import os
import signal

import pytest
from paths import FIXTURES
from tuning import wait_until, write_layers

GPU = FIXTURES / "profiles" / "gpu.json"
SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])


def silent_pipe(ts, name):
    """Gives a function that waits for the pipe's reader, and then keeps it waiting."""
    os.mkfifo(ts.folder / name)
    return lambda: (ts.folder / name).open("w")


def threads(process):
    return len(os.listdir(f"/proc/{process.pid}/task"))


def interrupt(process, number):
    process.send_signal(number)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 130
    assert json.loads(output.splitlines()[-1])["error"]["code"] == "interrupted"


@SIGNALS
@pytest.mark.parametrize("command", [["layers"], ["compare", GPU, GPU]])
def test_a_long_list_is_given_up(ts, number, command):
    layers = write_layers(ts, ["conv in=1x64x56x56 out=64 k=3 pad=1 layout=any"] * 20000)
    process = ts.start("--json", "--device", GPU, "--open", layers, stdin=-1)
    print("jobs", file=process.stdin, flush=True)
    process.stdout.readline()
    print(*(f"'{word}'" for word in command), file=process.stdin, flush=True)
    wait_until(lambda: threads(process) > 1, pause=0.001)
    interrupt(process, number)


@SIGNALS
@pytest.mark.parametrize("name", ["pipe.layers", "pipe.onnx"])
def test_opening_a_file_is_given_up(ts, number, name):
    meet_reader = silent_pipe(ts, name)
    process = ts.start("--json", "open", name)
    with meet_reader():
        interrupt(process, number)


@pytest.mark.parametrize("command", ["stats", "list", "lint", "open"])
def test_reading_a_cache_is_given_up_in_the_shell(ts, command):
    meet_reader = silent_pipe(ts, "pipe.json")
    process = ts.start("--json", "--shell", stdin=-1)
    print(f"cache {command} pipe.json", file=process.stdin, flush=True)
    with meet_reader():
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.readline())["error"]["code"] == "interrupted"
        assert json.loads(process.communicate("jobs\n", timeout=120)[0]) == {"jobs": []}


def test_a_command_that_holds_the_main_thread_is_given_up(ts):
    meet_reader = silent_pipe(ts, "pipe.json")
    process = ts.start("--json", "device", "pipe.json")
    with meet_reader():
        interrupt(process, signal.SIGTERM)


@pytest.mark.parametrize("line", ["open pipe.layers", "--open pipe.layers layers"])
def test_the_shell_goes_on_with_what_was_open(ts, line):
    meet_reader = silent_pipe(ts, "pipe.layers")
    process = ts.start("--json", "--device", GPU, "--open", "example:resnet50", "--shell", stdin=-1)
    print(line, file=process.stdin, flush=True)
    with meet_reader():
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.readline())["error"]["code"] == "interrupted"
        output = process.communicate("layers\n", timeout=120)[0]
    assert process.returncode == 0 and json.loads(output)["layers"][0]["name"] == "conv1"


def test_queries_leave_the_numbers_of_jobs_alone(ts):
    script = "open example:resnet50; layers; explain 1; wait --for 1ms --background"
    assert "[1] started: wait" in ts.run("--device", GPU, "-c", script).stderr
