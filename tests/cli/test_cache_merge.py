"""cache merge, the merge commands, and git."""

import shlex
import subprocess

import pytest
from caches import KEY, SPEC, lookups, record, tuned, write


def flat(**indices):
    """k1=5 is the hash 1 with the index 5."""
    return {"24": {name[1:]: ["k", index] for name, index in indices.items()}}


@pytest.fixture
def merge(ts, tmp_path):
    """Merges the contents. Gives the command's object and the values that it wrote, or None."""

    def run(*contents, policy="fail", base=None):
        paths = [write(tmp_path / f"{i}.json", content) for i, content in enumerate(contents)]
        if base is not None:
            paths += ["--base", write(tmp_path / "base.json", base)]
        out = tmp_path / "out.json"
        out.unlink(missing_ok=True)
        words = ["cache", "merge", *paths, "-o", out, "--on-conflict", policy]
        result = ts.json(*words, status=None)
        ts.run(*words, status=1 if result["conflicts"] else 0)
        return result, {
            key: value for (_, _, key), value in lookups(out).items()
        } if out.exists() else None

    return run


def records_of(values):
    return sorted((r["device"], r["kernel"]) for r in map(dict, dict(values[KEY(1)][2])["records"]))


def test_policies(merge):
    sides = flat(k1=1, k2=1), flat(k2=2, k3=2), flat(k2=3)
    for policy in ("fail", "fastest"):
        result, values = merge(*sides, policy=policy)
        assert ([c["key"] for c in result["conflicts"]], values) == (["2"], None)
    assert merge(*sides, policy="first")[1] == flat(k1=1, k2=1, k3=2)["24"]
    result, values = merge(*sides, policy="last")
    assert (result["entries"], values) == (3, flat(k1=1, k2=3, k3=2)["24"])


def test_records_are_united(merge):
    other_layer = record("A", "c", 1, SPEC(1) + " act=relu")
    _, values = merge(
        tuned(record("A", "a", 9)),
        tuned(record("B", "b", 1)),
        tuned(other_layer, record("A", "a", 8)),
    )
    assert records_of(values) == [("A", "a"), ("A", "c"), ("B", "b")]
    assert values[KEY(1)][0] == "a"


def test_fastest_compares_only_one_devices_times(merge):
    slow, fast = tuned(record("B", "x", 1), record("A", "a", 9)), tuned(record("A", "b", 5))
    assert merge(slow, fast)[1] is None
    for sides in [(slow, fast), (fast, slow)]:
        assert records_of(merge(*sides, policy="fastest")[1]) == [("A", "b"), ("B", "x")]
    untimed = {"version_2": {"24": {"CONVOLUTION": {KEY(1): ["c", 0]}}}}
    assert merge(fast, untimed, policy="fastest")[1] is None
    assert merge(tuned(record("A", "a", 9, pinned=True)), fast, policy="fastest")[1] is None


def test_a_configuration_outranks_an_index(merge):
    ours = tuned(record("A", "a", 9))
    assert merge(ours, tuned(record("A", "a", 9, index=4)))[1]
    assert merge(ours, tuned(record("A", "a", 9, config={"tile": 2})))[1] is None


def test_three_way(merge):
    base = flat(k1=0, k2=0, k3=0, k4=0)
    _, values = merge(flat(k1=1, k3=0, k4=0, k5=1), flat(k1=0, k2=0, k4=2, k6=2), base=base)
    assert values == flat(k1=1, k4=2, k5=1, k6=2)["24"]
    removed, changed = flat(k2=0), flat(k1=5, k2=0)
    result, _ = merge(removed, changed, base=flat(k1=0, k2=0))
    assert [side["present"] for side in result["conflicts"][0]["sides"]] == [False, True]
    assert merge(removed, changed, base=flat(k1=0, k2=0), policy="first")[1] == removed["24"]

    a, b = record("A", "a", 1), record("B", "b", 1)
    _, values = merge(tuned(b), tuned(a, record("B", "c", 1)), base=tuned(a, b))
    assert records_of(values) == [("B", "c")]


def test_a_flat_file_becomes_versioned_only_to_take_keys(ts, merge):
    merge("", flat(k1=1), flat(k2=1))
    assert ts.json("cache", "stats", "out.json")["format"] == "flat"
    assert len(merge(flat(k1=1), tuned(record("A", "a", 1)))[1]) == 2
    assert ts.json("cache", "stats", "out.json")["format"] == "versioned"


def test_conflicts_can_be_settled_one_by_one(ts, tmp_path):
    a = write(tmp_path / "a.json", flat(k1=1, k2=1, k3=1))
    write(tmp_path / "b.json", flat(k4=2, k1=2, k2=2, k3=2))
    write(tmp_path / "news.json", flat(k9=9))
    script = """merge open a.json b.json; merge pick 1 b.json; merge pick 2 2; merge pick 2 0
        try merge save -o a.json; merge list; merge policy first; merge preview
        cache merge a.json news.json -o a.json; merge save -o a.json"""
    results = ts.objects("-c", script)
    assert "output" not in results[4]
    assert [row["state"] for row in results[5]["rows"]] == [
        "settled",
        "conflict",
        "conflict",
        "clean",
    ]
    assert results[7]["totals"] == {"added": 1, "removed": 0, "changed": 1}
    assert {key: v for (_, _, key), v in lookups(a).items()} == flat(k1=2, k2=1, k3=1, k4=2, k9=9)[
        "24"
    ]
    assert "merge open" in ts.error("merge", "list")


def test_git_merges_and_diffs_through_tunescope(ts, tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    cache = repository / "cache.json"
    isolated = ts.env | {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*words, status=0):
        done = subprocess.run(
            ["git", *words],
            cwd=repository,
            env=isolated,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def commit(branch, features, index):
        git("checkout", "-q", "-B", branch, *(["base"] if branch != "base" else []))
        ts.run("--cache", cache, "cache", "set", "--units", 24, KEY(features), "k", index)
        git("add", ".")
        git("commit", "-m", branch)

    git("init")
    program = shlex.quote(ts.program)
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.invalid")
    git("config", "merge.tunescope.driver", f"{program} cache merge --base %O %A %B -o %A")
    git("config", "diff.tunescope.textconv", f"{program} cache list")
    write(repository / ".gitattributes", "cache.json merge=tunescope diff=tunescope\n")
    write(repository / ".gitignore", "cache.json.lock\n")
    commit("base", 1, 0)
    commit("rival", 2, 7)
    commit("left", 2, 1)
    commit("right", 3, 1)

    git("merge", "left", "-m", "merge")
    assert {key: value[1] for (_, _, key), value in lookups(cache).items()} == {
        KEY(1): 0,
        KEY(2): 1,
        KEY(3): 1,
    }
    assert git("status", "--porcelain") == ""
    changes = [line for line in git("diff", "HEAD^").splitlines()[4:] if line[0] in "+-"]
    assert changes == [f"+24  {SPEC(2)}  ->  k 1"]

    assert "CONFLICT" in git("merge", "rival", status=1)
    assert lookups(cache)["24", "CONVOLUTION", KEY(2)] == ["k", 1]
