"""Odd and broken drivers, which fixtures/mock_driver plays, and what `doctor` says of them."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from networks import Onnx
from paths import FIXTURES
from tuning import wait_until

POCL = Path("/etc/OpenCL/vendors/pocl.icd")
LAYER = "reorder in=1x256"
BENCH = ("--kernels", "mine", "bench", "--roofline", "off", "--duration", "1ms")
LAUNCH_US = 10


@pytest.fixture(scope="session")
def mock_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("driver") / "libmock.so"
    sources = sorted(FIXTURES.glob("mock_driver/*.c"))
    flags = ["-shared", "-fPIC", "-DCL_TARGET_OPENCL_VERSION=120"]
    subprocess.run(["cc", *flags, "-o", library, *sources], check=True)
    return library


@pytest.fixture(autouse=True)
def vendors(ts, mock_library):
    """The folder of .icd files, which starts with the mock's."""
    folder = ts.folder / "vendors"
    folder.mkdir()
    (folder / "mock.icd").write_text(f"{mock_library}\n")
    ts.env |= {"OCL_ICD_VENDORS": str(folder), "OCL_ICD_FILENAMES": ""}
    return folder


def quirks(words):
    return {"MOCK_DRIVER": words}


def write_kernel(ts, name, *entries, priority=1, **fields):
    """A reorder whose stages are the mock's kernels of those names; `fields` go to the last."""
    types = {"input_types": ["f32"], "output_types": ["f32"], "features": ["batching"]}
    stages = [{"entry": entry, "args": ["input", "output"], "global": [1]} for entry in entries]
    stages[-1] |= fields
    manifest = {
        "kind": "reorder",
        "key": types | {"input_layouts": ["bf"], "output_layouts": ["bf"]},
        "priority": priority,
        "stages": stages,
    }
    (ts.folder / "mine").mkdir(exist_ok=True)
    (ts.folder / "mine" / f"{name}.json").write_text(json.dumps(manifest))
    (ts.folder / "mine" / f"{name}.cl").write_text("".join(f"{e}(a, b)\n" for e in entries))


def bench(ts, words="", *entries, status=0, **fields):
    write_kernel(ts, "mine", *(entries or ["copy"]), **fields)
    return ts.json(*BENCH, LAYER, env=quirks(words), status=status)["layers"][0]


def failed_checks(ts, env=None):
    return [check for check in ts.json("doctor", env=env, status=1)["checks"] if not check["ok"]]


def test_what_a_driver_says_is_read_with_the_specifications_types(ts):
    device = ts.json("device", "show")
    assert (device["name"], device["type"], device["compute_units"]) == ("Mock GPU", "gpu", 4)
    assert (device["max_work_group_size"], device["max_work_item_sizes"]) == (1024, [1024, 128, 64])
    assert (device["local_memory_bytes"], device["max_allocation_bytes"]) == (32 << 10, 256 << 10)
    assert (device["driver"], device["vector_width"], device["capabilities"]) == ("", 1, [])


@pytest.mark.parametrize(
    ("words", "fields"),
    [
        ("boundless", {"compute_units": 1, "max_work_group_size": 2**31 - 1}),
        ("accelerator", {"type": "accelerator"}),
        ("nvidia", {"capabilities": ["inline_ptx", "tensor_cores"]}),
        ("nvidia hopper", {"capabilities": ["inline_ptx", "tensor_cores", "sm_90a"]}),
        ("nvidia hopper no_binaries", {"capabilities": ["inline_ptx", "tensor_cores"]}),
        ("nvidia volta", {"capabilities": ["inline_ptx"]}),
    ],
)
def test_other_devices(ts, words, fields):
    assert fields.items() <= ts.json("device", "show", env=quirks(words)).items()


