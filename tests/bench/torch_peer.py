"""Times cuDNN, cuBLAS and fused attention through PyTorch, on a layer's spec for each line."""

import json
import statistics
import sys

import torch
from torch.nn import functional

LAUNCHES = 20
SAMPLES = 7


def microseconds(launch):
    """The median time of one launch in a replayed graph of many, so the host's cost is left out."""
    for _ in range(3):
        launch()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            launch()
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(SAMPLES + 1)]
    for mark in marks:
        graph.replay()
        mark.record()
    torch.cuda.synchronize()
    spans = (marks[i].elapsed_time(marks[i + 1]) for i in range(SAMPLES))
    return statistics.median(spans) * 1000 / LAUNCHES


def sizes(text):
    return [int(size) for size in text.split("x")]


def time_conv(fields, random):
    def pair(name, default):
        return (sizes(fields.get(name, default)) * 2)[:2]

    shape, groups = sizes(fields["in"]), int(fields.get("groups", 1))
    window = pair("stride", "1"), pair("pad", "0"), pair("dilation", "1")

    def convolve(layout):
        images = random(*shape).contiguous(memory_format=layout)
        filters = random(int(fields["out"]), shape[1] // groups, *pair("k", "1"))
        filters = filters.contiguous(memory_format=layout)
        return microseconds(lambda: functional.conv2d(images, filters, None, *window, groups))

    plain = convolve(torch.contiguous_format)
    return {"best_us": min(plain, convolve(torch.channels_last)), "plain_us": plain}


def time_product(fields, random):
    rows, columns = random(*sizes(fields["in"])), int(fields["out"])
    weights = random(columns, rows.shape[-1])
    bias = random(columns) if fields.get("bias") == "yes" else None
    time = microseconds(lambda: functional.linear(rows, weights, bias))
    return {"best_us": time, "plain_us": time}


def time_attention(fields, random):
    operands = [
        random(*sizes(fields[name])) for name in ("in", "in2", "in3", "in4") if name in fields
    ]
    options = dict(
        is_causal="causal" in fields, enable_gqa=operands[0].shape[1] > operands[1].shape[1]
    )
    time = microseconds(lambda: functional.scaled_dot_product_attention(*operands, **options))
    return {"best_us": time, "plain_us": time}


def time_layer(spec):
    kind, *words = spec.split()
    fields = dict(word.split("=") for word in words)
    dtype = {"f32": torch.float32, "f16": torch.float16}.get(fields["type"])
    if not dtype:
        return {}
    tf32 = fields.get("math") == "tf32"
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32
    timer = {"conv": time_conv, "attention": time_attention}.get(kind, time_product)
    return timer(fields, lambda *shape: torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1)


def main():
    torch.backends.cudnn.benchmark = True
    names = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
    torch.cuda.set_device(names.index(sys.argv[1]))
    for line in sys.stdin:
        print(json.dumps(time_layer(line)), flush=True)


if __name__ == "__main__":
    main()
