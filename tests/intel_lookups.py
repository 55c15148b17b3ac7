"""How clDNN and OpenVINO find a convolution's entry, worked out without the program."""

import json
import re
from functools import cache
from typing import NamedTuple

from caches import Pairs

ACTIVATIONS = {"none": "m0_n0_NONE", "relu": "m0_n0_RELU", "clamp:0:6": "m0_n6_CLAMP"}
LAYOUTS = {"bfyx": "BFYX", "b_fs_yx_fsv16": "BFYX_F16"}


@cache
def fnv(text):
    state = 0xCBF29CE484222325
    for byte in text.encode():
        state = (state ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return str(state)


class Conv(NamedTuple):
    """Square, of batch 1 and stride 1, and padded to keep its size."""

    size: int
    features: int
    out: int
    k: int = 3
    in_pad: int = 0
    groups: int = 1
    type: str = "f16"
    layout: str = "bfyx"
    act: str = "none"

    def spec(self):
        pad = self.in_pad
        return (
            f"conv in=1x{self.features}x{self.size}x{self.size} out={self.out} k={self.k} "
            f"pad={self.k // 2} groups={self.groups} type={self.type} layout={self.layout} "
            f"act={self.act} in_pad=y{pad}:{pad},x{pad}:{pad}"
        )

    def tensors(self):
        return [
            [(self.size, pad), (self.size, pad), (features, 0), (1, 0)]
            for features, pad in [(self.features, self.in_pad), (self.out, 0)]
        ]

    def key(self):
        tensors = [
            f"{self.type}_{self.layout}".upper() + "".join(f"_v{v}_p{p}_{p}" for v, p in tensor)
            for tensor in self.tensors()
        ]
        k, pad = self.k, self.k // 2
        return ";".join(tensors) + f";{k}_{k}_1;1_1_1;1_1_1;{pad}_{pad}_0;1;{self.groups}"

    def hash(self, old=False):
        """`old` is clDNN's spelling, for a layer that is dense or depthwise."""
        tensors = []
        for tensor in self.tensors():
            text, pitch = f"{self.type.upper()}_{LAYOUTS[self.layout]}_", 1
            for i, (size, pad) in enumerate(tensor):
                text += f"d{i}_v{size}_p{pitch}_{pad}_{pad}_"
                pitch *= size + 2 * pad
            tensors.append(text)
        k, pad, bias = self.k, self.k // 2, self.out // (self.groups if old else 1)
        return fnv(
            f"CONVOLUTION_{ACTIVATIONS[self.act]}_{'_'.join(tensors)}"
            f"_bias_{bias}_{k}_{k}_1_1_1_1_{pad}_{pad}_1"
        )

    def family(self):
        """The layers that share its key or its hash, itself included."""
        groups = {1, self.groups} | ({self.out} if self.features == self.out >= 16 else set())
        return [self._replace(groups=g, act=act) for g in sorted(groups) for act in ACTIVATIONS]


def conv_of_key(key):
    """None unless it is such a layer."""
    found = re.match(r"(F16|F32)_(\w+?)_v(\d+)_p(\d+)\w+?_v\w+?_v(\d+)_.*?;.*_v(\d+)_p0_0_v1_", key)
    if not found or found[2].lower() not in LAYOUTS:
        return None
    size, pad, features, out = map(int, found.groups()[2:])
    k, groups = int(key.split(";")[2].split("_")[0]), int(key.split(";")[-1])
    conv = Conv(size, features, out, k, pad, groups, found[1].lower(), found[2].lower())
    return conv if conv.key() == key and (groups == 1 or groups == features == out >= 16) else None


def first_wins(pairs: Pairs):
    return dict(reversed(pairs))


class Readers:
    """What each program finds in a file: a kernel and an index, or None."""

    def __init__(self, path):
        root = json.loads(path.read_text(), object_pairs_hook=first_wins)
        self.keys = root.pop("version_2", {})
        versioned = root.pop("version_1", {})
        self.flat = root
        self.hashes = root | versioned

    def openvino_entry(self, conv, units):
        """With the key or hash that it is under."""
        for section in (units, "24"):
            keys = self.keys.get(section, {}).get("CONVOLUTION", {})
            for entries, name in [(keys, conv.key()), (self.hashes.get(section, {}), conv.hash())]:
                if name in entries:
                    return name, entries[name][:2]
        return None, None

    def openvino(self, conv, units):
        return self.openvino_entry(conv, units)[1]

    def cldnn_section(self, units):
        return self.flat.get(units, self.flat.get("24", {}))

    def cldnn(self, conv, units):
        entry = self.cldnn_section(units).get(conv.hash(old=True))
        return entry and entry[:2]
