"""What the tests of tuning share: a kernel whose speed they control, and the files it leaves."""

import json
import shutil
import time
from pathlib import Path

from paths import FIXTURES

TOY = FIXTURES / "kernels" / "toy"
LAYER = "fc in=1x64 out=16"
# These share the toy's program with LAYER, so they cost no compile.
OTHER_LAYERS = [f"fc in=1x64 out={out}" for out in (8, 12, 20, 24, 28)]
# For the kernels in fixtures/kernels/faulty.
CONV = "conv in=1x2x5x5 out=3 k=3 pad=1"
THREE_POINTS = ("--config", "spare=0,extra=0")


def toy(*words, kernels=TOY):
    """A command line with only the toy kernel, and the cache c.json."""
    return ("--kernels", kernels, "--force", "toy", "--cache", "c.json", *words)


def copy_toy(ts):
    return Path(shutil.copytree(TOY, ts.folder / "kernels"))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def write_layers(ts, layers):
    (ts.folder / "net.layers").write_text("".join(f"l{i}: {s}\n" for i, s in enumerate(layers)))
    return "net.layers"


def journal(ts, name="c.json.journal"):
    """Its whole lines."""
    path = ts.folder / name
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def records(ts, name="c.json"):
    cache = json.loads((ts.folder / name).read_text())
    kinds = [kind for units in cache["version_2"].values() for kind in units.values()]
    return [record for kind in kinds for entry in kind.values() for record in entry[2]["records"]]


def change_records(ts, **changes):
    path = ts.folder / "c.json"
    cache = json.loads(path.read_text())
    for units in cache["version_2"].values():
        for entry in units["FULLY_CONNECTED"].values():
            entry[2]["records"][0].update(changes)
    path.write_text(json.dumps(cache))


def wait_until(condition, seconds=120, pause=0.01):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


def workers_of(ts):
    """The live workers that the fixture's programs started."""
    marker = f"XDG_DATA_HOME={ts.env['XDG_DATA_HOME']}\0".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_bytes().startswith(b"tunescope-worker\0"):
                if marker in (process / "environ").read_bytes():
                    found.append(int(process.name))
        except OSError:
            continue
    return found
