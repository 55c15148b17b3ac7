"""Users' own kernels: their arguments, their verification and their winners."""

import json
import re
import shutil

import numpy as np
import pytest
from paths import ROOT

FAULTS = "RIGHT SKIPS_LAST OVERRUNS CHANGES_INPUT ONE_NAN INEXACT IDLE ZEROS ADDS HALF_DONE ROOT"
FAULT = {name: number for number, name in enumerate(FAULTS.split())}
N = 256
ALL = ("tune", "all", "--strategy", "exhaustive", "--workers", 1)


@pytest.fixture
def write(ts, fixtures):
    """Writes a problem for an entry of cases.cl, with the faults as its one tunable."""
    shutil.copy(fixtures / "problems" / "cases.cl", ts.folder)

    def write(entry, args, buffers, faults=("RIGHT",), name="p.json", **fields):
        values = [FAULT[fault] for fault in faults]
        problem = {
            "problem": 1,
            "source": "cases.cl",
            "sizes": {"small": {"n": N}},
            "tunables": {"fault": {"values": values, "labels": list(faults), "macro": False}},
            "buffers": buffers,
            "stages": [
                {"entry": entry, "args": [*args, {"int": "fault"}], "global": ["n"], "local": [1]}
            ],
        }
        (ts.folder / name).write_text(json.dumps(problem | fields, indent=1))
        return name

    return write


def floats(role, **fields):
    return {"type": "float", "count": "n", "role": role, **fields}


@pytest.fixture
def twice(write):
    def twice(*faults, x=None, y=None, **fields):
        buffers = {"x": floats("input", **(x or {})), "y": floats("output", **(y or {}))}
        return write("twice", ["y", "x", {"int": "n"}], buffers, faults, **fields)

    return twice


def bench(ts, name, *words, status=0):
    return ts.json(name, "bench", "all", "--duration", "1ms", *words, status=status)["layers"][0]


def failures(ts, name):
    trials = ts.json(name, "trials", "--status", "failed")["trials"]
    return {FAULTS.split()[trial["config"]["fault"]]: trial["reason"] for trial in trials}


def test_a_wrong_configuration_never_wins(ts, twice):
    name = twice(*FAULTS.split()[:9])
    row = ts.json(name, *ALL)["layers"][0]
    assert (row["config"], row["verified_against"]) == ({"fault": 0}, "default")
    assert (row["trials"]["ok"], row["trials"]["wrong"]) == (1, 8)
    reasons = failures(ts, name)
    assert "at 255, was never written" in reasons["SKIPS_LAST"]
    assert "past the end of y" in reasons["OVERRUNS"]
    assert "writes to the input x" in reasons["CHANGES_INPUT"]
    assert "1 of 256 values of y are wrong; the first, at 5" in reasons["INEXACT"]
    text = ts.text(name, *ALL)
    assert "8 of 9 configurations differ from the default" in text
    assert "fault=0 (kept)" in text and "Verified against the default configuration." in text


@pytest.mark.parametrize(
    ("default", "cause"),
    [
        ("IDLE", "never writes this output"),
        ("HALF_DONE", "leaves 128 of its 256 values unwritten"),
        ("SKIPS_LAST", "leaves 1 values unwritten, and fault=RIGHT writes there"),
        ("ZEROS", "gives only zeros"),
        ("ADDS", "give that the role input_output"),
        ("OVERRUNS", "fails (wrong): it writes out of bounds"),
    ],
)
def test_a_default_that_proves_nothing_is_refused(ts, twice, default, cause):
    name = twice(default, "RIGHT")
    row = ts.json(name, *ALL, status=1)["layers"][0]
    assert cause in row["problem"]
    assert ts.json(name, "cache", "list")["entries"] == []


def test_nans_dont_blind_the_check(ts, twice):
    assert "so it is from 0.25 to 1" in ts.text(twice("ROOT"), "bench", "all")
    row = bench(ts, twice("ROOT", x={"range": [-2, -1]}), status=1)
    assert (
        "256 of the 256 values from the default configuration fault=ROOT are NaN" in row["reason"]
    )


