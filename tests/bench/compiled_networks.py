#!/usr/bin/env python3
"""Times whole networks on an NVIDIA GPU beside torch.compile, both in f16.

The peer has frozen weights and channels last, and is replayed as a CUDA graph. Both times are wall
times of one inference whose input is on the device. Our outputs are checked against PyTorch's in
f32. The networks are exported and compiled side by side, and then timed one after another.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import driver

NETWORKS = "resnet50,mobilenetv3,efficientnet_b0,vit_base,bert_base"


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("folder", type=Path, help="for the models, the cache and results.json")
    parser.add_argument("--networks", default=NETWORKS)
    parser.add_argument("--batches", default="1,32")
    parser.add_argument("--budget", type=float, default=10, help="seconds of tuning for each")
    parser.add_argument("--serve", nargs=2, help="be the peer for this network and batch")
    return parser.parse_args()


def export(folder, network, inputs):
    import numpy as np
    import torch

    tensors = tuple(inputs.values())
    options = dict(input_names=list(inputs), dynamo=False, opset_version=17)
    torch.onnx.export(network, tensors, folder / "model.onnx", **options)
    for number, tensor in enumerate(tensors):
        np.save(folder / f"input{number}.npy", tensor.cpu().numpy())
    np.save(folder / "want.npy", network(*tensors).cpu().numpy())


def serve(folder, name, batch):
    """Says when it has compiled, and then times its graph for each line that it reads."""
    import torch
    import torch_networks

    def narrow(tensor):
        if tensor.dim() == 4:
            tensor = tensor.contiguous(memory_format=torch.channels_last)
        return tensor.half() if tensor.is_floating_point() else tensor

    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = False
    network, inputs = torch_networks.create(name)
    inputs = {
        key: torch.cat([one.roll(i, -1) for i in range(batch)]).cuda()
        for key, one in inputs.items()
    }
    export(folder, network.cuda(), inputs)
    network = network.half().to(memory_format=torch.channels_last)
    compiled = torch.compile(network, options={"freezing": True})
    tensors = [narrow(tensor) for tensor in inputs.values()]
    for _ in range(3):
        compiled(*tensors)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        compiled(*tensors)
    print("compiled", flush=True)
    for _ in sys.stdin:
        spans = []
        for _ in range(100):
            start = time.perf_counter()
            graph.replay()
            torch.cuda.synchronize()
            spans.append(time.perf_counter() - start)
        print(statistics.median(spans) * 1e6, flush=True)


def time_ours(arguments, folder):
    inputs = "".join(f" --input {path}" for path in sorted(folder.glob("input*.npy")))
    tune = f"tune all --budget {arguments.budget}s; " if arguments.budget else ""
    script = f"{tune}run{inputs} --expect {folder / 'want.npy'} --repeat 100"
    options = ["--cache", arguments.folder / "cache.json", "--type", "f16"]
    words = [*options, "--open", folder / "model.onnx", "-c", script]
    return driver.tunescope(arguments, *words, statuses=(0, 1, 2))


def start_peer(arguments, name, batch):
    (arguments.folder / f"{name}-{batch}").mkdir(parents=True, exist_ok=True)
    words = [sys.executable, __file__, arguments.folder, "--serve", name, batch]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main():
    arguments = parse_arguments()
    if arguments.serve:
        name, batch = arguments.serve
        return serve(arguments.folder / f"{name}-{batch}", name, int(batch))
    peers = {
        (name, batch): start_peer(arguments, name, batch)
        for batch in arguments.batches.split(",")
        for name in arguments.networks.split(",")
    }
    peers = {
        key: peer for key, peer in peers.items() if "compiled\n" in iter(peer.stdout.readline, "")
    }
    results = {}
    print("| Network | Batch | Matches | Layers | µs | torch.compile, µs | Speed-up |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for (name, batch), peer in peers.items():
        peer_us = float(peer.communicate("\n")[0])
        run = time_ours(arguments, arguments.folder / f"{name}-{batch}")
        results[f"{name}-{batch}"] = run | {"peer_us": peer_us}
        (arguments.folder / "results.json").write_text(json.dumps(results))
        if "time_us" not in run:
            print(f"| {name} | {batch} | {run} | | | {peer_us:.0f} | |", flush=True)
            continue
        print(
            f"| {name} | {batch} | {'yes' if run['matches'] else 'NO'} | {len(run['layers'])} "
            f"| {run['time_us']:.0f} | {peer_us:.0f} | {peer_us / run['time_us']:.2f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main()
