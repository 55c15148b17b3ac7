"""Times cuDNN and cuBLAS, through PyTorch, on the layers of peer.h."""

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


def time_layer(kind, type_name, *sizes):
    batch, in_f, in_y, in_x, out_f, k_y, k_x, *stride, pad_y, pad_x, groups = map(int, sizes)

    def random(*shape):
        dtype = {"f32": torch.float32, "f16": torch.float16}[type_name]
        return torch.rand(shape, device="cuda", dtype=dtype) * 2 - 1

    if kind == "fc":
        rows, weights = random(batch, in_f), random(out_f, in_f)
        time = microseconds(lambda: functional.linear(rows, weights))
        return {"best_us": time, "plain_us": time}

    def convolve(layout):
        images = random(batch, in_f, in_y, in_x).contiguous(memory_format=layout)
        filters = random(out_f, in_f // groups, k_y, k_x).contiguous(memory_format=layout)
        return microseconds(
            lambda: functional.conv2d(images, filters, None, stride, (pad_y, pad_x), 1, groups)
        )

    plain = convolve(torch.contiguous_format)
    return {"best_us": min(plain, convolve(torch.channels_last)), "plain_us": plain}


def main():
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    names = [torch.cuda.get_device_name(i) for i in range(torch.cuda.device_count())]
    torch.cuda.set_device(names.index(sys.argv[1]))
    for line in sys.stdin:
        print(json.dumps(time_layer(*line.split())), flush=True)


if __name__ == "__main__":
    main()
