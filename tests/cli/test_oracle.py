"""Selection and cache identities against what clDNN's own selector printed."""

import json
import shlex

import pytest


@pytest.mark.parametrize("profile", ["gen9", "plain"])
def test_every_case_matches_cldnn(ts, shared, profile):
    lines = (shared / "oracle/selection-cases.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["profile"] == profile]
    script = "".join(f"try explain --brief {shlex.quote(case['layer'])}\n" for case in cases)
    device = shared / f"profiles/{profile}.json"
    answers = ts.objects("--catalog", "cldnn", "--device", device, stdin=script)
    assert len(answers) == len(cases) > 100
    for case, answer in zip(cases, answers, strict=True):
        got = {field: answer[field] for field in ("params", "hash", "key")}
        for field in ("key_ok", "usable"):
            got[field] = sorted(row["kernel"] for row in answer["candidates"] if row[field])
        got["chosen"] = answer["chosen"] and answer["chosen"]["kernel"]
        assert got == {field: case[field] for field in got}, case["layer"]
        assert all(row["usable"] != bool(row["reasons"]) for row in answer["candidates"])


def test_the_catalog_has_cldnns_keys_in_its_order(ts, shared):
    keys = json.loads((shared / "oracle/cldnn-kernel-keys.json").read_text())
    listed = ts.json("--catalog", "cldnn", "kernel", "list")["kernels"]
    assert [kernel["name"] for kernel in listed] == [key["name"] for key in keys]
    script = "".join(f"kernel show {key['name']}\n" for key in keys)
    for key, shown in zip(keys, ts.objects("--catalog", "cldnn", stdin=script), strict=True):
        assert (shown["kinds"], shown["tuning"]) == ([key["kind"]], key["tuning"])
        for part, names in shown["key"].items():
            assert sorted(names) == sorted(key.get(part, [])), (key["name"], part)


def test_every_version_2_key_prints_back(ts, shared, fixtures):
    cache = json.loads((shared / "caches/openvino-2026.4.json").read_text())
    keys = [key for unit in cache["version_2"].values() for kind in unit.values() for key in kind]
    assert len(keys) == 2345
    device = ["--device", fixtures / "profiles/gpu.json"]
    layers = ts.objects(
        *device, stdin="".join(f"layer add l{i} '{k}'\n" for i, k in enumerate(keys))
    )
    again = ts.objects(*device, stdin="".join(f"key '{layer['spec']}'\n" for layer in layers))
    assert [answer["key"] for answer in again] == keys


def test_explain_reports_the_entry_of_a_real_cache(ts, shared):
    path = shared / "caches/openvino-2026.4.json"
    section = json.loads(path.read_text())["version_2"]["24"]["CONVOLUTION"]
    keys = list(section)[::40]
    script = "".join(f"try explain --brief '{key}'\n" for key in keys)
    options = ["--catalog", "cldnn", "--device", shared / "profiles/gen9.json", "--cache", path]
    for key, answer in zip(keys, ts.objects(*options, stdin=script), strict=True):
        [entry] = answer["entries"]
        assert [entry["kernel"], entry["index"]] == section[key]
        assert (answer["chosen"]["kernel"], answer["chosen"]["source"]) == (
            entry["kernel"],
            "cache",
        )
