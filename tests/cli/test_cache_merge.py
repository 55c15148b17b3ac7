"""cache merge, the merge commands, and git."""

import pytest
from caches import KEY, SPEC, Pairs, lookups, record, tuned, write
from guide import Reader, blocks_of
from paths import ROOT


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


def test_three_way_keeps_a_dedupe_and_a_conversion(ts, merge):
    base = {"24": Pairs([("1", ["k", 0]), ("1", ["k", 9])])}
    ours = {"24": Pairs([*base["24"], ("2", ["k", 0])])}
    assert merge(ours, {"version_1": flat(k1=0)}, base=base)[1] == flat(k1=0, k2=0)["24"]
    stats = ts.json("cache", "stats", "out.json")
    assert (stats["format"], stats["entries"]) == ("versioned", 2)


def test_values_that_agree_keep_a_pin_and_what_is_not_ours(merge):
    def keyed(*value):
        return {"version_2": {"24": {"CONVOLUTION": {KEY(1): ["a", 0, *value]}}}}

    pin, ours = {"tunescope": 1, "records": [], "pinned": True}, tuned(record("A", "a", 1))
    assert merge(keyed(), keyed("note"))[1][KEY(1)] == ["a", 0, "note"]
    assert dict(merge(keyed(), keyed(pin))[1][KEY(1)][2]) == pin
    (united,) = dict(merge(keyed(pin), ours)[1][KEY(1)][2])["records"]
    assert dict(united)["pinned"]
    assert merge(ours, keyed({"tunescope": 2, "records": "of a later release"}))[1] is None


def test_a_flat_file_becomes_mixed_only_to_take_keys(ts, merge):
    merge("", flat(k1=1), flat(k2=1))
    assert ts.json("cache", "stats", "out.json")["format"] == "flat"
    assert (
        len(merge(flat(k1=1), {"version_2": {"24": {"CONVOLUTION": {KEY(1): ["k", 0]}}}})[1]) == 2
    )
    assert ts.json("cache", "stats", "out.json")["format"] == "mixed"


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


def test_a_pick_names_a_file_and_is_not_lost(ts, tmp_path):
    (tmp_path / "folder").mkdir()
    write(tmp_path / "a.json", flat(k1=1))
    write(tmp_path / "folder" / "b.json", flat(k1=2))
    write(tmp_path / "news.json", flat(k1=3))
    script = """merge open a.json folder/b.json; merge pick 1 c.json; merge pick 2 1
        merge pick 1 b.json; merge open a.json a.json
        cache merge news.json a.json --on-conflict first -o a.json
        merge save -o a.json; merge save -o out.json"""
    errors = ts.run("--keep-going", "-c", script, status=2).stderr.splitlines()
    causes = ["a.json, folder/b.json", "ROW", "unsaved picks", "changed since `merge open`"]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    assert [lookups(tmp_path / name)["24", None, "1"][1] for name in ("a.json", "out.json")] == [
        3,
        2,
    ]


def test_a_merge_says_why_it_cannot_be_settled_that_way(ts, tmp_path):
    write(tmp_path / "a.json", flat(k1=1))
    write(tmp_path / "b.json", flat(k1=2))
    clean, contested = "merge open a.json a.json; ", "merge open a.json b.json; "
    assert "nothing to pick" in ts.error("-c", clean + "merge pick 1 1")
    assert "SIDE is a file of the merge" in ts.error("-c", contested + "merge pick 1 3")
    assert "'slowest'" in ts.error("-c", contested + "merge policy slowest")
    untimed = ts.json("-c", contested + "merge policy fastest", status=None)
    assert untimed["changed"] == 0 and "no times" in untimed["notes"][0]


class Repository:
    """Set up by the blocks of docs/caches.md that do so."""

    def __init__(self, ts):
        page = ROOT / "docs" / "caches.md"
        self.reader = Reader(ts, page)
        self.cache = ts.folder / "cache.json"
        for block in blocks_of(page):
            if ".gitattributes" in block.text or "git config" in block.text:
                self.reader.follow(block)
        self.git("checkout --orphan start; git rm -qf cache.json; git add .; git commit -m start")

    def git(self, words, status=0):
        return self.reader.type(f"git {words}", status)

    def commit(self, branch, parent, content):
        self.git(f"checkout -q -B {branch} {parent}")
        write(self.cache, content)
        self.git(f"add cache.json; git commit -m {branch}")

    def indices(self):
        return {key: value[1] for (_, _, key), value in lookups(self.cache).items()}


def test_git_merges_and_diffs_through_tunescope(ts):
    repository = Repository(ts)
    git, commit = repository.git, repository.commit
    commit("rival", "start", flat(k2=7, k4=0))
    commit("left", "start", flat(k1=0, k2=1))
    commit("right", "start", flat(k1=0, k3=1))

    git("merge left -m merge")
    assert repository.indices() == {"1": 0, "2": 1, "3": 1}
    assert git("status --porcelain") == ""
    changes = [line for line in git("diff HEAD^").splitlines()[4:] if line[0] in "+-"]
    assert changes == ["+24  2  ->  k 1"]

    assert "It has side 1 of each conflict" in git("merge rival", status=1)
    assert repository.indices() == {"1": 0, "2": 1, "3": 1, "4": 0}

    git("merge --abort")
    write(repository.cache, '{"24": damaged')
    assert '+{"24": damaged' in git("diff")


def test_git_keeps_a_conflict_between_two_ancestors(ts):
    repository = Repository(ts)
    repository.commit("base", "start", flat(k1=0))
    for branch, index in [("a", 1), ("b", 2)]:
        repository.commit(branch, "base", flat(k1=index))
    for branch, other in ["ab", "ba"]:
        repository.git(f"checkout -b {branch}2 {branch}; git merge -s ours {other} -m mine")
    assert "CONFLICT" in repository.git("merge a2", status=1)
