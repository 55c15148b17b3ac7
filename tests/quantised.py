"""Builds quantised ONNX models, with their values as ONNX defines them."""

from dataclasses import dataclass

import numpy as np
from networks import Onnx, Value, convolve
from onnx import helper

f32 = np.float32


@dataclass
class Steps:
    """A scale and a zero point: single ones, or lists along `axis`."""

    scale: np.ndarray
    zero: np.ndarray
    axis: int = 0

    def along(self, values, rank):
        return values.reshape([-1] + [1] * (rank - 1 - self.axis)) if values.ndim else values

    def quantise(self, x):
        limits = np.iinfo(self.zero.dtype)
        whole = np.rint(f32(x) / self.along(self.scale, x.ndim)) + self.along(self.zero, x.ndim)
        return np.clip(whole, limits.min, limits.max).astype(self.zero.dtype)

    def dequantise(self, q):
        return f32(f32(q) - self.along(self.zero, q.ndim)) * self.along(self.scale, q.ndim)


def steps_for(x, dtype, axis=None, symmetric=False, share=1.0):
    """With a share below 1, the extremes saturate."""
    others = None if axis is None else tuple(i for i in range(x.ndim) if i != axis)
    least, most = share * np.minimum(x.min(others), 0), share * np.maximum(x.max(others), 0)
    first = np.iinfo(dtype).min
    if symmetric:
        scale = np.maximum(most, -least) / 127
        zero = np.full(np.shape(scale), first + 128)
    else:
        scale = (most - least) / (int(np.iinfo(dtype).max) - first)
        zero = first - np.rint(least / scale)
    return Steps(np.asarray(scale, f32), np.asarray(zero, dtype), axis or 0)


@dataclass
class Quantised:
    value: Value
    steps: Steps

    @property
    def operands(self):
        return [self.value, self.steps.scale, self.steps.zero]

    @property
    def reals(self):
        return self.steps.dequantise(self.value.array)


class QuantisedOnnx(Onnx):
    def __init__(self, activations=np.uint8, weights=np.int8, per_feature=True, symmetric=True):
        super().__init__()
        self.activations, self.weights_type = activations, weights
        self.per_feature, self.symmetric = per_feature, symmetric

    def model(self, *outputs):
        model = super().model(*outputs)
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return model

    def quantise(self, x, steps=None):
        steps = steps or steps_for(x.array, self.activations, share=0.9)
        inputs = [x, steps.scale, steps.zero]
        value = self.node("QuantizeLinear", inputs, steps.quantise(x.array), axis=steps.axis)
        return Quantised(value, steps)

    def dequantise(self, q):
        return self.node("DequantizeLinear", q.operands, q.reals, axis=q.steps.axis)

    def qdq(self, x, steps=None):
        return self.dequantise(self.quantise(x, steps))

    def weights(self, *shape, axis=0):
        reals = (self.draw(*shape) + 0.1) / np.sqrt(np.prod(shape) / shape[axis])
        along = axis if self.per_feature else None
        steps = steps_for(reals, self.weights_type, along, self.symmetric)
        return Quantised(self.constant(steps.quantise(reals)), steps)

    def qdq_conv(self, x, out, k=1, stride=1, groups=1):
        weights = self.dequantise(self.weights(out, x.array.shape[1] // groups, k, k))
        bias, pads = self.draw(out), (k // 2,) * 4
        sums = convolve(np.float64(x.array), weights.array, stride, pads, groups)
        attributes = dict(strides=[stride] * 2, pads=pads, group=groups)
        return self.node("Conv", [x, weights, bias], sums + bias[:, None, None], **attributes)

    def linear(self, operator, inputs, reals, first=(), **attributes):
        """A QLinear operator, whose output's scale and zero point follow the inputs, or `first`."""
        steps = steps_for(reals, self.activations, share=0.9)
        own = [steps.scale, steps.zero]
        inputs = [*own, *first] if first else [*inputs, *own]
        return Quantised(self.node(operator, inputs, steps.quantise(reals), **attributes), steps)

    def microsoft(self, operator, operands, reals, **attributes):
        inputs = [part for operand in operands for part in operand.operands]
        first = inputs if operator == "QLinearConcat" else ()
        return self.linear(operator, inputs, reals, first, domain="com.microsoft", **attributes)

    def linear_conv(self, x, out, k=1, groups=1):
        weights = self.weights(out, x.value.array.shape[1] // groups, k, k)
        bias, pads = self.random.integers(-9000, 9000, out, np.int32), (k // 2,) * 4
        sums = convolve(np.float64(x.reals), weights.reals, 1, pads, groups)
        sums += (bias * x.steps.scale * np.float64(weights.steps.scale))[:, None, None]
        result = self.linear(
            "QLinearConv", x.operands + weights.operands, sums, pads=pads, group=groups
        )
        self.nodes[-1].input.append(self.name_of(bias))
        return result

    def dynamic(self, x):
        """The three outputs of a DynamicQuantizeLinear."""
        steps = steps_for(f32(x.array), np.uint8)
        value = self.node("DynamicQuantizeLinear", [x], steps.quantise(x.array))
        scale, zero = (
            Value(f"{value.name}_scale", steps.scale),
            Value(f"{value.name}_z", steps.zero),
        )
        self.nodes[-1].output.extend([scale.name, zero.name])
        return value, scale, zero

    def dynamic_product(self, x, weights, **attributes):
        """A MatMul, or with attributes a Conv, as ONNX Runtime's dynamic quantiser writes it."""
        value, scale, zero = self.dynamic(x)
        left = np.int64(value.array) - zero.array
        right = Steps(np.ones_like(weights.steps.scale), weights.steps.zero, weights.steps.axis)
        right = np.float64(right.dequantise(weights.value.array))
        sums = convolve(left, right, 1, attributes["pads"]) if attributes else left @ right
        inputs = [value, weights.value, zero, weights.steps.zero]
        product = self.node("ConvInteger" if attributes else "MatMulInteger", inputs, **attributes)
        reals = self.node("Cast", [product], f32(sums), to=1)
        return self.mul(reals, self.mul(scale, self.constant(weights.steps.scale)))
