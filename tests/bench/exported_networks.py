#!/usr/bin/env python3
"""Checks networks of many kinds against ONNX Runtime, from both of PyTorch's exporters and as IR.

Each gets a folder in FOLDER with its model, its inputs and ONNX Runtime's outputs. Making one needs
torch, timm, transformers, onnxscript and onnxruntime, and IR needs openvino. Folders that exist are
kept, so checking them needs only NumPy.
"""

import sys
from fnmatch import fnmatch
from pathlib import Path

import driver
import numpy as np

EXPORTERS = {"script": dict(dynamo=False, opset_version=17), "dynamo": dict(dynamo=True)}
AS_IR = ("vit_tiny-script", "vit_shallow-dynamo", "convnext-script")

AS_INT8 = ("resnet18-script", "resnet50-script")
# A format, the types of activations and of weights, and whether weights have a scale a feature.
QUANTISERS = {
    "qdq": ("QDQ", "QInt8", "QInt8", True),
    "qoperator": ("QOperator", "QUInt8", "QInt8", True),
    "qdq_u8": ("QDQ", "QUInt8", "QUInt8", False),
    "dynamic": (None, None, "QUInt8", False),
}


def parse_arguments():
    parser = driver.new_parser(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--export", nargs="*", metavar="NETWORK", help="make these, or all")
    parser.add_argument("--convert", action="store_true", help="make the IR files")
    parser.add_argument("--quantise", nargs="*", metavar="FOLDER", help="make int8 forms of these")
    parser.add_argument("--only", default="*", metavar="GLOB", help="check only these folders")
    parser.add_argument("--type", default="f32")
    return parser.parse_args()


def record_outputs(folder, inputs):
    import onnxruntime

    session = onnxruntime.InferenceSession(folder / "model.onnx")
    inputs = {port.name: inputs[port.name] for port in session.get_inputs()}
    for number, array in enumerate(inputs.values()):
        np.save(folder / f"input{number}.npy", array)
    for number, array in enumerate(session.run(None, inputs)):
        np.save(folder / f"want{number}.npy", array)


def export(root, names):
    import torch
    import torch_networks

    for name in names or torch_networks.NETWORKS:
        for exporter, options in EXPORTERS.items():
            folder = root / f"{name}-{exporter}"
            if (folder / "want0.npy").exists():
                continue
            folder.mkdir(parents=True, exist_ok=True)
            network, inputs = torch_networks.create(name)
            tensors, path = tuple(inputs.values()), folder / "model.onnx"
            torch.onnx.export(network, tensors, path, input_names=list(inputs), **options)
            record_outputs(folder, {key: tensor.numpy() for key, tensor in inputs.items()})


def convert(root):
    import openvino

    for name in AS_IR:
        folder = root / f"{name}-ir"
        if folder.exists():
            continue
        # Weights rounded to f16, ovc's default, would be another network.
        model = openvino.convert_model(root / name / "model.onnx")
        openvino.save_model(model, folder / "model.xml", compress_to_fp16=False)
        for file in (root / name).glob("*.npy"):
            (folder / file.name).write_bytes(file.read_bytes())


def quantise(root, names):
    import onnx
    from onnxruntime import quantization as q

    class Samples(q.CalibrationDataReader):
        def __init__(self, inputs):
            self.left = [inputs]

        def get_next(self):
            return self.left.pop() if self.left else None

    for name in names or AS_INT8:
        source = root / name / "model.onnx"
        ports = enumerate(onnx.load(source).graph.input)
        inputs = {port.name: np.load(root / name / f"input{i}.npy") for i, port in ports}
        for label, (form, activations, weights, per_channel) in QUANTISERS.items():
            folder = root / f"{name}-{label}"
            if (folder / "want0.npy").exists():
                continue
            folder.mkdir(exist_ok=True)
            path = folder / "model.onnx"
            options = dict(per_channel=per_channel, weight_type=q.QuantType[weights])
            if form:
                options.update(
                    quant_format=q.QuantFormat[form], activation_type=q.QuantType[activations]
                )
                q.quantize_static(source, path, Samples(inputs), **options)
            else:
                q.quantize_dynamic(source, path, **options)
            record_outputs(folder, inputs)


def check(arguments, folder):
    """Prints a row, and returns whether the outputs match."""
    model = next(path for path in folder.glob("model.*") if path.suffix in (".onnx", ".xml"))
    words = ["--mode", "disabled", "--type", arguments.type, "--open", model, "run", "--repeat", 3]
    for option, stem in (("--input", "input"), ("--expect", "want")):
        for number in range(len(list(folder.glob(f"{stem}*.npy")))):
            words += [option, folder / f"{stem}{number}.npy"]
    run = driver.tunescope(arguments, *words, statuses=(0, 1, 2))
    if "matches" not in run:
        print(f"| {folder.name} | refused: {run.get('error', run)} |", flush=True)
        return False
    print(
        f"| {folder.name} | {'yes' if run['matches'] else 'NO'} | {run['max_error']:.1e} "
        f"| {len(run['layers'])} | {run['time_us'] / 1000:.2f} |",
        flush=True,
    )
    return run["matches"]


def main():
    arguments = parse_arguments()
    if arguments.export is not None:
        export(arguments.folder, arguments.export)
    if arguments.convert:
        convert(arguments.folder)
    if arguments.quantise is not None:
        quantise(arguments.folder, arguments.quantise)
    if arguments.export is not None or arguments.convert or arguments.quantise is not None:
        return
    folders = sorted(path.parent for path in arguments.folder.glob("*/want0.npy"))
    print("| Network | Matches | Largest error | Layers | Untuned, ms |\n|---|---|--:|--:|--:|")
    results = [check(arguments, path) for path in folders if fnmatch(path.name, arguments.only)]
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
