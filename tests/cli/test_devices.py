"""Finding devices, choosing one, and profiles."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

VENDORS = Path("/etc/OpenCL/vendors")
LAYER = "conv in=1x16x8x8 out=16 k=3 pad=1 act=relu"


@pytest.fixture
def vendors(tmp_path):
    """An empty folder for .icd files."""
    folder = tmp_path / "vendors"
    folder.mkdir()
    return folder


@pytest.fixture
def pocl():
    if not (VENDORS / "pocl.icd").exists():
        pytest.skip("PoCL is not installed")
    return VENDORS / "pocl.icd"


def test_devices_have_their_fields_and_one_is_current(ts):
    devices = ts.json("devices")["devices"]
    assert [device["index"] for device in devices] == list(range(len(devices)))
    assert sum(device["current"] for device in devices) == 1
    for device in devices:
        assert device["name"] and device["platform"]
        assert device["type"] in ("gpu", "cpu", "accelerator", "other")
        assert device["compute_units"] >= 1
        assert 0 < device["kernels"] <= device["catalog_kernels"]
    assert devices[0]["name"] in ts.text("devices")


def test_without_a_driver_it_says_what_to_install(ts, fixtures, vendors):
    env = {"OCL_ICD_VENDORS": str(vendors), "OCL_ICD_FILENAMES": ""}
    for words in (["devices"], ["bench", LAYER], ["explain", LAYER]):
        assert "pocl-opencl-icd" in ts.error(*words, env=env)
    assert "bench" in ts.text("help", env=env)
    profile = fixtures / "profiles" / "gpu.json"
    assert ts.json("--device", profile, "explain", LAYER, env=env)["chosen"]
    checks = ts.json("doctor", env=env, status=1)["checks"]
    assert ["pocl-opencl-icd" in check["fix"] for check in checks if not check["ok"]] == [True]


def test_every_way_of_naming_a_driver(ts, vendors, pocl):
    library = pocl.read_text().strip()
    shutil.copy(pocl, vendors / "copy.icd")
    for env in (
        {"OCL_ICD_VENDORS": str(pocl)},
        {"OCL_ICD_VENDORS": "pocl.icd"},
        {"OCL_ICD_VENDORS": library},
        {"OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": str(vendors)},
        {"OCL_ICD_VENDORS": str(vendors), "OCL_ICD_FILENAMES": library},
    ):
        answer = ts.json("devices", env=env)
        assert ["Portable" in device["platform"] for device in answer["devices"]] == [True]
        assert answer["problems"] == []


def test_choosing_by_number_name_or_type(ts):
    first = ts.json("devices")["devices"][0]
    for wish in (0, first["name"], first["name"][1:].upper(), first["type"]):
        assert ts.json("device", wish)["name"] == first["name"]
    assert first["name"] in ts.error("device", 99)
    assert first["name"] in ts.error("--device", "no such thing", "explain", LAYER)
    assert first["name"] in ts.error("device", "")
    assert "absent.json" in ts.error("device", "absent.json")


def test_a_saved_profile_explains_as_its_device_does(ts, vendors):
    here = ts.objects("-c", f"device save 'my device.json'; device show; explain '{LAYER}'")
    there = ts.objects(
        *("--device", "my device.json", "-c", f"device show; explain '{LAYER}'"),
        env={"OCL_ICD_VENDORS": str(vendors)},
    )
    assert there[1] == here[2]
    assert there[0] == here[1] | {"index": None, "profile": "my device.json"}
    assert "is a profile" in ts.error("--device", "my device.json", "bench", LAYER)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"compute_unit": 4}, ["compute_unit", "compute_units"]),
        ({"compute_units": 0}, ["bad.json:4", "compute_units", "from 1"]),
        ({"type": "gpux"}, ["bad.json:3", "gpu"]),
        ({"capabilities": ["tensorcores"]}, ["tensor_cores"]),
        ({"extensions": [3]}, ["extensions[0]", "a string"]),
        ({"max_work_item_sizes": [1]}, ["three sizes"]),
        ({"tunescope_profile": 2, "novelty": 1}, ["newer"]),
    ],
)
def test_a_bad_profile_names_the_place(ts, fixtures, change, words):
    profile = json.loads((fixtures / "profiles" / "gpu.json").read_text())
    (ts.folder / "bad.json").write_text(json.dumps(profile | change, indent=1))
    message = ts.error("device", "bad.json")
    assert all(word in message for word in words), message


def test_a_profile_as_people_save_it(ts):
    profile = {
        "name": "Carte é",
        "type": "GPU",
        "compute_units": 2.0,
        "max_work_group_size": 64,
        "local_memory_bytes": 49152,
        "global_memory_bytes": 1 << 30,
        "extensions": [" CL_KHR_FP16 ", "cl_khr_fp64 cl_intel_subgroups,\tcl_khr_spir"],
        "capabilities": ["Tensor_Cores"],
    }
    text = "\ufeff\n" + json.dumps(profile, indent="\t", ensure_ascii=False)
    (ts.folder / "ma carte é").write_text(text, newline="\r\n")
    (ts.folder / "CARD.JSON").write_text(text)
    assert ts.text("device", "show", "CARD.JSON").splitlines() == [
        "Carte é",
        "  profile        CARD.JSON",
        "  type           gpu",
        "  compute units  2",
        "  size           1 multiprocessor, and 128 registers for a work-item",
        "  work-group     at most 64 items, within 64x64x64",
        "  native vector  1 float",
        "  local memory   48 KiB",
        "  global memory  1024 MiB",
        "  capabilities   fp16, fp64, subgroups, tensor_cores",
        "  extensions     CL_KHR_FP16",
        "                 cl_khr_fp64",
        "                 cl_intel_subgroups",
        "                 cl_khr_spir",
    ]
    chosen, listed = ts.objects("-c", "device 'ma carte é'; devices")
    assert listed["devices"][-1] == {key: chosen[key] for key in chosen if key != "message"}
    assert chosen["capabilities"] == ["fp16", "fp64", "subgroups", "tensor_cores"]


def test_the_shared_profiles_load(ts, shared):
    gen9 = ts.json("device", "show", shared / "profiles" / "gen9.json")
    assert {"fp16", "subgroups", "subgroups_short", "images"} <= set(gen9["capabilities"])
    plain = ts.json("device", "show", shared / "profiles" / "plain.json")
    assert plain["capabilities"] == ["images"]


def test_doctor_tests_the_machine_and_not_the_users_kernels(ts):
    manifest = ts.folder / ts.json("kernel", "new", "unfinished", "--skeleton")["manifest"]
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"priority": 1}))
    checks = ts.json("--kernels", ".", "doctor")["checks"]
    assert {"loader", "drivers", "device", "data folder"} == {check["check"] for check in checks}
    (ts.folder / "file").write_text("")
    text = ts.text("doctor", env={"XDG_DATA_HOME": str(ts.folder / "file")}, status=1)
    assert "XDG_DATA_HOME" in text
    assert "verified" in text


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_oclgrind_is_one_device_and_its_findings_fail_a_kernel(ts, fixtures):
    def bench(kernel):
        words = ["--kernels", fixtures / "kernels" / "faulty", "--force", kernel, "--json"]
        script = "devices; bench 'conv in=1x2x3x3 out=2 k=1' --duration 1ms"
        done = subprocess.run(
            ["oclgrind", ts.program, *words, "-c", script],
            env=ts.env | {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"},
            capture_output=True,
            check=False,
        )
        devices, times = map(json.loads, done.stdout.splitlines())
        assert [device["platform"] for device in devices["devices"]] == ["Oclgrind"]
        return times["layers"][0]

    assert bench("sound")["status"] == "ok"
    assert "Invalid read" in bench("reads_past_end")["reason"]


def test_intels_runtime(ts, intel_runtime):
    script = f"device show; bench '{LAYER}' --roofline off"
    device, times = ts.objects("-c", script, env=intel_runtime)
    assert "subgroups" in device["capabilities"]
    assert times["layers"][0]["status"] == "ok"
