"""Functions of one element, and of the elements that broadcasting pairs."""

import functools

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import (
    ALL_TYPES,
    BYTES,
    FLOAT,
    INTEGERS,
    NUMBERS,
    REALS,
    Draw,
    Kind,
    Range,
    require,
)
from tools.tflite.graph import BOOL, Tensor, Type

_POSITIVE = (0.25, 6.0)
_WIDE = (-7.0, 8.0)
_SIGNED = (*FLOAT, "int8", "int16")


def _unary(d: Draw, span: Range | None) -> Tensor:
    options = None
    if d.operator == "LEAKY_RELU":
        options = schema.LeakyReluOptionsT(d.pick([0.01, 0.2, 0.5, 1.5]))
    elif d.operator == "GELU":
        options = schema.GeluOptionsT(d.chance())
    y = d.calibrated([d.data(d.shape(most=24), span)], options)
    if d.dtype == "int16" and d.operator in ("EXP", "GELU", "LOG", "RSQRT"):
        d.tolerate_kernel_error()  # The kernel interpolates in a table of 513 values.
    return y


def _squash(d: Draw) -> Tensor:
    """LOGISTIC and TANH, whose results have a fixed quantization."""
    x = d.data(d.shape(most=24), (-d.uniform(2, 6), d.uniform(2, 6)))
    if not d.quantized:
        return d.emit([x], x.type)
    if d.dtype == "int16":
        y = d.emit([x], Type("int16", (2**-15,)))
        d.tolerate_kernel_error()  # The kernel interpolates in a table of 256 values.
        return y
    lowest = int(np.iinfo(d.dtype).min)
    scale, zero_point = (2**-8, lowest) if d.operator == "LOGISTIC" else (2**-7, lowest + 128)
    return d.emit([x], Type(d.dtype, (scale,), zero_point))


def _stepwise(d: Draw) -> Tensor:
    """Quarters are exact, so ties and zeros have one right answer."""
    x = d.holding(d.rng.integers(-14, 15, d.shape(most=24)) / 4)
    return d.emit([x], x.type)


def _pair(d: Draw, left: Range | None = None, right: Range | None = None) -> list[Tensor]:
    """Two operands that broadcast, of which at most one is a constant."""
    shape = d.shape(most=24)
    shapes = [shape if d.chance(0.8) else d.broadcastable(shape), d.broadcastable(shape)]
    swapped = d.chance(0.3)
    pair = [d.data(shapes[swapped], left), d.data(shapes[not swapped], right)]
    pair[not swapped].constant = d.chance(0.4)
    return pair


def _dividend_and_divisor(d: Draw) -> list[Tensor]:
    a, b = _pair(d, right=(1, 4) if d.quantized or d.dtype == "float32" else (1, 9))
    return [a, d.holding(b.real * d.rng.choice([-1, 1], b.shape), constant=b.constant)]


def _arithmetic(d: Draw) -> Tensor:
    options = getattr(schema, f"{d.operator.title()}OptionsT")(d.activation())
    if d.operator in ("ADD", "SUB") and d.dtype == "int16":
        options.potScaleInt16 = False
    return d.calibrated(_dividend_and_divisor(d) if d.operator == "DIV" else _pair(d), options)


def _floor_division(d: Draw) -> Tensor:
    a, b = _dividend_and_divisor(d)
    if d.dtype == "float32":
        require(np.abs((a.value / b.value + 0.5) % 1 - 0.5).min() > 1e-3, "no whole quotients")
    return d.calibrated([a, b])


def _binary(d: Draw) -> Tensor:
    return d.calibrated(_pair(d))


def _extremum(d: Draw) -> Tensor:
    a, b = _pair(d)
    b.type = a.type  # The kernel compares the stored values.
    return d.emit([a, b], a.type)


def _power(d: Draw) -> Tensor:
    if d.dtype == "int32":
        return d.calibrated(_pair(d, (-5, 5), (0, 5)))
    if d.chance():
        return d.calibrated(_pair(d, (0.25, 3), (-2, 2)))
    base, exponent = _pair(d, right=(0, 3))
    exponent.value = np.asarray(np.rint(exponent.value))
    return d.calibrated([base, exponent])


def _shift(d: Draw) -> Tensor:
    return d.calibrated(_pair(d, right=(0, 7)))


def _same_shapes(d: Draw) -> Tensor:
    shape, count = d.shape(most=24), d.integer(2, 4) if d.operator == "ADD_N" else 2
    return d.calibrated([d.data(shape), *(d.operand(shape) for _ in range(count - 1))])


def _prelu(d: Draw) -> Tensor:
    x = d.data(d.shape(1, 4, most=24))
    return d.calibrated([x, d.data(d.broadcastable(x.shape), (-0.5, 1), d.chance(0.8))])


