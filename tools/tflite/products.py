"""Convolutions and matrix products."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import FLOAT, Draw, Kind, constant, require
from tools.tflite.graph import FLOAT32, Shape, Tensor
from tools.tflite.weights import bias, require_clear_rounding, sparse, weights


@dataclasses.dataclass(frozen=True)
class Window:
    """A kernel that slides over an image, with one entry for each spatial axis."""

    padding: int
    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    image: list[int]

    @property
    def positions(self) -> list[int]:
        same = self.padding == schema.Padding.SAME
        axes = zip(self.image, self.kernel, self.strides, self.dilations, strict=True)
        return [math.ceil((n if same else n - (k - 1) * gap) / step) for n, k, step, gap in axes]

    def options(self, dilated: bool = False) -> dict[str, int]:
        fields = {"padding": self.padding}
        for axis, letter in enumerate("DHW"[-len(self.kernel) :]):
            fields[f"stride{letter}"] = self.strides[axis]
            if dilated:
                fields[f"dilation{letter}Factor"] = self.dilations[axis]
        return fields


def window(d: Draw, rank: int = 2, dilated: bool = False) -> Window:
    largest = 3 if rank == 2 else 2
    padding, kernel = d.padding(), d.integers(1, largest, rank)
    dilations = d.integers(1, 2 if dilated and d.chance() else 1, rank)
    image = [
        d.integer(1, largest + 1) + ((k - 1) * gap if padding == schema.Padding.VALID else 1)
        for k, gap in zip(kernel, dilations, strict=True)
    ]
    return Window(padding, kernel, d.integers(1, d.integer(1, largest), rank), dilations, image)


def _input(d: Draw, shape: Shape, rows: int) -> Tensor:
    x = d.data(shape)
    if "dynamic" in d.variant:
        require_clear_rounding(x.value.reshape(rows, -1))
    return x


def _exactly_quantizable(d: Draw, shape: Shape) -> Tensor:
    """Images that LiteRT's rounding to 8 bits leaves as they are, since Tarn may skip it.

    Its steps hold zero and both extremes. With a single scale of weights they are symmetric.
    """
    require(math.prod(shape[1:]) > 1, "more than one value")
    images = []
    for _ in range(shape[0]):
        top, zero = (255, d.integer(40, 215)) if "per_channel" in d.variant else (254, 127)
        levels = d.shuffled([0, top, *d.integers(0, top, math.prod(shape[1:]) - 2)])
        images.append((np.array(levels) - zero) * d.integer(2, 6) / 256)
    return d.holding(np.reshape(images, shape))


def _product(d: Draw, inputs: Sequence[Tensor | None], options: Any) -> Tensor:
    y = d.calibrated(inputs, options)
    if d.dtype == "int16":
        d.tolerate_kernel_error()  # 64-bit sums are rescaled by a multiplier of only 16 bits.
    return y


def _conv_2d(d: Draw) -> Tensor:
    w, batch = window(d, dilated=True), d.integer(1, 2)
    # LiteRT's dynamic-range kernel for a single scale is left to cases without groups.
    groups = 1 if d.variant == "float32_dynamic" else d.pick([1, 1, 2, 3])
    inputs, outputs = d.integer(1, 4 // groups + 1), groups * d.integer(1, 5 // groups)
    require(outputs > 1 or "per_channel" not in d.variant, "several scales")
    shape = [batch, *w.image, groups * inputs]
    x = _exactly_quantizable(d, shape) if "dynamic" in d.variant else d.data(shape)
    kernel = weights(d, [outputs, *w.kernel, inputs])
    options = schema.Conv2DOptionsT(**w.options(True), fusedActivationFunction=d.activation())
    # LiteRT refuses this operator without a bias.
    return _product(d, [x, kernel, bias(d, x, kernel, outputs)], options)


def _depthwise_conv_2d(d: Draw) -> Tensor:
    w, channels, multiplier = window(d, dilated=True), d.integer(1, 4), d.pick([1, 1, 2, 3])
    shape = [d.integer(1, 2), *w.image, channels]
    x = _exactly_quantizable(d, shape) if "dynamic" in d.variant else d.data(shape)
    kernel = weights(d, [1, *w.kernel, channels * multiplier], channel_axis=3)
    options = schema.DepthwiseConv2DOptionsT(
        **w.options(True), depthMultiplier=multiplier, fusedActivationFunction=d.activation()
    )
    return _product(d, [x, kernel, *d.optional(bias(d, x, kernel, kernel.shape[3]))], options)


def _transpose_conv(d: Draw) -> Tensor:
    w, batch, inputs, outputs = window(d), d.integer(1, 2), d.integer(1, 3), d.integer(1, 3)
    x, kernel = d.data([batch, *w.positions, inputs]), weights(d, [outputs, *w.kernel, inputs])
    options = schema.TransposeConvOptionsT(**w.options(), fusedActivationFunction=d.activation())
    shape = constant([batch, *w.image, outputs])
    if d.variant == "float32_computed_shape":
        shape = d.apply(
            "SHAPE",
            [d.data([batch, *w.image, outputs])],
            shape.type,
            schema.ShapeOptionsT(outType=schema.TensorType.INT32),
        )
    return _product(d, [shape, kernel, x, *d.optional(bias(d, x, kernel, outputs))], options)


def _conv_3d(d: Draw) -> Tensor:
    w, batch, inputs, outputs = window(d, 3, dilated=True), d.integer(1, 2), *d.integers(1, 3, 2)
    if d.operator == "CONV_3D":
        x, kernel = d.data([batch, *w.image, inputs]), weights(d, [*w.kernel, inputs, outputs])
        operands = [x, kernel]
    else:
        x, kernel = d.data([batch, *w.positions, inputs]), weights(d, [*w.kernel, outputs, inputs])
        operands = [constant([batch, *w.image, outputs]), kernel, x]
    options = schema.Conv3DOptionsT(**w.options(True), fusedActivationFunction=d.activation())
    return _product(d, [*operands, *d.optional(bias(d, x, kernel, outputs))], options)


def _fully_connected(d: Draw) -> Tensor:
    block = d.pick([1, 4]) if "sparse" in d.variant else 1
    shape, units, keep = d.shape(most=32), d.integer(2, 5), d.chance()
    shape[-1] *= block
    # Without keep_num_dims the input is cut into rows, whatever its own axes are.
    depth = shape[-1] if keep else math.prod(shape[d.axis(len(shape)) :])
    x, matrix = _input(d, shape, math.prod(shape) // depth), weights(d, [units, depth])
    if "sparse" in d.variant:
        matrix = sparse(d, matrix, {1: block} if block > 1 else {}, compressed=[1])
    options = schema.FullyConnectedOptionsT(
        fusedActivationFunction=d.activation(),
        keepNumDims=keep,
        asymmetricQuantizeInputs="asymmetric" in d.variant,
    )
    return _product(d, [x, matrix, *d.optional(bias(d, x, matrix, units))], options)


def _batch_matmul(d: Draw) -> Tensor:
    batch = d.integers(1, 3, d.rank(2, 5) - 2)
    if "dynamic" in d.variant:
        # LiteRT's answers are wrong, by far more than rounding, with two such axes.
        require(sum(size > 1 for size in batch) <= 1, "at most one batch axis above 1")
    left_batch, right_batch = batch, d.broadcastable(batch)
    if d.chance(0.3):
        left_batch, right_batch = right_batch, left_batch
    if "asymmetric" in d.variant:
        # So they are if it broadcasts the floats and takes their zero points off.
        require(math.prod(left_batch) >= math.prod(right_batch), "floats for every batch")
    rows, depth, columns = d.integer(1, 3), d.integer(2, 4), d.integer(1, 3)
    options = schema.BatchMatMulOptionsT(d.chance(), d.chance(), "asymmetric" in d.variant)
    x = _input(d, [*left_batch, rows, depth], math.prod(left_batch) * rows)
    if options.adjX:
        x.value = x.value.swapaxes(-1, -2).copy()
    shape = [*right_batch, *((columns, depth) if options.adjY else (depth, columns))]
    if "dynamic" in d.variant:
        return d.emit([x, weights(d, shape)], FLOAT32, options)
    return _product(d, [x, d.operand(shape)], options)


_STATIC = (*FLOAT, "int8", "int8_per_channel", "uint8", "int16", "int16_per_channel")
_INT4 = ("int8_int4", "int8_int4_per_channel")
_DYNAMIC = ("float32_dynamic", "float32_dynamic_asymmetric")
_PER_CHANNEL = "float32_dynamic_per_channel"
_MATRICES = (*_DYNAMIC, _PER_CHANNEL, f"{_PER_CHANNEL}_asymmetric", "float32_dynamic_int4")

KINDS = [
    Kind("CONV_2D", _conv_2d, [*_STATIC, *_INT4, "float32_dynamic", _PER_CHANNEL], recorded=11),
    Kind("DEPTHWISE_CONV_2D", _depthwise_conv_2d, [*_STATIC, *_INT4, _PER_CHANNEL], recorded=9),
    Kind(
        "TRANSPOSE_CONV",
        _transpose_conv,
        [*_STATIC, "float32_computed_shape"],
        resizable=False,
        recorded=7,
    ),
    Kind("CONV_3D", _conv_3d, FLOAT),
    Kind("CONV_3D_TRANSPOSE", _conv_3d, FLOAT, resizable=False),
    Kind(
        "FULLY_CONNECTED",
        _fully_connected,
        [*_STATIC, *_INT4, *_MATRICES, "float32_sparse"],
        recorded=14,
    ),
    Kind("BATCH_MATMUL", _batch_matmul, [*FLOAT, "int8", "int16", *_DYNAMIC], recorded=5),
]
