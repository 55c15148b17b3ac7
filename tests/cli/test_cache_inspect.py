"""cache stats, list, lookup, lint and decode."""

import json
from collections import Counter

import pytest
from caches import GEMM, KEY, OSV16, SPEC, Pairs, dump, record, tuned, write
from paths import ROOT

TOTALS = ("format", "entries", "distinct", "shadowed", "conflicting")


def fnv(text):
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return str(value)


@pytest.fixture
def hash_of(ts, fixtures):
    profile = fixtures / "profiles" / "intel.json"

    def find(spec):
        return ts.json("--device", profile, "--catalog", "cldnn", "explain", spec, status=None)[
            "hash"
        ]

    return find


def old_hash(features):
    """Of a depthwise 1x1 convolution as old releases spelt it: its bias count is 1."""
    tensor = (
        f"F32_BFYX_d0_v9_p1_0_0_d1_v9_p9_0_0_d2_v{features}_p81_0_0_d3_v1_p{81 * features}_0_0_"
    )
    return fnv(f"CONVOLUTION_m0_n0_NONE_{tensor}_{tensor}_bias_1_1_1_1_1_1_1_0_0_1")


@pytest.mark.parametrize(
    ("name", "totals"),
    [
        ("cldnn-2019", ["flat", 55317, 43442, 11875, 2999]),
        ("openvino-2026.4", ["versioned", 113700, 113700, 0, 0]),
    ],
)
def test_stats_of_the_real_files(ts, shared, name, totals):
    stats = ts.json("cache", "stats", shared / "caches" / f"{name}.json")
    assert [stats[field] for field in TOTALS] == totals
    for breakdown in ("by_units", "by_kind", "by_kernel"):
        assert sum(row["entries"] for row in stats[breakdown]) == totals[1]


def test_lint_of_the_2019_file_is_complete_and_short(ts, shared):
    path = shared / "caches" / "cldnn-2019.json"
    codes = Counter(f["code"] for f in ts.json("cache", "lint", path, status=1)["findings"])
    assert codes == {
        "shadowed-duplicate": 11875,
        "conflicting-duplicate": 2999,
        "unknown-kernel": 38,
    }
    assert len(ts.text("cache", "lint", path, status=1).splitlines()) < 60


DUPLICATES = {"24": Pairs([("1", ["a", 0]), ("2", ["a", 0]), ("1", ["a", 1]), ("2", ["a", 0])])}


