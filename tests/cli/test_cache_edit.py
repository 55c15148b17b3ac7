"""Editing caches, and never losing an entry."""

import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from caches import GEMM, KEY, OSV16, SPEC, Pairs, dump, lookups, random_cache, record, tuned, write

HASHES = {"24": {"1": [GEMM, 0], "2": [GEMM, 1], "3": [GEMM, 2]}}


@pytest.fixture
def path(tmp_path):
    return write(tmp_path / "c.json", HASHES)


@pytest.mark.parametrize("seed", range(20))
def test_properties(ts, tmp_path, seed):
    generator = random.Random(seed)
    text, other_text = random_cache(generator), random_cache(generator)
    a, b, out = (tmp_path / name for name in ("a.json", "b.json", "out.json"))
    original = lookups(write(a, text))
    write(b, other_text)

    ts.run("--cache", a, "-c", "cache save; cache save -o out.json")
    assert a.read_bytes() == out.read_bytes() == text.encode()

    edits = "cache set --units 24 5 k 1; try cache prune --kernel a; cache dedupe"
    edits += "; cache convert --to flat"
    ts.run("--cache", a, "-c", edits + "; cache save" + "; try undo" * 4)
    assert a.read_bytes() == text.encode()

    ts.run("cache", "merge", a, a, "-o", out)
    assert lookups(out) == original
    ts.run("cache", "convert", a, "--to", "versioned", "-o", out)
    assert lookups(out) == original

    ts.run("--cache", a, "cache", "dedupe")
    assert lookups(a) == original
    assert ts.json("cache", "stats", a)["entries"] == len(original)

    write(a, text)
    diff = ts.text("--json", "cache", "diff", a, b, status=int(original != lookups(b)))
    ts.run("cache", "apply", write(tmp_path / "diff.json", diff), a)
    assert lookups(a) == lookups(b)


@pytest.mark.parametrize("style", [{}, {"tall": True}, {"indent": "\t", "newline": "\r\n"}])
def test_an_edit_changes_only_its_own_line(ts, tmp_path, style):
    path = write(tmp_path / "c.json", HASHES, **style)
    ts.run("--cache", path, "cache", "set", "--units", 24, 2, GEMM, 2)
    assert path.read_bytes().decode() == dump({"24": HASHES["24"] | {"2": [GEMM, 2]}}, **style)
    ts.run("--cache", path, "cache", "rm", "--units", 24, 2)
    assert path.read_bytes().decode() == dump({"24": {"1": [GEMM, 0], "3": [GEMM, 2]}}, **style)


def test_an_edit_of_a_real_file_changes_one_line(ts, tmp_path, shared):
    before = (shared / "caches" / "cldnn-2019.json").read_text()
    path = write(tmp_path / "c.json", before)
    ts.run("--cache", path, "cache", "set", "--units", 24, 7822260665195993699, GEMM, 1)
    pairs = zip(before.splitlines(), path.read_text().splitlines(), strict=True)
    assert [new for old, new in pairs if old != new] == [
        f'        "7822260665195993699": ["{GEMM}",1],'
    ]


def test_set_by_layer_with_tunables_is_validated(ts, tmp_path):
    path = tmp_path / "new.json"
    set_ = ["--cache", path, "cache", "set", "--units", 24]
    ts.run(*set_, SPEC(3), OSV16, "--config", "block=4x2,prefetch=8")
    assert lookups(path) == {("24", "CONVOLUTION", KEY(3)): [OSV16, 94]}
    assert "prefetch" in ts.error(*set_, SPEC(3), OSV16, "prefetch=7")
    assert "0 to 1127" in ts.error(*set_, SPEC(3), OSV16, 1128)
    assert "can't take" in ts.error(*set_, SPEC(3) + " layout=yxfb", OSV16, 0)
    assert GEMM in ts.error(*set_, SPEC(3), GEMM + "s", 0)
    assert "64-bit" in ts.error(*set_, 2**64, GEMM, 0)
    assert "Check the entry" in ts.text(*set_, KEY(3), "newer_kernel", -1)
    assert lookups(path) == {("24", "CONVOLUTION", KEY(3)): ["newer_kernel", -1]}


def test_a_flat_file_refuses_a_key_but_takes_its_layer(ts, path):
    set_ = ["--cache", path, "cache", "set", "--units", 24]
    assert "flat" in ts.error(*set_, KEY(3), OSV16, 0)
    assert ts.json(*set_, SPEC(3), OSV16, 0)["key"].isdigit()
    assert ts.json("cache", "stats", path)["format"] == "flat"


