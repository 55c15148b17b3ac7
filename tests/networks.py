"""Builds small ONNX and IR models for tests, and works out in NumPy what they should give."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper


@dataclass
class Value:
    name: str
    array: np.ndarray


def windows(x, k, stride, pads, fill):
    """Every window of a BxFxYxX array, as BxFxYxXxKxK. The pads are top, left, bottom, right."""
    padded = np.pad(x, [(0, 0), (0, 0), pads[0::2], pads[1::2]], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (k, k), (2, 3))[
        :, :, ::stride, ::stride
    ]


def convolve(x, weights, stride=1, pads=(0, 0, 0, 0), groups=1):
    patches = np.split(windows(x, weights.shape[2], stride, pads, 0), groups, 1)
    parts = [
        np.einsum("biyxjk,oijk->boyx", p, w)
        for p, w in zip(patches, np.split(weights, groups), strict=True)
    ]
    return np.concatenate(parts, 1)


def softmax(x, axis):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


class Onnx:
    """Each method adds a node, named after its operator and its number, and gives its value."""

    def __init__(self, opset=13):
        self.opset = opset
        self.random = np.random.default_rng(1)
        self.nodes, self.constants, self.ports, self.inputs = [], [], [], []

    def draw(self, *shape):
        return self.random.uniform(-1, 1, shape).astype(np.float32)

    def input(self, *shape, name="x", declared=None):
        kind = onnx.TensorProto.FLOAT
        self.ports.append(helper.make_tensor_value_info(name, kind, declared or shape))
        self.inputs.append(Value(name, self.draw(*shape)))
        return self.inputs[-1]

    def constant(self, array):
        array = np.asarray(array)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return Value(self.constants[-1].name, array)

    def name_of(self, operand):
        if operand is None:
            return ""
        return (operand if isinstance(operand, Value) else self.constant(operand)).name

    def node(self, operator, inputs, result=None, **attributes):
        """Inputs that aren't values yet become constants, and None is one that is left out."""
        name = f"{operator}{1 + sum(node.op_type == operator for node in self.nodes)}"
        names = [self.name_of(operand) for operand in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], name, **attributes))
        return Value(name, result)

    def conv(self, x, out, k=1, stride=1, pads=None, groups=1):
        pads = pads or (k // 2,) * 4
        weights = self.draw(out, x.array.shape[1] // groups, k, k) / k
        result = convolve(x.array, weights, stride, pads, groups)
        return self.node(
            "Conv", [x, weights], result, strides=[stride] * 2, pads=pads, group=groups
        )

    def batch_norm(self, x):
        gamma, beta, mean, root = (self.draw(x.array.shape[1]) for _ in range(4))
        g, b, m, variance = (v[:, None, None] for v in (gamma, beta, mean, root**2 + 0.5))
        result = (x.array - m) / np.sqrt(variance + 1e-5) * g + b
        return self.node("BatchNormalization", [x, gamma, beta, mean, variance.ravel()], result)

    def relu(self, x):
        return self.node("Relu", [x], np.maximum(x.array, 0))

    def add(self, a, b):
        return self.node("Add", [a, b], a.array + b.array)

    def mul(self, a, b):
        return self.node("Mul", [a, b], a.array * b.array)

    def reshape(self, x, *shape):
        return self.node("Reshape", [x, np.int64(shape)], x.array.reshape(shape))

    def transpose(self, x, *order):
        return self.node("Transpose", [x], x.array.transpose(order), perm=order)

    def model(self, *outputs):
        ports = [helper.make_empty_tensor_value_info(output.name) for output in outputs]
        graph = helper.make_graph(self.nodes, "test", self.ports, ports, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])

    def save(self, folder, *outputs):
        (folder / "model.onnx").write_bytes(self.model(*outputs).SerializeToString())
        return folder / "model.onnx"

    def run_words(self, folder, *outputs):
        """Saves the model and its tensors, and gives the words that run it and compare."""
        words = ["--open", self.save(folder, *outputs), "run", "--repeat", "2"]
        for option, values in ("--input", self.inputs), ("--expect", outputs):
            for value in values:
                np.save(folder / f"{value.name}.npy", value.array)
                words += [option, f"{value.name}.npy"]
        return words


class Ir:
    """Writes OpenVINO's IR. A layer is known by its id, and has one output."""

    def __init__(self, version=11):
        self.version = version
        self.layers, self.edges, self.weights, self.output_ports = [], [], b"", []

    def layer(self, kind, inputs, shape, version="opset8", **data):
        number, port = len(self.layers), len(inputs)
        self.output_ports.append(port)
        for position, source in enumerate(inputs):
            self.edges.append(
                f'<edge from-layer="{source}" from-port="{self.output_ports[source]}" '
                f'to-layer="{number}" to-port="{position}"/>'
            )
        fields = " ".join(f'{name}="{value}"' for name, value in data.items())
        ports = "".join(f'<port id="{position}"/>' for position in range(port))
        sizes = "".join(f"<dim>{size}</dim>" for size in shape or ())
        output = "" if shape is None else f'<output><port id="{port}">{sizes}</port></output>'
        self.layers.append(
            f'<layer id="{number}" name="{kind}{number}" type="{kind}" version="{version}">'
            f"<data {fields}/><input>{ports}</input>{output}</layer>"
        )
        return number

    def constant(self, array):
        kind = f"{array.dtype.kind}{8 * array.dtype.itemsize}"
        place = dict(offset=len(self.weights), size=array.nbytes)
        self.weights += array.tobytes()
        number = self.layer("Const", [], array.shape, element_type=kind, **place)
        if kind != "f16":
            return number
        return self.layer("Convert", [number], array.shape, destination_type="f32")

    def save(self, folder):
        layers, edges = "\n".join(self.layers), "\n".join(self.edges)
        (folder / "model.bin").write_bytes(self.weights)
        (folder / "model.xml").write_text(
            f'<?xml version="1.0"?>\n<net name="test" version="{self.version}">\n'
            f"<layers>\n{layers}\n</layers>\n<edges>\n{edges}\n</edges>\n</net>\n"
        )
        return folder / "model.xml"
