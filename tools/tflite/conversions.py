"""Operators that change the type or the storage of a tensor."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import FLOAT, INTEGERS, QUANTIZED, REALS, Draw, Kind, constant, require
from tools.tflite.graph import FLOAT32, Tensor, Type
from tools.tflite.weights import sparse, symmetric

_CASTS = (*FLOAT, "int8_plain", "uint8_plain", "int16_plain", *INTEGERS, "uint32", "bool")
_SAME_SIZE = (("int8", "uint8"), ("int16", "uint16"), ("float32", "int32", "uint32"))


def _cast(d: Draw) -> Tensor:
    target = d.pick(_CASTS).partition("_")[0]
    # C++ leaves a negative float as an unsigned integer undefined.
    unsigned = d.dtype.startswith("u") or (d.dtype == "float32" and target.startswith("u"))
    return d.emit([d.data(d.shape(most=24), (0 if unsigned else -5, 5))], Type(target))


def _bitcast(d: Draw) -> Tensor:
    (types,) = (types for types in _SAME_SIZE if d.dtype in types)
    x = d.data(d.shape(most=24))
    if d.dtype in types[1:] and "float32" in types:
        x.value = d.reals(x.shape, -4, 4).astype(np.float32).view(d.dtype)
    return d.emit([x], Type(d.pick([name for name in types if name != d.dtype])))


def _zeros_like(d: Draw) -> Tensor:
    return d.calibrated([d.data(d.shape(most=24))])


def _quantize(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    # Either end may be a little short, and saturate.
    low, high = (float(end) * d.uniform(0.8, 1.3) for end in (x.real.min(), x.real.max()))
    require(low < -0.5 and high > 0.5, "both signs")
    return d.emit([x], Type.covering(d.pick(QUANTIZED), low, high))


def _dequantize(d: Draw) -> Tensor:
    shape = d.shape(most=24)
    if d.quantized and "weights" not in d.variant:
        return d.emit([d.data(shape)], FLOAT32)
    real = d.reals(shape, -2, 2)
    if d.dtype == "float16":
        stored = constant(real, Type("float16"))
    else:
        axis = d.integer(0, len(shape) - 1) if "per_channel" in d.variant else None
        stored = symmetric(real, d.dtype, axis)
    return _added_to_input(d, d.emit([stored], FLOAT32))


def _added_to_input(d: Draw, weights: Tensor) -> Tensor:
    """Gives a model of constants something to do at run time."""
    x = d.holding(d.reals(weights.shape[-1:], -1, 1), FLOAT32)
    return d.apply("ADD", [x, weights], FLOAT32, schema.AddOptionsT())


def _fake_quant(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    options = schema.FakeQuantOptionsT(-d.uniform(0, 3), d.uniform(1, 3), d.pick([2, 4, 8, 8]))
    step = (options.max - options.min) / (2**options.numBits - 1)
    levels = np.append(x.value, options.min) / step
    require(np.abs(levels % 1 - 0.5).min() > 1e-3, "no ties in rounding")
    return d.emit([x], FLOAT32, options)


def _densify(d: Draw) -> Tensor:
    shape = d.shape(2, 4, most=16)
    rank, blocks = len(shape), {}
    if "blocks" in d.variant:
        blocks = {
            axis: d.integer(2, 3) for axis in sorted(d.shuffled(range(rank))[: d.integer(1, 2)])
        }
    real = d.reals([size * blocks.get(axis, 1) for axis, size in enumerate(shape)], -2, 2)
    dense = symmetric(real) if d.quantized else constant(real, Type(d.dtype))
    compressed = [level for level in range(rank) if level == rank - 1 or d.chance(0.3)]
    y = d.emit([sparse(d, dense, blocks, compressed, shuffle=d.chance(0.3))], dense.type)
    return _added_to_input(d, y if y.type == FLOAT32 else d.apply("DEQUANTIZE", [y], FLOAT32))


_WEIGHTS = ("float16", "int8_weights", "int8_weights_per_channel", "int4_weights_per_channel")
_SPARSE = [name + blocks for name in ("float32", "float16", "int8") for blocks in ("", "_blocks")]

KINDS = [
    Kind("CAST", _cast, _CASTS, recorded=5),
    Kind("BITCAST", _bitcast, [*_CASTS[:5], "uint16", "uint32"], recorded=2),
    Kind("ZEROS_LIKE", _zeros_like, [*FLOAT, *INTEGERS], recorded=2),
    Kind("QUANTIZE", _quantize, REALS, recorded=5),
    Kind("DEQUANTIZE", _dequantize, [*QUANTIZED, *_WEIGHTS], recorded=7),
    Kind("FAKE_QUANT", _fake_quant, FLOAT, recorded=2),
    Kind("DENSIFY", _densify, _SPARSE, resizable=False, recorded=6),
]
