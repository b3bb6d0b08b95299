"""The pooling operators, eagerly on arrays. docs/pooling.md defines their parameters.

    y = tarn.pooling.pool(x, 3, strides=2, pads=1)
    y, where = tarn.pooling.adaptive_pool(x, (7, 7), rule="exact", indices="plane")

A call plans a model of one node, and so runs the kernel that a network would. Plans are cached.
The names in `__all__` are public.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from tarn import _engine
from tarn._arrays import DTYPES, Array, as_array, is_bfloat16, to_engine
from tarn._errors import Error, within
from tarn._plans import Runners

__all__ = ["adaptive_pool", "adaptive_pool_backward", "max_unpool", "pool", "pool_backward"]

# One value for all axes, or one for each.
_Sizes: TypeAlias = int | Sequence[int]
# None or -1 keeps an axis.
_OutputSize: TypeAlias = int | Sequence[int | None]
_Indices: TypeAlias = Literal["plane", "tensor", "tensor_column_major"]


class _SharedParameters(TypedDict, total=False):
    spatial_rank: int
    format: Literal["channels_first", "channels_last"]
    zero_point: int
    p: float


class _PoolParameters(_SharedParameters, total=False):
    mode: Literal["max", "average", "average_exclude_pad", "lp", "signed_lp"]
    strides: _Sizes | None
    dilations: _Sizes | None
    pads: _Sizes | None
    padding: Literal["explicit", "valid", "same_upper", "same_lower", "same_torch"]
    ceil_mode: bool
    divisor_override: int | None
    strict: bool


class _AdaptiveParameters(_SharedParameters, total=False):
    mode: Literal["max", "average", "lp"]
    rule: Literal["stride_window", "exact"]


@overload
def pool(
    x: ArrayLike, window: _Sizes, *, indices: None = None, **parameters: Unpack[_PoolParameters]
) -> Array: ...
@overload
def pool(
    x: ArrayLike, window: _Sizes, *, indices: _Indices, **parameters: Unpack[_PoolParameters]
) -> tuple[Array, Array]: ...
def pool(
    x: ArrayLike,
    window: _Sizes,
    *,
    indices: _Indices | None = None,
    **parameters: Unpack[_PoolParameters],
) -> Array | tuple[Array, Array]:
    """One value from each position of a sliding window; with `indices`, also where maxima lie.

    The parameters are mode ("max"), strides (the window), dilations, pads, padding, ceil_mode,
    divisor_override, p, zero_point, strict, format and spatial_rank. The last is by default the
    length of `window`, or for a lone number all axes but two.
    """
    _check_names("pool", parameters, _PoolParameters)
    return _forward("Pooling", x, "window", {**parameters, "window": window, "indices": indices})


@overload
def adaptive_pool(
    x: ArrayLike,
    output_size: _OutputSize,
    *,
    indices: None = None,
    **parameters: Unpack[_AdaptiveParameters],
) -> Array: ...
@overload
def adaptive_pool(
    x: ArrayLike,
    output_size: _OutputSize,
    *,
    indices: _Indices,
    **parameters: Unpack[_AdaptiveParameters],
) -> tuple[Array, Array]: ...
def adaptive_pool(
    x: ArrayLike,
    output_size: _OutputSize,
    *,
    indices: _Indices | None = None,
    **parameters: Unpack[_AdaptiveParameters],
) -> Array | tuple[Array, Array]:
    """A pool that is told the size of its output. None in `output_size` keeps an axis.

    The parameters are mode ("max"), rule, p, zero_point, format and spatial_rank. The rule is
    MegEngine's "stride_window" by default; PyTorch's is "exact".
    """
    _check_names("adaptive_pool", parameters, _AdaptiveParameters)
    fields = {**parameters, "output_size": output_size, "indices": indices}
    return _forward("AdaptivePooling", x, "output_size", fields)


def pool_backward(
    x: ArrayLike,
    dy: ArrayLike,
    window: _Sizes,
    *,
    indices: ArrayLike | None = None,
    **parameters: Unpack[_PoolParameters],
) -> Array:
    """The gradient of a max or average `pool`. Its "plane" indices spare finding maxima again."""
    _check_names("pool_backward", parameters, _PoolParameters)
    return _backward("PoolingBackward", x, dy, indices, {**parameters, "window": window})


def adaptive_pool_backward(
    x: ArrayLike,
    dy: ArrayLike,
    *,
    indices: ArrayLike | None = None,
    **parameters: Unpack[_AdaptiveParameters],
) -> Array:
    """The same for `adaptive_pool`, whose output size is that of `dy`."""
    _check_names("adaptive_pool_backward", parameters, _AdaptiveParameters)
    return _backward("AdaptivePoolingBackward", x, dy, indices, dict(parameters))


def max_unpool(
    x: ArrayLike,
    indices: ArrayLike,
    window: _Sizes,
    *,
    strides: _Sizes | None = None,
    pads: _Sizes | None = None,
    output_shape: Sequence[int] | None = None,
) -> Array:
    """ONNX's partial inverse of a max pool, from that pool's "tensor" indices."""
    operands = [_data(x), _operand("indices", indices, "i64")]
    if output_shape is not None:
        operands.append(_operand("output_shape", output_shape, "i64"))
    fields = {"window": window, "strides": strides, "pads": pads}
    return _apply("MaxUnpool", x, operands, {**fields, "has_output_shape": len(operands) == 3})[0]


# An element type, and an array as the engine stores that type.
_Operand: TypeAlias = tuple[str, Array]

_ELEMENTS = {dtype: element for element, dtype in DTYPES.items() if element != "bf16"}
_LISTS = {"window", "strides", "dilations", "pads", "output_size", "divisor_override"}
# Pools have static shapes, so any runner will do, and they share one arena.
_IDLE_RUNNERS: list["_engine.Runner"] = []


def _check_names(function: str, parameters: Any, known: Any) -> None:
    if unknown := parameters.keys() - known.__optional_keys__:
        raise TypeError(f"{function}() got an unexpected keyword argument {min(unknown)!r}")


def _forward(name: str, x: Any, sizes: str, fields: dict[str, Any]) -> Array | tuple[Array, Array]:
    data = _data(x)
    fields.setdefault("spatial_rank", _spatial_rank(data[1], fields[sizes]))
    y, *indices = _apply(name, x, [data], fields)
    return (y, indices[0]) if indices else y


def _backward(name: str, x: Any, dy: Any, indices: Any, fields: dict[str, Any]) -> Array:
    element, array = _data(x)
    fields.setdefault("spatial_rank", _spatial_rank(array, fields.get("window")))
    operands = [(element, array), _operand("dy", dy, element)]
    if indices is not None:
        fields["indices"] = "plane"
        operands.append(_operand("indices", indices, "i64"))
    return _apply(name, x, operands, fields)[0]


def _spatial_rank(x: Array, sizes: Any) -> int:
    return len(sizes) if _is_list(sizes) else max(x.ndim - 2, 1)


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0


def _data(x: Any) -> _Operand:
    """The operand that decides the element type."""
    if is_bfloat16(x):
        return _operand("x", x, "bf16")
    array = as_array(x)
    if isinstance(x, list | tuple) and array.dtype.kind == "i":
        array = array.astype(np.float64)
    element = _ELEMENTS.get(array.dtype) or _ELEMENTS.get(array.dtype.newbyteorder())
    if element is None:
        raise Error(f"x: an array of {array.dtype} cannot be pooled")
    return _operand("x", array, element)


def _operand(name: str, value: Any, element: str) -> _Operand:
    try:
        return element, to_engine(value, element)
    except Error as error:
        raise within(name, error) from None


def _apply(name: str, x: Any, operands: list[_Operand], fields: dict[str, Any]) -> list[Array]:
    frozen = tuple(
        (key, _integers(value) if key in _LISTS else value)
        for key, value in fields.items()
        if value is not None
    )
    runners = _runners(name, frozen, tuple((element, array.shape) for element, array in operands))
    outputs = runners.run([array for _, array in operands])
    if isinstance(x, np.ndarray) and is_bfloat16(x):
        outputs[0] = outputs[0].astype(x.dtype)
    return outputs


def _integers(value: Any) -> tuple[int, ...]:
    values = value if _is_list(value) else [value]
    return tuple(-1 if item is None else operator.index(item) for item in values)


@functools.lru_cache(maxsize=64)
def _runners(
    name: str, fields: tuple[tuple[str, Any], ...], inputs: tuple[tuple[str, tuple[int, ...]], ...]
) -> Runners:
    return Runners(_engine.build(name, dict(fields), inputs), max_plans=2, idle=_IDLE_RUNNERS)
