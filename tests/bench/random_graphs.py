#!/usr/bin/env python3
"""Compares the importers and fusion with ONNX Runtime, on seeded random graphs of a few nodes.

It needs onnx and onnxruntime from pip, and for --ir openvino, which then converts each graph and
says what the IR should give. The layers are computed by the host's reference, so build with tests.
"""

import argparse
import collections
import re
import sys
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from host_runner import HostRunner, Refused  # noqa: E402

TOLERANCE = 1e-4
UNARY = "Abs Neg Relu Sigmoid Tanh Softplus Softsign HardSwish Mish Identity Dropout".split()


class Graph:
    """Draws nodes with little care. ONNX Runtime says which are valid, and what they give."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.opset = self.between(7, 24)
        self.x = self.floats(*self.sizes(self.pick(1, 2, 3, 4, 4, 4, 4, 5), 1, 6))
        self.values, self.nodes, self.constants = {"x": self.x}, [], []

    def between(self, least, most):
        return int(self.random.integers(least, most + 1))

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def sizes(self, count, least, most):
        return [self.between(least, most) for _ in range(count)]

    def floats(self, *shape):
        return self.random.uniform(-2, 2, shape).astype(np.float32)

    def axis(self, rank):
        return self.between(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.between(1, rank)]
        return [int(axis) - rank * (self.opset >= 11) * self.between(0, 1) for axis in chosen]

    def some(self, **attributes):
        return {name: value for name, value in attributes.items() if self.between(0, 1)}

    def moved(self, since, **lists):
        """Inputs and attributes, for lists that became inputs in an opset."""
        if self.opset >= since:
            return [np.int64(items) for items in lists.values()], {}
        return [], lists

    def window(self, axes, **more):
        mode = self.pick("SAME_UPPER", "SAME_LOWER", "VALID", None, None, None)
        padding = dict(auto_pad=mode) if mode else self.some(pads=self.sizes(2 * axes, 0, 2))
        spread = dict(dilations=self.sizes(axes, 1, 2)) if mode in (None, "VALID") else {}
        return padding | self.some(strides=self.sizes(axes, 1, 3), **spread, **more)

    def draw_activation(self, shape):
        alpha = self.some(alpha=self.pick(0.3, 1.5))
        return self.pick(
            (self.pick(*UNARY), [], {}),
            (self.pick("Elu", "Celu", "LeakyRelu", "ThresholdedRelu", "Swish"), [], alpha),
            ("Selu", [], alpha | self.some(gamma=2.0)),
            ("HardSigmoid", [], alpha | self.some(beta=0.25)),
            ("Gelu", [], self.some(approximate="tanh")),
            ("Clip", [], self.some(min=-0.5, max=0.25)),
            ("Clip", [self.pick("", self.floats()), self.pick("", self.floats())], {}),
            ("PRelu", [self.broadcasting(shape)], {}),
        )

    def broadcasting(self, shape):
        return self.floats(*[self.pick(1, n) for n in shape[self.between(0, len(shape)) :]])

    def draw_arithmetic(self, shape):
        other = self.pick(self.broadcasting(shape), self.pick(*self.values))
        if not self.between(0, 6):
            return "Div", [np.abs(self.broadcasting(shape)) + np.float32(0.5)], {}
        return (
            self.pick("Add", "Add", "Mul", "Mul", "Sub", "Max", "Min", "Sum", "Mean"),
            [other],
            {},
        )

    def draw_convolution(self, shape):
        groups = self.pick(*[n for n in range(1, 7) if shape[1] % n == 0])
        outputs, taps = self.between(1, 3), self.sizes(len(shape) - 2, 1, 3)
        bias = [self.floats(groups * outputs)] * self.between(0, 1)
        if self.between(0, 2):
            weights = self.floats(groups * outputs, shape[1] // groups, *taps)
            return "Conv", [weights, *bias], self.window(len(taps)) | dict(group=groups)
        extra = self.pick(
            dict(output_padding=self.sizes(len(taps), 0, 1)),
            dict(output_shape=[n + self.between(0, n) for n in shape[2:]]),
        )
        inputs = [self.floats(shape[1], outputs, *taps), *bias]
        return "ConvTranspose", inputs, self.window(len(taps), **extra) | dict(group=groups)

    def draw_pool(self, shape):
        operator = self.pick("MaxPool", "AveragePool")
        more = dict(count_include_pad=1) if operator == "AveragePool" else {}
        window = self.window(len(shape) - 2, ceil_mode=1, **more)
        taps = self.sizes(len(shape) - 2, 1, 3)
        # ONNX Runtime departs from the definitions for windows that overhang, and for pads below 0.
        spans = (np.array(taps) - 1) * window.get("dilations", 1) + 1
        if "SAME" in window.get("auto_pad", ""):
            assert all(spans >= window.get("strides", 1))
        else:
            assert all(spans <= shape[2:] + np.reshape(window.get("pads", [0, 0]), (2, -1)).sum(0))
        return operator, [], window | dict(kernel_shape=taps)

    def draw_normalization(self, shape):
        lists = [self.floats(shape[1]) for _ in range(3)] + [self.floats(shape[1]) ** 2 + 1]
        return self.pick(
            ("BatchNormalization", lists, self.some(epsilon=0.1)),
            ("LRN", [], dict(size=self.pick(1, 3, 5)) | self.some(alpha=0.5, beta=0.5, bias=2.0)),
            (self.pick("Softmax", "LogSoftmax"), [], self.some(axis=self.axis(len(shape)))),
        )

    def draw_reduction(self, shape):
        operator = self.pick("ReduceMean", "ReduceMax", "ReduceSum")
        axes = self.some(axes=self.axes(len(shape)))
        inputs, attributes = self.moved(13 if operator == "ReduceSum" else 18, **axes)
        return self.pick(
            (operator, inputs, attributes | self.some(keepdims=0)),
            (operator, inputs, attributes | self.some(noop_with_empty_axes=1)),
            (self.pick("GlobalAveragePool", "GlobalMaxPool"), [], {}),
        )

    def draw_product(self, shape):
        if self.between(0, 1):
            stack = [self.pick(1, n) for n in shape[:-2]] * self.between(0, 1)
            matrix = self.pick(self.floats(*stack, shape[-1], 3), self.floats(shape[-1]))
            return "MatMul", [self.pick(matrix, self.pick(*self.values))], {}
        options = self.some(transA=1, transB=1, alpha=0.5, beta=2.0)
        matrix = self.floats(shape[0 if "transA" in options else -1], 3)
        addend = self.pick("", self.floats(3), self.floats(), self.floats(1, 3))
        return "Gemm", [matrix.T if "transB" in options else matrix, addend], options

    def draw_pad(self, shape):
        axes = self.axes(len(shape)) if self.opset >= 18 and self.between(0, 1) else None
        pads = [self.pick(0, 0, 0, 1, 2, 5, -1) for _ in range(2 * len(axes or shape))]
        if len(pads) == 8 and self.between(0, 1):
            pads = [0, 0, *self.sizes(2, 0, 1)] * 2
        mode = self.some(mode=self.pick("edge", "reflect", "wrap"))
        if self.opset < 11:
            return "Pad", [], mode | dict(pads=pads) | self.some(value=1.5)
        chosen = [np.int64(axes)] if axes else []
        return "Pad", [np.int64(pads), self.pick("", self.floats()), *chosen], mode

    def draw_slice(self, shape):
        axes, axis = self.axes(len(shape)), self.axis(len(shape))
        ends = [self.pick(self.between(-7, 7), 2**62, -(2**62)) for _ in axes]
        inputs, attributes = self.moved(
            10, starts=self.sizes(len(axes), -7, 2), ends=ends, axes=axes
        )
        steps = [np.int64([self.pick(1, 2, 3, -1, -2) for _ in axes])] * (self.opset >= 10)
        positions = self.random.integers(
            -shape[axis], shape[axis], self.sizes(self.pick(0, 1, 2), 1, 4)
        )
        first = self.between(0, shape[axis])
        parts, listed = self.moved(13, split=[first, shape[axis] - first])
        return self.pick(
            ("Slice", inputs + steps, attributes),
            ("Gather", [np.asarray(positions)], dict(axis=axis)),
            ("Split", parts, listed | dict(axis=axis)),
            ("Split", [], dict(axis=axis) | dict(num_outputs=2) if self.opset >= 18 else {}),
            ("Concat", [self.pick(*self.values) for _ in range(2)], dict(axis=axis)),
        )

    def draw_reshape(self, shape):
        order = [int(axis) for axis in self.random.permutation(len(shape))]
        sizes = [self.pick(0, -1, shape[axis], shape[axis]) for axis in order]
        ones = [axis for axis, size in enumerate(shape) if size == 1]
        return self.pick(
            ("Transpose", [], self.some(perm=order)),
            ("Reshape", [np.int64(sizes)], {}),
            ("Flatten", [], self.some(axis=self.axis(len(shape) + 1))),
            ("Unsqueeze", *self.moved(13, axes=[self.axis(len(shape) + 1)])),
            ("Squeeze", *self.moved(13, **(self.some(axes=ones[:1]) if ones else {}))),
            ("DepthToSpace", [], dict(blocksize=2) | self.some(mode="CRD")),
            ("Tile", [np.int64(self.sizes(len(shape), 1, 2))], {}),
            ("Expand", [np.int64([2] + [self.pick(1, 3) if n == 1 else n for n in shape])], {}),
        )

    def draw_resize(self, shape):
        scales = np.float32([1, 1] + [self.pick(1, 2, 2, 2, 3, 3, 2.1) for _ in shape[2:]])
        if self.opset < 9:
            return "Upsample", [], dict(scales=scales.tolist())
        if self.opset < 11:
            return "Upsample" if self.opset == 9 else "Resize", [scales], {}
        rules = "half_pixel asymmetric align_corners pytorch_half_pixel tf_half_pixel_for_nn"
        options = self.some(
            coordinate_transformation_mode=self.pick(*rules.split(), "half_pixel_symmetric"),
            nearest_mode=self.pick("floor", "ceil", "round_prefer_ceil"),
        )
        sizes, none = np.int64(scales * shape), np.float32([])
        if self.opset >= 18 and self.between(0, 1):
            policy = self.some(keep_aspect_ratio_policy=self.pick("not_larger", "not_smaller"))
            axes = [len(shape) - 2, len(shape) - 1]
            return "Resize", ["", "", sizes[-2:]], options | policy | dict(axes=axes)
        return "Resize", self.pick([none, scales], [none, none, sizes]), options

    def model(self, *outputs):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.x.shape)
        ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "random", [x], ports, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()

    def evaluate(self, *outputs):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.model(*outputs), options).run(None, {"x": self.x})

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand), name))
        return name

    def try_node(self):
        source = self.pick(*[list(self.values)[-1]] * 4, self.pick(*self.values))
        draw = getattr(self, self.pick(*[name for name in dir(self) if name.startswith("draw_")]))
        name, nodes, constants = f"y{len(self.nodes)}", self.nodes[:], self.constants[:]
        try:
            operator, inputs, attributes = draw(self.values[source].shape)
            outputs = [name, name + "b"] if operator == "Split" else [name]
            outputs = self.pick(outputs, outputs[::-1])
            inputs = [source, *map(self.name_of, inputs)]
            self.nodes.append(helper.make_node(operator, inputs, outputs, name, **attributes))
            (value,) = self.evaluate(name)
        except Exception:  # the node is invalid, in one of many ways
            value = np.float32([])
        if 0 < value.size < 3000 and np.abs(value).max() < 1e4:
            self.values[name] = value
        else:
            self.nodes, self.constants = nodes, constants


def convert_and_infer(path, x):
    import openvino

    openvino.save_model(openvino.convert_model(path), path.with_suffix(".xml"), False)
    exact = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    model = openvino.Core().compile_model(path.with_suffix(".xml"), "CPU", exact)
    return list(model(x).values())


class Converter:
    """OpenVINO, in a process of its own, since some graphs crash it."""

    def __init__(self):
        self.pool = ProcessPoolExecutor(1)

    def convert(self, path, x):
        """Writes the IR beside the file, and gives what OpenVINO computes from it, or None."""
        try:
            return self.pool.submit(convert_and_infer, path, x).result()
        except Exception as failure:
            if isinstance(failure, BrokenExecutor):
                self.pool = ProcessPoolExecutor(1)
            return None


def agree(outputs, wanted):
    return all(
        got.shape == want.shape and np.abs(got - want).max() <= TOLERANCE * (1 + abs(want).max())
        for got, want in zip(outputs, wanted, strict=True)
    )


def check(seed, runner, converter):
    graph = Graph(seed)
    count = graph.between(1, 6)
    while len(graph.nodes) < count:
        graph.try_node()
    outputs = sorted({graph.nodes[-1].name, graph.pick(*graph.nodes).name})
    path, wanted = runner.folder / "model.onnx", [graph.values[name] for name in outputs]
    path.write_bytes(graph.model(*outputs))
    if converter:
        theirs, path = converter.convert(path, graph.x), path.with_suffix(".xml")
        if theirs is None:
            return "OpenVINO can't convert or run it"
        if not agree(theirs, wanted):
            return "OpenVINO differs from ONNX Runtime"
    try:
        if agree(runner.run(path, [graph.x], len(outputs)), wanted):
            return "equal"
        problem = "other numbers"
    except Refused as refusal:
        problem = str(refusal)
        if "unsupported" in problem:
            return "unsupported: " + re.search(r"\(node .*?\): ([^;]*)", problem)[1]
    print(f"seed {seed}, opset {graph.opset}, x {graph.x.shape}: {problem}", file=sys.stderr)
    for node in graph.nodes:
        print(" ", helper.printable_node(node), graph.values[node.name].shape, file=sys.stderr)
    return "WRONG"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--ir", action="store_true")
    arguments = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    with tempfile.TemporaryDirectory() as folder, HostRunner(Path(folder)) as runner:
        seeds = range(arguments.first, arguments.first + arguments.count)
        converter = Converter() if arguments.ir else None
        results = collections.Counter(check(seed, runner, converter) for seed in seeds)
        if converter:
            converter.pool.shutdown()
    for result, count in results.most_common():
        print(f"{count:6} {result}")
    sys.exit("WRONG" in results)


if __name__ == "__main__":
    main()
