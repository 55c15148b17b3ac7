"""Inputs as they were reported. Other tests cover the same faults with generated ones."""

import shutil

import pytest
from test_tune import NO_FAILURES


def test_lints_advice_spares_a_hash_that_a_depthwise_layer_shares(ts, shared):
    shutil.copyfile(shared / "cases" / "shared-hash" / "cache.json", ts.folder / "c.json")
    ts.run("cache", "prune", "c.json", "--finding", "hidden-by-version-2", status=1)
    layer = "conv in=1x96x18x18 out=96 k=3 pad=1 type=f16 layout=b_fs_yx_fsv16 in_pad=y1:1,x1:1"
    winner = ts.json("--cache", "c.json", "cache", "lookup", layer, "--units", 24)["winner"]
    assert (winner["kernel"], winner["index"]) == ("convolution_gpu_bfyx_f16", 8)


@pytest.mark.parametrize("stale", ["old-driver.json", "old-source.json"])
def test_a_stale_record_does_not_win_a_merge(ts, shared, stale):
    case = shared / "cases" / "stale-merge"
    words = [case / "current.json", case / stale, "-o", "m.json", "--on-conflict", "fastest"]
    assert len(ts.json("cache", "merge", *words, status=1)["conflicts"]) == 1
    assert not (ts.folder / "m.json").exists()


def test_every_configuration_passes_after_an_outage(ts, shared):
    words = ["--kernels", shared / "cases" / "outage" / "kernels", "tune"]
    words += ["conv in=1x8x12x12 out=8 k=3 pad=1", "--kernel", "my_conv"]
    words += ["--strategy", "exhaustive"]
    during = ts.json(*words, env={"POCL_EXTRA_BUILD_FLAGS": "-DOUTAGE"}, status=1)
    assert during["layers"][0]["trials"]["ok"] == 0
    assert ts.json(*words)["layers"][0]["trials"] == NO_FAILURES | {"ok": 12}
