"""Fixtures for the tests that drive the explorer in tmux."""

import json

import pytest
from terminal import Terminal

# The cldnn catalog describes a fixed release, so its verdicts stay put as our kernels change.
LAYERS = """\
first: conv in=1x64x56x56 out=64 k=1
second: conv in=1x64x56x56 out=64 k=3 pad=1 type=f16 in_pad=y1:1,x1:1
"""


@pytest.fixture
def terminal(ts):
    terminal = Terminal(ts.program, ts.folder, ts.env)
    yield terminal
    terminal.close()


@pytest.fixture
def without_drivers(ts):
    """For the tests that run no kernel, which then start sooner."""
    (ts.folder / "vendors").mkdir()
    ts.env["OCL_ICD_VENDORS"] = str(ts.folder / "vendors")


@pytest.fixture
def start(ts, fixtures, without_drivers, terminal):
    """Starts the explorer on a profile, with two layers and a cache of twelve entries."""
    entries = {str(1000 + i): [f"kernel_{'odd' if i % 2 else 'even'}", i] for i in range(12)}
    (ts.folder / "net.layers").write_text(LAYERS)
    (ts.folder / "cache.json").write_text(json.dumps({"24": entries}, indent=2))

    def start(*files, **options):
        profile = fixtures / "profiles" / "intel.json"
        words = ["--device", profile, "--catalog", "cldnn", *(files or ["net.layers"])]
        options.setdefault("until", "12 entries" if files == ("cache.json",) else "Candidates for")
        terminal.start(*words, **options)
        return terminal

    return start


@pytest.fixture
def entries(ts):
    """Reads the entries of a flat cache in the test's folder."""
    return lambda name="cache.json": json.loads((ts.folder / name).read_text())["24"]
