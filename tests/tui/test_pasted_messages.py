"""One of OpenVINO's messages, pasted with all its lines at each prompt."""

import pytest

DECODED = "input    f16 fs_b_yx_fsv32 4x64x14x28"


@pytest.fixture
def traceback(fixtures):
    # The key is wrapped inside a number.
    return (fixtures / "pasted/traceback.txt").read_text().replace("_v64_", "_v6\n4_")


def test_at_the_explorers_prompt(start, traceback):
    terminal = start()
    terminal.type(":explain ")
    terminal.paste(traceback)
    terminal.press("Enter")
    terminal.wait("found no kernel for groupconvolution:block 1/conv", DECODED)


def test_at_the_shells_prompt(without_drivers, terminal, traceback):
    terminal.resize(200, 250)
    terminal.start("--device", "profile:gen9", "--shell", until="tunescope>")
    terminal.paste(traceback)
    terminal.press("Enter")
    terminal.wait(DECODED, without="unknown command")


def test_counters_are_rows_of_the_explorer(start, fixtures):
    terminal = start(fixtures / "pasted/counters.csv", until="stem relu")
    terminal.wait("jit:ir", "1.25 ms")
