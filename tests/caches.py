"""Cache files for the tests: writing them in many styles, and reading them without the program."""

import json

KEY = (
    "F32_BFYX_v9_p0_0_v9_p0_0_v{0}_p0_0_v1_p0_0;F32_BFYX_v9_p0_0_v9_p0_0_v8_p0_0_v1_p0_0;"
    "1_1_1;1_1_1;1_1_1;0_0_0;1;1"
).format
SPEC = "conv in=1x{0}x9x9 out=8 k=1".format
OSV16 = "convolution_gpu_bfyx_os_iyx_osv16"
GEMM = "convolution_gpu_bfyx_gemm_like"


class Pairs(list):
    """A JSON object that may repeat a key."""


def dump(value, indent="    ", newline="\n", colon=": ", tall=False, depth=0):
    """`tall` puts each element of an entry on a line of its own, as clDNN does."""
    inner, outer = newline + indent * (depth + 1), newline + indent * depth
    if isinstance(value, Pairs | dict):
        members = value.items() if isinstance(value, dict) else value
        lines = [
            inner + json.dumps(k) + colon + dump(v, indent, newline, colon, tall, depth + 1)
            for k, v in members
        ]
        return "{" + ",".join(lines) + outer + "}"
    if tall and isinstance(value, list):
        return "[" + ",".join(inner + json.dumps(item) for item in value) + outer + "]"
    return json.dumps(value)


def write(path, content, **style):
    path.write_bytes((content if isinstance(content, str) else dump(content, **style)).encode())
    return path


def lookups(path):
    """What OpenVINO finds at each (units, kind, key): the first of any duplicates."""
    root = json.loads(path.read_text("utf-8-sig") or "{}", object_pairs_hook=Pairs)
    versions = {name: value for name, value in root if name.startswith("version_")}
    flat = [(name, value) for name, value in root if name not in versions]
    sections = [(units, None, entries) for units, entries in versions.get("version_1", []) + flat]
    for units, kinds in versions.get("version_2", []):
        sections += [(units, kind, entries) for kind, entries in kinds]
    found = {}
    for units, kind, entries in sections:
        for key, value in entries:
            found.setdefault((units, kind, key), value)
    return found


def random_cache(random):
    """The text of a flat, versioned or mixed cache, with duplicates and things we don't know."""

    def entries(keys):
        extras = [[], [], [], ["note"], [{"other": 12345678901234567890}]]
        return Pairs(
            (
                random.choice(keys),
                [random.choice("ab"), random.randint(-1, 2), *random.choice(extras)],
            )
            for _ in range(random.randint(0, 6))
        )

    def hashes(units):
        keys = ["1", "22", "18446744073709551615", "9223372036854775808"]
        return Pairs((name, entries(keys)) for name in random.sample(units, random.randint(1, 2)))

    keys = Pairs((u, {"CONVOLUTION": entries([KEY(1), KEY(2), KEY(3)])}) for u in ["24", "96"])
    versioned = [("version_2", keys), ("version_1", hashes(["24", "48"]))]
    root = random.choice([hashes(["24", "48", "7"]), versioned, versioned + hashes(["7", "8"])])
    styles = [
        {},
        {"tall": True},
        {"indent": "\t", "newline": "\r\n"},
        {"indent": "", "newline": "", "colon": ":"},
        {"indent": " ", "colon": " : "},
    ]
    mark, end = random.choice(["", "", "\ufeff"]), random.choice(["", "\n"])
    return mark + dump(Pairs(root), **random.choice(styles)) + end


def record(device, kernel, time_us, layer=None, **more):
    return {
        "device": device,
        "driver": "1",
        "layer": layer or SPEC(1),
        "kernel": kernel,
        "index": 0,
        "config": {"tile": 1},
        "time_us": time_us,
        "pinned": False,
    } | more


def tuned(*records):
    """A versioned cache with one entry that has these records."""
    value = [
        records[-1]["kernel"],
        records[-1]["index"],
        {"tunescope": 1, "records": list(records)},
    ]
    return {"version_2": {"24": {"CONVOLUTION": {KEY(1): value}}}}