@pytest.mark.parametrize("against", ["file", "reference"])
def test_a_wrong_default_loses_to_a_file_or_a_reference(ts, twice, against):
    x = np.random.default_rng(1).random((16, 16))
    np.save(ts.folder / "x.npy", np.asfortranarray(x))
    np.save(ts.folder / "y.npy", (2 * x).astype(">f4"))
    args = ["y", "x", {"int": "n"}, {"int": 0}]
    reference = {"entry": "twice", "args": args, "global": ["n"], "local": [1]}
    fields = {"y": {"expect": "y.npy"}} if against == "file" else {"reference": reference}
    name = twice("INEXACT", "RIGHT", x={"file": "x.npy"}, **fields)
    row = ts.json(name, *ALL)["layers"][0]
    assert (row["config"], row["verified_against"]) == ({"fault": 0}, against)
    name = twice("INEXACT", x={"file": "x.npy"}, tolerance={"atol": 0.002}, **fields)
    assert bench(ts, name)["error_share"] == pytest.approx(0.5, abs=0.001)


@pytest.mark.parametrize("last", [0xFF, 0x3C])
def test_integers_are_exact_and_never_equal_their_poison(ts, write, last):
    buffers = {"y": {"type": "uchar", "count": "n", "role": "output"}}
    name = write("bytes", ["y", {"int": last}], buffers, ("RIGHT", "SKIPS_LAST", "INEXACT"))
    assert ts.json(name, *ALL)["layers"][0]["trials"]["wrong"] == 2
    assert f"was never written but should be {last}" in failures(ts, name)["SKIPS_LAST"]


def test_a_buffer_that_is_updated_in_place_is_restored_for_every_launch(ts, write):
    def grow(rate):
        buffers = {"x": floats("input_output", range=[1, 2])}
        return write("grow", ["x", {"float": rate}], buffers, ("RIGHT", "INEXACT"))

    row = bench(ts, grow(1))
    assert (row["status"], row["launches_per_sample"]) == ("ok", 1) and row["samples"] >= 15
    assert bench(ts, grow(0.001), "--config", "fault=INEXACT", status=1)["status"] == "wrong"
    assert "changes no output" in bench(ts, grow(0), status=1)["reason"]


def test_sums_may_come_in_any_order_but_must_have_every_term(ts, write):
    def stage(args, size):
        return {"entry": "sum", "args": args, "global": [size], "local": [1]}

    name = write(
        "",
        [],
        {
            "x": floats("input"),
            "partial": {"type": "float", "count": "parts", "role": "scratch"},
            "y": {"type": "float", "count": 1, "role": "output"},
        },
        sizes={"long": {"n": 100000}},
        tunables={
            "parts": {"values": [64, 7, 1000], "macro": False},
            "dropped": {"values": [0, 1], "macro": False},
        },
        stages=[
            stage(["partial", "x", {"int": "n - dropped"}, {"int": "parts"}], "parts"),
            stage(["y", "partial", {"int": "parts"}, {"int": 1}], 1),
        ],
    )
    ts.json(name, *ALL)
    trials = ts.json(name, "trials")["trials"]
    assert sorted((t["config"]["dropped"], t["status"]) for t in trials) == [
        *[(0, "ok")] * 3,
        *[(1, "wrong")] * 3,
    ]


def test_every_kind_of_argument_arrives(ts, write):
    np.save(ts.folder / "halves.npy", [0.5, 1.5])
    np.save(ts.folder / "whole.npy", np.arange(1024))
    np.arange(16, dtype="f4").tofile(ts.folder / "picture.raw")
    np.save(ts.folder / "copy.npy", [1, 2, 3, 4, 9, 9, 9, 9])
    np.save(ts.folder / "y.npy", [1.5, 1, 513, 1, 0.1, N, -3, 0.25, 15, 0x04030201, 6, 13])
    rgba8 = {"width": 2, "height": 1, "channel_type": "UNSIGNED_INT8"}
    buffers = {
        "y": {"type": "double", "role": "output", "expect": "y.npy", "tolerance": "exact"},
        "halves": {"type": "half", "role": "input", "file": "halves.npy"},
        "part": {"view": {"of": "whole", "offset": 1024, "bytes": 4}},
        "whole": {"type": "short", "count": 1024, "role": "input", "file": "whole.npy"},
        "picture": {"image": {"width": 2, "height": 2}, "role": "input", "file": "picture.raw"},
        "copy": {"image": rgba8, "role": "output", "value": 9, "expect": "copy.npy"},
    }
    settings = [{"char": -3}, {"float2": [1, "64.0 / n"]}, {"ulong": "0xffffffffffffffff"}]
    args = [
        *["y", "halves", "whole", "part", None, {"double": 0.1}, {"int4": [1, 2, 3, "n"]}],
        *[{"struct": settings}, {"bytes": "01020304"}, {"local": 4}],
        *["picture", {"sampler": {"addressing": "clamp_to_edge"}}, "copy"],
    ]

    def every(args):
        stage = {"entry": "every", "args": args, "global": [1], "local": [1], "offset": [6]}
        return write("", [], buffers, tunables={}, stages=[stage])

    row = bench(ts, every(args))
    assert (row["status"], row["config"], row["verified_against"]) == ("ok", {}, "file")
    reason = ts.error(every([*args[:5], {"long": 1}, *args[6:]]), "bench", "all")
    assert re.search(r"p.json:\d+: ", reason)
    assert "stages[0].args[5]: it is of type long, but 'every' takes double real there" in reason


