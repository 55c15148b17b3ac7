"""Which launches of a model are joined, on the mock driver, whose kernels compute nothing."""

import json

import numpy as np
import pytest
from networks import Onnx
from test_drivers import mock_library, quirks, vendors, write_kernel  # noqa: F401
from test_library import host, installed, library_host  # noqa: F401

JOINS = "nvidia slow_host wide_groups"


def model(ts, layers=11):
    net = Onnx()
    y = net.input(1, 8)
    for _ in range(layers):
        y = net.node("Softmax", [y], y.array)
    return ["--open", net.save(ts.folder, y)]


def run(ts, words, *options):
    answer = ts.json(*options, *model(ts), "run", "--repeat", 1, env=quirks(words))
    return answer, [(row.get("launch"), row.get("not_joined")) for row in answer["layers"]]


def test_the_first_run_is_short_so_that_the_device_starts_soon(ts):
    answer, rows = run(ts, JOINS)
    assert rows == [(1, None)] * 8 + [(2, None)] * 3
    assert (answer["launches"], answer["joined"]["launches"]) == (11, 2)
    text = ts.text(*model(ts, 9), "run", "--repeat", 1, env=quirks(JOINS))
    assert "Its 9 launches are joined into 2; apart, it took " in text
    assert "not joined: Softmax9: it has no neighbour to join\n" in text


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (f"{JOINS} miswrites", "joined, it gave other bytes"),
        (f"{JOINS} dawdles", "joined, it was no faster"),
        (f"{JOINS} dawdles host_slows", "joined, it was no faster"),
        (f"{JOINS} calls", "its PTX has the instruction call"),
        (f"{JOINS} no_binaries", "the driver refuses the joined PTX"),
        (f"{JOINS} no_512 no_384 no_256", "the driver refuses the joined PTX: mock: too few"),
        ("nvidia slow_host", "can't launch 'joined' with global size 2048 and local size 512"),
        ("nvidia wide_groups long_launches", "the host queues the launches faster than they run"),
    ],
)
def test_launches_stay_apart_with_a_reason(ts, words, reason):
    options = model(ts, 2)
    answer = ts.json(*options, "run", "--repeat", 1, env=quirks(words))
    assert "joined" not in answer
    assert [row["launch"] for row in answer["layers"]] == [1, 2]
    assert [row["not_joined"][: len(reason)] for row in answer["layers"]] == [reason] * 2


@pytest.mark.parametrize("refused", ["no_512", "no_512 no_384"])
def test_a_refused_launch_is_built_again_with_fewer_work_items(ts, refused):
    _, rows = run(ts, f"{JOINS} {refused}")
    assert rows == [(1, None)] * 8 + [(2, None)] * 3


def test_a_joined_launch_that_loses_the_device_costs_only_the_joining(ts):
    answer = ts.json(*model(ts, 2), "run", "--repeat", 1, env=quirks(f"{JOINS} traps"))
    assert ("joined" in answer, answer["repeats"]) == (False, 1)
    assert answer["notes"][-1].startswith("Joining the launches failed, so they ran apart: ")


@pytest.mark.parametrize(
    ("words", "options"), [(JOINS, ["--launches", "apart"]), (f"{JOINS} volta", [])]
)
def test_the_plan_counts_whole_launches_where_none_are_joined(ts, words, options):
    answer, rows = run(ts, words, *options)
    assert rows == [(None, None)] * 11
    assert (answer["joins_launches"], answer["launches_us"]) == (False, 55)
    assert ts.json(*model(ts), "model", "plan", env=quirks(JOINS))["launches_us"] == 11


def test_a_users_kernel_is_never_joined(ts):
    write_kernel(ts, "mine", "copy")
    manifest = json.loads((ts.folder / "mine/mine.json").read_text()) | {"kind": "activation"}
    (ts.folder / "mine/mine.json").write_text(json.dumps(manifest))
    net = Onnx()
    x = net.input(1, 8)
    y = net.node("Clip", [x, np.float32(-1e9), np.float32(1e9)], x.array)
    for _ in range(2):
        y = net.node("Softmax", [y], x.array)
    words = ["--kernels", "mine", "--force", "mine", "--open", net.save(ts.folder, y), "run"]
    rows = ts.json(*words, "--repeat", 1, env=quirks(JOINS))["layers"]
    assert [row["launch"] for row in rows] == [1, 2, 2]
    assert rows[0]["not_joined"] == "only built-in kernels are joined"


def test_the_library_compares_on_random_inputs(ts, library_host):  # noqa: F811
    """Every other buffer stays zero here."""
    ts.host = library_host
    lines = host(ts, "model", model(ts, 3)[1], "build", "-", env=quirks(f"{JOINS} reads"))
    assert lines["build"][0][0] == "0"
    assert (ts.folder / "not_zero").exists()
