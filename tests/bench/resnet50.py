#!/usr/bin/env python3
"""Times a whole ResNet-50 at batch 1 in f32, beside PyTorch on a GPU or ONNX Runtime on a CPU.

Every time is the median wall time of one inference, from its first launch until the device has
finished, with the input already on the device. A peer that isn't installed is left out.
"""

import importlib.util
import json
import os
import statistics
import sys
import time
from pathlib import Path

import driver

SECONDS = 1.5


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("model", type=Path, help="light_resnet50.onnx, from ONNX's test data")
    parser.add_argument("--cache", type=Path, help="as for tunescope")
    parser.add_argument("--budget", help="tune for this long first, as in 60s")
    parser.add_argument("--json", type=Path, help="write the run's profile to this file")
    return parser.parse_args()


def tunescope(arguments, *words):
    cache = ["--cache", arguments.cache] if arguments.cache else []
    return driver.tunescope(arguments, "--open", arguments.model, *cache, *words)


def median_us(infer):
    for _ in range(5):
        infer()
    samples, end = [], time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        infer()
        samples.append((time.perf_counter() - start) * 1e6)
    return statistics.median(samples)


def torch_resnet50():
    """The file's layers, with batch normalisation already folded into the convolutions."""
    from torch import nn

    class Block(nn.Module):
        def __init__(self, inputs, width, stride):
            super().__init__()
            self.main = nn.Sequential(
                nn.Conv2d(inputs, width, 1),
                nn.ReLU(inplace=True),
                nn.Conv2d(width, width, 3, stride, 1),
                nn.ReLU(inplace=True),
                nn.Conv2d(width, 4 * width, 1),
            )
            same = inputs == 4 * width
            self.skip = nn.Identity() if same else nn.Conv2d(inputs, 4 * width, 1, stride)

        def forward(self, x):
            return self.main(x).add_(self.skip(x)).relu_()

    layers, inputs = [nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)], 64
    for width, count in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(count):
            layers.append(Block(inputs, width, 2 if block == 0 and width > 64 else 1))
            inputs = 4 * width
    head = [nn.AvgPool2d(7), nn.Flatten(), nn.Linear(2048, 1000), nn.Softmax(1)]
    return nn.Sequential(*layers, *head).eval()


def time_torch(_model):
    """Eagerly and as a replayed CUDA graph, each in the faster of NCHW and NHWC."""
    import torch

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.set_grad_enabled(False)

    def waited(launch, *inputs):
        return median_us(lambda: (launch(*inputs), torch.cuda.synchronize()))

    eager, replayed = [], []
    for layout in torch.contiguous_format, torch.channels_last:
        network = torch_resnet50().cuda().to(memory_format=layout)
        image = torch.randn(1, 3, 224, 224, device="cuda").to(memory_format=layout)
        eager.append(waited(network, image))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            network(image)
        replayed.append(waited(graph.replay))
    name = f"PyTorch {torch.__version__}, TF32 off"
    return {f"{name}, eager": min(eager), f"{name}, CUDA graph": min(replayed)}


def time_onnxruntime(model):
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    image = np.random.default_rng(1).uniform(-1, 1, (1, 3, 224, 224)).astype(np.float32)
    feed = {session.get_inputs()[0].name: image}
    return {f"ONNX Runtime {onnxruntime.__version__}": median_us(lambda: session.run(None, feed))}


def main():
    arguments = parse_arguments()
    if arguments.budget:
        tunescope(arguments, "tune", "all", "--budget", arguments.budget)
    run = tunescope(arguments, "run")
    if arguments.json:
        arguments.json.write_text(json.dumps(run))
    tuned = sum(layer["source"] in ("cache", "offline") for layer in run["layers"])
    times = {f"tunescope, {tuned} of {len(run['layers'])} layers tuned": run["time_us"]}
    on_gpu = tunescope(arguments, "device", "show")["type"] == "gpu"
    module, time_peer = ("torch", time_torch) if on_gpu else ("onnxruntime", time_onnxruntime)
    if importlib.util.find_spec(module):
        times |= time_peer(arguments.model)
    else:
        print(f"{module} is not installed, so it is left out", file=sys.stderr)
    print(f"{run['device']}\n\n| Runtime | ms | Over ours |\n|---|--:|--:|")
    for name, time_us in times.items():
        print(f"| {name} | {time_us / 1000:.2f} | {time_us / run['time_us']:.2f} |")


if __name__ == "__main__":
    main()
