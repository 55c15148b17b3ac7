"""No command writes into an installation of OpenVINO, and a new cache copies its entries."""

import json
import os

import pytest

PLUGIN = "libopenvino_intel_gpu_plugin.so"
SHIPPED = {"version_1": {"24": {"11": ["convolution_gpu_ref", 0]}}}
SET = ("cache", "set", "--units", "96", "22", "convolution_gpu_ref", "-1")
OPENVINO = ("--catalog", "openvino", "--openvino", "wheel")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def installed(ts):
    """Empty libraries, laid out as a wheel and as conda do it."""
    for name in (
        f"wheel/openvino/libs/{PLUGIN}",
        "wheel/openvino/libs/libopenvino_c.so.2640",
        "m.onnx",
        "wheel/openvino/tools/ovc.py",
        "conda/lib/libopenvino.so.2026.4.0",
        f"conda/lib/openvino-2026.4.0/{PLUGIN}",
    ):
        (ts.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (ts.folder / name).touch()
    for name in ("wheel/openvino/libs/cache.json", "conda/lib/openvino-2026.4.0/cache.json"):
        (ts.folder / name).write_text(json.dumps(SHIPPED))
    (ts.folder / "mine.json").write_text("{}")
    (ts.folder / "link.json").symlink_to("conda/lib/openvino-2026.4.0/cache.json")
    before = contents(ts.folder / "wheel"), contents(ts.folder / "conda")
    yield
    assert (contents(ts.folder / "wheel"), contents(ts.folder / "conda")) == before


@pytest.mark.parametrize(
    "words",
    [
        ("--cache", "wheel/openvino/libs/cache.json", *SET),
        ("--cache", "link.json", *SET),
        (*OPENVINO, *SET),
        (*OPENVINO, "--open", "m.onnx", "cache", "set", "conv1", "convolution_gpu_ref"),
        (*OPENVINO, "--cache", "mine.json", "cache", "save", "--plugin-folder", "conda/lib"),
        ("--cache", "conda/lib/openvino-2026.4.0/new.json", "tune", "fc in=1x8 out=8"),
        ("--cache", "mine.json", "cache", "save", "-o", "link.json"),
        ("cache", "merge", "mine.json", "link.json", "-o", "link.json"),
        ("cache", "convert", "link.json", "--to", "flat"),
        ("cache", "repair", "link.json", "-o", "link.json"),
        ("history", "save", "conda/lib/history"),
        ("history", "save", "wheel/openvino/tools/ovc.py"),
        ("kernel", "new", "mine", "--kind", "conv", "--dir", "wheel/openvino/libs/new/kernels"),
    ],
)
def test_an_installation_is_never_written(ts, installed, words):
    assert "OpenVINO installation, which is never written" in ts.error(*words)


def test_a_hard_link_to_the_installed_cache_is_replaced(ts, installed):
    os.link(ts.folder / "conda/lib/openvino-2026.4.0/cache.json", ts.folder / "hard.json")
    ts.run("--cache", "hard.json", *SET)
    assert ts.json("cache", "stats", "hard.json")["entries"] == 2


def test_a_missing_cache_starts_as_a_copy_of_the_plugins(ts, installed):
    new = (*OPENVINO, "--cache", "new.json")
    assert ts.json(*new, "cache", "stats")["entries"] == 1
    assert ts.json(*OPENVINO, "cache", "open", "new.json")["entries"] == 1
    script = "cache open new.json; catalog builtin; cache stats"
    assert ts.json(*OPENVINO, "-c", script)["entries"] == 0
    ts.run(*new, "-c", " ".join(SET) + "; undo")
    assert not (ts.folder / "new.json").exists()
    ts.run(*new, *SET)
    saved = json.loads((ts.folder / "new.json").read_text())
    assert saved == {
        "version_1": SHIPPED["version_1"] | {"96": {"22": ["convolution_gpu_ref", -1]}}
    }


def test_recovered_edits_keep_the_plugins_entries(ts, installed):
    assert "cache recover" in ts.error(*OPENVINO, "--cache", "later/new.json", *SET)
    (ts.folder / "later").mkdir()
    ts.run("cache", "recover")
    assert ts.json("cache", "stats", "later/new.json")["entries"] == 2
