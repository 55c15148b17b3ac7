#!/usr/bin/env python3
"""Checks a trained ResNet-18 against ONNX Runtime: from ONNX and from IR, untuned and tuned.

The first run downloads timm/resnet18.a1_in1k and needs torch, timm and onnx to export it, then
openvino and onnxruntime. Files that FOLDER already has are kept, so each stage may run in a Python
of its own.
"""

import sys
from pathlib import Path

import driver
import numpy as np

TOLERANCE = 1e-3


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("folder", type=Path, help="for the model's files and the tuning cache")
    parser.add_argument("--budget", default="40s", help="for tuning")
    return parser.parse_args()


def export(path):
    import timm
    import torch

    network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), path, input_names=["image"])


def convert(source, path):
    import openvino

    # Weights rounded to f16, ovc's default, would be another network.
    openvino.save_model(openvino.convert_model(source), path, compress_to_fp16=False)


def record_logits(source, image_path, path):
    import onnxruntime

    image = np.random.default_rng(1).standard_normal((1, 3, 224, 224), np.float32)
    np.save(image_path, image)
    session = onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])
    np.save(path, session.run(None, {"image": image})[0])


def tunescope(arguments, *words):
    data = arguments.folder / "data"
    return driver.tunescope(arguments, *words, statuses=(0, 1), XDG_DATA_HOME=data)


def compare(arguments, model, tuned):
    """Prints a row, and returns whether the logits match."""
    folder = arguments.folder
    cache = ["--cache", folder / "cache.json"] if tuned else ["--mode", "disabled"]
    files = ["--input", folder / "image.npy", "--expect", folder / "logits.npy"]
    run = tunescope(arguments, *cache, "--open", model, "run", *files, "--output", folder / "o.npy")
    want = np.load(folder / "logits.npy")
    error = np.abs(np.load(folder / "o.npy") - want).max() / np.abs(want).max()
    cached = sum(layer["source"] == "cache" for layer in run["layers"])
    print(
        f"| {model.name} | {cached} of {len(run['layers'])} | {error:.1e} "
        f"| {run['time_us'] / 1000:.2f} |"
    )
    return run["matches"] and error <= TOLERANCE and (cached > 0) == tuned


def main():
    arguments = parse_arguments()
    folder = arguments.folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    exported, converted = folder / "resnet18.onnx", folder / "resnet18.xml"
    if not exported.exists():
        export(exported)
    if not converted.exists():
        convert(exported, converted)
    if not (folder / "logits.npy").exists():
        record_logits(exported, folder / "image.npy", folder / "logits.npy")
    if not (folder / "cache.json").exists():
        tune = ["tune", "all", "--budget", arguments.budget]
        tunescope(arguments, "--cache", folder / "cache.json", "--open", exported, *tune)
    print("| File | Tuned layers | Error over the largest logit | ms |\n|---|--:|--:|--:|")
    results = [
        compare(arguments, m, tuned) for m in (exported, converted) for tuned in (False, True)
    ]
    sys.exit(None if all(results) else "the logits differ")


if __name__ == "__main__":
    main()
