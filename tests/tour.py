"""Runs fixtures/released/tour.script, and lists the options and JSON fields that it shows.

`PYTHONPATH=tests python3 tests/tour.py` adds what is new to fixtures/released/interface.txt.
"""

import re
import shutil
import tempfile
from pathlib import Path

from networks import Onnx
from paths import FIXTURES
from program import Tunescope

RELEASED = FIXTURES / "released"
INTERFACE = RELEASED / "interface.txt"
# Fields whose presence or type depends on timing, the machine or the built-in kernels.
UNSTEADY = re.compile(
    r"\.notes\b|\.candidates\[\]\.what_if\.device|\.(capabilities|extensions|needs|untested)\[\]"
)
# Objects whose members are named by a kernel.
OPAQUE = re.compile(r"\.(config|constants)$")
# Numbers that are whole only by chance.
REAL = re.compile(
    r"(\b|_)(us|seconds|per_s|per_second|share|gflops?|error|fraction|noise|chance|within|gap|change"
    r"|regression|tolerance|factor|speed_up)(\b|_)|^(min|max)$"
)
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}
TYPES |= {dict: "object", type(None): "any"}


def statements():
    lines = (RELEASED / "tour.script").read_text().splitlines()
    return [line.removeprefix("try ") for line in lines if line and not line.startswith("#")]


def command_of(statement, table):
    names = [command["name"] for command in table]
    return max((name for name in names if f"{statement} ".startswith(f"{name} ")), key=len)


def answers(ts):
    """Each statement with its object, but for the one in the background."""
    shutil.copytree(RELEASED, ts.folder, dirs_exist_ok=True)
    shutil.copytree(FIXTURES / "kernels" / "toy", ts.folder / "toy")
    net = Onnx()
    inputs = [net.input(1, 64), net.draw(64, 16), net.draw(16)]
    net.save(ts.folder, net.node("Gemm", inputs, net.draw(1, 16)))
    objects = ts.objects("-f", "tour.script")
    # It answers whenever it ends, and is the last tuning.
    del objects[max(i for i, answer in enumerate(objects) if "ending" in answer)]
    return zip([s for s in statements() if "--background" not in s], objects, strict=True)


def fields(value, path=""):
    if UNSTEADY.search(path):
        return
    kind = TYPES[type(value)]
    if kind == "integer" and REAL.search(path.rpartition(".")[2]):
        kind = "number"
    if path:
        yield f"{path} {kind}"
    if isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    elif isinstance(value, dict) and not OPAQUE.search(path):
        for name, member in value.items():
            yield from fields(member, f"{path}.{name}")


def options(name, listed):
    for option in listed:
        value = " VALUE" if option["value"] else ""
        yield f"{name}: --{option['name']}{value}"
        if option["letter"]:
            yield f"{name}: -{option['letter']}{value}"


def interface(ts):
    """Lines such as `tune: --budget VALUE` and `tune: .layers[].index integer`."""
    manual = ts.json("help")
    lines = set(options("tunescope", manual["options"]))
    for command in manual["commands"]:
        lines.update(options(command["name"], command["options"]))
    for statement, answer in answers(ts):
        name = command_of(statement, manual["commands"])
        lines.update(f"{name}: {field}" for field in fields(answer))
    return lines


def with_weaker_promises(lines):
    """A field of some type is also present, which is all that `any` asks."""
    return lines | {line.rpartition(" ")[0] + " any" for line in lines}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = interface(Tunescope(Path(folder)))
    INTERFACE.write_text("\n".join(sorted(found | set(INTERFACE.read_text().splitlines()))) + "\n")
