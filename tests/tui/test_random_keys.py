"""Seeded random keys, clicks and resizes. TUNESCOPE_SEED picks another run."""

import json
import os
import random
import string

import pytest
from pty_session import PtySession

SPECIAL = ["\r", "\t", "\x7f", " ", "\x06", "\x02", "\x12", "\x0c", "é", "層", "\udcff"]
SEQUENCES = ["[A", "[B", "[B", "[C", "[D", "[H", "[F", "[5~", "[6~", "[Z", "[3~", "[99z", "x"]
LETTERS = string.ascii_letters + string.digits + ":?*+'"
# Esc, then a key that tells it from the start of a sequence.
ESCAPE = "\x1b\x1b[Z"
COMMANDS = [
    "open net.layers",
    "open keys.json",
    "cache reload",
    "merge close; merge open keys.json other.json",
    "layer add extra fc in=1x8 out=8",
    "tune all",
    "cancel",
]


def random_key(chance, session, commands):
    kind = chance.random()
    if kind < 0.02:
        small = chance.random() < 0.1
        sizes = ((1, 90), (1, 23)) if small else ((80, 200), (24, 60))
        session.resize(*(chance.randint(*size) for size in sizes))
        return "j"
    if kind < 0.035:
        return f"{ESCAPE}:{chance.choice(commands)}\r"
    if kind < 0.05:
        return ESCAPE + "/"  # never into a prompt, where it could start a path outside the folder
    if kind < 0.1:
        button, x, y = chance.choice([0, 0, 64, 65]), chance.randint(1, 90), chance.randint(1, 26)
        return f"\x1b[<{button};{x};{y}M"
    if kind < 0.11:
        return "\x1b[200~pasted\n\x1b[201~"
    if kind < 0.17:
        return ESCAPE + chance.choice("12345")
    if kind < 0.35:
        return chance.choice(SPECIAL)
    return "\x1b" + chance.choice(SEQUENCES) if kind < 0.6 else chance.choice(LETTERS)


def write_files(folder, layers):
    def key(size):
        return f"F32_BF_v{size}_p0_0_v1_p0_0;F32_BF_v16_p0_0_v1_p0_0"

    (folder / "net.layers").write_text(layers)
    for name, index in (("keys.json", 0), ("other.json", 9)):
        entries = {key(size): ["fully_connected_gpu_bfyx_ref", index] for size in range(1, 60)}
        entries["nonsense"] = [index]
        (folder / name).write_text(json.dumps({"version_2": {"24": {"FULLY_CONNECTED": entries}}}))


def press_keys(ts, words, count, commands):
    """Starts the explorer again whenever the keys make it quit."""
    chance = random.Random(int(os.environ.get("TUNESCOPE_SEED", 6)))
    while count:
        command = [ts.program, *map(str, words), "net.layers", "keys.json"]
        session = PtySession(command, ts.folder, ts.env | {"VISUAL": "true"})
        try:
            session.read_until("tunescope")
            while count and session.wait_until_taken():
                session.send(random_key(chance, session, commands))
                count -= 1
        finally:
            status, errors = session.finish()
        assert status in (0, 143), errors
        assert "Sanitizer" not in errors and "runtime error" not in errors, errors


@pytest.mark.usefixtures("without_drivers")
def test_ten_thousand_keys_and_resizes(ts, fixtures):
    write_files(ts.folder, "a: conv in=1x8x9x9 out=8 k=3 layout=any\nb: fc in=1x8 out=16\n")
    commands = [*COMMANDS, "catalog cldnn", "catalog builtin", "allow all"]
    press_keys(ts, ["--device", fixtures / "profiles" / "intel.json"], 10_000, commands)


def test_keys_while_tuning(ts, fixtures):
    write_files(ts.folder, "a: fc in=1x8 out=8\nb: fc in=1x8 out=16\n")
    press_keys(ts, ["--kernels", fixtures / "kernels" / "toy", "--force", "toy"], 2_000, COMMANDS)