def test_pin_and_set_on_records(ts, tmp_path):
    path = write(tmp_path / "c.json", tuned(record("Alpha", "a", 1), record("Beta", "b", 2)))
    edit = ["--cache", path, "--units", 24, KEY(1)]
    ts.run("cache", "pin", *edit, "--tuned-on", "beta")
    entry = ts.json("cache", "list", path, "--pinned")["entries"][0]
    assert [r["pinned"] for r in entry["records"]] == [False, True]
    ts.run("cache", "set", *edit, "c", 3)
    assert list(lookups(path).values()) == [["c", 3]]
    plain = path.read_bytes()
    ts.run("cache", "pin", *edit)
    assert ts.json("cache", "list", path)["entries"][0]["pinned"]
    ts.run("cache", "unpin", *edit)
    assert path.read_bytes() == plain


def test_rm_takes_duplicates_along_unless_given_rows(ts, tmp_path):
    path = write(tmp_path / "c.json", {"24": Pairs(("1", ["k", i]) for i in range(3))})
    assert ts.json("--cache", path, "cache", "rm", "--rows", 1)["changed"] == 1
    assert list(lookups(path).values()) == [["k", 1]]
    assert ts.json("--cache", path, "cache", "rm", "--units", 24, 1)["changed"] == 2
    assert ts.json("--cache", path, "cache", "rm", "--units", 24, 1, status=1)["changed"] == 0


def test_copy_keeps_what_is_there_unless_told(ts, tmp_path):
    path = write(tmp_path / "c.json", HASHES | {"48": {"1": ["own", 0]}})
    copy = ["cache", "copy", path, "--from", 24, "--to", 48, "--where", "index<2"]
    assert ts.json(*copy)["changed"] == 1
    assert lookups(path)["48", None, "1"] == ["own", 0]
    ts.run(*copy, "--overwrite", "--move")
    assert {(units, key): v[1] for (units, _, key), v in lookups(path).items()} == {
        ("24", "3"): 2,
        ("48", "1"): 0,
        ("48", "2"): 1,
    }


def test_convert_to_flat_says_what_it_drops(ts, tmp_path):
    keys = {"CONVOLUTION": {KEY(3): [GEMM, 1], "odd": [GEMM, 0]}}
    path = write(tmp_path / "c.json", {"version_2": {"24": keys}, "version_1": HASHES})
    text = ts.text("cache", "convert", path, "--to", "flat", "--dry-run")
    assert "1 entry can't be carried over:\n  24  odd  ->" in text
    result = ts.json("cache", "convert", path, "--to", "flat")
    assert (result["rehashed"], [row["key"] for row in result["dropped"]]) == (1, ["odd"])
    found = ts.json("cache", "lookup", SPEC(3), path, "--units", 24)
    assert found["reader"] == "cldnn"
    assert path.read_text() == dump({"24": HASHES["24"] | {found["winner"]["key"]: [GEMM, 1]}})


@pytest.mark.parametrize(
    "edit",
    [
        "set --units 24 9 k 0",
        "rm --units 24 1",
        "pin --units 24 1",
        "prune --kernel '*'",
        "copy --from 24 --to 48",
        "convert --to versioned",
        "dedupe",
    ],
)
def test_a_dry_run_counts_and_changes_nothing(ts, tmp_path, edit):
    path = write(tmp_path / "c.json", {"24": Pairs([("1", ["k", 0]), ("1", ["k", 1])])})
    before = path.read_bytes()
    foreseen = ts.json("--cache", path, "-c", f"cache {edit} --dry-run")["changed"]
    assert path.read_bytes() == before
    assert ts.json("--cache", path, "-c", f"cache {edit}")["changed"] == foreseen > 0
    assert path.read_bytes() != before


def test_a_script_saves_every_cache_it_edited_but_not_after_an_error(ts, tmp_path, path):
    script = (
        "cache open c.json; cache rm --units 24 1; cache open d.json; cache set --units 2 1 k 0"
    )
    ts.run("-c", script + "; cache stats missing.json", status=2)
    assert len(lookups(path)) == 3
    assert not (tmp_path / "d.json").exists()
    ts.run("-c", script + "; cache rm --units 2 9", status=1)
    assert (len(lookups(path)), len(lookups(tmp_path / "d.json"))) == (2, 1)


