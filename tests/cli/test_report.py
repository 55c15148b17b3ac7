"""`timeline`, and `report` as a browser shows it."""

import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import onnx
import pytest
from openvino_plugin import installed_openvino, small_network
from paths import FIXTURES
from program import Tunescope

ODD_NAMES = [
    "</script><script>ran=1</script>",
    '"><svg/onload=ran=1><!--',
    "{{page.css}}&amp;\\u003c",
    "__proto__",
]
COUNTERS = b"""\
layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms);
b\xff\x1b[2J;EXECUTED;Convolution;conv_a;0.300;0;
gone;OPTIMIZED_OUT;Relu;undef;0;0;
a\xe2\x80\xaez;EXECUTED;Reorder;reorder_data;0.100;0;
"""
GEN9 = ["--device", "profile:gen9"]


def odd_model(folder):
    small_network(folder / "<b>.onnx")
    model = onnx.load(folder / "<b>.onnx")
    for node, name in zip(model.graph.node[:3] + model.graph.node[4:], ODD_NAMES, strict=True):
        node.name = name
    onnx.save(model, folder / "<b>.onnx")
    return [*GEN9, "--open", "<b>.onnx"]


def test_the_timeline_follows_the_plan_and_gives_its_reasons(ts):
    small_network(ts.folder / "small.onnx")
    script = "layer set second layout=yxfb; model plan; timeline"
    _, plan, timeline = ts.objects(*GEN9, "--open", "small.onnx", "-c", script)
    steps = timeline["steps"]
    assert [(s["name"], s["time_us"], s["reorder"]) for s in steps] == [
        (p["name"], p["expected_us"], p.get("why")) for p in plan["layers"]
    ]
    assert plan["reorders"] and timeline["estimated"] == len(steps)
    assert next(s for s in steps if s["name"] == "first")["fusion"].startswith(
        "Conv 'first' and Relu 'relu' run as one kernel"
    )
    ends = [step["start_us"] + step["time_us"] for step in steps]
    starts = [step["start_us"] for step in steps[1:]]
    assert ends == pytest.approx([*starts, timeline["time_us"]], rel=1e-4)


def test_openvino_s_timeline_has_its_launches(ts):
    small_network(ts.folder / "small.onnx")
    plugin = ["--catalog", "openvino", "--openvino", installed_openvino(), "--open", "small.onnx"]
    script = "layers; timeline; report r.html --brief"
    listing, timeline, report = ts.objects(*GEN9, *plugin, "-c", script)
    assert [s["name"] for s in timeline["steps"]] == [row["name"] for row in listing["layers"]]
    assert re.match(
        r"it turns f32 .* into f16 .*, as 'first' reads", timeline["steps"][0]["reorder"]
    )
    assert (
        "1 more operation" in timeline["steps"][1]["fusion"] and not timeline["steps"][2]["fusion"]
    )
    assert (timeline["order"], timeline["untimed"], report["rows"]) == ("launch", 4, 4)


def test_a_report_replaces_no_other_kind_of_file_and_needs_layers(ts):
    (ts.folder / "old.html").write_text("precious")
    assert "name it model.onnx.html" in ts.error(*GEN9, "report", "model.onnx")
    assert "nothing to report" in ts.error(*GEN9, "report", "old.html")
    (ts.folder / "net.html").write_text("{}")
    assert "would replace" in ts.error("--cache", "net.html", "report", "net.html")
    assert (ts.folder / "old.html").read_text() == "precious"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """For each of three reports, the results that it was made of and what a browser saw in it."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium isn't installed")
    ts = Tunescope(tmp_path_factory.mktemp("report"))
    (ts.folder / "counters.csv").write_bytes(COUNTERS)
    (ts.folder / "net.layers").write_text(
        "small: fc in=1x64 out=16\nlarge: fc in=1x1024 out=1024\n"
    )
    tuning = "force fc_ref; tune all --budget 20s; allow all; layers; tune history --detailed"
    made = {
        "odd.html": ts.objects(
            *odd_model(ts.folder), "-c", "layers; explain 1; timeline; report odd.html"
        ),
        "tuned.html": ts.objects("--open", "net.layers", "-c", f"{tuning}; report tuned.html"),
        "counters.html": ts.objects("--open", "counters.csv", "report", "counters.html"),
    }
    driver = shutil.copy(FIXTURES / "report_driver.html", ts.folder)
    options = "--headless --no-sandbox --disable-gpu --allow-file-access-from-files --dump-dom"
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    address = f"file://{driver}?{','.join(made)}"
    done = subprocess.run(
        ["chromium", *options.split(), *offline, f"--user-data-dir={ts.folder}/browser", address],
        capture_output=True,
        text=True,
        timeout=300,
        check=True,
    )
    seen = json.loads(unquote(re.search(r'<pre id="seen">(.*?)</pre>', done.stdout)[1]))
    return {name: (made[name], seen[name], (ts.folder / name).read_bytes()) for name in made}


def test_the_pages_in_a_browser(pages):
    """One test, so that there is one browser however the tests are spread over processes."""
    for _, seen, source in pages.values():
        assert "error" not in seen, seen
        assert not re.search(r"https?:|url\(|\bsrc=", source.decode("utf-8"))
        assert (seen["requests"], seen["scripts"], seen["handlers"]) == (0, 2, [])
        assert not (seen["ran"] or seen["broken"] or seen["overflows"])
        assert seen["filtered"] == seen["names"][:1]

    (listing, explained, timeline, _), seen, _ = pages["odd.html"]
    assert seen["title"].startswith("<b>.onnx") and "Gen9" in seen["device"][0]
    assert seen["names"] == [row["name"] for row in listing["layers"]]
    assert any("</script>" in name for name in seen["names"]) and "__proto__" in seen["opened"]
    assert seen["widths"] == pytest.approx([s["share"] for s in timeline["steps"]], abs=0.005)
    assert any("<svg/onload=ran=1><!--" in step for step in seen["steps"])
    reasons = [r for candidate in explained["candidates"] for r in candidate["reasons"]]
    assert reasons and {f"{r['check']}: {r['message']}" for r in reasons} <= set(seen["reasons"])

    (*_, listing, history, _), seen, _ = pages["tuned.html"]
    rows = sorted(listing["layers"], key=lambda row: row["timing"]["time_us"])
    assert seen["by_time_reversed"] == [row["name"] for row in rows] == seen["by_time"][::-1]
    assert sorted(point.split(":")[0] for point in seen["roofline"]) == ["large", "small"]
    assert seen["trials"] == sum(len(layer["points"]) for layer in history["layers"]) > 0

    _, seen, _ = pages["counters.html"]
    assert seen["names"] == ["b\ufffd\\u001b[2J", "gone", "a\\u202ez"]
    assert seen["by_time_reversed"] == ["a\\u202ez", "b\ufffd\\u001b[2J", "gone"]
    assert seen["widths"] == pytest.approx([0.75, 0.25], abs=0.005) and seen["device"] == []
