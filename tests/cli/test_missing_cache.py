"""A mistyped --cache counts as empty, but not silently."""

import pytest
from networks import Onnx

NOTE = "doesn't exist, so it counts as empty"


@pytest.mark.parametrize(
    "words",
    [
        ["layers"],
        ["explain", "Relu1"],
        ["export", "Relu1"],
        ["bench", "all", "--duration", "1ms", "--roofline", "off"],
        ["run", "--repeat", 1],
    ],
)
def test_each_command_names_the_nearest_file(ts, words):
    net = Onnx()
    model = net.save(ts.folder, net.relu(net.input(1, 8)))
    (ts.folder / "tuned.json").touch()
    done = ts.run("--open", model, "--cache", "tunde.json", *words)
    assert f"tunde.json {NOTE}; did you mean tuned.json?" in done.stdout + done.stderr


def test_the_typo_may_be_anywhere(ts):
    def notes(path):
        return ts.json("--cache", path, "explain", "fc in=1x8 out=8").get("notes", [])

    (ts.folder / "caches").mkdir()
    (ts.folder / "caches" / "h200.json").touch()
    for path in "cachse/h200.json", "caches/h200", "caches/H200.json":
        assert f"The cache {path} {NOTE}; did you mean caches/h200.json?" in notes(path)
    assert f"The cache no/such.json {NOTE}." in notes("no/such.json")
    assert NOTE not in str(notes("caches/h200.json"))
