"""Operators that reshape, join, cut, pad and repeat, and those that compute shapes."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import forms
from tools.tflite.draw import (
    ALL_TYPES,
    FLOAT,
    INTEGERS,
    NUMBERS,
    Draw,
    Kind,
    constant,
    require,
    unknown,
    without,
)
from tools.tflite.graph import INT32, Graph, Node, Shape, Tensor, Type


def _resized(shape: Shape, axis: int, size: int) -> list[int]:
    return [size if i == axis % len(shape) else n for i, n in enumerate(shape)]


def _shape_of(d: Draw, x: Tensor, type: Type = INT32) -> Tensor:
    options = schema.ShapeOptionsT(getattr(schema.TensorType, type.name.upper()))
    return d.apply("SHAPE", [x], type, options)


def _reshape(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    if "computed" in d.variant:
        return _reshape_to_computed(d, x)
    shape = [1] * d.rank()
    for size in x.shape:
        shape[d.axis(len(shape))] *= size
    if d.chance():
        shape[d.axis(len(shape))] = -1
    options = schema.ReshapeOptionsT(shape)
    if "options" in d.variant:
        return d.emit([x], x.type, options)
    return d.emit([x, constant(shape)], x.type, d.pick([options, None]))


def _reshape_to_computed(d: Draw, x: Tensor) -> Tensor:
    """What converters make of a flattening that keeps sizes they do not know."""
    axes = (1, 2) if x.rank == 4 and d.chance() else (0,)
    shape, sizes = _shape_of(d, x), []
    for axis in axes:
        bounds = [constant([axis]), constant([axis + 1]), constant([1])]
        options = schema.StridedSliceOptionsT(shrinkAxisMask=1)
        sizes.append(d.apply("STRIDED_SLICE", [shape, *bounds], INT32, options))
    rest = math.prod(size for axis, size in enumerate(x.shape) if axis not in axes)
    sizes.append(constant(d.pick([rest, -1])))
    y = d.emit([x, d.apply("PACK", sizes, INT32, schema.PackOptionsT(len(sizes)))], x.type)
    require(forms.open_axes(d, Graph(d.nodes, [y]), axes), "open sizes")
    return y


def _squeeze(d: Draw) -> Tensor:
    x = d.data([1 if d.chance(0.4) else size for size in d.shape(2, 5)])
    ones = [axis - d.pick([0, x.rank]) for axis, size in enumerate(x.shape) if size == 1]
    require(ones, "an axis to remove")
    # No axes means all of size 1.
    axes = d.shuffled(ones)[: d.integer(0, len(ones))]
    return d.emit([x], x.type, schema.SqueezeOptionsT(axes))


def _expand_dims(d: Draw) -> Tensor:
    x = d.data(d.shape(1, 4, most=24))
    return d.emit([x, constant(np.full(d.pick([(), (1,)]), d.axis(x.rank + 1)))], x.type)


def _transpose(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    order = [axis - x.rank * d.chance(0.2) for axis in d.shuffled(range(x.rank))]
    return d.emit([x, constant(order)], x.type)


def _concatenation(d: Draw) -> Tensor:
    x = d.data(d.shape(most=16))
    options = schema.ConcatenationOptionsT(d.axis(x.rank))
    shapes = [_resized(x.shape, options.axis, n) for n in d.integers(1, 2, d.integer(1, 2))]
    if "rescaled" in d.variant:
        return d.calibrated([x, *map(d.operand, shapes)], options)
    return d.emit([x, *(d.like(x, shape) for shape in shapes)], x.type, options)


def _pack(d: Draw) -> Tensor:
    x = d.data(d.shape(0, 4, most=12))
    inputs = [x, *(d.like(x, x.shape) for _ in range(d.integer(0, 2)))]
    return d.emit(inputs, x.type, schema.PackOptionsT(len(inputs), d.axis(x.rank + 1)))


def _split(d: Draw) -> list[Tensor]:
    shape, count = d.shape(most=16), d.integer(1, 3)
    axis = d.axis(len(shape))
    if d.operator == "UNPACK":
        x = d.data(_resized(shape, axis, count))
        inputs, options = [x], schema.UnpackOptionsT(count, axis)
    elif d.operator == "SPLIT":
        x = d.data(_resized(shape, axis, count * d.integer(1, 2)))
        inputs, options = [constant(axis), x], schema.SplitOptionsT(count)
    else:
        sizes = d.integers(1, 3, count)
        x = d.data(_resized(shape, axis, sum(sizes)))
        if d.chance():
            sizes[d.axis(count)] = -1
        inputs = [x, constant(sizes, d.index_type()), constant(axis)]
        options = schema.SplitVOptionsT(count)
    return d.add(Node(d.operator, [*inputs], [unknown(x.type) for _ in range(count)], options))


def _slice(d: Draw) -> Tensor:
    x, type = d.data(d.shape()), d.index_type()
    begin = [d.integer(0, size // 2) for size in x.shape]
    room = [size - first for size, first in zip(x.shape, begin, strict=True)]
    sizes = [-1 if d.chance(0.3) else d.integer((n + 1) // 2, n) for n in room]
    return d.emit([x, constant(begin, type), constant(sizes, type)], x.type)


def _strided_slice(d: Draw) -> Tensor:
    x = d.data(d.shape())
    options = schema.StridedSliceOptionsT(offset="offset" in d.variant)
    # An entry is the size of the axis that it cuts, or the name of the mask that marks it.
    entries: list[int | str] = [*x.shape]
    if "axes" in d.variant:
        if d.chance(0.7):
            first = d.integer(0, x.rank - 1)
            entries[first : d.integer(first + 1, x.rank)] = ["ellipsisMask"]
        if x.rank < 5 and d.chance(0.7):
            entries.insert(d.integer(0, len(entries)), "newAxisMask")
    bounds = []
    for position, entry in enumerate(entries):
        masks, bound = ([entry], (0, 0, 1)) if isinstance(entry, str) else _cut(d, entry)
        bounds.append(bound)
        for mask in masks:
            setattr(options, mask, getattr(options, mask) | 1 << position)
    return d.emit([x, *map(constant, zip(*bounds, strict=True))], x.type, options)


def _cut(d: Draw, size: int) -> tuple[list[str], tuple[int, int, int]]:
    """The masks, and the begin, end and stride, of a slice that is not empty."""
    low, high = d.integer(0, (size - 1) // 2), d.integer(size // 2, size - 1)
    stride = d.pick([1, 1, 1, 2, -1, -2])
    begin, end = (low, high + 1) if stride > 0 else (high, low - 1)
    if "offset" in d.variant:
        return [], (low, high + 1 - low, abs(stride))
    if d.chance(0.15):
        begin -= d.pick([0, size])
        return ["shrinkAxisMask"], (begin, begin + 1, 1)
    if end < 0 or (end < size and d.chance(0.3)):
        end -= size
    elif end == size:
        end += d.pick([0, 5])
    masks = [mask for mask in ("beginMask", "endMask") if d.chance(0.25)]
    return masks, (begin - size * d.chance(0.3), end, stride)


def _pad(d: Draw) -> Tensor:
    x = d.data(d.shape(most=12))
    options = schema.MirrorPadOptionsT(d.integer(0, 1)) if d.operator == "MIRROR_PAD" else None
    # Reflection does not repeat the edge, and so has one value less to give.
    reflects = bool(options and options.mode == schema.MirrorPadMode.REFLECT)
    limits = [min(size - reflects, 2) if options else 2 for size in x.shape]
    margins = [d.integers(0, limit * d.chance(2 / x.rank), 2) for limit in limits]
    require(np.any(margins), "some padding")
    filler = [d.like(x, d.pick([[], [1]]))] if d.operator == "PADV2" else []
    return d.emit([x, constant(margins, d.index_type()), *filler], x.type, options)


def _tile(d: Draw) -> Tensor:
    x = d.data(d.shape(most=12))
    repeats = [d.integer(2, 3) if d.chance(1.5 / x.rank) else 1 for _ in x.shape]
    return d.emit([x, constant(repeats, d.index_type())], x.type)


def _broadcast_to(d: Draw) -> Tensor:
    shape = d.shape()
    x = d.data(d.broadcastable(shape))
    return d.emit([x, constant(shape, d.index_type())], x.type)


def _broadcast_args(d: Draw) -> Tensor:
    shape, type = d.shape(), Type(d.dtype)
    x = d.holding(np.zeros(d.broadcastable(shape) or [1]), Type("float32"))
    shapes = [_shape_of(d, x, type), constant(d.broadcastable(shape) or [1], type)]
    return d.emit(d.shuffled(shapes), type)


def _reverse(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    first = d.integer(0, x.rank - 1)  # LiteRT reverses only axes that are next to each other.
    axes = range(first, d.pick([first, d.integer(first, x.rank - 1)]) + 1)
    return d.emit([x, constant([axis - d.pick([0, x.rank]) for axis in axes])], x.type)


def _reverse_sequence(d: Draw) -> Tensor:
    x = d.data(d.shape(2, 5, most=24))
    sequence, batch = d.shuffled(range(x.rank))[:2]
    lengths = d.indices(d.integers(1, x.shape[sequence], x.shape[batch]), d.index_type())
    return d.emit([x, lengths], x.type, schema.ReverseSequenceOptionsT(sequence, batch))


def _fill(d: Draw) -> Tensor:
    value = d.data([])
    return d.emit([constant(d.shape(), d.index_type()), value], value.type)


def _range(d: Draw) -> Tensor:
    type, unit = Type(d.dtype), 0.25 if d.dtype == "float32" else 1
    start, step = d.integer(-9, 9), d.pick([-3, -1, 1, 2, 5])
    limit = start + int(math.copysign(d.integer(1, 12), step))
    y = d.emit([constant(number * unit, type) for number in (start, limit, step)], type)
    # The bounds decide a shape and are constants, so the model needs another input.
    return d.apply("ADD", [d.data([1]), y], type, schema.AddOptionsT())


def _shape(d: Draw) -> Tensor:
    x = d.data(d.shape(most=12))
    return _shape_of(d, x, d.index_type()) if d.operator == "SHAPE" else d.emit([x], INT32)


KINDS = [
    Kind("RESHAPE", _reshape, [*ALL_TYPES, "float32_options", "float32_computed"], recorded=5),
    # Without axes, the rank of the result would depend on an open size.
    Kind("SQUEEZE", _squeeze, ALL_TYPES, resizable=False),
    Kind("EXPAND_DIMS", _expand_dims, ALL_TYPES),
    Kind("TRANSPOSE", _transpose, ALL_TYPES),
    Kind("CONCATENATION", _concatenation, [*ALL_TYPES, "uint8_rescaled"], recorded=4),
    Kind("PACK", _pack, NUMBERS),
    Kind("UNPACK", _split, without(ALL_TYPES, "int64")),
    Kind("SPLIT", _split, NUMBERS),
    Kind("SPLIT_V", _split, NUMBERS),
    Kind("SLICE", _slice, ALL_TYPES),
    Kind(
        "STRIDED_SLICE", _strided_slice, [*ALL_TYPES, "float32_axes", "float32_offset"], recorded=6
    ),
    *(Kind(name, _pad, NUMBERS) for name in ("PAD", "PADV2", "MIRROR_PAD")),
    Kind("TILE", _tile, ALL_TYPES),
    Kind("BROADCAST_TO", _broadcast_to, ALL_TYPES, resizable=False),
    Kind("BROADCAST_ARGS", _broadcast_args, INTEGERS, resizable=False, recorded=2),
    Kind("REVERSE_V2", _reverse, ALL_TYPES),
    Kind("REVERSE_SEQUENCE", _reverse_sequence, without(NUMBERS, "int8"), resizable=False),
    Kind("FILL", _fill, without(ALL_TYPES, "uint8"), recorded=2),
    Kind("RANGE", _range, [*FLOAT, *INTEGERS], recorded=2),
    *(Kind(name, _shape, [*FLOAT, "int8", "int32"], recorded=2) for name in ("SHAPE", "RANK")),
]
