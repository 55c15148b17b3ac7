"""Intel's and AMD's GPUs: their size, their defaults, and the registers that compilers report."""

import json
import subprocess
import sys

import pytest
from paths import PROGRAM, ROOT
from test_drivers import LAYER as MOCK_LAYER
from test_drivers import mock_library, write_kernel  # noqa: F401

AMD, INTEL = "Advanced Micro Devices, Inc.", "Intel(R) Corporation"
LIMITS = {"name": "GPU", "max_work_group_size": 256, "local_memory_bytes": 65536}
LAYER = "fc in=1x64 out=64"

PTXAS = """\
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'copy_more' for 'sm_90'
ptxas info    : Function properties for copy_more
    96 bytes stack frame, 88 bytes spill stores, 120 bytes spill loads
ptxas info    : Used 255 registers, used 0 barriers
ptxas info    : Compiling entry function 'copy' for 'sm_90'
ptxas info    : Function properties for copy
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 8 registers, used 0 barriers
"""
ZEBIN = """\177ELF\0\0---
kernels:
  - name:            pack_weights
    execution_env:
      grf_count:       128
      simd_size:       32
    payload_arguments:
      - arg_type:        local_id
        size:            192
  - name:            multiply
    execution_env:
      grf_count:       256
      simd_size:       8
      slm_size:        16640
    per_thread_memory_buffers:
      - type:            scratch
        usage:           single_space
        size:            4096
kernels_misc_info:
  - name:            pack_weights
\0"""
ASSEMBLY = """---
amdhsa.kernels:
  - .args:
      - .name:           multiply
    .group_segment_fixed_size: 0
    .name:           pack_weights
    .private_segment_fixed_size: 76
    .vgpr_count:     14
    .vgpr_spill_count: 0
    .wavefront_size: 32
  - .args: []
    .group_segment_fixed_size: 512
    .name:           multiply
    .private_segment_fixed_size: 92
    .vgpr_count:     256
    .vgpr_spill_count: 23
    .wavefront_size: 32
"""
OCLOC = f"open(after('-out_dir') + '/program_Gen12LPlp.bin', 'w').write({ZEBIN!r})"
CLANG = f"open(after('-o'), 'w').write({ASSEMBLY!r})"


def profile(ts, **fields):
    (ts.folder / "gpu.json").write_text(json.dumps(LIMITS | fields))
    return "--device", "gpu.json"


def install(ts, name, body):
    """Makes this the only program on PATH. It notes its arguments in the file `called`."""
    for folder in "bin", "tmp":
        (ts.folder / folder).mkdir(exist_ok=True)
    (ts.folder / "bin" / name).write_text(
        f"#!{sys.executable}\nimport sys\n"
        "after = lambda word: sys.argv[sys.argv.index(word) + 1]\n"
        f"open({str(ts.folder / 'called')!r}, 'w').write(' '.join(sys.argv))\n{body}\n"
    )
    (ts.folder / "bin" / name).chmod(0o755)
    ts.env |= {"PATH": str(ts.folder / "bin"), "TMPDIR": str(ts.folder / "tmp")}


def uses(answer, *fields):
    return [tuple(row.get(field) for field in fields) for row in answer["resources"]]


@pytest.mark.parametrize(
    "fields, expected",
    [
        ({"vendor": "NVIDIA Corporation"}, (120, 255)),
        ({"vendor": INTEL}, (8, 128)),
        ({"extensions": ["cl_intel_subgroups"]}, (8, 128)),
        ({"intel_ip_version": "12.70.4"}, (8, 128)),
        ({"intel_ip_version": "20.1.0"}, (15, 128)),
        ({"vendor": INTEL, "type": "cpu"}, (120, 255)),
        ({"vendor": AMD, "name": "gfx1030"}, (120, 256)),
        ({"vendor": AMD, "name": "gfx90a:sramecc+:xnack-"}, (60, 256)),
        ({"vendor": "AMD", "name": "AMD Radeon RX 6800 (radeonsi)"}, (60, 256)),
        ({"vendor": INTEL, "multiprocessors": 3, "registers": 64}, (3, 64)),
    ],
)
def test_size_follows_the_vendor_and_survives_saving(ts, fields, expected):
    ts.run(*profile(ts, compute_units=120, **fields), "device", "save", "saved.json")
    shown = ts.json("--device", "saved.json", "device", "show")
    assert (shown["multiprocessors"], shown["registers"]) == expected
    assert ("registers" in json.loads((ts.folder / "saved.json").read_text())) == (
        "registers" in fields
    )


