"""`trials replay` on other tuners' results: Kernel Tuner's caches and T4 files."""

import gzip
import json

import pytest
from test_journal import line

PARAMETERS = {"block": [32, 64, 128], "type": ["float", "float4"], "pad": [False, True]}
ENTRIES = [
    dict(block=32, type="float", pad=False, time=0.5, rate=float("inf")),
    dict(block=32, type="float4", pad=True, time=0.25, rate=float("nan")),
    dict(block=64, type="float", pad=True, time="RuntimeFailedConfig"),
    dict(block=64, type="float4", pad=True, time=1e20),
    dict(block=128, type="float", pad=True, __error__="InvalidConfig"),
    dict(block=128, type="float4", pad=False, time=0.125, note='} "NaN" {'),
]


def open_cache(entries):
    """As Kernel Tuner has it during a run."""
    head = dict(device_name="A100", kernel_name="add", problem_size=[4096, 2])
    head.update(tune_params_keys=list(PARAMETERS), tune_params=PARAMETERS, cache={})
    keyed = [{",".join(str(entry[name]) for name in PARAMETERS): entry} for entry in entries]
    return json.dumps(head, indent="")[:-3] + "".join(f"\n{json.dumps(e)[1:-1]}," for e in keyed)


def replay(ts, text, name="results.json"):
    (ts.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ts.json("trials", "replay", name, "--seeds", 2)


def summary(report):
    fields = ("device", "kernel", "layer", "points", "best_us")
    return [tuple(space[field] for field in fields) for space in report["spaces"]]


def test_a_cache_is_read_closed_open_or_cut_anywhere(ts):
    text = open_cache(ENTRIES)
    closed = text[:-1] + "}\n}"
    for form in (text, closed, closed[:-2], "\ufeff" + text.replace("\n", "\r\n")):
        report = replay(ts, form)
        assert summary(report) == [("A100", "add", "[4096,2]", 5, 125)]
        assert not report.get("notes")
    for end in range(text.rindex("\n") + 2, len(text) - 1, 3):
        report = replay(ts, text[:end])
        assert summary(report) == [("A100", "add", "[4096,2]", 4, 250)]
        assert "cut off in an entry" in report["notes"][0]


def t4_result(block, value, unit="", **others):
    measurements = [dict(name="GB/s", value=1), dict(name="time", value=value, unit=unit)]
    result = dict(configuration=dict(block=block, kernel=f"v{block}"), times={}, correctness=1)
    return {**result, "invalidity": "correct", "measurements": measurements, **others}


@pytest.mark.parametrize(
    "fastest",
    [
        t4_result(5, 0.002),
        t4_result(5, "0.002"),
        t4_result(5, 2, "microseconds"),
        t4_result(5, 2e-6, "s"),
        t4_result(5, 0, measurements=[], times=dict(runtimes=[0.001, 0.003])),
    ],
)
def test_a_t4_file_gives_the_times_of_its_correct_results(ts, fastest):
    results = [
        t4_result(1, 0.004),
        t4_result(2, 0.001, correctness=0),
        t4_result(3, "CompilationFailedConfig", invalidity="compile"),
        t4_result(4, "InvalidConfig", invalidity="constraints"),
        fastest,
    ]
    text = json.dumps(dict(metadata=dict(timeunit="miliseconds"), results=results))
    assert summary(replay(ts, text)) == [("", "results.json", "", 4, 2)]
    assert summary(replay(ts, gzip.compress(text.encode()), "r.gz")) == [("", "r.gz", "", 4, 2)]


def test_our_t4_export_replays_as_its_journal_does(ts):
    lines = [
        line(kernel=kernel, config={"a": a, "b": b}, time_us=10 + abs(a - best) + len(b))
        for kernel, best in (("one", 3), ("two", 20))
        for a in range(15)
        for b in ("x", "yy")
    ]
    lines[0]["status"], lines[1]["status"] = "wrong", "refused"
    journal = replay(ts, "".join(json.dumps(each) + "\n" for each in lines), "j")
    ts.run("trials", "export", "--journal", "j", "--format", "t4", "-o", "t4.json")
    assert ts.json("trials", "replay", "t4.json", "--seeds", 2)["spaces"] == journal["spaces"]
    assert [space[3:] for space in summary(journal)] == [(30, 11), (30, 17)]


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("c", open_cache([]), "has no trial to replay"),
        ("c", open_cache(ENTRIES)[:60], "neither a journal"),
        ("c", open_cache(ENTRIES[:1]).replace('"pad": false, ', ""), "no value for 'pad'"),
        ("c", open_cache([dict(block=1, type="a", pad=0, energy=2)]), "has no 'time'"),
        ("t", json.dumps(dict(results=[t4_result(1, 1, "cycles")])), "unknown unit 'cycles'"),
        ("t", json.dumps(dict(results=[t4_result(1, 1)] * 2))[:-9], "neither a journal"),
        ("t.gz", gzip.compress(b'{"results": []}', mtime=0)[:-9], "can't decompress t.gz"),
        ("t.xz", b"\xfd7zXZ\0", "unxz"),
    ],
)
def test_a_bad_file_gets_its_cause(ts, name, content, cause):
    (ts.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in ts.error("trials", "replay", name)


def test_published_results_are_read(ts, shared):
    names = ("sample-kernel-tuner-cache.json", "sample-T4-pnpoly-RTX_3090.json.gz")
    words = ("trials", "replay", "--strategy", "random", "--seeds", 1)
    cache, t4 = ts.json(*words, *(shared / "spaces" / name for name in names))["spaces"]
    times = [
        e["time"] for e in json.loads((shared / "spaces" / names[0]).read_text())["cache"].values()
    ]
    assert (cache["kernel"], cache["points"]) == ("vector_add", len(times))
    assert cache["best_us"] == pytest.approx(min(times) * 1e3, rel=1e-5)
    results = json.loads(gzip.decompress((shared / "spaces" / names[1]).read_bytes()))["results"]
    times = [r["measurements"][0]["value"] for r in results if r["invalidity"] == "correct"]
    assert t4["points"] == len(results)
    assert t4["best_us"] == pytest.approx(min(times) * 1e3, rel=1e-5)