def test_retargeting_is_tried_until_it_has_worked_once(ts):
    def retargets(words):
        return "sm_90a" in ts.json("device", "show", env=quirks(words))["capabilities"]

    failing = "nvidia hopper no_binaries"
    assert [retargets(words) for words in (failing, "nvidia hopper", failing)] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("words", "cause", "fix"),
    [
        ("no_platform", "offers no OpenCL platform", "kernel module"),
        ("no_device", "'Mock' finds no device", "kernel module"),
        ("no_list", "can't list its devices: CL_OUT_OF_HOST_MEMORY", "kernel module"),
        ("unavailable", "'Mock GPU' is not available", "another device"),
        ("no_compiler", "has no compiler", "another device"),
        ("custom", "is a custom device", "another device"),
        ("other_endian", "byte order", "another device"),
        ("1.0", "only OpenCL 1.0", "another device"),
        ("crashes", "crashed: Aborted", "reinstall"),
    ],
)
def test_a_driver_without_a_fit_device(ts, words, cause, fix):
    problem, none = failed_checks(ts, quirks(words))
    assert cause in problem["message"] and fix in problem["fix"]
    assert ("driver noise" in problem["log"]) == (words == "crashes")
    assert "pocl-opencl-icd" in none["fix"]


@pytest.mark.skipif(not POCL.exists(), reason="PoCL is not installed")
@pytest.mark.parametrize(
    ("words", "cause"),
    [("crashes", "crashed"), ("hangs", "hangs"), ("unavailable", "'Mock GPU' is not")],
)
def test_a_broken_driver_hides_no_other(ts, vendors, words, cause):
    shutil.copy(POCL, vendors)
    env = quirks(words) | {"TUNESCOPE_DRIVER_TIMEOUT": "5s" if words == "hangs" else "5m"}
    script = f"devices; kernel inspect '{LAYER}'" if words == "crashes" else "devices"
    done = ts.run("--json", "-c", script, env=env)
    answer = json.loads(done.stdout.splitlines()[0])
    assert [("Portable" in row["platform"], row["current"]) for row in answer["devices"]] == [
        (True, True)
    ]
    assert [f"libmock.so: {cause}" in problem for problem in answer["problems"]] == [True]
    assert "driver noise" not in done.stdout + done.stderr


@pytest.mark.parametrize("words", [["devices"], ["explain", LAYER]])
def test_an_interrupt_ends_the_wait_for_a_driver(ts, words):
    with ts.start(*words, env=quirks("hangs") | {"TUNESCOPE_DRIVER_TIMEOUT": "10m"}) as program:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                program.wait(1)
            program.send_signal(signal.SIGINT)
            assert program.wait(60) in (130, -signal.SIGINT)
        finally:
            program.kill()


def test_icd_files_as_people_save_them(ts, vendors, mock_library):
    (vendors / "mock.icd").write_bytes(f"\ufeff \t{mock_library} \r\n\r\n# mine\r\n".encode())
    (vendors / "same é.icd").write_text(str(mock_library))
    (vendors / "notes.txt").write_text("libnot-there.so")
    answer = ts.json("devices")
    assert ([row["name"] for row in answer["devices"]], answer["problems"]) == (["Mock GPU"], [])


def test_broken_icd_files(ts, vendors):
    (vendors / "a.icd").write_text("")
    (vendors / "b.icd").symlink_to("nowhere")
    (vendors / "c.icd").write_text("x" * (2**20 + 1))
    (vendors / "d.icd").write_text("libnot-there.so\n")
    assert "Left out: " in ts.text("devices")
    empty, dangling, large, missing = failed_checks(ts)[:4]
    assert "a.icd names no library" in empty["message"] and "first line" in empty["fix"]
    assert "b.icd: No such file" in dangling["message"]
    assert "limit of 1 MiB" in large["message"]
    assert "libnot-there.so: it can't be loaded" in missing["message"]
    assert "Reinstall" in missing["fix"]


