"""Reads a call of one of ATen's pools, whatever its rank and spelling, into one of two records.

Every pool in PyTorch ends in an operator of `OPERATORS`. Its arguments are read twice: while
tracing (_open_pools.py) and while writing ONNX (_translation.py). So an input here is either's
tensor, and a size is an integer or either's symbol for one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from tarn import Error


@dataclass(frozen=True)
class Pool:
    """The fields are the attributes of ai.tarn's Pooling, with one value for each axis."""

    mode: str
    kernel_shape: list[Any]
    strides: list[Any]
    pads: list[Any]
    dilations: list[Any]
    ceil_mode: bool
    divisor_override: int | None = None

    def span(self, axis: int) -> Any:
        return self.dilations[axis] * (self.kernel_shape[axis] - 1) + 1

    def output_size(self, axis: int, size: Any) -> Any:
        """Counts the windows along an axis. It never branches on `size`, which may be open."""
        stride, pad = self.strides[axis], self.pads[axis]
        # The furthest that a window may start, from the input's end.
        reach = pad - self.span(axis)
        if self.ceil_mode:
            reach = min(reach + stride - 1, -1)
        return (pad + size + reach + stride) // stride


@dataclass(frozen=True)
class AdaptivePool:
    mode: str
    output_size: list[Any]


# As a size of an adaptive pool, this keeps the axis as it is.
KEEP = -1


def _per_axis(value: Any, rank: int) -> list[Any]:
    values = list(value) if isinstance(value, Sequence) else [value]
    return values * rank if len(values) == 1 else values


def _max(
    rank: int,
    /,
    kernel_size: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Pool:
    window = _per_axis(kernel_size, rank)
    strides = _per_axis(() if stride is None else stride, rank) or window
    pads, dilations = _per_axis(padding, rank), _per_axis(dilation, rank)
    return Pool("max", window, strides, pads, dilations, ceil_mode)


def _average(
    rank: int,
    /,
    kernel_size: Any,
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Pool:
    return replace(
        _max(rank, kernel_size, stride, padding, ceil_mode=ceil_mode),
        mode="average" if count_include_pad else "average_exclude_pad",
        divisor_override=divisor_override,
    )


def _adaptive_max(rank: int, /, output_size: Any) -> AdaptivePool:
    return AdaptivePool("max", _per_axis(output_size, rank))


def _adaptive_average(rank: int, /, output_size: Any) -> AdaptivePool:
    return AdaptivePool("average", _per_axis(output_size, rank))


def _fractional(rank: int, /, *args: Any, **kwargs: Any) -> NoReturn:
    raise Error(
        f"FractionalMaxPool{rank}d (fractional_max_pool{rank}d) draws its regions at random, "
        f"which a model file cannot do. AdaptiveMaxPool{rank}d gives the same output size."
    )


@dataclass(frozen=True)
class Operator:
    rank: int
    reader: Callable[..., Pool | AdaptivePool]
    has_indices: bool = False

    def read(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[Any, Pool | AdaptivePool]:
        """Returns a call's input, and what is done to it."""
        options = dict(kwargs)
        x = args[0] if args else options.pop("input" if "input" in options else "self")
        return x, self.reader(self.rank, *args[1:], **options)


# By their names in torch.ops.aten.
OPERATORS = {
    name.format(rank): Operator(rank, reader, has_indices)
    for name, ranks, reader, has_indices in (
        ("max_pool{}d", (1, 2, 3), _max, False),
        ("max_pool{}d_with_indices", (1, 2, 3), _max, True),
        ("avg_pool{}d", (1, 2, 3), _average, False),
        ("adaptive_max_pool{}d", (1, 2, 3), _adaptive_max, True),
        ("adaptive_avg_pool{}d", (1, 2, 3), _adaptive_average, False),
        ("_adaptive_avg_pool{}d", (2, 3), _adaptive_average, False),
        ("fractional_max_pool{}d", (2, 3), _fractional, True),
    )
    for rank in ranks
}
