"""Naming, editing and saving the open layers."""

import pytest
from paths import FIXTURES

PROFILE = ("--device", FIXTURES / "profiles" / "gpu.json")
FC = "fc in=1x8 out=2"


def listed(ts, *words):
    return [(row["name"], row["spec"]) for row in ts.json(*PROFILE, *words, "layers")["layers"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b: conv in=1x3x8x8 out=4 k=3 strid=2", "b: unknown conv field 'strid'; did you mean"),
        (f"a: {FC}", "the name 'a' is already used on line 1"),
        (f"{FC} act=leaky:1", "expected 'name: spec'"),
        (f"7: {FC}", "'7' can't name a layer"),
        (f"onnx::Gemm_1: {FC}", "'onnx::Gemm_1' can't name a layer: a name has no :"),
        (f": {FC}", "a layer's name can't be empty"),
    ],
)
def test_a_bad_layer_file_names_the_line_and_changes_nothing(ts, line, message):
    (ts.folder / "bad.layers").write_text(f"a: {FC}\n{line}\n")
    script = "open example:resnet50; try open bad.layers; layers"
    _, failure, listing = ts.objects(*PROFILE, "-c", script)
    assert f"bad.layers:2: {message}" in failure["error"]["message"]
    assert len(listing["layers"]) == 54


def test_every_way_of_naming_a_layer(ts):
    (ts.folder / "net.layers").write_text(f"first one: {FC}\nfc: softmax in=1x4\n")
    key = "F32_BF_v8_p0_0_v1_p0_0;F32_BF_v2_p0_0_v1_p0_0"
    ways = ["'first one'", "'FIRST ONE'", "1", f"'{FC}'", FC, f"'{key}'", "fc"]
    answers = ts.objects(*PROFILE, "net.layers", stdin="".join(f"key {way}\n" for way in ways))
    assert [(answer["name"], answer["layer"]) for answer in answers[-len(ways) :]] == [
        *[("first one", FC)] * 3,
        *[(None, FC)] * 3,
        ("fc", "softmax in=1x4"),
    ]


def test_a_mistake_in_naming_or_editing_a_layer_is_explained(ts):
    causes = {
        "key 'frist one'": "did you mean 'first one'",
        "key 'first\u00a0one'": "a no-break space",
        "key 2": "no such row",
        "key 'F32_BF_v8;F32'": "the key: '_v8' is not 2 dimensions",
        "key 1 2": "expected one layer, but '2' follows '1'",
        f"layer add 'first one' {FC}": "there is already a layer",
        "layer set 1 k=3": "unknown fc field 'k'",
        "open absent.json": "can't read absent.json",
    }
    script = f"layer add 'first one' {FC}\n" + "".join(f"try {command}\n" for command in causes)
    for answer, cause in zip(ts.objects(*PROFILE, stdin=script)[1:], causes.values(), strict=True):
        assert cause in answer["error"]["message"]


def test_saving_in_place_keeps_comments_and_unchanged_lines(ts):
    path = ts.folder / "net.layers"
    path.write_bytes(
        b"# The head\r\n\r\n"
        b"a:   FC in=1x8 out=2 bias=yes  # as typed\r\n"
        b"b: fc in=1x8 out=3  # to widen\r\n"
        b"c: fc in=1x8 out=4 # in doubt\r\n"
        b"d: fc in=1x8 out=5\r\n"
        b"e: fc in=1x8 out=6\r\n"
        b"# The end"
    )
    edits = "layer set b out=30; layer rm c d; layer add f a; layer set e softmax in=1x6; "
    ts.run("net.layers", "-c", edits + "layer save copy.layers; layer save ./net.layers")
    assert path.read_bytes() == (
        b"# The head\r\n\r\n"
        b"a:   FC in=1x8 out=2 bias=yes  # as typed\r\n"
        b"b: fc in=1x8 out=30  # to widen\r\n"
        b"# in doubt\r\n"
        b"e: softmax in=1x6\r\n"
        b"# The end\r\n"
        b"f: fc in=1x8 out=2\r\n"
    )
    assert listed(ts, "copy.layers") == listed(ts, "net.layers")


def test_saving_by_mistake_destroys_nothing(ts):
    for name in ("net.layers", "cache.json", "net.onnx"):
        (ts.folder / name).write_text("precious")
    assert "nothing to save" in ts.error("layer", "save", "net.layers")
    for name in ("cache.json", "net.onnx"):
        assert "not a .layers file" in ts.error("example:resnet50", "layer", "save", name)
    assert {path.read_text() for path in ts.folder.glob("*.*")} == {"precious"}
