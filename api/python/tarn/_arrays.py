"""From whatever a caller has to the dense, aligned, native-endian arrays that the engine reads.

NumPy makes float64 and int64 unless it is told otherwise, so another width is converted. Any other
difference, such as integers for floats, more likely means the wrong data, and is refused.
"""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tarn._errors import Error

Array: TypeAlias = NDArray[Any]

# By the engine's name for an element type, the type that callers see. NumPy has no bfloat16.
DTYPES: dict[str, np.dtype[Any]] = {
    "bf16": np.dtype(np.float32),
    "bool": np.dtype(np.bool_),
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}
# The type of the arrays that the engine sees.
STORAGE: dict[str, np.dtype[Any]] = DTYPES | {"bf16": np.dtype(np.uint16)}

_KINDS = {"f": "float", "i": "integer", "u": "integer", "b": "bool"}


def is_bfloat16(value: Any) -> bool:
    """Whether it is a tensor of PyTorch's bfloat16, or an array of ml_dtypes'."""
    dtype = getattr(value, "dtype", None)
    if isinstance(dtype, np.dtype):
        return dtype.kind == "V" and dtype.name == "bfloat16"
    return dtype is not None and str(dtype) == "torch.bfloat16"


def as_array(value: Any) -> Array:
    """An array of one of NumPy's own types: a view, if that is possible."""
    tensor_type: Any = getattr(sys.modules.get("torch"), "Tensor", ())
    try:
        if isinstance(value, tensor_type):
            value = value.detach().resolve_neg()
            value = (value.float() if is_bfloat16(value) else value).numpy()
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"cannot be read as an array: {error}") from error
    return array.astype(np.float32) if is_bfloat16(array) else array


def to_engine(value: Any, element: str) -> Array:
    """`value` as the engine stores the type `element`. It is copied only if it must be."""
    array, dtype = as_array(value), DTYPES[element]
    if array.dtype != dtype:
        # Python's own numbers have no type that their owner chose: [0, 1] may well be floats.
        is_plain = isinstance(value, int | list | tuple | range)
        fits = is_plain and (array.size == 0 or (array.dtype.kind in "iu" and dtype.kind == "f"))
        if not fits and _KINDS.get(array.dtype.kind) != _KINDS[dtype.kind]:
            given = type(value).__name__ if array.dtype == object else array.dtype.name
            raise Error(f"expected {_name(element)}, and {given} is not converted to that")
        array = _cast(array, element)
    if element == "bf16":
        return _round_to_bfloat16(array)
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def widen_bfloat16(bits: Array) -> Array:
    wide = bits.astype(np.uint32)
    wide <<= np.uint32(16)
    return wide.view(np.float32)


def _name(element: str) -> str:
    return "bfloat16" if element == "bf16" else DTYPES[element].name


def _cast(array: Array, element: str) -> Array:
    dtype = DTYPES[element]
    with np.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
    if array.size == 0 or np.can_cast(array.dtype, dtype):
        return result
    if dtype.kind == "f":
        _refuse_overflow(array, result, element)
    else:
        limits = np.iinfo(dtype)
        for extreme in (int(array.min()), int(array.max())):
            if not limits.min <= extreme <= limits.max:
                raise _cannot_hold(array, array == array.dtype.type(extreme), element)
    return result


def _round_to_bfloat16(array: Array) -> Array:
    """To the nearest, ties to even."""
    bits = array.ravel().view(np.uint32)
    rounded = (bits + (0x7FFF + (bits >> 16 & 1))) >> 16
    quiet_nan = bits >> 16 | 0x40
    result = np.where(np.isnan(array.ravel()), quiet_nan, rounded).astype(np.uint16)
    result = result.reshape(array.shape)
    _refuse_overflow(array, widen_bfloat16(result), "bf16")
    return result


def _refuse_overflow(array: Array, result: Array, element: str) -> None:
    infinite = np.isinf(result)
    if infinite.any() and (lost := infinite & np.isfinite(array)).any():
        raise _cannot_hold(array, lost, element)


def _cannot_hold(array: Array, lost: Array, element: str) -> Error:
    index = int(np.argmax(lost))
    return Error(f"element {index} is {array.flat[index]}, which {_name(element)} cannot hold")
