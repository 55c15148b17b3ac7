"""`explain` on the messages with which OpenVINO refuses a model."""

import shlex

import pytest

LAYER = (
    "conv in=4x64x14x28 out=48 k=3 dilation=2 pad=2 groups=16 type=f16 layout=fs_b_yx_fsv32 "
    "out_layout=byxf in_pad=y2:2,x2:2"
)
CUBE = "_v8_p0_0_v8_p0_0_v8_p0_0_v1_p0_0"
GEN9 = ("--device", "profile:gen9")


@pytest.fixture
def traceback(fixtures):
    return (fixtures / "pasted/traceback.txt").read_text()


def message(node, *tensors):
    return (
        f"[GPU] Could not find a suitable kernel for {node} params raw string: {';'.join(tensors)}"
    )


def explain(ts, text, status=None):
    return ts.json(*GEN9, "explain", "--brief", text, status=status)


def test_a_traceback_gives_the_kind_tensors_and_features(ts, traceback):
    answer = explain(ts, traceback, status=1)
    report = answer["report"]
    assert answer["layer"] == explain(ts, LAYER)["layer"]
    assert (report["node"], report["kind"]) == ("groupconvolution:block 1/conv", "conv")
    assert report["operation"] == "GroupConvolution"
    assert [(tensor["text"], tensor["pad_after"]) for tensor in report["tensors"]] == [
        ("f16 fs_b_yx_fsv32 4x64x14x28", [0, 0, 2, 2]),
        ("f16 byxf 4x48x14x28", [0, 0, 0, 0]),
    ]
    features = {feature["feature"] for feature in report["features"]}
    assert features == {"batching", "pitches", "offset", "fp16", "dilation", "depthwise"}


def test_it_may_be_wrapped_anywhere_escaped_or_in_a_file(ts, traceback):
    want = explain(ts, traceback)["report"]
    forms = [traceback.replace("\n", "\r\n"), repr(traceback), traceback.replace("'", "’")]
    forms += ["\x1b[31m" + traceback.replace("\n", "\x1b[0m\n> ")]
    for width in range(23, 100, 3):
        lines = traceback.splitlines()
        forms += [
            "\n".join(line[at:][:width] for line in lines for at in range(0, len(line), width))
        ]
    script = ""
    for number, form in enumerate(forms):
        (ts.folder / f"log {number}").write_bytes(form.encode())
        script += f"try explain --brief 'log {number}'\n"
    for form, answer in zip(forms, ts.objects(*GEN9, stdin=script), strict=True):
        assert answer["report"] | {"node": want["node"]} == want, form


def test_a_command_line_needs_no_quotes(ts, traceback):
    want = explain(ts, traceback)["report"]
    for line in traceback, f"explain {traceback}", f"explain {shlex.quote(traceback)}":
        assert ts.json(*GEN9, "-c", line, status=1)["report"] == want


@pytest.mark.parametrize(
    ("node", "tensors", "layer"),
    [
        ("result:y", [f"F32_BFYX{CUBE}", f"F16_BFYX{CUBE}"], "reorder in=1x8x8x8 out_type=f16"),
        ("softmax:s", [f"F32_BFYX{CUBE}"] * 2, "softmax in=1x8x8x8"),
        ("fullyconnected:f", [f"F32_BFYX{CUBE}", "F32_BF_v5_p0_0_v1_p0_0"], "fc in=1x8x8x8 out=5"),
        (
            "concat:c",
            [f"F32_BFYX{CUBE}"] * 2 + ["F32_BFYX_v8_p0_0_v16_p0_0_v8_p0_0_v1_p0_0"],
            "concat in=1x8x8x8 in2=1x8x8x8 axis=y",
        ),
    ],
)
def test_the_node_names_the_kind(ts, node, tensors, layer):
    assert explain(ts, message(node, *tensors), status=0)["layer"] == layer


def test_what_is_no_layer_of_ours_is_still_decoded(ts):
    text = message("scatterndupdate:a/b", f"INT64_BFZYX_v3_p1_0{CUBE}", "F32_BF_v0_p0_0_v2_p0_0")
    answer = explain(ts, f"{text}\n{text}", status=0)
    report = answer["report"]
    assert (answer["layer"], answer["chosen"], report["kind"]) == (None, None, "scatterndupdate")
    assert [tensor["text"] for tensor in report["tensors"]] == [
        "int64 bfzyx 1x8x8x8x3",
        "f32 bf 2x?",
    ]
    assert "dynamic_shapes" in [feature["feature"] for feature in report["features"]]
    assert answer["notes"][-1] == "This is the first of 2 such messages."
    assert "padded before by 0,0,0,0,1" in ts.text(*GEN9, "explain", text)
    assert explain(ts, message("x", *[f"F32_BFYX{CUBE}"] * 2))["report"]["kind"] is None


def test_no_layout_format(ts):
    text = (
        "[GPU] No layout format available for softmax:S_1, impl_type: any (format: byxf, "
        "data_type: i32) \n{\n\tshape=[2,8,3,5];\n"
        "\tpad_l=[0, 0, 1, 0, 0, ];\n\tpad_u=[0, 0, 0, 0, ];\n}, 0"
    )
    report = explain(ts, text, status=0)["report"]
    assert (report["failure"], report["node"], report["kind"]) == (
        "no_layout",
        "softmax:S_1",
        "softmax",
    )
    (tensor,) = report["tensors"]
    assert (tensor["text"], tensor["pad_before"]) == ("int32 byxf 2x8x3x5", [0, 0, 1, 0])


def test_a_message_that_is_cut_short_says_so(ts):
    whole = message("result:y", f"F32_BFYX{CUBE}", f"F16_BFYX{CUBE}")
    assert "key breaks off at 'F16_BFYX" in ts.error("explain", whole[:-2])
    assert "ends before its" in ts.error("explain", whole[: whole.index("params")])
    assert "more than 64 tensors" in ts.error("explain", message("a", *[f"F32_BFYX{CUBE}"] * 65))
    (ts.folder / "log").write_text("all is well")
    assert ts.error("explain", "log").startswith('log: it has no "Could not find')


def test_a_bare_key_is_never_guessed_silently(ts):
    same = "F16_BFYX_v1_p0_0_v1_p0_0_v96_p0_0_v48_p0_0;F32_BFYX_v1_p0_0_v1_p0_0_v96_p0_0_v48_p0_0"
    for command in "explain", "key", "bench":
        assert "names no kind" in ts.error(*GEN9, command, same)
    assert explain(ts, f"{same};reorder")["layer"].startswith("reorder in=48x96x1x1")
    assert explain(ts, f"{same};fc")["layer"].startswith("fc in=48x96x1x1 out=96")
    matrix = explain(ts, f"F32_BFYX{CUBE};F32_BF_v5_p0_0_v1_p0_0")
    assert matrix["layer"] == "fc in=1x8x8x8 out=5" and "taken for an fc" in matrix["notes"][0]


def test_real_messages(ts, shared):
    cast = explain(ts, shared / "cases/error-text/message.txt")
    assert cast["layer"] == "reorder in=48x96x1x1 type=f16 out_type=f32"
    report = explain(ts, shared / "openvino/error-no-suitable-kernel.txt")["report"]
    assert (report["kind"], report["operation"]) == ("reorder", "Result")
    report = explain(ts, shared / "openvino/error-no-layout-format.txt")["report"]
    assert report["tensors"][0]["text"] == "int32 bfyx 1x8x8x8"
