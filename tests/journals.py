"""Journals, timings and rooflines with made-up times, for a profile that runs nothing."""

import json
import time
from functools import reduce

from plans import write_profile

DAY = 24 * 60 * 60
ROOFLINE = {"gflops": 100, "gflops_f16": 100, "gb_per_s": 10, "launch_us": 2}


def fnv_1a(text):
    return reduce(lambda h, b: (h ^ b) * 0x100000001B3 % 2**64, text.encode(), 0xCBF29CE484222325)


def date(days_ago):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - days_ago * DAY))


class MadeUpTimes:
    """Its `words` start the program on the profile, with the toy kernel and fc_ref for fc."""

    def __init__(self, ts, fixtures, layers):
        self.ts = ts
        ts.env["TZ"] = "UTC"
        (ts.folder / "net.layers").write_text("".join(f"{n}: {s}\n" for n, s in layers.items()))
        profile = write_profile(ts, driver="1.0", max_allocation_bytes=2**30)
        self.device = json.loads((ts.folder / profile).read_text())
        self.words = ("--device", profile, "--kernels", fixtures / "kernels" / "toy")
        self.words += ("--cache", "c.json", "--deny", "fc_[!r]*", "--open", "net.layers")
        shown = ts.objects(*self.words, "-c", "kernel show toy; kernel show fc_ref")
        self.fingerprints = {kernel["name"]: kernel["fingerprint"] for kernel in shown[-2:]}
        self.layers = layers
        name, units = self.device["name"], self.device["compute_units"]
        self.stem = f"{fnv_1a(name + '1.0'):016x}-{units}"

    def add(self, name, time_us, kernel="toy", repeats=1000, spare=0, days_ago=0, **changes):
        """One with `by` goes to the timings file, and any other to the journal."""
        kernel = kernel if "in=1x" in self.layers[name] else "fc_ref"  # the toy takes no batch
        config = {"repeats": repeats, "spare": spare, "extra": 0} if kernel == "toy" else {}
        index = [1, 300, 1000].index(repeats) * 400 + spare * 20 if config else 0
        line = {"journal": 1, "at": date(days_ago), "device": self.device["name"], "driver": "1.0"}
        line |= {"layer": self.layers[name], "kernel": kernel, "index": index, "config": config}
        line |= {"fingerprint": self.fingerprints[kernel], "default": not config or index == 800}
        line |= {"status": "ok", "time_us": time_us, "spread_us": time_us / 100} | changes
        timings = self.data("timings") / f"{self.stem}.journal"
        with open(timings if "by" in line else self.ts.folder / "c.json.journal", "a") as file:
            file.write(json.dumps(line) + "\n")

    def data(self, name):
        folder = self.ts.folder / "data" / "tunescope" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def add_roofline(self):
        text = json.dumps({"tunescope_roofline": 1} | ROOFLINE)
        (self.data("rooflines") / f"{self.stem}.json").write_text(text)

    def json(self, *words, **options):
        return self.ts.json(*self.words, *words, **options)

    def text(self, *words, **options):
        return self.ts.text(*self.words, *words, **options)
