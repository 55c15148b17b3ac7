"""clinfo's output as a profile."""

import json
import textwrap

import pytest

ARC = {
    "name": "Intel(R) Arc(TM) A750 Graphics",
    "type": "gpu",
    "platform": "Intel(R) OpenCL Graphics",
    "vendor": "Intel(R) Corporation",
    "driver": "24.35.30872",
    "version": "OpenCL 3.0 NEO",
    "compute_units": 448,
    "max_work_group_size": 1024,
    "max_work_item_sizes": [1024, 512, 64],
    "local_memory_bytes": 65536,
    "global_memory_bytes": 8096681984,
    "max_allocation_bytes": 4048340992,
    "vector_width": 1,
    "intel_ip_version": "12.55.8",
    "intel_features": ["dp4a", "xmx"],
    "integrated": False,
    "capabilities": ["fp16", "subgroups", "subgroups_short", "required_subgroup_size", "images"],
}
EXTENSIONS = (
    "cl_khr_fp16 cl_intel_subgroups cl_intel_subgroups_short cl_intel_required_subgroup_size"
)
# Each query, as --raw and as --json print it.
QUERIES = {
    "DEVICE_NAME": [ARC["name"]] * 2,
    "DEVICE_VENDOR_ID": ["0x8086", 32902],
    "DEVICE_VENDOR": [ARC["vendor"]] * 2,
    "DEVICE_VERSION": [ARC["version"]] * 2,
    "DRIVER_VERSION": [ARC["driver"]] * 2,
    "DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU", {"raw": 4, "type": ["CL_DEVICE_TYPE_GPU"]}],
    "DEVICE_MAX_COMPUTE_UNITS": [448] * 2,
    "DEVICE_IP_VERSION_INTEL": ["0x30dc008", {" raw ": 0x30DC008, "version": "12.220.8"}],
    "DEVICE_FEATURE_CAPABILITIES_INTEL": [
        "CL_DEVICE_FEATURE_FLAG_DP4A_INTEL | CL_DEVICE_FEATURE_FLAG_DPAS_INTEL",
        {"raw": 3},
    ],
    "DEVICE_MAX_WORK_ITEM_SIZES": ["1024 512 64", [1024, 512, 64]],
    "DEVICE_MAX_WORK_GROUP_SIZE": [1024] * 2,
    "DEVICE_GLOBAL_MEM_SIZE": [8096681984] * 2,
    "DEVICE_MAX_MEM_ALLOC_SIZE": [4048340992] * 2,
    "DEVICE_HOST_UNIFIED_MEMORY": ["CL_FALSE", False],
    "DEVICE_IMAGE_SUPPORT": ["CL_TRUE", True],
    "DEVICE_LOCAL_MEM_SIZE": [65536] * 2,
    "DEVICE_EXTENSIONS": [EXTENSIONS] * 2,
}


@pytest.fixture
def text(fixtures):
    return (fixtures / "pasted/clinfo.txt").read_text()


def shown(ts, content, members, ending=""):
    (ts.folder / "out.txt").write_bytes(content.encode())
    device = ts.json("device", "show", f"out.txt{ending}")
    return {member: device.get(member) for member in members}


def wrapped(text, width):
    """As a terminal breaks it."""
    start = text.index("  Device Extensions  ", text.index("Arc"))
    line, rest = text[start:].split("\n", 1)
    pieces = [line[at : at + width] for at in range(0, len(line), width)]
    return text[:start] + "\n".join(pieces) + "\n" + rest


def test_every_form_gives_the_same_device(ts, text):
    raw = f"$ clinfo --raw\n[INTEL/*]  CL_PLATFORM_NAME  {ARC['platform']}\n" + "".join(
        f"[INTEL/0]    CL_{name:40} {forms[0]}\n" for name, forms in QUERIES.items()
    )
    device = {f"CL_{name}": forms[1] for name, forms in QUERIES.items()}
    platforms = [{"CL_PLATFORM_NAME": "Empty"}, {"CL_PLATFORM_NAME": ARC["platform"]}]
    as_json = json.dumps(
        {"platforms": platforms, "devices": [{"online": []}, {"online": [device]}]}
    )
    forms = [text, raw, as_json, f"me@box:~$ clinfo --json\n{as_json}\nme@box:~$ "]
    forms += ["\ufeff" + text.replace("\n", "\r\n"), textwrap.indent(text, "> ")]
    forms += ["\n".join(" ".join(line.split()) for line in text.splitlines())]
    forms += [text.replace(" ", "\u00a0"), text.replace("  No", "  \x1b[31mNo\x1b[0m")] + [
        wrapped(text, width) for width in range(61, 84)
    ]
    for form in forms:
        assert shown(ts, form, ARC) == ARC, form


