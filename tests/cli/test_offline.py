"""The caches that are built into the program, seen through a profile of each one's device."""

import json

import pytest
from paths import ROOT

SHIPPED = sorted((ROOT / "cache" / "offline").glob("*.json"))
# What a record doesn't say of its device, by the first word of the cache's name.
TRAITS = {
    "nvidia": {
        "type": "gpu",
        "max_work_group_size": 1024,
        "local_memory_bytes": 49152,
        "capabilities": ["inline_ptx", "tensor_cores", "sm_90a"],
    },
    "pocl": {
        "type": "cpu",
        "max_work_group_size": 4096,
        "local_memory_bytes": 1 << 20,
        "vector_width": 16,
    },
}


class Shipped:
    def __init__(self, ts, path):
        self.ts = ts
        [(units, kinds)] = json.loads(path.read_text())["version_2"].items()
        entries = [entry for kind in kinds.values() for entry in kind.values()]
        self.records = [record for entry in entries for record in entry[2]["records"]]
        self.profile = TRAITS[path.stem.split("-")[0]] | {
            "name": self.records[0]["device"],
            "driver": self.records[0]["driver"],
            "compute_units": int(units),
            "extensions": [],
        }

    def json(self, *words, **changes):
        (self.ts.folder / "device.json").write_text(json.dumps(self.profile | changes))
        return self.ts.json("--device", "device.json", "--cache", "mine.json", *words)


@pytest.fixture(params=SHIPPED, ids=lambda path: path.stem)
def shipped(ts, request):
    return Shipped(ts, request.param)


def test_every_record_decides_its_layer(shipped):
    lines = [f"layer{i}: {record['layer']}\n" for i, record in enumerate(shipped.records)]
    (shipped.ts.folder / "all.layers").write_text("".join(lines))
    layers = shipped.json("--open", "all.layers", "layers")["layers"]
    assert [(layer["source"], layer["kernel"], layer["config"]) for layer in layers] == [
        ("offline", record["kernel"], record["config"]) for record in shipped.records
    ]


def test_the_example_needs_no_tuning(shipped):
    layers = shipped.json("--open", "example:resnet50", "layers")["layers"]
    assert {layer["source"] for layer in layers} == {"offline"}


def test_only_its_own_device_is_served_and_only_when_asked(shipped):
    def source(*options, **changes):
        layer = shipped.records[0]["layer"]
        return shipped.json(*options, "explain", layer, "--brief", **changes)["chosen"]["source"]

    assert source("--mode", "disabled") == "offline"
    assert source("--no-offline") == "priority"
    assert source(name=shipped.profile["name"][:-1]) == "priority"
    assert source(name=shipped.profile["name"] + " NVL") == "priority"


def test_another_driver_gets_the_record_marked_stale(shipped):
    answer = shipped.json("explain", shipped.records[0]["layer"], "--brief", driver="0.1")
    assert (answer["chosen"]["source"], answer["chosen"]["stale"]) == ("offline", True)


def test_the_users_entry_comes_first(shipped):
    layer = next(record["layer"] for record in shipped.records if record["layer"][:5] == "conv ")
    shipped.json("cache", "set", layer, "conv_ref")
    chosen = shipped.json("explain", layer, "--brief")["chosen"]
    assert (chosen["source"], chosen["kernel"]) == ("cache", "conv_ref")
