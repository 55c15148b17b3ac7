"""Edits of the entries of OpenVINO's layers, which the plugin itself confirms."""

import json
import os
import re
import shlex
import subprocess

import pytest
from openvino_plugin import MADE_UP_TIMES, installed_openvino, python_on_made_up_gpu, save_chain

OSV16, GEMM = "convolution_gpu_bfyx_os_iyx_osv16", "convolution_gpu_bfyx_gemm_like"
DEFAULT = "convolution_gpu_bfyx_os_iyx_osv32"
PROGRAM = """if True:
    import openvino
    core = openvino.Core()
    {}
    ops = core.compile_model("m.onnx", "GPU").get_runtime_model().get_ops()
    print(*[op.get_rt_info()["primitiveType"].astype(str) for op in ops if op.friendly_name == "a"])
"""


@pytest.fixture
def plugin(ts):
    return ("--catalog", "openvino", "--openvino", installed_openvino(), "--open", "m.onnx")


@pytest.fixture
def ov(ts, plugin):
    """Convolutions a to e, of which b and c have one key, and a pooling."""
    sizes = [(4, 3, 1, 1), (4, 4, 1, 1), (4, 4, 1, 1), (5, 4, 1, 1), (6, 5, 1, 1)]
    nodes = [("Conv", name, {}) for name in "abcde"] + [
        ("MaxPool", "pool", {"kernel_shape": [2, 2]})
    ]
    save_chain(ts.folder / "m.onnx", nodes, sizes, [1, 3, 12, 12])
    return (*plugin, "--device", "profile:xe-lp", "--cache", "c.json")


def key_of(features, outputs):
    sides = (f"F16_BFYX_v12_p0_0_v12_p0_0_v{n}_p0_0_v1_p0_0;" for n in (features, outputs))
    return "".join(sides) + "1_1_1;1_1_1;1_1_1;0_0_0;1;1"


KEYS = dict(a=key_of(3, 4), b=key_of(4, 4), d=key_of(4, 5), e=key_of(5, 6))


def write_cache(ts, units="96", **values):
    entries = {KEYS[name]: value for name, value in values.items()}
    text = json.dumps({"version_2": {units: {"CONVOLUTION": entries}}})
    (ts.folder / "c.json").write_text(text)
    return text


def entries(ts):
    return json.loads((ts.folder / "c.json").read_text())["version_2"]["96"]["CONVOLUTION"]


def test_another_program_gets_the_new_kernel_by_following_the_output(ts, ov):
    env = os.environ | python_on_made_up_gpu()
    folder = ts.folder / 'R&D "new"'
    (folder / "cache-openvino-2026.4.0").mkdir(parents=True)
    cache = ("--cache", folder / "cache.json")
    done = ts.json(*ov, *cache, "cache", "set", "a", GEMM, "0")
    assert (done["changed"], done["key"], done["units"]) == (1, KEYS["a"], 96)
    shipped = json.loads((installed_openvino() / "openvino/libs/cache.json").read_text())
    shipped["version_2"]["96"] = {"CONVOLUTION": {KEYS["a"]: [GEMM, 0]}}
    assert json.loads((folder / "cache.json").read_text()) == shipped
    assert not list((folder / "cache-openvino-2026.4.0").iterdir())
    assert "CACHE_DIR" in done["usage"]

    def kernel_with(line="", variables=()):
        command = ["env", *variables, "/usr/bin/python3", "-c", PROGRAM.format(line)]
        return subprocess.check_output(command, cwd=ts.folder, env=env, text=True).split("__")[0]

    assert kernel_with(re.search("Python: +(.*)", done["usage"])[1]) == GEMM
    # The folder follows the file, whatever writes it.
    (folder / "cache.json").unlink()
    (folder / "cache.json").write_text(write_cache(ts, a=[OSV16, 0]))
    variables = shlex.split(re.search("Unchanged: +(.*) PROGRAM", done["usage"])[1])
    assert kernel_with(variables=variables) == OSV16


