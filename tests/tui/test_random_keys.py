"""Seeded random keys, clicks and resizes. TUNESCOPE_SEED picks another run."""

import json
import os
import random
import string

from pty_session import PtySession

KEYS = 10_000
SPECIAL = ["\r", "\t", "\x7f", " ", "\x1b\x1b[A", "\x06", "\x02", "\x12", "\x0c", "é", "層", "\udcff"]
SEQUENCES = ["[A", "[B", "[B", "[C", "[D", "[H", "[F", "[5~", "[6~", "[Z", "[3~", "[99z", "x"]
LETTERS = string.ascii_letters + string.digits + "/:?*+'"
COMMANDS = [
    "open net.layers",
    "open keys.json",
    "catalog cldnn",
    "catalog builtin",
    "allow all",
    "cache reload",
    "merge close; merge open keys.json other.json",
    "layer add extra fc in=1x8 out=8",
    "tune all --kernel toy --kernel no_build --budget 2s",
    "cancel",
]


def random_key(chance, session):
    kind = chance.random()
    if kind < 0.02:
        session.resize(chance.randint(70, 200), chance.randint(20, 60))
        if chance.random() < 0.1:
            session.resize(chance.randint(1, 20), chance.randint(1, 6))
            return "j"
    if kind < 0.03:
        return f"\x1b\x1b[Z:{chance.choice(COMMANDS)}\r"
    if kind < 0.1:
        return f"\x1b[<{chance.choice([0, 0, 64, 65])};{chance.randint(1, 90)};{chance.randint(1, 26)}M"
    if kind < 0.11:
        return "\x1b[200~pasted\n\x1b[201~"
    if kind < 0.17:
        return chance.choice("12345")
    if kind < 0.35:
        return chance.choice(SPECIAL)
    return "\x1b" + chance.choice(SEQUENCES) if kind < 0.6 else chance.choice(LETTERS)
