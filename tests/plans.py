"""What the tests of plans and of printed figures share: a network, and caches of made-up times."""

import json
import re

import numpy as np
from networks import Onnx

CPU = {
    "name": "Test CPU",
    "type": "cpu",
    "driver": "1",
    "compute_units": 4,
    "max_work_group_size": 4096,
    "local_memory_bytes": 1 << 20,
    "vector_width": 16,
}
SECTIONS = {"conv": "CONVOLUTION", "fc": "FULLY_CONNECTED"}


def write_profile(ts, file="cpu.json", **changes):
    (ts.folder / file).write_text(json.dumps(CPU | changes))
    return file


def mobile_network(folder, blocks=3):
    """Inverted residuals with squeeze-and-excite gates, as in MobileNetV3."""
    net = Onnx(14)

    def swish(x):
        return net.node("HardSwish", [x], x.array)

    x = swish(net.conv(net.input(1, 3, 32, 32), 16, 3, 2))
    for block in range(blocks):
        wide = 24 + 24 * (block % 3)
        y = swish(net.conv(net.relu(net.conv(x, wide)), wide, 3 + 2 * (block % 2), groups=wide))
        mean = net.node("GlobalAveragePool", [y], y.array.mean((2, 3), keepdims=True))
        gate = net.conv(net.relu(net.conv(mean, 8)), wide)
        x = net.add(net.conv(net.mul(y, net.node("HardSigmoid", [gate], gate.array)), 16), x)
        x.array = np.zeros_like(x.array)
    return net.save(folder, net.conv(net.conv(x, 32, 3), 10, 3))


def write_records(ts, device, times, /, file="c.json", **changes):
    """A cache with a record for each concrete spec, of the kernel that it gets by priority."""
    script = "".join(f"explain '{spec}' --brief\n" for spec in times)
    answers = ts.objects("--device", device, "--mode", "disabled", stdin=script)
    kinds: dict[str, dict] = {}
    for answer, time_us in zip(answers, times.values(), strict=True):
        chosen = answer["chosen"]
        record = {name: chosen[name] for name in ("kernel", "index", "config")}
        record |= {"device": answer["device"], "layer": answer["variant"], "time_us": time_us}
        head = [chosen["kernel"], chosen["index"], {"tunescope": 1, "records": []}]
        section = kinds.setdefault(SECTIONS[answer["variant"].split()[0]], {})
        section.setdefault(answer["key"], head)[2]["records"].append(record | changes)
    units = json.loads((ts.folder / device).read_text())["compute_units"]
    (ts.folder / file).write_text(json.dumps({"version_2": {str(units): kinds}}))
    return file


def microseconds(text):
    """Of the first time in the text."""
    found = re.search(r"([\d.]+) (µs|ms|s)\b", text)
    assert found, text
    return float(found[1]) * {"µs": 1, "ms": 1e3, "s": 1e6}[found[2]]


def row_of(text, name):
    """The cells of the table's row that has this name."""
    rows = [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]
    return next(cells for cells in rows if name in cells[:2])
