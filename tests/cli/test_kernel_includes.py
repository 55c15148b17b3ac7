"""However a file is included, it is in the kernel's fingerprint and in its export."""

import json
import shutil
import subprocess

import pytest

LAYER = "activation in=1x8"
KEY = {"input_types": ["f32"], "output_types": ["f32"]}
KEY |= {"input_layouts": ["bf"], "output_layouts": ["bf"]}
GAIN = "#define GAIN 37\n"
TWO_WAYS = {"way": {"values": [0, 1], "default": 1, "options": ["-Ia", "-Ib"]}}

# The source's first lines, its build options, the other files, and its tunables. The last file
# has the GAIN that counts.
WAYS = {
    "angle": ("#include <g.h>", "-Iinc", {"inc/g.h": GAIN}),
    "quoted": ('#include "g.h"', "-DX -I inc", {"inc/g.h": GAIN}),
    "spaces": ("#include <g.h>", '-I "my inc"', {"my inc/g.h": GAIN}),
    "from the manifest": ("#include <g.h>", "-Iinc", {"k/inc/g.h": GAIN}),
    "current folder": ("#include <g.h>", "", {"g.h": GAIN}),
    "first folder": ("#include <g.h>", "-Ib -Ia", {"a/g.h": "#error no\n", "b/g.h": GAIN}),
    "nested": (
        "#include <x/a.h>",
        "-Ia -Ib",
        {"a/x/a.h": '#include "b.h"\n', "a/x/b.h": "#include <g.h>\n", "b/g.h": GAIN},
    ),
    "both branches": ('#if 0\n#include "g.h"\n#else\n#include "g.h"\n#endif', "", {"k/g.h": GAIN}),
    "absent elsewhere": (
        '#if 0\n#include "no.h"\n#include <no.h>\n#endif\n#include "g.h"',
        "",
        {"k/g.h": GAIN},
    ),
    "one name twice": (
        '#include "a/a.h"\n#include "g.h"',
        "",
        {"k/a/a.h": '#include "g.h"\n', "k/a/g.h": "", "k/g.h": GAIN},
    ),
    "twice on purpose": (
        "#include <g.h>\n#define AGAIN\n#include <g.h>",
        "-Ia",
        {"a/g.h": f"#ifdef AGAIN\n{GAIN}#endif\n"},
    ),
    "pragma once": (
        "#include <g.h>\n#include <./g.h>",
        "-Ia",
        {"a/g.h": f"#pragma once\n#ifdef GAIN\n#error twice\n#endif\n{GAIN}"},
    ),
    "comments": (
        '/*\n#include "g.h"\n*/ # /* a */ include "g.h" /* b\n*/',
        "",
        {"k/g.h": f"/* c */\n{GAIN}"},
    ),
    "macro": (
        '#if 1\n#define H "g.h"\n#else\n#define H "no.h"\n#endif\n#include H',
        "",
        {"k/no.h": "#error no\n", "k/g.h": GAIN},
    ),
    "macro in options": ("#include H", "-Ia -DH=<g.h>", {"a/g.h": GAIN}),
    "tuned folder": ("#include <g.h>", "", {"a/g.h": "#error no\n", "b/g.h": GAIN}, TWO_WAYS),
}