def test_the_other_devices_can_be_named(ts, text):
    cpu = {"name": "Some CPU", "type": "cpu", "vector_width": 8, "capabilities": ["fp64"]}
    assert shown(ts, text, cpu, "#0") == shown(ts, text, cpu, "#cpu") == cpu
    gen9 = {"compute_units": 24, "intel_ip_version": "9.0.9", "integrated": True}
    assert shown(ts, text, gen9, "#2") == shown(ts, text, gen9, "#uhd") == gen9
    assert "#2 Intel(R) UHD Graphics 620" in ts.json("open", "out.txt")["notes"][0]
    assert ts.json("open", "out.txt#620")["compute_units"] == 24
    assert "no device '3'; the devices are #0 Some CPU, #1" in ts.error("device", "out.txt#3")
    assert "fits several devices" in ts.error("device", "out.txt#intel")
    assert "would replace" in ts.error("--device", "out.txt#2", "device", "save", "out.txt")
    explained = ts.json("--device", "out.txt#2", "explain", "--brief", "fc in=1x8 out=8")
    assert explained["device"] == "Intel(R) UHD Graphics 620"


def test_amds_layout(ts, fixtures):
    amd = (fixtures / "pasted/clinfo-amd.txt").read_text()
    first = {
        "name": "gfx1032",
        "platform": "AMD Accelerated Parallel Processing",
        "version": "OpenCL 2.0",
        "driver": "3452.0 (HSA1.1,LC)",
        "compute_units": 14,
        "max_work_group_size": 256,
        "max_work_item_sizes": [1024, 512, 64],
        "vector_width": 2,
        "extensions": ["cl_khr_fp64", "cl_khr_fp16"],
    }
    assert shown(ts, amd, first) == first
    second = {"name": "gfx1035", "compute_units": 6, "max_work_group_size": 128}
    assert shown(ts, amd, first, "#1") == first | second


def test_nvidias_compiler_gives_its_capabilities(ts, text):
    for generation, tensor_cores in ("7.5", []), ("8.6", ["tensor_cores"]):
        nvidia = text.replace(EXTENSIONS, "cl_nv_compiler_options").replace(
            "Device IP (Intel)", f"Compute Capability (NV)  {generation}\n"
        )
        want = {"capabilities": ["images", "inline_ptx", *tensor_cores]}
        assert shown(ts, nvidia, want) == want


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda text: text[: text.index(EXTENSIONS) - 60], 'no "Device Extensions" for \'Intel'),
        (lambda text: text.replace(" 448", " many"), 'no "Max compute units"'),
        (lambda text: "Number of platforms   0\n", "describes no device"),
        (lambda text: "Platform #0: P\n `-- Device #0: D\n", "without -l"),
        (lambda text: "Max compute units 1\n" + "Device Name D\n" * 257, "more than 256 devices"),
    ],
)
def test_output_that_lacks_something_says_what(ts, text, content, cause):
    (ts.folder / "out.txt").write_text(content(text))
    assert cause in ts.error("open", "out.txt")


def test_a_layer_file_may_quote_clinfo(ts):
    (ts.folder / "layers.txt").write_text("# Max compute units 24\none: fc in=1x8 out=8\n")
    assert ts.json("open", "layers.txt")["count"] == 1


def test_real_output_agrees_in_its_three_forms(ts, shared):
    text, raw, as_json = (
        ts.json("device", "show", shared / "cases/clinfo" / name) | {"profile": None}
        for name in ("full.txt", "raw.txt", "full.json")
    )
    assert text == raw == as_json
    assert (text["compute_units"], text["vector_width"]) == (96, 16)
    assert (text["intel_ip_version"], text["intel_features"]) == ("12.0.0", ["dp4a"])
