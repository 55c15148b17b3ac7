"""Scripts: their flow, their spelling, and how they end."""

import json
import os
import resource
import shlex
import signal
import subprocess
import time

import pytest
from networks import Onnx

EDIT = "cache set --units 24 1 some_kernel 0"


@pytest.fixture
def profile(fixtures):
    return ["--device", fixtures / "profiles/gpu.json"]


SCRIPT = "mode\n\n# a comment; not a command\nallow nothing\ncatalog cldnn\n"


def test_a_script_stops_at_the_first_no_and_names_its_line(ts):
    (ts.folder / "script").write_text(SCRIPT)
    done = ts.run("-f", "script", status=1)
    assert "script:4" in done.stderr and "cldnn" not in done.stdout
    assert "stdin:2: unknown command" in ts.run(stdin="mode\nnonsense\nmode\n", status=2).stderr


def test_try_and_keep_going(ts):
    assert "cldnn" in ts.text(stdin=SCRIPT.replace("allow", "try allow"))
    assert "cldnn" in ts.text("--keep-going", stdin=SCRIPT, status=1)
    assert ts.text("-c", "try nonsense; mode; quit; mode").count("default") == 1


CLEAN = """\
# A first line that is a comment.
open 'mon réseau.layers'
try allow nothing
layer set 'tête 1' \\
  out=3 --json
"""
SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "blank lines": CLEAN.replace("\nt", "\n\n \t\nt") + "\n\n",
    "tabs": CLEAN.replace(" '", "\t'").replace("\n", "\n\t"),
    "stray spaces": CLEAN.replace("g\n", "g  \n  ").replace("layer set", "layer   set"),
    "upper case": CLEAN.replace("open", "Open")
    .replace("try allow", "TRY ALLOW")
    .replace("layer set", "LAYER SET")
    .replace("out=3 --json", "OUT=3 --JSON"),
    "backslashes": CLEAN.replace("'mon réseau.layers'", "mon\\ réseau.layers"),
}


@pytest.mark.parametrize("script", SPELLINGS.values(), ids=SPELLINGS)
def test_scripts_as_people_save_them(ts, script):
    (ts.folder / "mon réseau.layers").write_text("tête 1: fc in=1x8 out=2\n")
    (ts.folder / "my script").write_bytes(script.encode())
    for output in (ts.text("-f", "my script"), ts.text("-c", script), ts.text(stdin=script)):
        answer = json.loads(output.splitlines()[-1])
        assert (answer["name"], answer["spec"]) == ("tête 1", "fc in=1x8 out=3")


@pytest.mark.parametrize(
    "script, message",
    [
        ("m\0o\0d\0e\0", "stdin:1: the script holds NUL bytes"),
        ("mode\r\rmode\u00a0disabled\r", "stdin:3: unknown command"),
        ("mode\u00a0disabled", "no-break space"),
        ("layer add a\u00a0fc in=1x8 out=2", "no-break space"),
        ("mode \\ \n disabled", "a backslash must be the last character"),
        ("mode\r\nmode 'a\r\nb\r\n", "stdin:2: a quote is never closed"),
    ],
)
def test_a_script_that_is_misspelt_unseen_names_the_cause(ts, script, message):
    assert message in ts.error(stdin=script)


def test_a_command_may_be_as_long_as_its_limit(ts):
    longest = "complete '' " + "x" * (2**20 - len("complete  "))
    assert ts.json(stdin=longest)["matches"] == []
    assert "longer than 1 MiB" in ts.error(stdin=longest + "x\n")


def test_a_saved_history_replays(ts, profile):
    edits = "open example:resnet50; layer rm 1 fc1000; layer set 1 out=16 'act=leaky:0.5'; "
    edits += "try layer rm nothing; try allow nothing; deny 'conv_*'; allow all; "
    first = ts.objects(*profile, "-c", edits + "layers; history save saved")[-2]
    assert len(first["layers"]) == 52
    assert ts.json("-f", "saved") == first


def test_a_history_keeps_awkward_words(ts):
    first = ts.text("-c", "layer add 'l'\\''é; \"~/\\' fc in=1x8 out=2; history save 'my saved'")
    assert ts.text("-f", "my saved").splitlines() == first.splitlines()[:1]
    assert ts.text("-c", "mode; try nonsense; help mode; history").endswith("\nmode\n")


def test_a_background_command_keeps_its_try_and_its_json(ts):
    (ts.folder / "c.json").write_text('{"24": {"1": ["k", 0]}}')
    script = "try cache stats absent.json --background; cache stats c.json --json --background"
    assert json.loads(ts.text("-c", script))["entries"] == 1
    ts.run("-c", script.removeprefix("try "), status=2)