def _comparison(d: Draw) -> Tensor:
    """Operands take few values, so that many are equal, and the others are far apart."""
    a, b = _pair(d, (-2, 2), (-2, 2))
    left, right = np.rint(a.real), np.rint(b.real)
    if d.quantized and d.operator not in ("EQUAL", "NOT_EQUAL") and d.chance():
        right = right.clip(max=1) + 0.5  # Equality between two scales is a matter of rounding.
    else:
        b.type = a.type
    a.value, b.value = a.type.encode(np.asarray(left)), b.type.encode(np.asarray(right))
    return d.emit([a, b], BOOL)


def _select(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    if d.operator == "SELECT":
        # A condition of rank 1 picks along the first axis.
        shapes = [d.pick([x.shape, x.shape, x.shape[:1], []]), x.shape]
    else:
        shapes = [d.broadcastable(x.shape), d.broadcastable(x.shape)]
    condition = d.indices(d.rng.integers(0, 2, shapes[0]), BOOL)
    return d.emit([condition, *d.shuffled([x, d.like(x, shapes[1])])], x.type)


_UNARY: dict[str, tuple[tuple[str, ...], Range | None]] = {
    "RELU": (REALS, None),
    "RELU6": (REALS, _WIDE),
    "RELU_N1_TO_1": ((*FLOAT, *BYTES), None),
    "RELU_0_TO_1": ((*FLOAT, *BYTES), (-1, 2)),
    "LEAKY_RELU": (REALS, None),
    "ELU": ((*FLOAT, "int8"), None),
    "GELU": (REALS, None),
    "HARD_SWISH": ((*FLOAT, *BYTES), (-4, 5)),
    "ABS": ((*_SIGNED, "int32"), None),
    "NEG": ((*FLOAT, *INTEGERS), None),
    "SQUARE": (FLOAT, None),
    "SQRT": (_SIGNED, _POSITIVE),
    "RSQRT": (_SIGNED, _POSITIVE),
    "EXP": (_SIGNED, (-3, 2)),
    "LOG": (_SIGNED, _POSITIVE),
    "SIN": (FLOAT, _WIDE),
    "COS": (FLOAT, _WIDE),
    "LOGICAL_NOT": (("bool",), None),
}
_ORDERED = (*FLOAT, *BYTES, *INTEGERS)
_PLAIN = ("int8_plain", "int16_plain", "int32")
_BITS = (*_PLAIN, "uint8_plain", "uint16", "uint32")

KINDS = [
    *(
        Kind(name, functools.partial(_unary, span=span), types, recorded=min(len(types), 3))
        for name, (types, span) in _UNARY.items()
    ),
    *(Kind(name, _squash, REALS, recorded=4) for name in ("LOGISTIC", "TANH")),
    *(Kind(name, _stepwise, FLOAT, recorded=1) for name in ("FLOOR", "CEIL", "ROUND")),
    Kind("SIGN", _stepwise, [*FLOAT, "int32"], recorded=2),
    *(Kind(name, _arithmetic, NUMBERS, recorded=5) for name in ("ADD", "SUB", "MUL")),
    Kind("DIV", _arithmetic, [*REALS, "int32"], recorded=4),
    Kind("FLOOR_DIV", _floor_division, [*FLOAT, *_PLAIN]),
    Kind("FLOOR_MOD", _floor_division, [*FLOAT, *_PLAIN, "int64"]),
    Kind("SQUARED_DIFFERENCE", _binary, [*FLOAT, "int8", "int32"]),
    *(Kind(name, _extremum, NUMBERS) for name in ("MAXIMUM", "MINIMUM")),
    Kind("POW", _power, [*FLOAT, "int32"]),
    Kind("ADD_N", _same_shapes, [*FLOAT, "int32"], resizable=False, recorded=2),
    Kind("ATAN2", _same_shapes, FLOAT, resizable=False, recorded=2),
    Kind("PRELU", _prelu, [*FLOAT, *BYTES]),
    *(Kind(name, _comparison, [*_ORDERED, "bool"]) for name in ("EQUAL", "NOT_EQUAL")),
    *(
        Kind(name, _comparison, _ORDERED, recorded=2)
        for name in ("LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    ),
    *(Kind(name, _binary, ["bool"], recorded=1) for name in ("LOGICAL_AND", "LOGICAL_OR")),
    Kind("BITWISE_XOR", _binary, _BITS, recorded=2),
    Kind("RIGHT_SHIFT", _shift, _BITS),
    Kind("SELECT", _select, ALL_TYPES, resizable=False),
    Kind("SELECT_V2", _select, ALL_TYPES),
]