@pytest.mark.parametrize(
    "text",
    [
        dump(DUPLICATES),
        dump(DUPLICATES, indent="\t", newline="\r\n", tall=True),
        dump(DUPLICATES, indent="", newline="", colon=":"),
        "\ufeff" + dump(DUPLICATES),
        "\n \n" + dump(DUPLICATES, newline=" \t\n\n", colon=" :  ") + " \n\n",
    ],
)
def test_white_space_and_a_mark_change_nothing(ts, tmp_path, text):
    stats = ts.json("cache", "stats", write(tmp_path / "mon café.JSON", text))
    assert [stats[field] for field in TOTALS] == ["flat", 4, 2, 2, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"24": {\n"1": ["a", 0],\n"2": ["a"', "line 3, column 10: the text ends too early"),
        ('{"24": {\n"1": ["a", 0],\n}}', "line 3, column 1: a comma is followed by nothing"),
        ('{"24": {}} x', "text follows"),
        ('{"24": {\n<<<<<<< HEAD\n"1": ["a", 0]\n=======\n>>>>>>> b\n}}', "merge conflict"),
        ('{"24": {"1": [“a”, 0]}}', "curly quote"),
        ('{"24": {"1": ["a", 0, \0 1]}}', "NUL"),
        ("[1, 2]", "not a tuning cache"),
        ('{"name": "x", "scripts": {"test": "y"}}', "not a tuning cache"),
        ("{}".encode("utf-16-le").decode(), "UTF-16"),
    ],
)
def test_what_is_no_cache_is_refused_and_left_alone(ts, tmp_path, text, cause):
    path = write(tmp_path / "c.json", text)
    other = write(tmp_path / "other.json", DUPLICATES)
    assert cause in ts.error("cache", "stats", path)
    assert cause in ts.error("--cache", path, "cache", "set", "--units", 24, 1, "k", 0)
    assert cause in ts.error("cache", "merge", other, other, "-o", path)
    assert path.read_bytes() == text.encode()


def test_an_empty_file_is_a_cache_but_a_missing_one_is_not(ts, tmp_path):
    assert ts.json("cache", "stats", write(tmp_path / "c.json", ""))["entries"] == 0
    assert "No such file" in ts.error("cache", "stats", "missing.json")
    assert "No such file" in ts.error("--cache", "missing.json", "cache", "list")


def test_control_bytes_never_reach_the_terminal(ts, tmp_path):
    path = write(tmp_path / "c.json", {"2\x1b4": {"1\x07\n": ["k\x1b[2J\x9b", 0]}})
    for words in (["stats"], ["list"], ["lint"], ["diff", write(tmp_path / "e.json", "")]):
        done = ts.run("cache", *words, path, status=None)
        assert "\\x1b" in done.stdout
        assert not set("\x1b\x07\x9b") & set(done.stdout + done.stderr)


FILTERS = {
    "": [1, 2, 3, 4, 5],
    "--units 48": [4, 5],
    "--kernel '*osv16'": [1],
    "--kind fc": [3],
    "--kind FULLY_CONNECTED": [3],
    "--kind POOLING": [],
    "--type F16": [3],
    "--layout bfyx --k 1": [1, 2],
    "--in '1x8..64x*x9'": [2],
    "--in '1×16×9X9'": [2],
    "--in 1x64": [3],
    "--out '>8'": [3],
    "--shadowed": [5],
    "--named": [1, 2, 3],
    "--finding shadowed-duplicate": [5],
    "--where 'index>=2 kernel!=*osv16'": [5],
    "--where 'version=VERSION_1 named=no shadowed=no'": [4],
    "--where 'device=h100 pinned=no'": [3],
    "--where 'act=none bias=yes'": [1, 2, 3],
    "--where act!=none": [],
    "--where 'OSV16 in=1x3x9x9'": [1],
    "--where out!=8": [3],
    "--where key=F16_BF*": [3],
    "--sort index --reverse --limit 2": [1, 5],
    "--sort layer": [1, 2, 3, 4, 5],
    "--sort key --reverse": [2, 1, 3, 4, 5],
    "--sort kernel": [2, 4, 5, 1, 3],
    "--sort units --reverse": [4, 5, 1, 2, 3],
}


def test_list_filters(ts, tmp_path):
    fc = "F16_BF_v64_p0_0_v1_p0_0;F16_BF_v10_p0_0_v1_p0_0"
    records = {"tunescope": 1, "records": [record("NVIDIA H100", "f", 1)]}
    kinds = {
        "CONVOLUTION": {KEY(3): [OSV16, 94], KEY(16): [GEMM, 1]},
        "FULLY_CONNECTED": {fc: ["f", 0, records]},
    }
    hashes = Pairs([("7", [GEMM, 0]), ("7", [GEMM, 2])])
    path = write(tmp_path / "c.json", {"version_2": {"24": kinds}, "version_1": {"48": hashes}})
    lists = ts.objects("--cache", path, "-c", "; ".join(f"cache list {words}" for words in FILTERS))
    rows = [[entry["row"] for entry in listed["entries"]] for listed in lists]
    assert dict(zip(FILTERS, rows, strict=True)) == FILTERS
    entries = lists[0]["entries"]
    assert entries[0]["layer"] == SPEC(3)
    assert entries[0]["meaning"] == "block 4x2, prefetch 8"
    assert (entries[3]["units"], entries[3]["key"], entries[3]["layer"]) == (48, "7", None)
    for term, cause in [("kernal=x", "kernel"), ("in=1x2x3", "BxFxYxX"), ("act!=rleu", "relu")]:
        assert cause in ts.error("cache", "list", path, "--where", term)


def test_lookup_takes_each_readers_steps(ts, tmp_path, hash_of):
    hashed = hash_of(SPEC(3))
    sections = {"24": {hashed: ["in 24", 0]}, "48": {"1": ["other", 0]}}
    flat = write(tmp_path / "flat.json", sections)

    def winner(path, *words):
        found = ts.json("cache", "lookup", SPEC(3), path, *words, status=None)["winner"]
        return found and found["kernel"]

    assert winner(flat, "--units", 96) == "in 24"
    assert winner(flat, "--units", 48) is None
    assert winner(flat, "--units", 48, "--as", "openvino") == "in 24"
    assert winner(flat, "--units", 96, "--as", "cldnn-online") is None
    assert winner(flat, "--units", 96, "--as", "tunescope") is None

    sections["48"] = Pairs([(hashed, ["first", 0]), (hashed, ["second", 0])])
    keys = {"24": {"CONVOLUTION": {KEY(3): ["key", 0]}}}
    both = write(tmp_path / "both.json", {"version_2": keys, "version_1": sections})
    found = ts.json("cache", "lookup", KEY(3), both, "--units", 48)
    assert [step["result"] for step in found["steps"]] == ["miss", "wins", "hidden", "hidden"]
    assert [entry["kernel"] for entry in found["hidden"]] == ["second", "key", "in 24"]


def test_lookup_says_when_it_took_another_spelling(ts, tmp_path):
    fc = "F32_BFYX_v1_p0_0_v1_p0_0_v64_p0_0_v1_p0_0;F32_BF_v10_p0_0_v1_p0_0"
    content = {
        "version_2": {"24": {"FULLY_CONNECTED": {fc: ["f", 0]}}},
        "version_1": {"24": {old_hash(32): ["d", 0]}},
    }
    lookup = ["--cache", write(tmp_path / "c.json", content), "cache", "lookup", "--units", 24]
    assert "BxFx1x1" in ts.text(*lookup, "fc in=1x64 out=10")
    assert "before 2020" in ts.text(*lookup, "conv in=1x32x9x9 out=32 k=1 groups=32")


def test_lookup_shows_what_is_hidden_and_what_is_in_doubt(ts, tmp_path):
    keys = {"24": {"CONVOLUTION": Pairs([(KEY(3), ["fc_ref", 0]), (KEY(3), ["second", 0])])}}
    path = write(tmp_path / "c.json", "\ufeff" + dump({"version_2": keys}))
    text = ts.text("cache", "lookup", SPEC(3) + " layout=any", path, "--units", 24)
    assert f"It hides:\n  24  {SPEC(3)}  ->  second 0  [shadowed]" in text
    assert all(part in text for part in ("byte-order mark", "no conv kernel", "Each variant"))
    assert "priority decides" in ts.text("cache", "lookup", SPEC(4), path, "--units", 24, status=1)


def test_decode_takes_the_groups_from_a_depthwise_kernel(ts, tmp_path, hash_of):
    dense = "conv in=1x8x9x9 out=8 k=1"
    keys = {"24": {"CONVOLUTION": {KEY(8): [GEMM, 0]}}}
    hashes = {"48": {hash_of(dense): ["convolution_gpu_bfyx_f16_depthwise", 0]}}
    path = write(tmp_path / "c.json", {"version_2": keys, "version_1": hashes})
    assert ts.json("cache", "decode", path)["names"][0]["layer"] == dense + " groups=8"


def test_lint_finds_each_fault(ts, tmp_path, hash_of):
    keys = {KEY(3): [GEMM, 0], KEY(4): ["convolution_gpu_yxfb_yxio_b16", 0], "F32;x": [GEMM, 0]}
    hashes = Pairs(
        [
            (hash_of(SPEC(3) + " act=relu"), [GEMM, 1]),
            (old_hash(32), [GEMM, 0]),
            ("1", [OSV16, 1128]),
            ("2", [OSV16, 1127]),
            ("2", [OSV16, 5]),
            ("3", ["no_such_kernel", 0]),
            ("4", [GEMM, "1"]),
            ("05", [GEMM, 0]),
            ("6", [GEMM, 0, {"tunescope": 1, "records": [5]}]),
            ("7", ["convolution_gpu_imad", 5000]),
        ]
    )
    content = {
        "version_2": {"24": {"CONVOLUTION": keys}},
        "version_1": {"24": hashes, "many": {}, "48": 5},
        "24": {},
    }
    path = write(tmp_path / "c.json", "\ufeff" + dump(content))
    ts.run(
        "-c",
        f"layer add d conv in=1x32x9x9 out=32 k=1 groups=32; cache decode {path} --budget 0.5s",
    )
    findings = ts.json("cache", "lint", path, status=1)["findings"]
    assert [(f["severity"], f["code"], f["key"]) for f in findings] == [
        ("error", "byte-order-mark", None),
        ("error", "malformed-section", None),
        ("error", "section-name", None),
        ("error", "repeated-section", None),
        ("error", "malformed-entry", "4"),
        ("error", "malformed-key", "F32;x"),
        ("error", "malformed-key", "05"),
        ("error", "conflicting-duplicate", "2"),
        ("warning", "malformed-records", "6"),
        ("warning", "shadowed-duplicate", "2"),
        ("warning", "hidden-by-version-2", hashes[0][0]),
        ("warning", "unreachable", old_hash(32)),
        ("warning", "unknown-kernel", "3"),
        ("warning", "unsupported-layer", KEY(4)),
        ("warning", "index-out-of-range", "1"),
    ]
    assert all(f["fix"] for f in findings)
    assert all("OpenVINO 2026" in f["message"] for f in findings[-3:])

    flat = write(tmp_path / "flat.json", {"24": {"1": [OSV16, 1128]}})
    assert ts.json("cache", "lint", flat, status=1)["findings"][0]["severity"] == "error"


def test_lint_finds_unreachable_entries_without_decoding(ts, tmp_path):
    depthwise = KEY(32).replace("_v8_", "_v32_")[:-1] + "32"
    odd = KEY("03")
    keys = {"24": {"CONVOLUTION": {depthwise: ["k", 0], odd: ["k", 0]}}}
    content = {"version_2": keys, "version_1": {"48": {old_hash(32): ["k", 0]}}}
    lint = ts.json("cache", "lint", write(tmp_path / "c.json", content), "--code", "unreachable")
    assert [finding["key"] for finding in lint["findings"]] == [odd, old_hash(32)]


def test_lint_only_warns_of_a_key_of_a_kind_that_a_later_release_may_have(ts, tmp_path):
    broken = KEY(3).replace("F32", "F31")
    kinds = {"ROI_ALIGN": {KEY(3): ["k", 0]}, "CONVOLUTION": {broken: ["k", 0]}}
    path = write(tmp_path / "c.json", {"version_2": {"24": kinds}})
    findings = ts.json("cache", "lint", path, "--code", "malformed-key", status=1)["findings"]
    assert {f["key"]: f["severity"] for f in findings} == {KEY(3): "warning", broken: "error"}


def test_decode_finds_layers_that_nothing_hints_at_and_remembers_them(ts, tmp_path, hash_of):
    specs = [
        "conv in=1x64x56x56 out=128 k=3 pad=1 act=relu in_pad=y1:1,x1:1",
        "conv in=4x64x56x56 out=128 k=3 pad=1 act=relu type=f16 in_pad=y1:1,x1:1",
        "conv in=1x128x56x56 out=32 k=1 out_pad=f96:0",
        "conv in=1x128x56x56 out=32 k=1",
        "fc in=1x512x1x1 out=1000",
    ]
    wanted = {hash_of(spec): spec for spec in specs}
    path = write(tmp_path / "c.json", {"24": {key: [GEMM, 0] for key in wanted}})
    before = path.read_bytes()
    decoded = ts.json("cache", "decode", path, "--budget", "5m")
    assert {name["hash"]: name["layer"] for name in decoded["names"]} == wanted
    assert all(fnv(name["params"]) == name["hash"] for name in decoded["names"])
    assert 0 < decoded["false_match_chance"] < 1e-6
    assert path.read_bytes() == before
    assert [entry["layer"] for entry in ts.json("cache", "list", path)["entries"]] == specs
    again = ts.json("cache", "decode", path, "--limit", 2)
    assert (again["hashes"], again["named"], again["new"], len(again["names"])) == (5, 5, 0, 2)


def test_a_remembered_name_that_does_not_hash_is_ignored(ts, tmp_path):
    (tmp_path / "data" / "tunescope").mkdir(parents=True)
    write(tmp_path / "data/tunescope/decoded-names.tsv", f"tunescope names 1\n7\t{SPEC(3)}\n")
    path = write(tmp_path / "c.json", {"24": {"7": [GEMM, 0]}})
    assert ts.json("cache", "list", path)["entries"][0]["layer"] is None


def test_names_from_the_real_file_hash_to_its_keys(ts, shared):
    path = shared / "caches" / "openvino-2026.4.json"
    decoded = ts.json("cache", "decode", path, "--budget", "2s", "--limit", 300)
    keys = set().union(*json.loads(path.read_text())["version_1"].values())
    assert decoded["hashes"] == len(keys)
    assert len(decoded["names"]) == min(300, decoded["named"])
    assert all(fnv(name["params"]) == name["hash"] in keys for name in decoded["names"])


@pytest.mark.parametrize(
    "fields, is_odd",
    [
        ({"time_us": "19.6"}, True),
        ({"spread_us": -1}, True),
        ({"pinned": "yes"}, True),
        ({"config": [1]}, True),
        ({"driver": 3}, True),
        ({"fingerprint": None, "from_a_later_release": 1}, False),
    ],
)
def test_lint_finds_a_field_of_the_wrong_type_in_a_record(ts, tmp_path, fields, is_odd):
    path = write(tmp_path / "c.json", tuned(record("gpu", GEMM, 1) | fields))
    codes = [finding["code"] for finding in ts.json("cache", "lint", path)["findings"]]
    assert ("malformed-records" in codes) == is_odd


def test_lint_finds_an_index_that_strict_readers_refuse(ts, tmp_path):
    indices = ["0", "-1", "10", "01", "1.0", "1e0", "-01"]
    entries = ", ".join(f'"{key}": ["{OSV16}", {index} ]' for key, index in enumerate(indices))
    lint = ts.json(
        "cache", "lint", write(tmp_path / "c.json", f'{{"24": {{{entries}}}}}'), status=1
    )
    assert [(f["code"], f["key"]) for f in lint["findings"]] == [
        ("malformed-entry", key) for key in "3456"
    ]


def test_records_that_are_ignored_show_in_list_and_lint(ts, tmp_path):
    edited = [GEMM, 1, {"tunescope": 1, "records": [record("gpu", GEMM, 1)]}]
    newer = [GEMM, 0, {"tunescope": 2}]
    path = write(tmp_path / "c.json", {"24": {"1": edited, "2": newer, "3": [GEMM, -2]}})
    assert ts.text("cache", "list", path).count("[ignored records") == 2
    findings = ts.json("cache", "lint", path, status=1)["findings"]
    assert [f["code"] for f in findings] == [
        "index-out-of-range",
        "malformed-records",
        "edited-records",
    ]
    assert "newer release" in findings[1]["message"]


def test_a_names_file_may_be_saved_by_an_editor(ts, tmp_path, hash_of):
    (tmp_path / "data" / "tunescope").mkdir(parents=True)
    names, key = tmp_path / "data/tunescope/decoded-names.tsv", hash_of(SPEC(3))
    path = write(tmp_path / "c.json", {"24": {key: [GEMM, 0]}})
    write(names, f"\ufefftunescope names 1 \r\n\r\nnonsense\r\n{key}\t {SPEC(3).upper()} ")
    assert ts.json("cache", "list", path)["entries"][0]["layer"] == SPEC(3)
    write(names, "tunescope names 2\n")
    text = ts.text("cache", "decode", path, "--budget", "0.01s") + ts.text("cache", "list", path)
    assert "The decoded names weren't read" in text and names.read_text() == "tunescope names 2\n"


def test_the_manuals_entry_is_read_with_its_record(ts, tmp_path):
    page = (ROOT / "man" / "tunescope-cache.5").read_text()
    entry = page[page.index('["conv_gemm_tiled"') :].partition(".fi")[0]
    path = write(tmp_path / "c.json", f'{{"24": {{"1": {entry}}}}}')
    (listed,) = ts.json("cache", "list", path)["entries"]
    assert "ignores_records" not in listed and listed["records"][0]["time_us"] == 19.6


@pytest.mark.parametrize(
    ("name", "command", "mebibytes"),
    [("decoded-names.tsv", "list", 1024), ("recovery/1_c.json", "recover", 4096)],
)
def test_a_data_file_that_is_too_large(ts, name, command, mebibytes):
    path = ts.folder / "data" / "tunescope" / name
    path.parent.mkdir(parents=True)
    with path.open("wb") as sparse:
        sparse.truncate((mebibytes << 20) + 1)
    done = ts.run("--cache", write(ts.folder / "c.json", ""), "cache", command, status=None)
    assert f"larger than the limit of {mebibytes} MiB" in done.stdout + done.stderr