def test_defaults_suit_the_vendor(ts):
    def default(device, spec):
        (ts.folder / "one.layers").write_text(f"one: {spec} layout=any\n")
        return ts.json("--device", device, "--open", "one.layers", "layers")["layers"][0]

    assert (
        default("profile:arc", "conv in=1x96x48x48 out=96 k=3 pad=1")["kernel"] == "conv_winograd"
    )
    strided = "conv in=16x96x48x48 out=192 k=3 stride=2 pad=1"
    blocks = [default(f"profile:{name}", strided)["config"] for name in ("arc", "gfx1030")]
    assert [(block["block_m"], block["block_n"]) for block in blocks] == [(4, 8), (8, 8)]
    depthwise = "conv in=32x192x30x30 out=192 k=5 pad=2 groups=192"
    assert default("profile:gfx1030", depthwise)["meaning"].startswith("block_y=2,block_x=1")


@pytest.mark.parametrize(
    "quirk, expected",
    [("nvidia", [(8, 0), (255, 88)]), ("intel", [(None, 1536)] * 2), ("", [(None, None)] * 2)],
)
def test_a_driver_tells(ts, mock_library, quirk, expected):  # noqa: F811
    (ts.folder / "mock.icd").write_text(f"{mock_library}\n")
    ts.env |= {"OCL_ICD_VENDORS": str(ts.folder / "mock.icd"), "OCL_ICD_FILENAMES": ""}
    ts.env |= {"MOCK_DRIVER": quirk, "MOCK_VERBOSE_LOG": PTXAS}
    write_kernel(ts, "mine", "copy", "copy_more")
    answer = ts.json("--kernels", "mine", "kernel", "inspect", MOCK_LAYER, "--kernel", "mine")
    assert uses(answer, "registers", "spill_bytes") == expected


@pytest.mark.parametrize(
    "device, name, body, target, expected",
    [
        ("xe-lp", "ocloc", OCLOC, "-device 12.0.0", [(128, 0, 0, 32), (256, 4096, 16640, 8)]),
        ("gfx1030", "clang", CLANG, "-mcpu=gfx1030", [(14, 0, 0, 32), (256, 92, 512, 32)]),
    ],
    ids=["ocloc", "clang"],
)
def test_an_offline_compiler_tells(ts, device, name, body, target, expected):
    install(ts, name, body)
    words = ("--device", f"profile:{device}", "kernel", "inspect", LAYER)
    answer = ts.json(*words)
    fields = ("registers", "spill_bytes", "local_memory_bytes", "work_group_multiple")
    assert (answer["compiler"], uses(answer, *fields)) == (name, expected)
    assert target in (ts.folder / "called").read_text()
    row = ["multiply", *map(str, expected[1][:3])]
    assert row in [line.split()[:4] for line in ts.text(*words).splitlines()]
    assert not list((ts.folder / "tmp").iterdir())


@pytest.mark.parametrize(
    "name, body, cause",
    [
        ("other", "", "can't run clang"),
        ("clang", "sys.exit('no ROCm device library')", "no ROCm device library"),
        ("clang", "", "nothing of the entry 'pack_weights'"),
        ("clang", "import time; time.sleep(600)", "longer than 1 s"),
    ],
)
def test_a_compiler_that_fails_costs_only_its_figures(ts, name, body, cause):
    install(ts, name, body)
    limit = "1s" if "sleep" in body else "5m"
    answer = ts.json("--device", "profile:gfx1030", "kernel", "inspect", LAYER, "--timeout", limit)
    assert answer["kernel"] == "fc_gemv" and "resources" not in answer
    assert cause in answer["notes"][0] + answer.get("log", "")
    assert not list((ts.folder / "tmp").iterdir())


def test_the_script_names_what_spills(ts):
    install(ts, "clang", CLANG)
    (ts.folder / "one.layers").write_text(f"small: {LAYER}\n")
    script = [sys.executable, ROOT / "scripts" / "check-spills", "--program", PROGRAM]
    words = ["--devices", "profile:gfx1030", "--types", "f16", ts.folder / "one.layers"]
    done = subprocess.run(script + words, env=ts.env, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "multiply spills 92 bytes" in done.stdout and "1 of 1 spill" in done.stdout
