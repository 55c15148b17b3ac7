"""Single commands, layer files and help."""

import json
import shlex
import subprocess

import pytest
from paths import ROOT


@pytest.fixture
def profile(fixtures):
    return ["--device", fixtures / "profiles/gpu.json"]


def test_the_example_is_resnet50(ts, profile):
    layers = ts.json(*profile, "--open", "example:resnet50", "layers")["layers"]
    assert [layer["kind"] for layer in layers] == ["conv"] * 53 + ["fc"]
    assert (layers[0]["input"], layers[0]["output"]) == ([1, 3, 224, 224], [1, 64, 112, 112])
    assert (layers[-2]["output"], layers[-1]["output"]) == ([1, 2048, 7, 7], [1, 1000])
    assert len({layer["spec"] for layer in layers}) == 24
    assert {layer["source"] for layer in layers} == {"priority"}


def test_a_layer_is_a_name_a_row_a_spec_or_a_key(ts, profile):
    spec = "conv in=1x4x6x6 out=2 k=3"
    key = ts.json(*profile, "explain", spec)["key"]
    script = f"layer add one {spec}; explain one; explain 1; explain {spec}; explain '{key}'"
    assert [answer["layer"] for answer in ts.objects(*profile, "-c", script)[1:]] == [spec] * 4
    assert "did you mean 'conv1'" in ts.error("--open", "example:resnet50", "explain", "cnov1")
    assert "1 to 54" in ts.error("--open", "example:resnet50", "explain", "0")


def test_options_may_stand_anywhere(ts, profile):
    spec = "fc in=1x8 out=2"
    answers = [
        ts.json(*profile, "--brief", "--catalog", "cldnn", "explain", spec),
        ts.json("explain", "--catalog=cldnn", spec, *profile, "--brief"),
        ts.json("-c", f"explain '{spec}' --brief --catalog cldnn --device '{profile[1]}'"),
    ]
    assert answers[0]["catalog"] == "cldnn"
    assert answers == [answers[0]] * 3


@pytest.mark.parametrize(
    "words, message",
    [
        (["explian", "1"], "did you mean 'explain'"),
        (["kernel", "shwo"], "did you mean 'show'"),
        (["kernel"], "needs one of"),
        (["layers", "--catalg", "x"], "did you mean '--catalog'"),
        (["layers", "--mode", "use-cahce"], "did you mean 'use-cache'"),
        (["layers", "--open"], "needs a value"),
        (["layers", "extra"], "one argument too many"),
        (["explain"], "usage: explain LAYER"),
        (["layers", "-c", "layers"], "only one of"),
        (["--open", "example:resnet5", "layers"], "did you mean 'example:resnet50'"),
        (["--open", "absent.layers", "layers"], "absent.layers: No such file"),
        (["--device", "99", "devices"], "there is no device 99"),
        (["--device", "99", "layers"], "there is no device 99"),
        (["--device", "absent.json", "impls"], "absent.json: No such file"),
        (["-f", "absent"], "absent: No such file"),
        (["-f", "."], "Is a directory"),
        (["-c", "help 'open"], "quote is never closed"),
        (["-c", "mode --shell"], "only when starting"),
        (["mode", "--json=yes"], "takes no value"),
        (["wait", "--xyzzy"], "see 'help wait'"),
        (["cancel", "first"], "the job's number"),
        (["explain\u00a01"], "no-break space"),
    ],
)
def test_bad_usage_names_the_cause(ts, words, message):
    done = ts.run("--json", *words, status=2)
    assert message in json.loads(done.stdout)["error"]["message"]
    assert message in done.stderr


def test_control_bytes_never_reach_the_terminal(ts):
    done = ts.run("--json", "help", "\x1b[2J\x9b\x7f", status=2)
    assert not set(done.stdout + done.stderr) & set("\x1b\x9b\x7f")
    assert "\x1b[2J\x9b\x7f" in json.loads(done.stdout)["error"]["message"]


def test_json_is_utf8_whatever_the_names(ts):
    assert "caf\ufffd é" in ts.error("open", "caf\udce9 é", env={"LC_ALL": "C"})


def test_what_needs_no_device_works_without_a_driver(ts):
    nothing = {"OCL_ICD_VENDORS": str(ts.folder)}
    listing = ts.json("--open", "example:resnet50", "layers", env=nothing)
    assert len(listing["layers"]) == 54 and "pocl" in listing["notes"][0].lower()
    assert "conv_ref" in ts.text("kernel", "list", env=nothing)


def test_every_command_has_help(ts):
    commands = ts.json("help")["commands"]
    names = [command["name"] for command in commands]
    assert len(set(names)) == len(names) > 20
    pages = ts.text(stdin="".join(f"{name} --help\n" for name in names))
    assert all(command["summary"].split()[0] in pages for command in commands)
    assert ts.text("--help") == ts.text("help")


def test_the_manual_is_in_step_with_the_command_table(ts):
    manual = (ROOT / "man/tunescope.1").read_text()
    assert ts.text("help", "--roff") in manual, "run scripts/update-manual"


@pytest.mark.parametrize("page", sorted(path.name for path in (ROOT / "man").glob("*.[15]")))
def test_the_manual_pages_are_well_formed(page):
    command = ["groff", "-t", "-k", "-man", "-ww", "-z", ROOT / "man" / page]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""


def test_the_manual_s_examples_run(ts):
    manual = (ROOT / "man/tunescope.1").read_text()
    examples = manual.partition(".SH EXAMPLES\n.nf\n")[2].partition(".fi")[0].replace("\\-", "-")
    explain, tune, merge = (shlex.split(line)[1:] for line in examples.splitlines())
    assert ts.json(*explain)["chosen"]
    # So short a budget may find no winner, which is status 1.
    assert len(ts.json(*tune, "--budget", "100ms", status=None)["layers"]) >= 24
    for name, index in (("a.json", 1), ("b.json", 2)):
        (ts.folder / name).write_text(json.dumps({"24": {str(index): ["kernel", index]}}))
    assert ts.json(*merge)["entries"] == 2


def test_the_version_in_both_forms(ts):
    assert ts.text("--version") == f"tunescope {ts.json('--version')['version']}\n"


def test_closed_standard_streams_do_no_harm(ts):
    (ts.folder / "c.json").write_text('{"24": {}}')
    line = f"{shlex.quote(ts.program)} --cache c.json cache set --units 24 1 k 0 <&- >&- 2>&-"
    subprocess.run(line, shell=True, cwd=ts.folder, env=ts.env, check=True)
    assert json.loads((ts.folder / "c.json").read_text()) == {"24": {"1": ["k", 0]}}
