"""Keeps dimensions open through pools while a module is traced.

ATen's own pools close them. Most take sizes as plain integers, so that a size read from a tensor
becomes the example's, and ceil mode decides from the example whether the last window counts.
`KeepPoolsOpen` swaps such calls for two operators that do neither. They exist only to be traced
and translated, so they have shapes but no kernels.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import is_concrete_int, statically_known_true
from torch.overrides import TorchFunctionMode, redispatch_function

from tarn import Error
from tarn.torch._pools import KEEP, OPERATORS, AdaptivePool, Pool

_LIBRARY = torch.library.Library("tarn", "DEF")
_LIBRARY.define(
    "pool(Tensor x, str mode, int[] kernel_shape, int[] strides, int[] pads, int[] dilations, "
    "bool ceil_mode, int? divisor_override) -> (Tensor, Tensor)"
)
_LIBRARY.define("adaptive_pool(Tensor x, str mode, SymInt[] output_size) -> (Tensor, Tensor)")


def _values_and_indices(x: torch.Tensor, sizes: list[Any]) -> tuple[torch.Tensor, torch.Tensor]:
    shape = [*x.shape[: -len(sizes)], *sizes]
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


@torch.library.register_fake("tarn::pool", lib=_LIBRARY)
def _pool_shapes(x: torch.Tensor, *options: Any) -> tuple[torch.Tensor, torch.Tensor]:
    pool = Pool(*options)
    sizes = x.shape[-len(pool.kernel_shape) :]
    return _values_and_indices(x, [pool.output_size(*axis) for axis in enumerate(sizes)])


@torch.library.register_fake("tarn::adaptive_pool", lib=_LIBRARY)
def _adaptive_pool_shapes(
    x: torch.Tensor, mode: str, output_size: list[Any]
) -> tuple[torch.Tensor, torch.Tensor]:
    axes = zip(x.shape[-len(output_size) :], output_size, strict=True)
    return _values_and_indices(x, [old if _same(new, KEEP) else new for old, new in axes])


def _same(a: Any, b: Any) -> bool:
    """Whether two sizes are always equal. `==` would bind the trace to the example's answer."""
    return bool(statically_known_true(a == b))


def _any_open(sizes: Sequence[Any]) -> bool:
    return any(isinstance(size, torch.SymInt) and not is_concrete_int(size) for size in sizes)


def _as_adaptive(pool: Pool, sizes: Sequence[Any]) -> AdaptivePool | None:
    """Reads a window as large as its axes, as in `avg_pool2d(x, x.shape[2:])`."""
    if pool.divisor_override is not None:
        return None
    output_size = []
    for axis, size in enumerate(sizes):
        if not (_same(pool.pads[axis], 0) and _same(pool.dilations[axis], 1)):
            return None
        if _same(pool.kernel_shape[axis], size):
            output_size.append(1)
        elif _same(pool.kernel_shape[axis], 1) and _same(pool.strides[axis], 1):
            output_size.append(KEEP)
        else:
            return None
    return AdaptivePool("max" if pool.mode == "max" else "average", output_size)


def _trace(x: torch.Tensor, pool: Pool | AdaptivePool, rank: int) -> Any:
    """Returns values and indices, or None where ATen's own operator does as well."""
    sizes = x.shape[-rank:]
    if isinstance(pool, AdaptivePool):
        if not _any_open([*sizes, *pool.output_size]):
            return None
        axes = zip(sizes, pool.output_size, strict=True)
        output_size = [KEEP if _same(old, new) else new for old, new in axes]
        return torch.ops.tarn.adaptive_pool(x, pool.mode, output_size)
    if _any_open(pool.kernel_shape) and (adaptive := _as_adaptive(pool, sizes)):
        return torch.ops.tarn.adaptive_pool(x, adaptive.mode, adaptive.output_size)
    for option, value in vars(pool).items():
        if _any_open(value if isinstance(value, list) else [value]):
            raise Error(
                f"a pool computes its {option} from an open dimension, which a model file cannot "
                "do. Close that dimension, or use an adaptive pool."
            )
    if not _any_open(sizes):
        return None
    return torch.ops.tarn.pool(x, *vars(pool).values())


class KeepPoolsOpen(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "").removesuffix(".default")
        if getattr(func, "__module__", None) == "torch.nn.functional":
            # These are written in Python, and a mode sees the calls within only if it asks to.
            if "pool" in name or name == "interpolate":
                with self:
                    return redispatch_function(func, types, args, kwargs)
        elif operator := OPERATORS.get(name):
            x, pool = operator.read(args, kwargs)
            outputs = _trace(x, pool, operator.rank)
            if outputs is not None:
                return outputs if operator.has_indices else outputs[0]
        return func(*args, **kwargs)