@pytest.mark.parametrize(
    ("source", "cause"), [(None, "can't be loaded"), ("int old;", "older than OpenCL 1.2")]
)
def test_without_a_loader_only_devices_are_missed(ts, source, cause):
    loader = ts.folder / "libOpenCL.so.1"
    loader.touch()
    if source:
        subprocess.run(
            ["cc", "-shared", "-xc", "-o", loader, "-"], input=source.encode(), check=True
        )
    env = {"LD_LIBRARY_PATH": str(ts.folder)}
    (check,) = failed_checks(ts, env)
    assert check["check"] == "loader" and cause in check["message"]
    assert "ocl-icd-libopencl1" in check["fix"]
    assert "ocl-icd-libopencl1" in ts.error("bench", LAYER, env=env)
    profile = FIXTURES / "profiles" / "gpu.json"
    assert ts.json("--device", profile, "explain", LAYER, env=env)["chosen"]


def test_without_sys_the_fix_is_to_mount_it(ts):
    hide = ["unshare", "--map-root-user", "--mount", "sh", "-ec", 'mount -t tmpfs none /sys; "$@"']
    if subprocess.run([*hide, "-", "true"], capture_output=True, check=False).returncode:
        pytest.skip("there are no mount namespaces")
    done = subprocess.run(
        [*hide, "-", ts.program, "doctor"],
        env=ts.env | quirks("crashes"),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "driver noise" in done.stdout and "Fix: Mount /sys" in done.stdout


def test_a_device_that_fails_the_test_kernel(ts):
    (busy,) = failed_checks(ts, quirks("busy"))
    assert "CL_DEVICE_NOT_AVAILABLE" in busy["message"] and "exclusively" in busy["fix"]
    (broken,) = failed_checks(ts, quirks("no_build"))
    assert "doesn't compile: CL_OUT_OF_HOST_MEMORY" in broken["message"]
    assert "~/.cache" in broken["fix"]


@pytest.mark.parametrize("variable", ["TUNESCOPE_WORKERS", "TUNESCOPE_DRIVER_TIMEOUT"])
def test_a_wrong_variable_is_named(ts, variable):
    assert f"{variable}: 'two'" in ts.error("explain", LAYER, env={variable: "two"})


@pytest.mark.parametrize(
    ("words", "entries", "time_us"),
    [
        ("", ["copy"], LAUNCH_US),
        ("", ["idle", "copy", "idle"], 3 * LAUNCH_US),
        ("1.1", ["copy"], LAUNCH_US),
        ("small_buffers", ["copy"], LAUNCH_US),
        ("nvidia greedy", ["copy"], LAUNCH_US),
    ],
)
def test_the_time_is_the_devices_without_the_blockers(ts, words, entries, time_us):
    row = bench(ts, words, *entries)
    assert (row["time_us"], row["spread_us"]) == (time_us, 0)


CLOCKS = "no stopped constant fixed backward coarse slow crawling fast racing".split()


@pytest.mark.parametrize(
    ("words", "launch_us"),
    [(f"{clock}_clock", LAUNCH_US) for clock in CLOCKS]
    + [(f"{clock}_clock long_launches", 30000) for clock in ("fixed", "slow", "fast", "hurried")]
    + [("constant_clock hasty_finish", LAUNCH_US)],
)
def test_a_clock_that_fails_gives_way_to_the_hosts(ts, words, launch_us):
    # The host's time is a little longer than the launch's, and never a whole multiple of it.
    multiple = bench(ts, words)["time_us"] / launch_us
    assert multiple > 1 and multiple not in (12, 1000)


def test_a_clock_that_wraps_once_is_still_used(ts):
    write_kernel(ts, "mine", "copy")
    rows = ts.json(
        *BENCH, *[f"reorder in=1x{n}" for n in (8, 16, 32, 64)], env=quirks("wrapping_clock")
    )
    assert [row["time_us"] for row in rows["layers"]] == [LAUNCH_US] * 4


@pytest.mark.parametrize("clock", ["constant", "crawling"])
def test_tune_run_and_the_roofline_do_not_believe_it_either(ts, clock):
    write_kernel(ts, "mine", "copy")
    env = quirks(f"{clock}_clock")
    tuned = ts.json("--kernels", "mine", "tune", LAYER, "--kernel", "mine", env=env)
    assert tuned["layers"][0]["time_us"] > LAUNCH_US
    net = Onnx()
    net.save(ts.folder, net.relu(net.input(1, 16)))
    slowly = quirks(f"{clock}_clock long_launches")
    ran = ts.json("--open", "model.onnx", "run", "--repeat", 1, env=slowly)
    assert [row["time_us"] > 30000 for row in ran["layers"]] == [True]
    sound = ts.json("--kernels", "mine", "bench", LAYER)["roofline"]
    measured = ts.json("--kernels", "mine", "bench", LAYER, "--roofline", "measure", env=env)
    assert 0 < measured["roofline"]["gflops"] < sound["gflops"]


@pytest.mark.parametrize("limit", ["gflops", "gflops_f16", "gb_per_s"])
def test_an_impossible_roofline_is_measured_again(ts, limit):
    write_kernel(ts, "mine", "copy")
    words = ("--kernels", "mine", "bench", LAYER, "--duration", "1ms")
    sound = ts.json(*words)["roofline"]
    (path,) = (ts.folder / "data" / "tunescope" / "rooflines").iterdir()
    stored = json.loads(path.read_text())
    for factor, recalled in [(0.5, 0.5), (1000, 1)]:
        path.write_text(json.dumps(stored | {limit: factor * stored[limit]}))
        assert ts.json(*words)["roofline"][limit] == pytest.approx(recalled * sound[limit], 1e-4)


@pytest.mark.skipif(not POCL.exists(), reason="PoCL is not installed")
def test_a_gpu_that_cannot_build_the_kernels_is_not_the_default(ts, vendors):
    def default(words):
        devices = ts.json("devices", env=quirks(words))["devices"]
        assert len(devices) == 2
        return [device["type"] for device in devices if device["current"]]

    shutil.copy(POCL, vendors)
    assert default("1.1") == default("no_build") == ["cpu"]
    # Once it has built them, a passing fault doesn't move the user to another device's cache.
    assert default("busy") == default("") == default("no_build") == ["gpu"]


def test_the_advice_for_an_amd_card(ts):
    for words in ("1.1 no_build", "no_device"):
        advice = failed_checks(ts, quirks(words))[-1]["fix"]
        assert "RUSTICL_ENABLE=radeonsi" in advice and "mesa-opencl-icd" not in advice


@pytest.mark.parametrize(
    ("words", "entry", "fields", "status", "reason"),
    [
        ("", "faults", {}, "crashed", "the device faulted: the kernel didn't complete: CL_OUT_OF"),
        ("", "aborts", {}, "crashed", "the device faulted: the kernel didn't complete"),
        ("", "tires", {}, "crashed", "the device faulted: the kernel didn't complete"),
        ("no_reads", "copy", {}, "launch_failed", "can't read a buffer back"),
        ("greedy", "copy", {}, "launch_failed", "uses 1048576 bytes of local memory"),
        ("", "copy", {"local": [512]}, "launch_failed", "allows 256 work-items in a group"),
        ("", "copy", {"options": "-unknown"}, "build_failed", "refuses the build options"),
    ],
)
def test_a_failure_is_classified(ts, words, entry, fields, status, reason):
    row = bench(ts, words, entry, status=1, **fields)
    assert (row["status"], row["time_us"]) == (status, None)
    assert reason in row["reason"]
    assert ("mock: an invalid access" in row["log"]) == (entry == "faults")


@pytest.mark.parametrize(
    ("entries", "fields", "status"),
    [
        (["faults"], {}, "crashed"),
        (["overruns", "copy"], {"local": [512]}, "launch_failed"),
    ],
)
def test_a_failure_is_not_blamed_on_the_next_trial(ts, entries, fields, status):
    write_kernel(ts, "bad", *entries, priority="input.b == 1 ? 1 : 9", **fields)
    write_kernel(ts, "good", "copy", priority=2)
    answer = ts.json(*BENCH, LAYER, "reorder in=2x128", env={"TUNESCOPE_WORKERS": "1"}, status=1)
    assert [row["status"] for row in answer["layers"]] == [status, "ok"]


def test_a_gpus_roofline_counts_what_its_probes_do(ts):
    write_kernel(ts, "mine", "copy")
    roofline = ts.json("--kernels", "mine", "bench", LAYER, env=quirks("nvidia"))["roofline"]
    turns = 16 * 256 * 4 * 4096 * 12  # work-items on four units, turns and chains
    assert roofline == pytest.approx(
        {
            "gflops": 2 * turns / LAUNCH_US / 1e3,
            "gflops_f16": 2 * 16 * 8 * 16 / 32 * turns / LAUNCH_US / 1e3,
            "gb_per_s": (128 << 10) / LAUNCH_US / 1e3,
            "launch_us": LAUNCH_US,
        },
        rel=1e-5,
    )


def test_cards_of_one_name_have_a_lock_each(ts):
    for words in ("nvidia", "nvidia", "nvidia other_card"):
        bench(ts, words)
    assert len(os.listdir(ts.folder / "data" / "tunescope" / "locks")) == 2


@pytest.mark.parametrize("words", ["faults", "aborts", "tires"])
def test_a_fault_in_a_network_is_an_error(ts, words):
    net = Onnx()
    command = net.run_words(ts.folder, net.relu(net.input(1, 2, 3, 3)))
    assert "the device faulted" in ts.error(*command, env=quirks(words))


def test_the_judgement_of_a_baseline_in_words(ts):
    write_kernel(ts, "mine", "copy")
    layers = [f"reorder in=1x{size}" for size in (1, 2, 3)]
    rows = [{"spec": layers[0], "time_us": 8}, {"spec": layers[1], "time_us": 9.9}]
    (ts.folder / "base.json").write_text(json.dumps({"device": "Old GPU", "layers": rows}))
    done = ts.run(*BENCH, *layers, "--baseline", "base.json", status=1)
    table = done.stdout.splitlines()
    assert [line.split("  ")[-1].strip() for line in table[1:4]] == ["+25.0% SLOWER", "+1.0%", "-"]
    for remark in (
        "3 layers take 30.0 µs in all",
        "1 layer is slower than the baseline by more than 5%",
        "no time for 1 of the layers",
        "measured on another device: Old GPU",
    ):
        assert remark in done.stdout + done.stderr


def test_an_interrupted_bench_reports_what_it_has_timed(ts):
    write_kernel(ts, "bad", "spins", priority="input.b == 2 ? 1 : 9")
    write_kernel(ts, "good", "copy", priority=2)
    words = ("--json", *BENCH, LAYER, "reorder in=2x1", "--timeout", "1h")
    with ts.start(*words, env=quirks("patient") | {"TUNESCOPE_WORKERS": "1"}) as program:
        try:
            wait_until((ts.folder / "spinning").exists)
            program.send_signal(signal.SIGINT)
            answer = json.loads(program.communicate(timeout=60)[0])
        finally:
            program.kill()
    assert program.returncode == 130
    assert [row["time_us"] for row in answer["layers"]] == [LAUNCH_US]
    assert answer["notes"] == ["Interrupted before 1 of the layers were timed."]


@pytest.mark.skipif(not POCL.exists(), reason="PoCL is not installed")
def test_a_gpu_is_the_default_and_a_name_must_fit_one_device(ts, vendors):
    shutil.copy(POCL, vendors / "a.icd")
    assert ts.json("device")["index"] == 1
    assert "'p' fits several devices" in ts.error("device", "p")


def test_a_device_that_cant_be_opened_blames_no_kernel(ts):
    for words in (["bench", LAYER], ["kernel", "check", "reorder_vector"]):
        assert "'Mock GPU' is lost or can't be opened" in ts.error(*words, env=quirks("busy"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            {"tunables": {"a": {"values": [1], "options": ["-unknown"]}}},
            "refuses the build options",
        ),
        ({"key": {"input_types": ["f32"]}}, "the kernel supports none"),
    ],
)
def test_a_kernel_with_nothing_to_check_is_skipped(ts, change, reason):
    write_kernel(ts, "mine", "copy")
    manifest = ts.folder / "mine" / "mine.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    (row,) = ts.json("--kernels", "mine", "kernel", "check", "mine", status=1)["kernels"]
    assert row["status"] == "skipped" and reason in row["reason"]
