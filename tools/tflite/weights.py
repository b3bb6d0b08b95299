"""Weights and biases as converters store them: quantized, and sparse."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import Draw, constant, require
from tools.tflite.graph import FLOAT32, Array, Shape, Sparsity, Tensor, Type

_LARGEST = {"int4": 7, "int8": 127, "int16": 32767}
_INDEX_VECTORS = ("Int32Vector", "Uint16Vector", "Uint8Vector")


def symmetric(real: Array, name: str = "int8", axis: int | None = None) -> Tensor:
    """Quantizes a constant around zero, with a scale for each index of `axis` if there is one."""
    rows = real.reshape(1, -1) if axis is None else np.moveaxis(real, axis, 0)
    scales = [max(float(np.abs(row).max()), 0.01) / _LARGEST[name] for row in rows]
    return constant(real, Type(name, tuple(scales), axis=axis or 0))


def weights(d: Draw, shape: Shape, channel_axis: int = 0) -> Tensor:
    """Weights as the variant names them. Channels differ in size, and so their scales do."""
    channels = [size if axis == channel_axis else 1 for axis, size in enumerate(shape)]
    real = d.reals(shape, -1, 1) * d.rng.integers(2, 9, channels) / 8
    if d.dtype == "uint8":
        return d.holding(real, constant=True)
    if not d.quantized and "dynamic" not in d.variant:
        return d.holding(real, constant=d.chance(0.8))
    axis = channel_axis if "per_channel" in d.variant else None
    return symmetric(real, "int4" if "int4" in d.variant else "int8", axis)


def bias(d: Draw, x: Tensor, w: Tensor, channels: int) -> Tensor:
    real = d.reals([channels], -1, 1)
    if not x.type.scales:
        return d.holding(real, FLOAT32, constant=w.constant or d.chance())
    scales = tuple(x.type.scales[0] * scale for scale in w.type.scales)
    return constant(real, Type("int64" if x.type.name == "int16" else "int32", scales))


def require_clear_rounding(rows: Array) -> None:
    """Dynamic-range kernels round each row to 8 bits. No value may be near a tie there."""
    for row in rows.astype(np.float64):
        low, high = min(row.min(), 0), max(row.max(), 0)
        require(low < high, "rows that are not all zero")
        for step in (max(-low, high) / 127, (high - low) / 255):
            require(np.abs(row / step % 1 - 0.5).min() > 1e-3, "no ties in rounding")


def sparse(
    d: Draw, dense: Tensor, blocks: dict[int, int], compressed: Sequence[int], shuffle: bool = False
) -> Tensor:
    """Zeroes about half of a constant, and stores the rest.

    `blocks` gives the block size of some axes. The format's levels are the axes, counted in
    blocks and perhaps shuffled, and then the axes of a block. Those in `compressed` are CSR.
    """
    sizes = [blocks.get(axis, 1) for axis in range(dense.rank)]
    counts = [n // size for n, size in zip(dense.shape, sizes, strict=True)]
    kept = np.kron(d.rng.integers(0, 2, counts), np.ones(sizes, int))
    value = np.where(kept, dense.value, 0).astype(dense.type.dtype)
    require(value.any(), "a value to store")

    outer = d.shuffled(range(dense.rank)) if shuffle else list(range(dense.rank))
    split = value.reshape([n for pair in zip(counts, sizes, strict=True) for n in pair])
    order = [2 * axis for axis in outer] + [2 * axis + 1 for axis in range(dense.rank)]
    levels = [counts[axis] for axis in outer] + list(blocks.values())
    parts = split.transpose(order).reshape(1, *levels)
    metadata = []
    for level, size in enumerate(levels):
        if level in compressed:
            present = np.count_nonzero(parts.reshape(len(parts), size, -1), axis=2) > 0
            metadata.append(_compressed_level(d, present))
            parts = parts[present]
        else:
            metadata.append(schema.DimensionMetadataT(denseSize=size))
            parts = parts.reshape(-1, *parts.shape[2:])
    parameters = schema.SparsityParametersT(
        traversalOrder=[*outer, *range(dense.rank, len(levels))],
        blockMap=list(blocks) or None,
        dimMetadata=metadata,
    )
    return dataclasses.replace(
        dense, value=value, constant=True, sparsity=Sparsity(parameters, parts)
    )


def _compressed_level(d: Draw, present: Array) -> Any:
    level = schema.DimensionMetadataT(format=schema.DimensionType.SPARSE_CSR)
    vectors = {
        "arraySegments": [0, *np.cumsum(present.sum(axis=1)).tolist()],
        "arrayIndices": np.nonzero(present)[1].tolist(),
    }
    for field, values in vectors.items():
        vector = d.pick(_INDEX_VECTORS)
        setattr(level, f"{field}Type", getattr(schema.SparseIndexVector, vector))
        setattr(level, field, getattr(schema, f"{vector}T")(values))
    return level
