"""The dimensions that a user leaves open, and inputs in which they have other sizes."""

import math
from collections.abc import Callable, Iterator, Mapping

import torch

from tarn.torch._call import Tensors

_CHANGES: tuple[Callable[[int], int], ...] = (
    lambda n: n + (n // 2 | 1),  # A long, odd step changes both quotients and remainders.
    lambda n: 2 * n,  # For modules that need sizes to divide, or to stay in proportion.
    lambda n: max(n // 2, 1),  # For those that take nothing longer.
)

# Sizes past a bound are tried only while that is cheap.
_MAX_TRIED_SIZE = 4097
_MAX_TRIED_ELEMENTS = 1 << 20

# For each name, the least and the greatest size that a trace assumed. The latter may be infinite.
Bounds = dict[str, tuple[float, float]]


class OpenDims:
    def __init__(self, given: Mapping[str, Mapping[int, str]], example: Tensors) -> None:
        self._example = example
        # For every input, the names of its open axes, which count from 0.
        self.axes: dict[str, dict[int, str]] = {name: {} for name in example}
        # The example's size for each name.
        self.sizes: dict[str, int] = {}
        if not isinstance(given, Mapping) or not all(
            isinstance(axes, Mapping) for axes in given.values()
        ):
            raise TypeError(f'open_dims must look like {{"x": {{0: "batch"}}}}, not {given!r}')
        for tensor, axes in given.items():
            if tensor not in example:
                raise ValueError(f"open_dims names {tensor!r}, but the inputs are {list(example)}")
            for axis, name in axes.items():
                self._open(tensor, axis, name)

    def _open(self, tensor: str, axis: int, name: str) -> None:
        shape = list(self._example[tensor].shape)
        where = f'open_dims: axis {axis!r} of "{tensor}"'
        if not isinstance(axis, int) or not -len(shape) <= axis < len(shape):
            raise ValueError(f"{where} does not exist; the shape is {shape}")
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f'{where} needs a name such as "batch", not {name!r}')
        if shape[axis] == 0:
            raise ValueError(f"{where} is empty in the example")
        if self.sizes.setdefault(name, shape[axis]) != shape[axis]:
            raise ValueError(
                f'{where} is {shape[axis]}, but "{name}" is {self.sizes[name]} elsewhere'
            )
        if self.axes[tensor].setdefault(axis % len(shape), name) != name:
            raise ValueError(f"{where} has two names")

    def other_sizes(self) -> Iterator[dict[str, int]]:
        """Sizes for all names, the most telling first. A module may refuse any of them."""
        for change in _CHANGES:
            sizes = {name: change(size) for name, size in self.sizes.items()}
            if sizes != self.sizes:
                yield sizes
        if len(self.sizes) > 1:
            for name, size in self.sizes.items():
                yield self.sizes | {name: size + 1}

    def sizes_past(self, bounds: Bounds) -> Iterator[dict[str, int]]:
        """Sizes just outside what was traced, where the module may take another branch."""
        budget = max(_MAX_TRIED_ELEMENTS, 4 * self._elements(self.sizes))
        for name, (least, greatest) in bounds.items():
            # The tracer assumes a size of 2 or more of its own accord.
            for size in (
                size for size in (least - 1, greatest + 1) if 2 <= size <= _MAX_TRIED_SIZE
            ):
                sizes = self.sizes | {name: int(size)}
                if self._elements(sizes) <= budget:
                    yield sizes

    def _elements(self, sizes: Mapping[str, int]) -> int:
        total = 0
        for tensor, value in self._example.items():
            axes = self.axes[tensor]
            total += math.prod(
                sizes[axes[i]] if i in axes else n for i, n in enumerate(value.shape)
            )
        return total

    def resized(self, sizes: Mapping[str, int]) -> Tensors:
        """The example, cut or repeated. Its values stay valid, be they tokens, masks or pixels."""
        inputs = {}
        for tensor, value in self._example.items():
            for axis, name in self.axes[tensor].items():
                positions = torch.arange(sizes[name], device=value.device) % value.shape[axis]
                value = value.index_select(axis, positions)
            inputs[tensor] = value
        return inputs