def write_kernel(ts, head, options="", files=None, tunables=None):
    stage = {"entry": "k", "args": ["output"], "global": [8], "options": options}
    manifest = {"kind": "activation", "key": KEY, "tunables": tunables or {}, "stages": [stage]}
    source = f"{head}\n__kernel void k(__global float *output) {{ output[0] = GAIN; }}\n"
    for name, text in (
        {"k/k.json": json.dumps(manifest), "k/k.cl": source} | (files or {})
    ).items():
        (ts.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (ts.folder / name).write_text(text)


def fingerprint(ts):
    return ts.json("--kernels", "k", "kernel", "show", "k")["fingerprint"]


def preprocess_export(ts, fixtures):
    """With no include folder, and away from every header."""
    profile = fixtures / "profiles" / "gpu.json"
    exported = ts.json("--kernels", "k", "--device", profile, "export", LAYER, "--kernel", "k")
    (ts.folder / "empty").mkdir()
    return subprocess.run(
        ["cc", "-E", "-P", "-Werror", "-nostdinc", "-"],
        input=exported["program"],
        cwd=ts.folder / "empty",
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("way", WAYS)
def test_an_included_file_is_fingerprinted_and_exported(ts, fixtures, way):
    write_kernel(ts, *WAYS[way])
    before = fingerprint(ts)
    header = ts.folder / list(WAYS[way][2])[-1]
    header.write_text(header.read_text().replace("37", "41"))
    assert fingerprint(ts) != before
    done = preprocess_export(ts, fixtures)
    assert done.returncode == 0, done.stderr
    assert "output[0] = 41;" in done.stdout


def test_a_file_that_cannot_be_followed_is_never_left_to_the_driver(ts, fixtures):
    write_kernel(ts, "#define S(x) #x\n#include S(g.h)", "", {"g.h": GAIN})
    assert "an #include must name a file" in preprocess_export(ts, fixtures).stderr
    write_kernel(ts, "", "-include g.h")
    assert "use -I and #include" in ts.json("--kernels", "k", "kernel", "show", "k")["defect"]


def test_a_released_fingerprint_stays(ts):
    """The value is the first release's."""
    head = '#include "g.h"\n#if A\n#include "h.h"\n#endif\n#include "h.h"\n/*\n#include "c.h"\n*/'
    head += '\n#define NAME "g.h"\n#include <opencl-c.h>'
    files = {"k/g.h": f"#pragma once\n{GAIN}", "k/h.h": '#include "g.h"\n', "k/c.h": "c\n"}
    write_kernel(ts, head, "-Iabsent", files)
    assert fingerprint(ts) == "0727876c4ddb2148"
    shutil.move(ts.folder / "k", ts.folder / "moved")
    assert ts.json("--kernels", "moved", "kernel", "show", "k")["fingerprint"] == "0727876c4ddb2148"


def test_a_built_in_files_macro_is_no_name_for_a_tunable(ts, fixtures):
    write_kernel(ts, '#include "tensor.cl"', tunables={"weights_i": {"values": [1, 2]}})
    assert 'WEIGHTS_I would override "weights_i"' in ts.error("--kernels", "k", "kernel", "list")
    write_kernel(ts, '#include "tensor.cl"', tunables={"activate": {"values": [1, 2]}})
    assert 'ACTIVATE would override "activate"' in preprocess_export(ts, fixtures).stderr


def test_a_copy_of_each_built_in_kernel_loads_with_its_fingerprint(ts, fixtures):
    manifests = sorted((fixtures.parents[1] / "kernels").glob("*/*.json"))
    manifests = [path for path in manifests if path.parent.name not in ("cldnn", "templates")]
    script = "; ".join(f"kernel show {path.stem}" for path in manifests)
    folders = [
        word for folder in {path.parent for path in manifests} for word in ("--kernels", folder)
    ]
    copies, originals = ts.objects(*folders, "-c", script), ts.objects("-c", script)
    assert len(copies) > 30 and not any(copy["builtin"] for copy in copies)
    assert [copy["fingerprint"] for copy in copies] == [one["fingerprint"] for one in originals]


def test_the_shared_manifests(ts, shared, fixtures):
    cases = shared / "cases" / "manifests"
    words = ("--device", fixtures / "profiles" / "gpu.json", "--kernels")
    page = ts.json(*words, cases / "chained", "kernel", "configs", "activation in=1x1000", "k")
    assert [row["config"]["bx"] for row in page["configs"] if row["valid"]] == [64]
    assert "STRIDE_X" in ts.error(*words, cases / "shadowed", "export", "activation in=1x1000")