def test_set_names_the_rows_that_share_the_key_and_can_be_undone(ts, ov):
    before = write_cache(ts, a=[GEMM, 0])
    script = f"cache set b {OSV16} 9 --dry-run; cache set b {OSV16}; cache lookup c; undo"
    *_, dry, done, found, _ = ts.objects(*ov, "-c", script)
    assert [(row["key"], row["index"]) for row in dry["preview"]["added"]] == [(KEYS["b"], 9)]
    assert "PREFETCH=2" in dry["layers"][0]["configuration"] and "folder" not in dry
    rows = [(row["name"], row["kernel_before"], row["kernel"]) for row in done["layers"]]
    assert rows == [("b", DEFAULT, OSV16), ("c", DEFAULT, OSV16)]
    assert (found["winner"]["key"], found["entry"]) == (KEYS["b"], "obeyed")
    assert (ts.folder / "c.json").read_text() == before
    assert not os.path.lexists(done["folder"])


def test_an_ignored_index_and_a_layer_without_a_lookup_are_refused(ts, ov):
    before = write_cache(ts, a=[GEMM, 0])
    script = f"try cache set a {GEMM} 3; try cache set 1 {GEMM}; cache set a {GEMM} 2 --dry-run"
    *_, index, pool, last = ts.objects(*ov, "-c", script)
    assert last["layers"][0]["configuration"].endswith("-cl-no-subgroup-ifp")
    assert f"would ignore index 3 of {GEMM}" in index["error"]["message"]
    assert "only convolutions and fully connected" in pool["error"]["message"]
    assert (ts.folder / "c.json").read_text() == before


def test_lint_and_rm_work_on_a_cache_that_crashes_the_plugin(ts, ov):
    write_cache(ts, a=None, b=[GEMM, 3], d=[OSV16, "91"], e=["convolution_gpu_bfyx_f16", 0])
    findings = ts.json(*ov, "cache", "lint", status=1)["findings"]
    assert {(f["code"], f["key"]) for f in findings if f["code"] != "malformed-entry"} == {
        ("crashes-plugin", KEYS["a"]),
        ("ignored-index", KEYS["b"]),
        ("arbitrary-configuration", KEYS["d"]),
        ("ignored-entry", KEYS["e"]),
    }
    assert {finding["severity"] for finding in findings} == {"error"}
    assert ts.json(*ov, "cache", "rm", "a", "b", "c", "d")["changed"] == 3
    assert list(entries(ts)) == [KEYS["e"]]


def test_rm_leaves_other_devices_entries(ts, ov):
    before = write_cache(ts, units="24", a=[GEMM, 0])
    done = ts.json(*ov, "cache", "rm", "a", status=1)
    assert done["changed"] == 0 and "--units 24 removes that" in done["notes"][0]
    assert (ts.folder / "c.json").read_text() == before


def test_a_kernel_that_crashes_the_driver_is_found(ts, ov, plugin):
    write_cache(ts, a=[GEMM, -1], b=[OSV16, -1])
    env = MADE_UP_TIMES | {"MADE_UP_CRASH": "gemm_like"}
    findings = ts.json(*plugin, "--cache", "c.json", "cache", "lint", status=1, env=env)["findings"]
    assert [(f["code"], f["key"]) for f in findings] == [("crashes-plugin", KEYS["a"])]


def test_a_chosen_folder_never_replaces_a_file(ts, ov):
    write_cache(ts, a=[GEMM, 0])
    for name in ("plugins.xml", "cache.json"):
        (ts.folder / "app").mkdir(exist_ok=True)
        (ts.folder / "app" / name).write_text("mine")
        assert f"would replace {ts.folder}/app/{name}" in ts.error(
            *ov, "cache", "save", "--plugin-folder", "app"
        )
        assert [path.read_text() for path in (ts.folder / "app").iterdir()] == ["mine"]
        (ts.folder / "app" / name).unlink()
    for _ in range(2):
        done = ts.json(*ov, "cache", "save", "--plugin-folder", "app")
    assert done["plugins_xml"] == str(ts.folder / "app/plugins.xml")
    assert (ts.folder / "app/cache.json").resolve() == ts.folder / "c.json"
