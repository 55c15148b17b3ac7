"""The explorer beside other processes and odd files."""

import fcntl

from caches import lookups
from tuning import wait_until


def test_a_save_that_meets_a_lock_keeps_the_edit(ts, start):
    terminal = start("cache.json", env="TUNESCOPE_LOCK_TIMEOUT=50ms")
    with (ts.folder / "cache.json.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        terminal.command("cache set --units 24 7 k 1; cache save")
        terminal.wait("gave up waiting for cache.json")
    terminal.command("cache save")
    wait_until(lambda: len(lookups(ts.folder / "cache.json")) == 13, seconds=20)


def test_nothing_is_written_over_the_screen_or_reorders_it(ts, start):
    (ts.folder / "net.layers").write_text("a\u202eb: fc in=1x8 out=2\n")
    terminal = start("net.layers")
    terminal.wait(r"a\xe2\x80\xaeb")
    terminal.command("layer save -")
    terminal.wait("the explorer has no standard output")
