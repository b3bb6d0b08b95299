"""Reductions, searches, normalizations and spectra: operators that work along axes."""

import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import litert
from tools.tflite.draw import (
    BYTES,
    FLOAT,
    INTEGERS,
    NUMBERS,
    REALS,
    Draw,
    Kind,
    constant,
    require,
    unknown,
    without,
)
from tools.tflite.graph import FLOAT32, INT32, Node, Shape, Tensor, Type


def _reduce(d: Draw) -> Tensor:
    product = d.operator == "REDUCE_PROD"
    x = d.data(d.shape(most=16 if product else 36), (-2, 2) if product else None)
    if d.dtype == "bool":  # Even odds would make nearly every result the same.
        x.value = (d.rng.random(x.shape) < 0.2) == (d.operator == "REDUCE_ANY")
    axes = [d.axis(x.rank) for _ in range(d.integer(1, min(x.rank, 3)))]
    if x.rank == 4 and d.chance(0.3):
        axes = [1, 2]
    inputs = [x, constant(axes[0] if len(axes) == 1 and d.chance() else axes)]
    options = schema.ReducerOptionsT(d.chance())
    if d.operator in ("REDUCE_MAX", "REDUCE_MIN"):
        return d.emit(inputs, x.type, options)
    y = d.calibrated(inputs, options)
    if product:
        d.tolerate_kernel_error()  # The kernel rounds after every factor.
    return y


def _distinct(d: Draw, shape: Shape) -> Tensor:
    """Values that stay apart when quantized."""
    size = math.prod(shape)
    values = d.rng.permutation(size).reshape(shape) - size // 3
    return d.holding(values / 8 if d.dtype in REALS else values)


def _arg_extremum(d: Draw) -> Tensor:
    x, result = _distinct(d, d.shape(most=36)), d.index_type()
    table = schema.ArgMaxOptionsT if d.operator == "ARG_MAX" else schema.ArgMinOptionsT
    axis = constant(np.full(d.pick([(), (1,)]), d.axis(x.rank)), d.index_type())
    return d.emit([x, axis], result, table(getattr(schema.TensorType, result.name.upper())))


def _top_k(d: Draw) -> list[Tensor]:
    x = _distinct(d, d.shape(most=24))
    k = constant(d.integer(1, x.shape[-1]))
    return d.add(Node(d.operator, [x, k], [unknown(x.type), unknown(INT32)]))


def _cumsum(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    options = schema.CumsumOptionsT(d.chance(), d.chance())
    return d.emit([x, constant(d.axis(x.rank))], x.type, options)


# The quantization that LiteRT demands of results.
_FIXED = {
    ("SOFTMAX", "int8"): Type("int8", (2**-8,), -128),
    ("SOFTMAX", "uint8"): Type("uint8", (2**-8,), 0),
    ("SOFTMAX", "int16"): Type("int16", (2**-15,), 0),
    ("LOG_SOFTMAX", "int8"): Type("int8", (2**-4,), 127),
    ("LOG_SOFTMAX", "uint8"): Type("uint8", (2**-4,), 255),
    ("L2_NORMALIZATION", "int8"): Type("int8", (2**-7,), 0),
    ("L2_NORMALIZATION", "uint8"): Type("uint8", (2**-7,), 128),
}


def _normalize(d: Draw) -> Tensor:
    x = d.data(d.shape(1, 4 if d.operator == "L2_NORMALIZATION" else 5, most=24))
    require(x.shape[-1] > 1 and x.real.any(axis=-1).all(), "rows to normalize")
    options = {
        "SOFTMAX": schema.SoftmaxOptionsT(d.pick([1.0, 1.0, 0.5, 2.0])),
        "L2_NORMALIZATION": schema.L2NormOptionsT(),
    }
    y = d.emit([x], _FIXED.get((d.operator, d.dtype), FLOAT32), options.get(d.operator))
    if d.dtype == "int16":
        d.tolerate_kernel_error()  # The exponential and the reciprocal come from tables.
    return y


def _local_response(d: Draw) -> Tensor:
    # The reference kernel leaves out the window's last channel, unlike this one and TensorFlow.
    d.kernels = litert.OPTIMIZED
    options = schema.LocalResponseNormalizationOptionsT(
        radius=d.integer(0, 4),
        bias=d.uniform(0.5, 2),
        alpha=d.uniform(0.05, 1),
        beta=d.pick([0.5, 0.75, 1.0]),
    )
    return d.emit([d.data([*d.integers(1, 2, 3), d.integer(1, 7)])], FLOAT32, options)


def _spectrum(d: Draw) -> Tensor:
    lengths = [d.pick([1, 1, 2, 4]), d.pick([2, 4, 8, 16])]
    # Signals are cut or padded to the lengths.
    signal = [max(1, length + d.pick([0, 0, -1, 2])) for length in lengths]
    x = d.data([*d.integers(1, 2, d.rank(2, 4) - 2), *signal])
    y = d.emit([x, constant(lengths)], Type("complex64"))
    if d.chance():
        y = d.apply("RESHAPE", [y, constant([-1, y.shape[-1]])], y.type)
    return d.apply(d.variant.removeprefix("float32_").upper(), [y], FLOAT32)


KINDS = [
    *(Kind(name, _reduce, NUMBERS, recorded=4) for name in ("MEAN", "SUM")),
    *(Kind(name, _reduce, NUMBERS) for name in ("REDUCE_MAX", "REDUCE_MIN")),
    Kind("REDUCE_PROD", _reduce, without(NUMBERS, "uint8")),
    *(Kind(name, _reduce, ["bool"], recorded=2) for name in ("REDUCE_ANY", "REDUCE_ALL")),
    *(Kind(name, _arg_extremum, [*FLOAT, *BYTES, "int32"]) for name in ("ARG_MAX", "ARG_MIN")),
    Kind("TOPK_V2", _top_k, NUMBERS),
    Kind("CUMSUM", _cumsum, [*FLOAT, *INTEGERS]),
    Kind("SOFTMAX", _normalize, REALS, recorded=4),
    *(Kind(name, _normalize, [*FLOAT, *BYTES]) for name in ("LOG_SOFTMAX", "L2_NORMALIZATION")),
    Kind("LOCAL_RESPONSE_NORMALIZATION", _local_response, FLOAT, recorded=2),
    Kind(
        "RFFT2D",
        _spectrum,
        [f"float32_{to}" for to in ("real", "imag", "complex_abs", "cast")],
        recorded=4,
    ),
]
