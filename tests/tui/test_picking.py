"""Pick-lists, confirmations, redirection at the prompt, and the shell's pager."""

import json
import re

KEY = (
    "F16_BFYX_v56_p1_1_v56_p1_1_v64_p0_0_v1_p0_0;F16_BFYX_v56_p0_0_v56_p0_0_v64_p0_0_v1_p0_0;"
    "3_3_1;1_1_1;1_1_1;1_1_0;1;1"
)
GEMM = "convolution_gpu_bfyx_gemm_like"


def test_an_openvino_entry_gets_another_valid_kernel_in_five_keys(ts, without_drivers, terminal):
    path = ts.folder / "openvino.json"
    path.write_text(json.dumps({"version_2": {"24": {"CONVOLUTION": {KEY: [GEMM, 0]}}}}))
    terminal.start("openvino.json", until="1 entry")
    terminal.press("e", "j", "Enter", "Enter", "w")  # typed ahead, without waiting for the lists
    terminal.wait("Saved")
    kernel, _ = json.loads(path.read_text())["version_2"]["24"]["CONVOLUTION"][KEY]
    assert kernel != GEMM and kernel.startswith("convolution_gpu_")
    assert ts.json("cache", "lint", "--strict", path)["findings"] == []

    terminal.press("e")
    terminal.wait("Kernels of OpenVINO 2026", re.compile(f"▸★ +{kernel}"))
    terminal.filter("bfyx_1x1 filter")
    terminal.press("Enter")
    terminal.wait("can't be picked", "needs a 1x1 filter")
    terminal.filter("osv16")
    terminal.press("Enter")
    terminal.wait("Configurations of", "prefetch")
    terminal.press("q")
    terminal.wait("Kernels of OpenVINO 2026", without="Configurations of")


def test_a_what_if_that_changes_the_maths_asks_first_and_can_be_undone(start):
    terminal = start()
    terminal.press("Enter")
    terminal.filter("gpu_bfyx_f16_1x1")
    terminal.wait("only for other maths, with: type=f16")
    terminal.press("y", "y")
    terminal.wait("Change what the layer computes?", without="Layers*")
    terminal.press("c")
    terminal.wait(":layer set first type=f16", "Layers*")
    terminal.press("u")
    terminal.wait("Undid layer set (first)", without="Layers*")
    terminal.press("Y")
    terminal.wait(
        "Better kernels, for the same results", re.compile(r"▸ +(first|second) +\S*convol")
    )
    terminal.press("Enter")
    terminal.wait(re.compile(r":layer set \w+ (layout|in_pad)="), "Layers*")


def test_the_catalog_and_the_profile_are_picked(start):
    terminal = start()
    terminal.command("layer add p pool in=1x8x8x8 k=2 mode=max")
    terminal.wait("not in this catalog", without="none usable")
    terminal.press("K", "k", "Enter")
    terminal.wait(":catalog builtin", "pool_", without="not in this catalog")
    terminal.press("V")
    terminal.filter("arc")
    terminal.press("Enter")
    terminal.wait(":device profile:arc")


def test_findings_are_folded_by_code(start):
    terminal = start("cache.json")
    terminal.press("L")
    terminal.wait("+ warning unknown-kernel: 12 findings")
    terminal.press("Enter", "j", "j", "Enter")
    terminal.wait("- warning unknown-kernel", "Row 2 ")


def test_the_prompt_redirects(ts, start):
    terminal = start()
    terminal.command("layers | grep -c 64 > count; layers > net.layers")
    terminal.wait("would replace")
    assert (ts.folder / "count").read_text() == "2\n"
    terminal.command("help | tr a-z A-Z")
    terminal.wait("LIST THE OPENCL DEVICES", ":help | tr a-z A-Z")


def test_the_shell_pages_only_long_output(without_drivers, terminal):
    terminal.start("--shell", env="PAGER='sed -n 1s/^/paged:/p'", until="tunescope>")
    terminal.type("help undo\r")
    terminal.wait("Take back the last edit", without="paged:")
    terminal.type("help\r")
    terminal.wait(re.compile(r"paged:.*\ntunescope>"))
    terminal.quit("C-d")
    # A pager that is missing loses nothing.
    terminal.start("--shell", env="PAGER=/nowhere", until="tunescope>")
    terminal.type("help\r")
    terminal.wait("--version")


def test_a_problem_s_configuration_is_picked_to_be_tuned(ts, without_drivers, terminal):
    problem = {
        "problem": 1,
        "tunables": {"width": [1, 2, 4]},
        "constraints": ["width != 2"],
        "buffers": {"y": {"type": "float", "count": 4, "role": "output"}},
        "stages": [{"entry": "k", "args": ["y"], "global": [4], "local": ["width"]}],
    }
    (ts.folder / "k.json").write_text(json.dumps(problem))
    (ts.folder / "k.cl").write_text("__kernel void k(__global float *y) {}")
    terminal.start("--device", "profile:gen9", "k.json", until="width=1")
    terminal.press("e")
    terminal.wait("Try a configuration on k", "width=4", without="width=2")
    terminal.press("j", "Enter")
    terminal.wait(":tune k --config width=4")
