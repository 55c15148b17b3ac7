"""A GPU's plan takes the least wall time: the larger of its kernels' sum and its launches'."""

import json

import pytest
from networks import Onnx
from paths import FIXTURES

GPU = FIXTURES / "profiles/gpu.json"


def tuned_model(ts, winner_us, single_us, changes=None, single_changes=None):
    """Four convolutions, whose winner is Winograd's three launches. Gives the words to open it."""
    net = Onnx()
    y = net.input(1, 64, 8, 8)
    for _ in range(4):
        y = net.conv(y, 64, 3)
    words = ["--device", GPU, "--open", net.save(ts.folder, y)]
    records = []
    for kernel, time_us in ("conv_winograd", winner_us), ("conv_ref", single_us):
        script = "layer set Conv1 layout=bfyx; model plan; explain Conv1 --brief"
        plan, answer = ts.objects(*words, "--force", kernel, "-c", script)[-2:]
        row = next(row for row in plan["layers"] if row["name"] == "Conv1")
        fields = ("kernel", "index", "config", "fingerprint", "layer")
        records.append({name: row[name] for name in fields} | {"time_us": time_us})
    record = records[0] | {"device": "Test GPU", "one_launch": records[1] | (single_changes or {})}
    entry = ["conv_winograd", -1, {"tunescope": 1, "records": [record | (changes or {})]}]
    cache = {"version_2": {"16": {"CONVOLUTION": {answer["key"]: entry}}}}
    (ts.folder / "c.json").write_text(json.dumps(cache))
    return [*words, "--cache", "c.json"]


@pytest.mark.parametrize(
    ("winner_us", "single_us", "kernels_us", "launches"),
    [(4, 6, 24, 4), (20, 21, 80, 12), (4, 40, 16, 12)],
)
def test_launches_are_spared_only_where_that_is_faster(
    ts, winner_us, single_us, kernels_us, launches
):
    plan = ts.json(*tuned_model(ts, winner_us, single_us), "model", "plan")
    assert (plan["expected_us"], plan["launches"]) == (kernels_us, launches)
    assert plan["launches_us"] == 5 * launches
    assert [row["spares_launches"] for row in plan["layers"]] == [launches == 4] * 4


def test_the_plan_and_explain_say_so(ts):
    words = tuned_model(ts, 4, 6)
    text = ts.text(*words, "-c", "model plan; explain Conv2")
    assert "Conv2 runs in one launch, in place of a faster choice with several" in text
    assert "the host takes about 20.0 µs for 4 launches, which the kernels hide" in text
    assert "fastest choice with one launch" in " ".join(text.split())


@pytest.mark.parametrize(
    ("changes", "single_changes"),
    [
        ({"pinned": True}, {}),
        ({}, {"fingerprint": "0"}),
        ({}, {"kernel": "gone"}),
        ({"one_launch": 3}, {}),
    ],
)
def test_a_pinned_winner_or_an_outdated_alternative_changes_nothing(ts, changes, single_changes):
    plan = ts.json(*tuned_model(ts, 4, 6, changes, single_changes), "model", "plan")
    assert [row["kernel"] for row in plan["layers"]] == ["conv_winograd"] * 4
