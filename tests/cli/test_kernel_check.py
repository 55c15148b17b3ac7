"""kernel check: on the built-in kernels, on faulty ones, on Intel's runtime and in Oclgrind."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from paths import ROOT

SUBGROUP_KERNEL = "fully_connected_gpu_bs_f_bsv16_b1"
COPY = "output[get_global_id(0)] = input[get_global_id(0)];"

needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is missing")


def write_copy(ts, name, body=COPY, features=(), constraints=(), **fields):
    """A reorder that is right for dense buffers, and small enough to build quickly."""
    key = {"input_types": ["f32"], "output_types": ["f32"], "features": ["batching", *features]}
    manifest = {
        "kind": "reorder",
        "key": key | {"input_layouts": ["bf"], "output_layouts": ["bf"]},
        "constraints": [
            {"require": text, "reason": f"needs {text}"} for text in ["act == none", *constraints]
        ],
        "stages": [{"entry": "copy", "args": ["input", "output"], "global": ["output.count"]}],
    }
    (ts.folder / "mine").mkdir(exist_ok=True)
    (ts.folder / "mine" / f"{name}.json").write_text(json.dumps(manifest | fields))
    (ts.folder / "mine" / f"{name}.cl").write_text(
        f"__kernel void copy(const __global float *input, __global float *output) {{ {body} }}"
    )


def check(ts, *words, **options):
    answer = ts.json("--kernels", "mine", "kernel", "check", *words, **options)
    return {row["kernel"]: row for row in answer["kernels"]}


def in_oclgrind(ts, *words):
    # The simulator is preloaded, and so comes before a sanitizer's runtime.
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    done = subprocess.run(
        [ROOT / "scripts" / "check-oclgrind", *words, "--json"],
        cwd=ts.folder,
        env=ts.env | {"TUNESCOPE": ts.program, "ASAN_OPTIONS": sanitizer},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.returncode, {row["kernel"]: row for row in json.loads(done.stdout)["kernels"]}


def test_every_built_in_kernel_passes_or_says_what_the_device_lacks(ts):
    answer = ts.json("--device", "Portable", "kernel", "check", "all", "--layers", 1)
    rows = {row["kernel"]: row for row in answer["kernels"]}
    assert answer["failed"] == 0
    assert answer["passed"] >= 20
    if "subgroups" in ts.json("device", "show", "Portable")["capabilities"]:
        assert rows[SUBGROUP_KERNEL]["status"] == "passed"
    else:
        assert "cl_intel_subgroups" in rows[SUBGROUP_KERNEL]["reason"]
    assert rows["convolution_tutorial"]["status"] == "passed"


def test_an_option_that_the_driver_refuses_is_no_fault_of_the_kernel(ts):
    # Some drivers pass over an option that they don't know, but none has this standard.
    flags = {"values": [0, 1, 2], "options": ["", "-cl-std=CL0.1", "-cl-mad-enable"]}
    write_copy(ts, "choosy", tunables={"flags": flags})
    row = check(ts, "choosy", "--layers", 6)["choosy"]
    assert (row["status"], row["refused_options"]) == ("passed", ["-cl-std=CL0.1"])


def test_a_key_that_promises_too_much_is_caught_and_shrunk(ts):
    write_copy(ts, "boastful", features=["pitches"])
    failure = check(ts, "boastful", "--size", 100, status=1)["boastful"]["failure"]
    assert failure["status"] == "wrong"
    assert failure["layer"] in [f"reorder in=2x1 {side}_pad=f0:1" for side in ("in", "out")]
    assert failure["command"].endswith(
        f"--kernels mine --force boastful bench '{failure['layer']}'"
    )


def test_a_fault_in_one_configuration_is_found(ts):
    tunables = {"flavour": {"values": [1, 2, 3]}}
    write_copy(ts, "moody", f"if (FLAVOUR != 3) {COPY}", tunables=tunables)
    failure = check(ts, "moody", "--layers", 4, status=1)["moody"]["failure"]
    assert (failure["layer"], failure["config"]) == ("reorder in=1x1", {"flavour": 3})
    assert "not written" in failure["reason"]
    assert failure["command"].endswith("--config flavour=3")


def test_a_build_failure_shows_its_log_and_the_others_go_on(ts):
    write_copy(ts, "one_broken", "no_such_name;")
    write_copy(ts, "one_fine", features=["dilation"])
    text = ts.text("--kernels", "mine", "kernel", "check", "one_*", "--layers", 4, status=1)
    assert "no_such_name" in text
    assert "untested: dilation\n" in text
    assert "1 passed, 1 failed, 0 skipped" in text


def test_what_is_left_out_is_listed(ts):
    tunables = {
        "many": {"values": list(range(65))},
        "flag": {"values": [0, 1], "options": ["", "-no"]},
    }
    write_copy(ts, "wide", features=["dilation", "split", "stride"], tunables=tunables)
    text = ts.text("--kernels", "mine", "kernel", "check", "wide", "--layers", 1)
    assert "\n  dilation, split, stride, perhaps some of the 65 values of many\n" in text
    assert "; the driver refuses -no\n" in text


def test_a_named_kernel_that_takes_no_layer_is_not_a_pass(ts):
    write_copy(ts, "picky", constraints=["input.f > 4", "input.f < 3"])
    row = check(ts, "picky", status=1)["picky"]
    assert row["status"] == "skipped"
    assert "needs input.f" in row["reason"]


def test_the_budget_ends_even_a_kernel_that_hangs(ts):
    write_copy(ts, "endless", "while (*(const volatile __global float *)input != 1e9f);")
    row = check(
        ts, "endless", "--device", "Portable", "--budget", "1s", "--timeout", "1h", status=1
    )["endless"]
    assert (row["status"], row["layers"]) == ("skipped", 0)


def test_an_interrupt_ends_the_check(ts):
    write_copy(ts, "one_broken", "no_such_name;")
    write_copy(ts, "one_fine")
    process = ts.start("--kernels", "mine", "kernel", "check", "one_*", "--budget", "10m")
    assert any("one_broken fails" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "1 failed" in output


def test_what_cannot_be_checked_says_why(ts, fixtures):
    assert "conv_ref" in ts.error("kernel", "check", "conv_reff")
    assert "source" in ts.error("--catalog", "cldnn", "kernel", "check", "all")
    assert "no source" in ts.error("--catalog", "cldnn", "kernel", "check", SUBGROUP_KERNEL)
    profile = fixtures / "profiles" / "gpu.json"
    assert "profile" in ts.error("--device", profile, "kernel", "check", "all")
    assert "layers" in ts.error("kernel", "check", "all", "--layers", 0)


def test_the_subgroup_kernel_runs_on_intels_runtime_in_both_types(ts, intel_runtime):
    row = ts.json("kernel", "check", SUBGROUP_KERNEL, "--layers", 3, env=intel_runtime)["kernels"][
        0
    ]
    assert (row["status"], row["untested"]) == ("passed", [])

    # Long enough for whole blocks and for a tail.
    layers = [f"fc in=1x300 out=35 type={name}" for name in ("f32", "f16")]
    answer = ts.json(
        "--force", SUBGROUP_KERNEL, "bench", "--roofline", "off", *layers, env=intel_runtime
    )
    assert [row["kernel"] for row in answer["layers"]] == [SUBGROUP_KERNEL] * 2


@needs_oclgrind
@pytest.mark.external
def test_oclgrind_finds_nothing_in_the_built_in_kernels(ts):
    status, rows = in_oclgrind(ts, "all", "--layers", "1", "--size", "10000")
    assert status == 0, [row for row in rows.values() if row["failure"]]
    assert sum(row["status"] == "passed" for row in rows.values()) >= 20


@needs_oclgrind
def test_oclgrind_findings_fail_a_kernel_whose_output_is_right(ts):
    faults = {
        "Invalid read": f"volatile float beyond = input[OUTPUT_COUNT]; {COPY}",
        "data race": f"output[0] = input[0]; {COPY}",
        "ninitialized": f"__local volatile int unset; if (unset == 12345) return; {COPY}",
    }
    for number, body in enumerate(faults.values()):
        write_copy(ts, f"faulty{number}", body)
    status, rows = in_oclgrind(ts, "faulty*", "--kernels", "mine")
    assert status == 1
    for number, finding in enumerate(faults):
        assert finding in rows[f"faulty{number}"]["reason"]
    assert rows["faulty1"]["failure"]["command"].startswith("oclgrind --data-races ")