@pytest.mark.parametrize("against", ["default", "constant", "reference"])
def test_a_stage_that_does_not_match_its_kernel_is_bad_input(ts, write, against):
    y = floats("output", **({"expect": 1} if against == "constant" else {}))
    buffers = {"x": floats("input"), "y": y}
    good = {"entry": "twice", "args": ["y", "x", {"int": "n"}, {"int": 0}], "global": ["n"]}
    fields = {"reference": good} if against == "reference" else {}
    for stages, cause in [
        ([good | {"args": ["y", "x"]}], "[0].args[1]: 'twice' has 4 parameters, but 'args' has 2"),
        ([good, good | {"args": []}], "[1]: 'twice' has 4 parameters, but 'args' has 0"),
        ([good | {"entry": "float"}], "[0]: the source has no __kernel function named 'float'"),
        ([good | {"entry": "twic"}], "[0].entry: ./cases.cl has no kernel named 'twic'"),
    ]:
        name = write("", [], buffers, stages=stages, **fields)
        assert re.search(r"p.json:\d+: stages" + re.escape(cause), ts.error(name, *ALL))


def test_words_and_reals_reach_the_source_and_the_cache(ts):
    (ts.folder / "m.cl").write_text(
        "__kernel void m(__global float *y) { *y = (T)x + 1 / Gain + sizeof(T); }"
    )
    problem = {
        "problem": 1,
        "tunables": {"T": ["unsigned char"], "Gain": [4.0], "x": [257]},
        "buffers": {"y": {"type": "float", "count": 1, "role": "output", "expect": 2.25}},
        "stages": [{"entry": "m", "args": ["y"], "global": [1]}],
    }
    (ts.folder / "m.json").write_text(json.dumps(problem))
    ts.json("m.json", *ALL)
    row = ts.json("m.json", "layers")["layers"][0]
    assert (row["name"], row["source"]) == ("m", "cache")
    assert row["config"] == {"T": "unsigned char", "Gain": 4, "x": 257}


def test_winners_are_cache_entries(ts, twice):
    sizes = {"small": {"n": N}, "large": {"n": 2 * N}}
    name = twice("RIGHT", sizes=sizes)
    for shard in (1, 2):
        ts.json(name, "--cache", f"{shard}.json", *ALL, "--shard", f"{shard}/2")
    assert ts.json("cache", "merge", "1.json", "2.json", "-o", "w.json")["entries"] == 2
    assert len(ts.json("cache", "diff", "1.json", "w.json", status=1)["added"]) == 1
    entries = ts.json("cache", "list", "w.json")["entries"]
    assert sorted((e["key"], e["kernel"], e["meaning"]) for e in entries) == [
        ("p;n=256", "p", "fault=0"),
        ("p;n=512", "p", "fault=0"),
    ]
    assert ts.json("cache", "lint", "w.json")["findings"] == []
    assert ts.json("cache", "verify", "w.json")["unchecked"] == 2
    verified = ts.json(name, "cache", "verify", "w.json", "--max-regression", "100", status=None)
    assert [entry["status"] for entry in verified["entries"]] == ["ok", "ok"]

    def sources():
        rows = ts.json(name, "--cache", "w.json", "layers")["layers"]
        return [(row["source"], row["stale"]) for row in rows]

    assert sources() == [("cache", False)] * 2
    # Another version of the problem gets a record beside the first one's.
    twice("RIGHT", sizes=sizes, x={"range": [0, 1]})
    assert sources() == [("priority", True)] * 2
    findings = ts.json(name, "cache", "lint", "w.json")["findings"]
    assert sorted((f["code"], f["key"]) for f in findings) == [
        ("stale-winner", "p;n=256"),
        ("stale-winner", "p;n=512"),
    ]
    assert ts.json(name, "--cache", "w.json", "tune", "--stale", "--trials", 1)["winners"] == 2
    twice("RIGHT", sizes=sizes)
    assert sources() == [("cache", False)] * 2
    assert ts.json(name, "cache", "lint", "w.json")["findings"] == []
    assert ts.json(name, "--cache", "w.json", "cache", "rm", "large")["changed"] == 1
    assert sources() == [("cache", False), ("priority", False)]


