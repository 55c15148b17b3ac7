"""cache repair keeps every whole entry, in its section, whatever the typo."""

import json
import random
import re

import pytest
from caches import GEMM, KEY, dump, record, write

STYLES = [
    {},
    {"tall": True},
    {"indent": "\t", "newline": "\r\n"},
    {"indent": "", "newline": "", "colon": ":"},
]
STRAY = [*',"[]{}:\\\0', " oops ", "\n=======\n", "\n<<<<<<< HEAD\n", "// note\n", "\u00e9"]


def sample(generator):
    """A cache in which each entry has an index of its own, from 1000 on."""
    indices = iter(range(1000, 2000))

    def value():
        index = next(indices)
        records = {"tunescope": 1, "records": [record("GPU", GEMM, 2.5, index=index)]}
        return [GEMM, index, *([records] if generator.random() < 0.2 else [])]

    def hashes(*sections):
        return {u: {str(generator.getrandbits(64)): value() for _ in range(2)} for u in sections}

    kinds = ["CONVOLUTION", "FULLY_CONNECTED"]
    keys = {u: {kind: {KEY(i): value() for i in (1, 2)} for kind in kinds} for u in ("24", "64")}
    versioned = {"version_2": keys, "version_1": hashes("24", "96")}
    return generator.choice([hashes("24", "48", "96"), versioned, versioned | hashes("7")])


def entries_of(content, path=()):
    """Each entry's value, by the names that lead to it."""
    if not isinstance(content, dict):
        return {path: content}
    return {k: v for name in content for k, v in entries_of(content[name], (*path, name)).items()}


def spans_of(text):
    """Where each entry lies, by its index."""
    spans = {}
    for start in re.finditer(r'"[^"]+": ?(?=\[\s*"conv)', text):
        value, end = json.JSONDecoder().raw_decode(text, start.end())
        spans[value[1]] = start.start(), end
    return spans


def typo(generator, text):
    """The stretch to replace, and what with."""
    at = generator.choice([found.start() for found in re.finditer(r'[,"\[\]{}:]', text)])
    anywhere = generator.randrange(1, len(text))
    return generator.choice(
        [
            *[(at, at + 1, "")] * 3,
            (at, at, generator.choice(STRAY)),
            (at + 1, at + 1, generator.choice(STRAY)),
            (at, at + 1, generator.choice(",[]{}:;'")),
            (anywhere, anywhere, generator.choice(',"[]{}:')),
            (anywhere, len(text), ""),
        ]
    )


def is_json(text):
    try:
        return json.loads(text, strict=False) is not None
    except ValueError:
        return False


def as_openvino_reads(entries):
    return {path[path[0] == "version_1" :]: value for path, value in entries.items()}


@pytest.mark.parametrize("seed", range(4))
def test_any_one_typo(ts, tmp_path, seed):
    generator, cases = random.Random(seed), []
    while len(cases) < 100:
        content = sample(generator)
        text = dump(content, **generator.choice(STYLES))
        start, end, stray = typo(generator, text)
        damaged = text[:start] + stray + text[end:]
        if not is_json(damaged):
            write(tmp_path / f"{len(cases)}.json", damaged)
            whole = {i for i, (a, b) in spans_of(text).items() if b <= start or a >= end}
            cases.append((entries_of(content), whole, damaged[max(start - 60, 0) : start + 60]))
    ts.run("-c", "\n".join(f"cache repair {i}.json -o out{i}.json" for i in range(len(cases))))
    for i, (original, whole, around) in enumerate(cases):
        kept = entries_of(json.loads((tmp_path / f"out{i}.json").read_text(), strict=False))
        # In a mixed file, a brace may be all that tells a flat section from one of version_1.
        if len({path[0][0] == "v" for path in original}) > 1:
            kept, original = as_openvino_reads(kept), as_openvino_reads(original)
        assert {p: v for p, v in original.items() if v[1] in whole}.items() <= kept.items(), around
        assert kept.keys() <= original.keys(), around


@pytest.mark.parametrize("style", STYLES)
def test_mending_a_comma_gives_the_file_back(ts, tmp_path, style):
    text = dump(sample(random.Random(5)) | {"8": {}}, **style).replace(": {" + "\n    }", ": {}")
    write(tmp_path / "c.json", text.replace("],", "]", 1))
    assert ts.json("cache", "repair", "c.json", "-o", "out.json")["lost_bytes"] == 0
    repaired = (tmp_path / "out.json").read_bytes().decode()
    assert json.loads(repaired) == json.loads(text)
    assert repaired.startswith(text[: text.index('"8"')])


def test_both_sides_of_a_git_conflict_are_kept(ts, tmp_path):
    lines = """{
        "24": {
            "1": ["k", 1],
    <<<<<<< HEAD
            "2": ["k", 2]
        },
        "48": {
            "3": ["k", 3]
    ||||||| base
            "9": ["k", 9]
    =======
            "4": ["k", 4]
    >>>>>>> theirs
        },
        "96": {
            "5": ["k" 5],
            "6": ["k", 6]
        }
    }"""
    write(tmp_path / "c.json", lines.replace("\n    ", "\n"))
    assert "from line 16." in ts.text("cache", "repair", "c.json", "-o", "out.json")
    sections = json.loads((tmp_path / "out.json").read_text())
    assert {units: "".join(keys) for units, keys in sections.items()} == {
        "24": "124",
        "48": "3",
        "96": "6",
    }


def test_what_is_no_cache_is_not_repaired(ts, tmp_path):
    for text, cause in [('{"name": 5}', "not a tuning cache"), ("hello", "c.json:1")]:
        write(tmp_path / "c.json", text)
        assert cause in ts.error("cache", "repair", "c.json", "-o", "out.json")


def test_a_real_file_loses_nothing_to_a_comma(ts, tmp_path, shared):
    text = (shared / "caches" / "openvino-2026.4.json").read_text()
    write(tmp_path / "c.json", text.replace("],", "]", 1))
    assert ts.json("cache", "repair", "c.json", "-o", "out.json")["entries"] == 113700
    ts.run("cache", "diff", shared / "caches" / "openvino-2026.4.json", "out.json")
    case = shared / "cases" / "missing-comma" / "cache.json"
    assert ts.json("cache", "repair", case, "-o", "out.json")["entries"] == 8
