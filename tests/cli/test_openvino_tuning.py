"""Tuning the plugin's kernels, on a driver whose made-up times have a known optimum."""

import json

import pytest
from openvino_plugin import MADE_UP_TIMES, installed_openvino, small_network

OSV16 = "convolution_gpu_bfyx_os_iyx_osv16"


@pytest.fixture
def opened(ts):
    small_network(ts.folder / "small.onnx")
    ts.env |= MADE_UP_TIMES
    return ["--catalog", "openvino", "--openvino", installed_openvino(), "--open", "small.onnx"]


def test_the_optimum_is_stored_past_a_crash_and_a_wrong_output(ts, opened):
    others = {
        "version_1": {"24": {"1": ["k", 2]}},
        "version_2": {"96": {"POOLING": {"p": ["k", 3]}}},
    }
    (ts.folder / "c.json").write_text(json.dumps(others))
    tune = [*opened, "--cache", "c.json", "tune", "first", "second", "--config", "index=-1/90"]
    tune += ["--kernel", OSV16, "--kernel", "*bfyx_gemm_like", "--kernel", "*direct_10_12_16"]
    result = ts.json(*tune, env={"MADE_UP_WRONG": "gemm_like", "MADE_UP_CRASH": "direct_10"})

    assert (ts.folder / result["folder"] / "cache.json").resolve() == ts.folder / "c.json"
    first, second = result["layers"]
    assert (first["default_time_us"], second["default_time_us"]) == (100, 110)
    for layer in first, second:
        assert (layer["kernel"], layer["index"], layer["time_us"]) == (OSV16, 90, 40)
        assert layer["config"] == {"block_width": 4, "block_height": 2, "prefetch": 3}
        assert layer["confirmed"]
    assert first["gflops"] == pytest.approx(2 * 8 * 12 * 12 * 4 * 9 / 40e3, rel=1e-3)
    assert second["gflops"] == pytest.approx(2 * 6 * 12 * 12 * 4 / 40e3, rel=1e-3)
    assert {failure["kernel"]: failure["status"] for failure in first["failures"]} == {
        "convolution_gpu_bfyx_gemm_like": "wrong",
        "convolution_gpu_bfyx_direct_10_12_16": "crashed",
    }
    # Neither accepts a grouped layer, which shared their compiles.
    statuses = {failure["kernel"]: failure["status"] for failure in second["failures"]}
    assert statuses["convolution_gpu_bfyx_direct_10_12_16"] == "refused"
    assert [second["trials"][status] for status in ("ok", "wrong", "crashed")] == [2, 0, 0]
    network = result["network"]
    assert (network["before"]["kernels_us"], network["after"]["kernels_us"]) == (410, 280)
    assert (network["changed"], network["blind"]) == (2, "they are all zero")

    others["version_2"]["96"]["CONVOLUTION"] = {
        row["layer"]: [OSV16, 90] for row in (first, second)
    }
    assert json.loads((ts.folder / "c.json").read_text()) == others
    assert [layer["resumed"] for layer in ts.json(*tune, "--dry-run")["layers"]] == [3, 3]
    assert [row["resumed"] for row in ts.json(*tune, "--dry-run", "--fresh")["layers"]] == [0, 0]
    assert "block_width=default," in ts.text("--cache", "c.json", "trials")


def test_a_new_file_starts_as_the_plugins_own(ts, opened):
    message = ts.error(*opened, "--cache", "new.json", "tune", "all", "--budget", "1ms")
    assert "the budget is too small" in message
    own = next(installed_openvino().rglob("cache.json"))
    assert (ts.folder / "new.json").read_bytes() == own.read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tune", "all"], "--cache"),
        (["--cache", "c.json", "--device", "profile:xe-lp", "tune", "all"], "is simulated"),
        (["--cache", "c.json", "tune", "all", "--config", "tile=2"], "tile"),
        (["--cache", "flat.json", "tune", "all"], "flat sections"),
    ],
)
def test_what_cannot_be_tuned_is_refused_and_nothing_is_written(ts, opened, words, message):
    (ts.folder / "flat.json").write_text('{"24": {"1": ["k", 2]}}')
    assert message in ts.error(*opened, *words)
    assert [path.name for path in ts.folder.glob("*.json*")] == ["flat.json"]