def test_nothing_else_is_overwritten(ts, twice):
    name = twice("RIGHT")
    (ts.folder / "flat.json").write_text('{"24": {"1": ["convolution_gpu_ref", 0]}}')
    before = {path: path.read_bytes() for path in ts.folder.iterdir()}
    assert "flat cache" in ts.error(name, "--cache", "flat.json", *ALL)
    assert "not a tuning cache" in ts.error(name, "--cache", name, *ALL)
    assert "would replace" in ts.error(name, *ALL, "--journal", "cases.cl")
    assert before == {path: path.read_bytes() for path in before}


def test_a_sparse_space_of_billions_is_explained_and_searched(ts, twice):
    names = "abcdefgh"
    tunables = {name: {"values": list(range(1, 17)), "macro": False} for name in names}
    tunables["fault"] = {"values": [0], "macro": False}
    rules = [f"{a} == {b}" for a, b in zip(names, names[1:], strict=False)]
    rules.append({"require": "a % 5 == 0", "reason": "fives"})
    name = twice(tunables=tunables, constraints=rules)
    answer = ts.json(name, "explain", "small")
    reasons = answer["candidates"][0]["reasons"]
    assert (answer["count"], answer["valid"], answer["valid_is_exact"]) == (16**8, 3, True)
    assert reasons[0] == {"check": "constraint", "message": "fives (a = 1)", "count": 13 * 16**7}
    assert answer["chosen"]["config"]["h"] == 5
    assert "3,489,660,928  fives (a = 1)" in ts.text(name, "explain", "1")
    assert (
        ts.json(name, "tune", "all", "--trials", 9, "--workers", 1)["layers"][0]["trials"]["ok"]
        == 3
    )
    refused = bench(ts, name, "--config", "a=10,b=5", status=1)
    assert "needs a == b (a = 10, b = 5)" in refused["reason"]


def test_the_text_of_each_command(ts, twice, fixtures):
    name = twice("RIGHT", "IDLE", untunable="it is too simple")
    commands = "layers; kernel configs small; kernel inspect 1; tune all --dry-run; tune all"
    text = ts.text(name, "-c", commands)
    assert "small has nothing to tune: it is too simple" in text
    assert "p has 2 configurations; 2 are valid for p n=256" in text
    assert "y, x, 256, 0" in text
    assert "(skipped)" in text
    profile = ("--device", fixtures / "profiles" / "gpu.json")
    assert "twice(y, x, 256, 0)  global 256, local 1" in ts.text(*profile, name, "explain", "small")
    assert "matches neither" in ts.error(name, "tune", "all", "--kernel", "conv*")
    assert "doesn't work on a problem's rows" in ts.error(name, "run")


def test_the_man_page_has_a_valid_example_and_names_every_field(ts):
    page = (ROOT / "man" / "tunescope-problem.5").read_text()
    example = json.loads(re.search(r"^\.nf\n(.*?)^\.fi$", page, re.M | re.S)[1])
    (ts.folder / "blur.cl").write_text("blur rows")
    (ts.folder / "blur.json").write_text(json.dumps(example))
    assert ts.json("--device", "profile:arc", "blur.json", "explain", "hd")["valid"] == 8
    for part in (example, example["buffers"]["src"], example["stages"][0]):
        part["?"] = 1
        (ts.folder / "blur.json").write_text(json.dumps(example))
        fields = re.search(r"valid: (.*)\)", ts.error("blur.json", "layers"))[1].split(", ")
        assert set(fields) <= set(re.findall(r"\w+", page))
        del part["?"]