def test_jobs_are_listed_limited_and_cancelled(ts):
    os.mkfifo(ts.folder / "slow.json")
    program = converse(ts)
    program.stdin.write("cache stats slow.json --background\n" + "wait --background\n" * 15)
    assert "16 jobs are running" in ask(program, "try wait")["error"]["message"]
    assert ask(program, "jobs")["jobs"][0]["command"] == "cache stats slow.json"
    assert ask(program, "try cancel 99")["cancelled"] == 0
    assert ask(program, "cancel 2")["cancelled"] == 1
    (ts.folder / "slow.json").write_text("{}")
    program.communicate()
    assert program.returncode == 0


def converse(ts, *words):
    return ts.start("--json", *words, stdin=subprocess.PIPE)


def ask(program, line):
    print(line, file=program.stdin, flush=True)
    return json.loads(program.stdout.readline())


def saved_and_recovered(ts):
    """The entries in the edited cache's file, before and after `cache recover`."""
    script = "cache stats c.json; try cache recover; cache save; cache stats c.json"
    answers = ts.objects("--cache", "c.json", "-c", script)
    return answers[0]["entries"], answers[-1]["entries"]


@pytest.fixture
def cache(ts):
    (ts.folder / "c.json").write_text('{"24": {}}')
    return ["--cache", "c.json"]


@pytest.mark.parametrize(
    "number, recovered", [(signal.SIGHUP, 1), (signal.SIGTERM, 1), (signal.SIGINT, 0)]
)
def test_a_signal_never_saves_but_only_ctrl_c_drops_the_edits(ts, cache, number, recovered):
    program = converse(ts, *cache)
    ask(program, EDIT)
    program.send_signal(number)
    assert program.wait() == 130
    assert ("cache recover" in program.communicate()[1]) == bool(recovered)
    assert saved_and_recovered(ts) == (0, recovered)


@pytest.mark.parametrize("rest, entries", [("", (1, 1)), ("; mode", (0, 1))])
def test_a_closed_pipe_loses_no_edit(ts, cache, rest, entries):
    reading, writing = os.pipe()
    os.close(reading)
    program = ts.start(*cache, "-c", EDIT + rest, stdout=writing)
    os.close(writing)
    errors = program.communicate()[1]
    assert program.returncode == -signal.SIGPIPE
    assert "cache recover" in errors if rest else errors == ""
    assert saved_and_recovered(ts) == entries


@pytest.mark.parametrize("setting", ["", "trap '' PIPE; "])
def test_a_closed_pipe_ends_an_endless_script_quietly(ts, setting):
    line = f"yes help | ({setting}exec {shlex.quote(ts.program)}) | head -1"
    done = subprocess.run(line, shell=True, env=ts.env, capture_output=True, check=True)
    assert done.stderr == b""


@pytest.mark.parametrize(
    "words", [["help"], ["--version"], ["try", "mode"], ["--keep-going", "-c", "try mode; mode"]]
)
def test_a_full_disk_on_standard_output_is_an_error(ts, words):
    with open("/dev/full", "w") as full:
        program = ts.start(*words, stdout=full)
    assert program.communicate()[1].count("No space left") == 1
    assert program.returncode == 2


def test_ctrl_c_again_ends_a_program_that_is_stuck(ts):
    os.mkfifo(ts.folder / "silent.layers")
    program = ts.start("open", "silent.layers")
    with open(ts.folder / "silent.layers", "w"):
        deadline = time.monotonic() + 120
        while program.poll() is None and time.monotonic() < deadline:
            program.send_signal(signal.SIGINT)
            time.sleep(0.2)
    program.communicate()
    assert program.returncode in (-signal.SIGINT, 130)


def test_an_option_in_a_script_runs_first_and_stays(ts, profile):
    net = Onnx()
    model = net.save(ts.folder, net.conv(net.input(1, 3, 8, 8), 4))
    script = f"layers --open {model.name} --batch 2; --catalog cldnn; catalog"
    listing, nothing, setting = ts.objects(*profile, "-c", script)
    assert listing["layers"][0]["input"] == [2, 3, 8, 8]
    assert (nothing, setting["catalog"]) == ({}, "cldnn")
    assert "absent.layers" in ts.error("-c", "layers --open absent.layers")


def test_an_option_in_a_script_keeps_its_notes(ts):
    (ts.folder / "net.layers").write_text("a\u00a0b: fc in=1x8 out=2\n")
    for command in ("", "mode", "tune all --dry-run"):
        done = ts.run("-c", f"--open net.layers {command}")
        assert "note: the name" in done.stdout + done.stderr


def test_a_command_whose_edit_cannot_be_saved_says_only_that(ts, cache):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    program = ts.start("--json", *cache, *EDIT.split(), preexec_fn=limit_files)
    assert "File too large" in json.loads(program.communicate()[0])["error"]["message"]
    assert program.returncode == 2
    assert (ts.folder / "c.json").read_text() == '{"24": {}}'