def test_apply_stops_at_a_value_it_does_not_expect(ts, tmp_path, path):
    newer = write(tmp_path / "b.json", {"24": HASHES["24"] | {"1": ["new", 0], "4": ["new", 0]}})
    diff = write(tmp_path / "diff.json", ts.text("--json", "cache", "diff", path, newer, status=1))
    third = write(tmp_path / "third.json", {"24": {"1": ["own", 0]}})
    assert len(ts.json("cache", "apply", diff, third, status=1)["conflicts"]) == 1
    assert len(lookups(third)) == 1
    ts.run("cache", "apply", diff, third, "--on-conflict", "keep")
    assert list(lookups(third).values()) == [["own", 0], ["new", 0]]
    assert "cache diff" in ts.error("cache", "apply", path, third)


def test_repair_keeps_every_whole_entry(ts, tmp_path):
    text = dump({"version_2": {"24": {"CONVOLUTION": {KEY(1): ["k", 10]}}}, "version_1": HASHES})
    ends = [i + 1 for i, character in enumerate(text) if character == "]"]
    for length in [1, 30, len(text) - 1] + [end + step for end in ends for step in (-1, 0, 1, 16)]:
        cut = write(tmp_path / "cut.json", text[:length])
        ts.run("cache", "repair", cut, "-o", "out.json")
        assert len(lookups(tmp_path / "out.json")) == sum(end <= length for end in ends)
    write(cut, text[:-20])
    assert "not replaced" in ts.error("cache", "repair", cut, "-o", cut)


def test_repair_removes_a_mark_and_joins_sections(ts, tmp_path):
    sections = Pairs([("24", {"1": [GEMM, 0]}), ("24", {"1": [GEMM, 1], "2": [GEMM, 1]})])
    path = write(tmp_path / "c.json", "\ufeff" + dump(sections))
    ts.run("cache", "repair", path, "-o", path)
    assert path.read_text() == dump({"24": {"1": [GEMM, 0], "2": [GEMM, 1]}})


def test_names_with_a_nul_keep_their_meaning_when_written_again(ts, tmp_path):
    keys = ["a", "a\0b", "a\0c", "a\\u0000b", '"\\u0000']
    odd = {key: [GEMM, index] for index, key in enumerate(keys)}
    plain = {"1": [GEMM, 0]}
    repeated = write(tmp_path / "r.json", Pairs([("24", plain), ("24", odd)]))
    ts.run("cache", "repair", repeated, "-o", "repaired.json")
    assert json.loads((tmp_path / "repaired.json").read_text()) == {"24": plain | odd}
    sides = write(tmp_path / "a.json", {"24": plain}), write(tmp_path / "b.json", {"2\0": odd})
    ts.run("cache", "merge", *sides, "-o", "merged.json")
    assert json.loads((tmp_path / "merged.json").read_text()) == {"24": plain, "2\0": odd}


def test_a_save_keeps_permissions_and_follows_links(ts, tmp_path, path):
    path.chmod(0o640)
    link = tmp_path / "link.json"
    link.symlink_to(path.name)
    ts.run("--cache", link, "cache", "rm", "--units", 24, 1)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, len(lookups(path))) == (0o640, 2)


def test_a_save_clears_what_a_killed_one_left_and_nothing_else(ts, tmp_path, path):
    others = {f"{path.name}.tmp", f"{path.name}.12-0.tmp.keep", "other.json.12-0.tmp"}
    for name in (*others, f"{path.name}.12-0.tmp"):
        (tmp_path / name).write_text("{")
    ts.run("--cache", path, "cache", "rm", "--units", 24, 1)
    assert {left.name for left in tmp_path.glob("*.tmp*")} == others


