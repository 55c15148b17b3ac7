"""Layer files, manifests, kernel sources and profiles, as people's editors save them."""

import shlex

import pytest
from paths import FIXTURES

LAYER = "conv in=1x3x8x8 out=4 k=3 pad=1"
LAYERS = f"# Le réseau\ncouche é: {LAYER} act=relu # first\nb: fc in=1x8 out=2\n"
PROFILE = """{
  "name": "Carte d'écran",
  "type": "gpu",
  "compute_units": 24,
  "max_work_group_size": 256,
  "local_memory_bytes": 65536,
  "extensions": ["cl_khr_fp16", "cl_intel_subgroups"]
}
"""
MANIFEST = """{
  "kind": "conv",
  "summary": "Écrit “tout”.",
  "key": {"input_types": ["f32"], "output_types": ["f32"], "weights_types": ["f32"],
          "input_layouts": ["bfyx"], "output_layouts": ["bfyx"], "features": ["bias_per_feature"]},
  "priority": "input.layout == bfyx ? 1 : last_resort",
  "order": -1,
  "tunables": {"run": {"values": [1, 2, 4], "default": "min(output.x, 2)"}},
  "stages": [{"entry": "fill", "args": ["output"], "global": ["output.count / run"]}]
}
"""
SOURCE = '// Écrit “tout”.\n#include "tensor.cl"\n__kernel void fill(__global float *output) {}\n'
CLEAN = {
    "net.layers": LAYERS,
    "device.json": PROFILE,
    "kernels/mine.json": MANIFEST,
    "kernels/mine.cl": SOURCE,
}
SCRIPT = """open {0}/net.layers
device {0}/device.json
kernels {0}/kernels
layers
key 'couche é'
explain '{1}' --brief
kernel show mine
"""


def shout(text, *words):
    for word in words:
        text = text.replace(word, word.upper())
    return text


# The first few leave even the kernel's fingerprint as it is.
SAME_PROGRAM = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "multiplication signs": lambda text: text.replace("1x3x8x8", "1×3×8 × 8").replace("1x8", "1X8"),
    "extensions on one line": lambda text: text.replace('fp16", "cl', "fp16 cl"),
}
HARMLESS = SAME_PROGRAM | {
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "tabs": lambda text: text.replace(": ", ":\t").replace(" out=", "\tout=").replace("  ", "\t"),
    "stray spaces": lambda text: " " + text.replace("\n", "  \n ").replace("out=", " out = "),
    "upper case": lambda text: shout(
        text, "conv", "relu", "out=", "gpu", "f32", "bfyx", "min(", "last_resort", "cl_khr_fp16"
    ),
}


def save(folder, change, only=None):
    (folder / "kernels").mkdir(parents=True)
    for name, text in CLEAN.items():
        changed = change(text) if only in (None, name) else text
        (folder / name).write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    return SCRIPT.format(shlex.quote(folder.name), LAYER)


@pytest.mark.parametrize("form", HARMLESS)
def test_a_harmless_difference_gives_the_clean_result(ts, form):
    script = save(ts.folder / "clean", str) + save(ts.folder / "mes données", HARMLESS[form])
    answers = ts.objects(stdin=script)
    clean, changed = answers[3:7], answers[10:]
    assert changed[:3] == clean[:3]
    listing, key, explanation, kernel = changed
    assert [(row["name"], row["spec"]) for row in listing["layers"]] == [
        ("couche é", f"{LAYER} act=relu"),
        ("b", "fc in=1x8 out=2"),
    ]
    assert (key["device"], key["requires"]["needs"]) == (
        "Carte d'écran",
        ["fp16", "subgroups", "images"],
    )
    assert (explanation["chosen"]["kernel"], explanation["chosen"]["config"]) == (
        "mine",
        {"run": 2},
    )
    assert (kernel["summary"], kernel["key"]) == ("Écrit “tout”.", clean[3]["key"])
    if form in SAME_PROGRAM:
        assert kernel["fingerprint"] == clean[3]["fingerprint"]


def utf16(text):
    return text.encode("utf-16")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        *[(name, utf16, "UTF-16") for name in CLEAN],
        ("kernels/mine.cl", lambda text: text.replace("\n", "\r"), "CR alone"),
        ("kernels/mine.json", lambda text: text.replace('"conv"', "“conv”"), "a curly quote"),
        ("kernels/mine.json", lambda text: text.replace(" == ", "\u00a0== "), "a no-break space"),
        ("device.json", lambda text: text.replace('"name"', "“name”"), "a curly quote"),
        ("device.json", lambda text: text.replace("  ", "\u00a0 "), "a no-break space"),
        ("device.json", lambda text: shout(text, "compute_units"), "lower case: 'compute_units'"),
        ("net.layers", lambda text: text.replace("relu", "“relu”"), "a curly quote"),
        ("net.layers", lambda text: text + "\u00a0\n", "a no-break space"),
        ("net.layers", lambda text: text + "\ufeff# more\n", "byte-order mark"),
    ],
)
def test_any_other_is_refused_with_its_cause(ts, name, change, cause):
    message = ts.error(stdin=save(ts.folder / "saved", change, only=name))
    assert name in message
    assert cause in message


def test_a_layer_file_may_have_lone_crs_and_no_break_spaces(ts):
    (ts.folder / "old.layers").write_bytes(
        LAYERS.replace("\n", "\r").replace(" k=", "\u00a0k=").encode()
    )
    listing = ts.json("--device", FIXTURES / "profiles/gpu.json", "old.layers", "layers")
    assert [row["spec"] for row in listing["layers"]] == [f"{LAYER} act=relu", "fc in=1x8 out=2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (LAYERS.encode("latin-1"), "save the file as UTF-8"),
        (LAYERS.replace("b:", "b\u00a0:").encode(), "a no-break space"),
    ],
    ids=["Latin-1", "no-break space"],
)
def test_a_name_that_nobody_could_type_is_pointed_out(ts, content, cause):
    (ts.folder / "net.layers").write_bytes(content)
    answer = ts.json("open", "net.layers")
    assert answer["count"] == 2
    assert cause in answer["notes"][0]


def test_a_profile_without_its_compute_units_is_not_taken_for_a_cache(ts):
    (ts.folder / "device.json").write_text(PROFILE.replace('"compute_units": 24,', ""))
    assert "the field 'compute_units' is missing" in ts.error("open", "device.json")
