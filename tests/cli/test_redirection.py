"""`|`, `>` and `>>` in scripts and with -c."""

import json

import pytest

LAYERS = "first: conv in=1x8x8x8 out=8 k=1\na|b>c: fc in=1x8 out=4\n"


@pytest.fixture
def run(ts):
    (ts.folder / "net.layers").write_text(LAYERS)
    (ts.folder / "cache.json").write_text('{"24": {"1": ["k", 0]}}')
    (ts.folder / "old.txt").write_text("precious")
    words = ["--device", "profile:gen9", "--open", "net.layers", "--cache", "cache.json"]
    return lambda script, status=0: ts.run(*words, "-c", script, status=status)


def test_output_goes_through_programs_and_into_files(ts, run):
    done = run("layers --json | jq -r '.layers[].name' |sort -r >names; mode | wc -l >> names")
    assert (done.stdout, (ts.folder / "names").read_text()) == ("", "first\na|b>c\n1\n")
    assert run("layers | grep -c 'fc 8>4'; layers | grep -c nothing", status=1).stdout == "1\n0\n"
    assert run("layer save - | tr a-z A-Z").stdout.startswith("FIRST: CONV")


def test_no_shell_sees_the_words(ts, run):
    assert run("layers | echo $HOME `id` * '>' x&y").stdout == "$HOME `id` * > x&y\n"


def test_words_that_hold_those_characters_need_no_quotes(ts, run):
    script = (
        "key a|b>c --json; cache list --out >=64 --k >1 --where out>4 --json; layer add '|' first"
    )
    key, listing, added = run(script).stdout.splitlines()
    assert (json.loads(key)["name"], json.loads(listing)["matched"]) == ("a|b>c", 0)
    assert added.startswith("|: conv")
    assert "put a space before" in run("key first|less", status=2).stderr


@pytest.mark.parametrize(
    "script, cause",
    [
        ("layers > net.layers", "the open layer file"),
        ("layers >> cache.json", "the open cache"),
        ("layers | cat > ./cache.json", "the open cache"),
        ("layer save old.txt > old.txt", "would replace"),
        ("explain nothing > old.txt", "unknown layer"),
        ("layers | no-such-program | cat > old.txt", "can't run no-such-program"),
        ("layers | cat missing | cat > old.txt", "old.txt stays as it is"),
        ("layers | sh -c 'echo half; exit 3' > old.txt", "failed with status 3"),
        ("layers --background > old.txt", "background"),
        ("layers > old.txt | cat", "comes last"),
        ("layers |", "needs a program"),
        ("layer rm first > nowhere/x", "no folder"),
    ],
)
def test_nothing_is_lost_to_a_refusal_or_a_failure(ts, run, script, cause):
    files = {path: path.read_bytes() for path in ts.folder.glob("*.*")}
    assert cause in run(script, status=2).stderr
    assert {path: path.read_bytes() for path in ts.folder.glob("*.*")} == files


def test_a_result_that_could_not_be_sent_is_printed(run):
    assert "a|b>c" in run("layers > /dev/full", status=2).stdout


def test_a_file_that_the_command_opens_is_safe(ts):
    (ts.folder / "net.layers").write_text(LAYERS)
    ts.run("-c", "--open net.layers --device profile:gen9 layers > net.layers", status=2)
    assert (ts.folder / "net.layers").read_text() == LAYERS