def test_a_write_that_fails_halfway_leaves_the_old_file(ts, tmp_path, path):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    before = path.read_bytes()
    writer = ts.start("--cache", path, "cache", "rm", "--units", 24, 1, preexec_fn=fill_the_disk)
    assert "can't write" in writer.communicate()[1]
    assert (writer.returncode, path.read_bytes()) == (2, before)
    assert not list(tmp_path.glob("*.tmp"))


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_an_error(ts, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    path = write(folder / "c.json", HASHES)
    folder.chmod(0o555)
    assert "Permission denied" in ts.error("--cache", path, "cache", "rm", "--units", 24, 1)
    assert len(lookups(path)) == 3


def test_twenty_writers_lose_nothing(ts, tmp_path):
    path = tmp_path / "c.json"
    writers = [
        ts.start(
            "--cache",
            path,
            "-c",
            f"cache set --units 24 {i} k {i}; cache save; cache set --units 48 {i} k 0",
        )
        for i in range(20)
    ]
    for writer in writers:
        remarks = writer.communicate()[1].splitlines()
        assert all("Waiting for" in line for line in remarks) and writer.returncode == 0
    assert set(lookups(path)) == {
        (units, None, str(i)) for units in ("24", "48") for i in range(20)
    }


def test_a_killed_writer_leaves_the_old_file_or_the_new(ts, tmp_path):
    path = write(tmp_path / "c.json", {"24": {str(i): [GEMM, 0] for i in range(5000)}})
    old = path.read_bytes()
    new = old.replace(b", 0]", b", 1]", 1)
    script = write(
        tmp_path / "script",
        f"cache set --units 24 0 {GEMM} 1; cache save; undo; cache save\n" * 2000,
    )
    generator = random.Random(1)
    for _ in range(15):
        path.write_bytes(old)
        writer = ts.start("--cache", path, "-f", script, stdout=subprocess.DEVNULL)
        while writer.poll() is None and path.read_bytes() == old:
            time.sleep(0.001)
        time.sleep(generator.uniform(0, 0.02))
        writer.kill()
        writer.communicate()
        assert writer.returncode == -signal.SIGKILL
        assert path.read_bytes() in (old, new)
    ts.run("--cache", path, "cache", "rm", "--units", 24, 7)
    assert not list(tmp_path.glob("*.tmp"))


def test_a_conflict_at_the_end_of_a_script_goes_to_a_recovery_file(ts, tmp_path, path):
    # The merge stands in for another process: it writes the file behind the open cache's back.
    write(tmp_path / "theirs.json", {"24": {"1": ["theirs", 0]}})
    script = "cache set --units 24 1 mine 0; cache rm --units 24 2; "
    script += "cache merge c.json theirs.json --on-conflict last -o c.json"
    assert "cache recover" in ts.error("--cache", path, "-c", script)
    assert [value[0] for value in lookups(path).values()] == ["theirs", GEMM, GEMM]
    text = ts.text("-c", "cache recover; try cache save; cache reload")
    assert "mine: mine 0" in text and "c.json: theirs 0" in text and "--keep mine" in text
    results = ts.objects("-c", "cache recover; try cache save; cache save --keep mine")
    assert [side["kernel"] for side in results[1]["conflicts"][0]["sides"]] == ["mine", "theirs"]
    assert [value[0] for value in lookups(path).values()] == ["mine", GEMM]
    ts.run("cache", "recover", status=1)


def test_recovery_files_are_offered_newest_first(ts, tmp_path, path):
    folder = tmp_path / "data" / "tunescope" / "recovery"
    folder.mkdir(parents=True)
    texts = {"tunescope_recovery": 1, "cache": str(path), "base": dump(HASHES)}
    write(folder / "1_c.json", texts | {"edited": dump({"24": HASHES["24"] | {"4": ["k", 0]}})})
    write(folder / "2_c.json", texts | {"edited": dump(HASHES)})
    write(folder / "3_c.json", texts | {"tunescope_recovery": 2})
    assert "--discard" in ts.error("cache", "recover")
    text = ts.text("-c", "cache recover --discard; cache recover; cache recover")
    assert "Older edits are waiting" in text and "has those edits already" in text
    assert (len(lookups(path)), list(folder.iterdir())) == (4, [])


def test_elements_that_are_not_ours_keep_their_text(ts, tmp_path):
    text = '{"24":{"1":["k",0,{"id":12345678901234567890},"\\u00e9",1.50]}}'
    path = write(tmp_path / "c.json", text)
    ts.run("--cache", path, "-c", "cache pin --rows 1; cache set --rows 1 other 2")
    assert path.read_text() == text.replace('"k",0', '"other",2')


def test_save_under_another_name_goes_on_with_that_file(ts, tmp_path, path):
    script = "cache rm --units 24 1; cache save -o copy.json; cache rm --units 24 2"
    ts.run("--cache", path, "-c", script)
    assert (len(lookups(path)), len(lookups(tmp_path / "copy.json"))) == (3, 1)
    os.mkfifo(tmp_path / "pipe")
    assert "regular file" in ts.error("--cache", path, "cache", "save", "-o", "pipe")


def test_a_section_with_a_versions_name_cannot_be_flat(ts, tmp_path):
    path = write(tmp_path / "c.json", {"version_1": {"version_2": HASHES["24"]}})
    assert "can't be flat" in ts.error("cache", "convert", path, "--to", "flat")


def test_a_conversion_onto_its_own_file_is_saved_at_once(ts, path):
    results = ts.objects("-c", "cache convert c.json --to versioned -o c.json; cache stats c.json")
    assert (results[1]["format"], results[1]["entries"]) == ("versioned", 3)


def test_converting_to_flat_gives_each_recorded_layer_its_hash(ts, tmp_path):
    fused = SPEC(1) + " act=relu"
    write(tmp_path / "c.json", tuned(record("A", "a", 1), record("A", "b", 1, fused)))
    lookup = "cache lookup --units 24 '{}'".format
    script = f"cache convert c.json --to flat; {lookup(SPEC(1))}; {lookup(fused)}"
    assert [found["winner"]["kernel"] for found in ts.objects("-c", script)[1:]] == ["a", "b"]


def test_a_dry_run_of_undo_takes_no_step(ts, path):
    text = ts.text(
        "--cache", path, "-c", "cache rm --units 24 1; undo -n; try redo; cache stats c.json"
    )
    assert "Would undo cache rm (1 removed)" in text and "no edit to redo" in text
    assert "leaves out the unsaved edits to c.json" in text
    assert len(lookups(path)) == 2


def test_a_users_kernel_is_not_given_openvinos_spelling(ts, fixtures):
    words = ["--kernels", fixtures / "kernels" / "toy", "--cache", "c.json", "cache", "set"]
    assert ts.json(*words, "--units", 2, "fc in=1x64 out=16", "toy", 0)["key"].startswith("F32_BF_")


def test_edits_say_what_they_leave_undone(ts, tmp_path):
    sections = {"24": Pairs([("1", ["a", 0]), ("1", ["b", 0])]), "48": {"1": ["c", 0]}}
    path = write(tmp_path / "c.json", "\ufeff" + dump(sections))
    said = {
        "prune --kernel a -n": "Shadowed duplicates take the place of 1",
        "prune": "needs a filter",
        "copy --from 24 --to 48": "keeps its own value for 1",
        "copy --from 7 --to 48": "Section 7 has no such entries",
        "copy --from 24 --to 24": "two different sections",
        "convert": "needs --to",
        "set --units 24 1 k 0 -n": "OpenVINO never reads this file",
        "set --units 24 1 k 0 --config a=1": "not both",
        "set --units 24 'a;b' k 0": "--kind SECTION",
        f"set --units 24 '{SPEC(1)} layout=any' k 0": "each of its variants",
        "set --rows 3 fc_ref tile=1": "row 3",
        "rm": "needs a KEY or --rows",
    }
    script = "; ".join(f"cache {words}" for words in said)
    answers = ts.text(
        "--json", "--keep-going", "--cache", path, "-c", script, status=2
    ).splitlines()
    for answer, part in zip(answers, said.values(), strict=True):
        assert part in answer


def test_apply_says_when_the_diff_and_the_cache_do_not_match(ts, tmp_path, path):
    keys = {"24": {"CONVOLUTION": {KEY(1): ["k", 0], KEY(2): ["k", 0]}}}
    write(tmp_path / "b.json", {"version_2": keys, "24": HASHES["24"] | {"1": ["new", 0]}})
    diff = ts.json("cache", "diff", path, "b.json", "--limit", 1, status=1)
    third = write(tmp_path / "third.json", {"24": {}})
    text = ts.text("cache", "apply", write(tmp_path / "diff.json", diff), third)
    assert all(part in text for part in ("becomes mixed", "lacked 1", "leaves out 1"))
    assert list(lookups(third).values()) == [["new", 0], ["k", 0]]
    for rows, cause in [(diff["added"] * 2, "repeats a key"), ([{"units": 24}], "lacks")]:
        assert cause in ts.error(
            "cache", "apply", write(tmp_path / "diff.json", diff | {"added": rows}), third
        )


def test_repair_names_a_fault_in_the_middle(ts, tmp_path):
    write(tmp_path / "c.json", dump(HASHES).replace('"2":', '"2"'))
    text = ts.text("cache", "repair", "c.json", "--dry-run")
    assert "It would keep 3 entries" in text and "c.json:4:" in text
