"""The Layers view under the openvino catalog."""

import json
import re

import pytest
from networks import Onnx
from openvino_plugin import MADE_UP_TIMES, installed_openvino, small_network

KEY = (
    "F16_BFYX_v12_p1_1_v12_p1_1_v4_p0_0_v1_p0_0;F16_BFYX_v12_p0_0_v12_p0_0_v8_p0_0_v1_p0_0;"
    "3_3_1;1_1_1;1_1_1;1_1_0;1;1"
)
GEMM = "convolution_gpu_bfyx_gemm_like"


@pytest.fixture
def plugin(ts):
    small_network(ts.folder / "small.onnx")
    entries = {"unused": [GEMM, 0], KEY: [GEMM, 1]}
    (ts.folder / "mine.json").write_text(
        json.dumps({"version_2": {"96": {"CONVOLUTION": entries}}})
    )
    return ["--catalog", "openvino", "--openvino", installed_openvino(), "--cache", "mine.json"]


def variables(env):
    return " ".join(f"{name}={value}" for name, value in env.items())


def test_a_profile_is_chosen_and_the_rows_follow_the_cache(ts, plugin, without_drivers, terminal):
    terminal.start(*plugin, "small.onnx", until="Press 1 to choose a device")
    terminal.press("1")
    terminal.wait("Intel Gen9", "Arc A770")
    terminal.press("j", "Enter", "2")
    terminal.wait("simulated", re.compile(r"first +\S+gemm_like +obeyed"))
    terminal.press("j")
    terminal.wait(f"obeyed: {GEMM} 1 (key, section 96)", KEY[:40], "Asking which kernels")
    # The probe has begun, and keys are answered meanwhile.
    terminal.press("C")
    terminal.wait("[4 Cache]", "2 entries")
    terminal.press("k", "Enter")
    terminal.wait("no layer of the model finds this entry")
    terminal.press("j", "Enter")
    terminal.wait("[2 Layers]", "▸first")
    terminal.press("C", "d", "2")
    terminal.wait(re.compile(r"▸first +\S+osv32 +none"))
    terminal.command("history save steps.script; catalog builtin")
    terminal.wait("Candidates for first")
    steps = (ts.folder / "steps.script").read_text()
    assert "cache rm" in steps
    assert not re.search(r"^(try )?(layers|explain)", steps, re.M)


def test_it_goes_on_after_a_hang_and_a_refusal(ts, plugin, terminal):
    (ts.folder / "bad.onnx").write_text("no model")
    env = variables(MADE_UP_TIMES | {"MADE_UP_HANG": "gemm_like"})
    terminal.start(*plugin, "small.onnx", env=env, until="compiling with OpenVINO")
    terminal.press("C-c")
    terminal.wait("There are no layers to show", "r retry")
    terminal.press("r")
    terminal.wait("compiling with OpenVINO")
    terminal.command("open bad.onnx")
    terminal.wait("can't read the model")
    terminal.command("mode disabled; open small.onnx")
    terminal.wait(re.compile(r"first +\S+osv32 +none +100 µs"))
    terminal.quit()


def test_a_candidate_is_timed_and_becomes_the_entry(ts, plugin, terminal):
    """A fully connected layer has the fewest kernels to probe."""
    net = Onnx()
    net.save(ts.folder, net.node("Gemm", [net.input(1, 64), net.draw(64, 16)], net.draw(1, 16)))
    (model,) = set(ts.folder.rglob("*.onnx")) - {ts.folder / "small.onnx"}
    terminal.resize(200, 50)
    terminal.start(*plugin, model, env=variables(MADE_UP_TIMES), until="in all")
    terminal.filter("FullyConnected")
    terminal.wait(re.compile(r"★ +fully_connected"), re.compile(r"✓ +fully_connected_gpu_bfyx_ref"))
    terminal.press("Enter")
    terminal.filter("bfyx_ref")
    terminal.press("b")
    terminal.wait("--kernel fully_connected_gpu_bfyx_ref", "1.00 ms")
    terminal.press("q", "Enter")
    terminal.wait(re.compile(r"bfyx_ref +obeyed +1.00 ms"), "Cache*")
    terminal.press("w")
    terminal.wait("4 Cache ", without="Cache*")
    entries = json.loads((ts.folder / "mine.json").read_text())["version_2"]["96"]
    assert list(entries["FULLY_CONNECTED"].values()) == [["fully_connected_gpu_bfyx_ref", -1]]


def test_counters_are_rows_too(ts, without_drivers, terminal):
    (ts.folder / "counters.csv").write_text(
        "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)\n"
        f"stem;EXECUTED;Convolution;{GEMM}__f16;0.25;0.01\n"
    )
    terminal.start("counters.csv", until=re.compile(r"stem +Convolution +\S+gemm_like +250 µs"))
    terminal.press("t")
    terminal.wait("these rows can't be run again", without="t tune")
    terminal.command("open example:resnet50")
    terminal.wait("conv1", "shape")
