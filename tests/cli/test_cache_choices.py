"""`cache choices`: what an entry could be given, in the catalog of the program that reads it."""

import json

import pytest
from networks import Onnx
from openvino_plugin import installed_openvino

LAYER = "conv in=1x64x56x56 out=64 k=3 pad=1 type=f16 in_pad=y1:1,x1:1"
GEMM = "convolution_gpu_bfyx_gemm_like"
OPEN = ["--device", "profile:gen9", "--cache", "c.json"]


def usable(answer):
    return [row["kernel"] for row in answer["candidates"] if row["usable"]]


def write(ts, kernel, flat=False):
    identity = ts.json("--device", "profile:gen9", "key", LAYER)
    sections = {"24": {"CONVOLUTION": {identity["key"]: [kernel, 0]}}}
    flat_cache = {"24": {identity["hash"]: [kernel, 0]}}
    (ts.folder / "c.json").write_text(json.dumps(flat_cache if flat else {"version_2": sections}))


@pytest.mark.parametrize("kernel, catalog", [(GEMM, "OpenVINO 2026"), ("conv_ref", "tunescope")])
def test_whatever_is_offered_can_be_set_and_passes_lint(ts, kernel, catalog):
    write(ts, kernel)
    answer = ts.json(*OPEN, "cache", "choices", "--rows", 1)
    assert catalog in answer["catalog"] and answer["chosen"] == {"kernel": kernel, "index": 0}
    assert kernel in usable(answer) and len(usable(answer)) > 2
    assert all(row["reason"] for row in answer["candidates"] if not row["usable"])
    lists = "; ".join(f"cache choices --rows 1 {name} --limit 3" for name in usable(answer))
    script = [
        f"cache set --rows 1 {page['kernel']} {page['configs'][-1]['index']}; cache lint --strict"
        for page in ts.objects(*OPEN, "-c", lists)
    ]
    assert not any(answer.get("notes") for answer in ts.objects(*OPEN, "-c", "; ".join(script)))


def test_a_flat_entry_has_cldnn_s_kernels_and_an_unknown_layer_is_owned_up_to(ts):
    write(ts, GEMM, flat=True)
    blind = ts.json(*OPEN, "cache", "choices", "--rows", 1)
    known = ts.json(*OPEN, "cache", "choices", LAYER)
    assert blind["catalog"] == known["catalog"] == "clDNN 2019"
    assert blind["unchecked"] and "isn't known" in blind["notes"][0] and not known["unchecked"]
    assert "convolution_gpu_bfyx_1x1" in set(usable(blind)) - set(usable(known))
    refused = ts.json(*OPEN, "cache", "choices", LAYER, "convolution_gpu_bfyx_1x1", status=1)
    assert refused["configs"] == [] and "1x1" in refused["reason"]


def test_pages_of_configurations_join_up(ts):
    write(ts, GEMM)
    words = [*OPEN, "cache", "choices", "--rows", 1, "convolution_gpu_bfyx_os_iyx_osv16"]
    whole, first = ts.json(*words), ts.json(*words, "--limit", 5)
    rest = ts.json(*words, "--from", first["next"])
    assert first["configs"] + rest["configs"] == whole["configs"] and whole["next"] is None


def test_entries_of_two_catalogs_have_no_common_choice(ts):
    (ts.folder / "c.json").write_text(json.dumps({"24": {"1": [GEMM, 0], "2": ["conv_ref", 0]}}))
    assert "share no kernels" in ts.error(*OPEN, "cache", "choices", "--rows", "1-2")


def test_lint_counts_its_findings_by_code(ts):
    (ts.folder / "c.json").write_text('{"24": {"1": ["a", 0], "2": ["b", 0], "3": 5}}')
    groups = ts.json("cache", "lint", "c.json", status=1)["groups"]
    assert [(group["code"], group["count"]) for group in groups] == [
        *[("malformed-entry", 1), ("unknown-kernel", 2)]
    ]


def test_the_plugin_answers_for_a_row_and_for_its_entry(ts):
    net = Onnx()
    net.save(ts.folder, net.node("Gemm", [net.input(1, 64), net.draw(64, 16)], net.draw(1, 16)))
    (ts.folder / "c.json").write_text('{"version_2": {}}')
    words = [*OPEN, "--catalog", "openvino", "--openvino", installed_openvino()]
    script = "cache set 1 fully_connected_gpu_bfyx_ref -1; cache choices --rows 1"
    edit, row = ts.objects(*words, "--type", "f32", "--open", "model.onnx", "-c", script)
    assert row["target"] == [edit["layers"][0]["name"]] and row["simulated"]
    assert "fully_connected_gpu_bfyx_ref" in usable(row)
    # Without a model, the catalog does.
    assert ts.json(*words, "cache", "choices", "--rows", 1)["catalog"] == "OpenVINO 2026"
