"""Operators that read or write at indices."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import ALL_TYPES, BYTES, FLOAT, INTEGERS, Draw, Kind, constant, without
from tools.tflite.graph import FLOAT32, Array, Shape, Tensor
from tools.tflite.weights import weights


def _gather(d: Draw) -> Tensor:
    x = d.data(d.shape(1, 4, most=24))
    axis = d.integer(0, x.rank - 1)
    batch_dims = d.integer(0, axis)
    shape = [*x.shape[:batch_dims], *d.integers(1, 3, d.integer(0, 2))]
    indices = d.indices(d.rng.integers(0, x.shape[axis], shape), d.index_type())
    x.constant = not indices.constant and d.chance(0.3)
    if 0 < batch_dims < indices.rank and d.chance():
        batch_dims -= indices.rank
    options = schema.GatherOptionsT(axis - d.pick([0, x.rank]), batch_dims)
    return d.emit([x, indices], x.type, options)


def _coordinates(d: Draw, shape: Shape) -> Array:
    """Points in the leading axes of `shape`. Some may coincide."""
    depth = d.integer(1, len(shape))
    return d.rng.integers(0, shape[:depth], [*d.integers(1, 3, d.integer(1, 2)), depth])


def _gather_nd(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    return d.emit([x, d.indices(_coordinates(d, x.shape), d.index_type())], x.type)


def _scatter_nd(d: Draw) -> Tensor:
    shape = d.shape(most=24)
    points = _coordinates(d, shape)
    # Updates of one point add up, and must not overflow a byte.
    span = (0 if d.dtype == "uint8" else -12, 12)
    updates = d.data([*points.shape[:-1], *shape[points.shape[-1] :]], span)
    return d.emit([d.indices(points), updates, constant(shape)], updates.type)


def _embedding_lookup(d: Draw) -> Tensor:
    shape, dynamic = d.shape(2, 4, most=32), "dynamic" in d.variant
    if "int4" in d.variant:
        shape[-1] += shape[-1] % 2  # LiteRT expects rows of whole bytes.
    table = weights(d, shape) if dynamic else d.operand(shape)
    rows = d.indices(d.integers(0, shape[0] - 1, d.integer(1, 4)))
    rows.constant &= not table.constant
    return d.emit([rows, table], FLOAT32 if dynamic else table.type)


def _one_hot(d: Draw) -> Tensor:
    depth = d.integer(1, 4)
    # An index out of range selects nothing.
    indices = d.holding(d.rng.integers(-1, depth + 1, d.shape(1, 3, most=12)), d.index_type())
    on, off = d.operand([]), d.operand([])
    if d.dtype == "bool":
        off.value = np.asarray(~on.value)
    options = schema.OneHotOptionsT(d.integer(-1, indices.rank))
    return d.emit([indices, constant(depth), on, off], on.type, options)


def _dynamic_update_slice(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    update = d.like(x, [d.integer(1, size) for size in x.shape])
    # Starts are clamped so that the update fits.
    starts = d.indices([d.integer(-1, size) for size in x.shape], d.index_type())
    return d.emit([x, update, starts], x.type)


def _unsorted_segments(d: Draw) -> Tensor:
    x, count = d.data(d.shape(1, 4, most=24), (-2, 2)), d.integer(1, 3)
    # A negative segment drops its values.
    segments = d.rng.integers(-1, count, x.shape[: d.integer(1, x.rank)])
    if d.dtype == "float32" and d.operator.endswith(("MAX", "MIN")):
        # An empty segment gives the largest float, beside which any other error would pass.
        count = min(count, segments.size)
        segments = np.minimum(segments, count - 1)
        segments.flat[d.shuffled(range(segments.size))[:count]] = range(count)
    return d.emit([x, d.indices(segments), constant(count)], x.type)


_PLAIN = (*FLOAT, *INTEGERS, *(f"{name}_plain" for name in BYTES))
_TABLES = [
    f"float32_dynamic{bits}{axis}" for bits in ("", "_int4") for axis in ("", "_per_channel")
]

KINDS = [
    Kind("GATHER", _gather, ALL_TYPES, resizable=False, recorded=4),
    Kind("GATHER_ND", _gather_nd, ALL_TYPES),
    Kind("SCATTER_ND", _scatter_nd, _PLAIN, resizable=False),
    Kind("EMBEDDING_LOOKUP", _embedding_lookup, [*FLOAT, "int8", "int32", *_TABLES], recorded=5),
    Kind("ONE_HOT", _one_hot, [*_PLAIN, "bool"]),
    Kind("DYNAMIC_UPDATE_SLICE", _dynamic_update_slice, without(ALL_TYPES, "uint8")),
    *(
        Kind(f"UNSORTED_SEGMENT_{name}", _unsorted_segments, [*FLOAT, "int32"], False, recorded=2)
        for name in ("SUM", "PROD", "MAX", "MIN")
    ),
]
