"""The Layers view follows a model's plan, and its times belong to what they stand beside."""

import re

import pytest
from networks import Onnx
from paths import FIXTURES
from plans import microseconds, mobile_network, write_profile, write_records

GPU = FIXTURES / "profiles" / "gpu.json"


def row(*cells):
    return re.compile(" .*".join(map(re.escape, cells)))


def test_the_rows_and_candidates_are_the_plans(ts, without_drivers, terminal):
    words = ("--device", write_profile(ts), "--open", mobile_network(ts.folder, 2))
    terminal.resize(160, 48)
    terminal.start(*words, until="Candidates for")
    for change in "allow all", "deny conv_cpu_direct":
        terminal.command(change)
        plan = ts.json(*words, "-c", f"{change}; model plan")["layers"]
        steps = [step for step in plan if "why" not in step]
        terminal.wait(*(row(step["name"], step["kernel"]) for step in steps))
    terminal.press("G")
    last = steps[-1]
    terminal.wait(f"Candidates for {last['name']}", row("★", last["kernel"]), "the model's plan")


def test_totals_and_shares_are_of_the_times_shown(ts, without_drivers, terminal):
    specs = [f"conv in=1x16x8x8 out={out} k=1" for out in (16, 32, 48)]
    layers = [*specs, "softmax in=1x10"]
    (ts.folder / "net.layers").write_text("".join(f"l{i}: {s}\n" for i, s in enumerate(layers)))
    cache = write_records(ts, GPU, dict(zip(specs, (1500, 400, 100), strict=True)))
    terminal.resize(160, 30)
    terminal.start("--device", GPU, "--cache", cache, "net.layers", until="Candidates for")
    terminal.wait(
        "2.00 ms in all, 1 untimed",
        row("l0", "1.50 ms", "75.0%"),
        row("l1", "400 µs", "20.0%"),
        row("l2", "100 µs", "5.0%"),
        row("chosen: cache", "1.50 ms"),
    )
    terminal.command("layer set l0 out=64")
    terminal.wait("500 µs in all, 2 untimed", row("l1", "400 µs", "80.0%"), without="1.50 ms")
    # It has as many units, so it reads the same entries.
    other = write_profile(ts, name="Other GPU", type="gpu", compute_units=16)
    terminal.command(f"device {other}")
    terminal.wait(row("l1", "stale"), without="µs")


def test_a_measured_time_leaves_with_its_kernel_or_configuration(ts, terminal):
    net = Onnx()
    model = net.save(
        ts.folder, net.node("Gemm", [net.input(1, 64), net.draw(64, 16), net.draw(16)])
    )
    terminal.resize(160, 30)
    terminal.start("--kernels", FIXTURES / "kernels" / "toy", model, until="Candidates for")
    terminal.command("force toy; run --repeat 1")
    terminal.wait("per inference")
    terminal.press("q")
    terminal.wait(row("Gemm1", "toy", "100.0%"), "in all")
    terminal.command("allow all; force fc_ref")
    terminal.wait(row("Gemm1", "fc_ref"), without="in all")
    terminal.command("allow all; force toy; layer add other fc in=1x64 out=16")
    terminal.wait("Candidates for other")
    terminal.command("bench other --index 3 --roofline off --duration 1ms")
    terminal.wait("Verified on")
    terminal.press("q")
    terminal.command("allow all; force fc_ref")
    terminal.wait("chosen: forced", row("toy", "usable,", "s", "with #3"))


def test_a_key_times_one_configuration_and_gives_its_rate(ts, terminal):
    (ts.folder / "net.layers").write_text("wide: fc in=1x512 out=512\n")
    terminal.resize(160, 30)
    terminal.start("--kernels", FIXTURES / "kernels" / "toy", "net.layers", until="Candidates for")
    terminal.press("Enter")
    terminal.filter("toy")
    terminal.press("c")
    terminal.wait("Configurations of toy")
    terminal.press("g", "b")
    said = re.compile(r"([\d.]+ [µm]s), ([\d.]+) GFLOP/s")
    time, rate = said.search(terminal.wait(said)).groups()
    best = f"The best of 1 tried is #0, at {time} (bench, today)"
    wanted = 2 * 512 * 512 / microseconds(time) / 1e3
    assert float(rate) == pytest.approx(wanted, abs=0.051 + 0.006 * wanted)
    assert len(re.findall(r"│.*[µm]s ", terminal.wait(row("▸", "0", time), best))) == 2
    terminal.press("q")
    terminal.wait("Candidates for", without="in all")
