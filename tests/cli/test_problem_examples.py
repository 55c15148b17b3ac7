"""The problems in examples/."""

import json

import pytest
from paths import FIXTURES
from tuning import journal

EXAMPLES = FIXTURES.parents[1] / "examples"
# A small size, a configuration that isn't the default, and a change that leaves out some work.
CASES = {
    "stencil": (
        dict(w=200, h=75),
        "block_x=8,block_y=2,rows=4,width=4",
        "row < rows;",
        "row < rows - SKIP;",
    ),
    "reduction": (
        dict(n=10007),
        "block=16,groups=4,vector=uint4,contiguous=1",
        "left_over < n",
        "left_over < n - SKIP",
    ),
    "nbody": (
        dict(n=96),
        "block=16,bodies=4,use_local=1,unroll_by=1",
        "j < block;",
        "j < block - SKIP;",
    ),
    "product": (
        dict(m=16, n=32, k=64),
        "block_x=4,block_y=4,rows=2,width=4,depth=4,use_local=0",
        "start < k;",
        "start < k - SKIP * depth;",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_an_example_tunes_and_a_configuration_that_skips_work_never_wins(ts, name):
    size, config, right, wrong = CASES[name]
    source = (EXAMPLES / f"{name}.cl").read_text()
    assert source.count(right) == 1
    (ts.folder / f"{name}.cl").write_text(source.replace(right, wrong))
    problem = json.loads((EXAMPLES / f"{name}.json").read_text())
    values = dict(pair.split("=") for pair in config.split(","))
    assert list(values) == list(problem["tunables"])
    problem["tunables"] = {n: [int(v) if v.isdigit() else v] for n, v in values.items()}
    # The wrong one is even the default.
    problem["tunables"]["SKIP"] = [1, 0]
    (ts.folder / f"{name}.json").write_text(json.dumps(problem | {"sizes": {"tiny": size}}))
    (row,) = ts.json("--open", f"{name}.json", "--cache", "c.json", "tune", "all")["layers"]
    assert row["config"]["SKIP"] == 0
    assert {(t["config"]["SKIP"], t["status"]) for t in journal(ts)} == {(0, "ok"), (1, "wrong")}


@pytest.mark.parametrize("name", CASES)
def test_an_example_is_built_in(ts, name):
    fields = ("name", "spec", "entry", "config")
    built_in, from_file = (
        [[row[field] for field in fields] for row in ts.json("--open", path, "layers")["layers"]]
        for path in (f"example:{name}", EXAMPLES / f"{name}.json")
    )
    assert built_in == from_file
    assert [row[0] for row in built_in] == list(
        json.loads((EXAMPLES / f"{name}.json").read_text())["sizes"]
    )
