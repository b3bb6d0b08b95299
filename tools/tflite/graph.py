"""A TFLite graph whose tensors carry their values."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = Sequence[int]


@dataclasses.dataclass(frozen=True)
class Type:
    """An element type and its quantization. Several scales lie along `axis`."""

    name: str
    scales: tuple[float, ...] = ()
    zero_point: int = 0
    axis: int = 0

    @classmethod
    def covering(cls, name: str, low: float, high: float) -> Self:
        """The finest quantization that holds zero and [low, high]. int16 has no zero point."""
        low, high = min(low, 0.0), max(high, 0.0)
        if name == "int16":
            return cls(name, (max(-low, high) / 32767,))
        scale = (high - low) / 255
        return cls(name, (scale,), np.iinfo(name).min - round(low / scale))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("int8" if self.name == "int4" else self.name)

    def steps(self, rank: int) -> Array:
        """The scales as the file holds them, shaped to broadcast."""
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return np.array(self.scales, np.float32).astype(np.float64).reshape(shape)

    def unrounded(self, real: Array) -> Array:
        """What a quantized tensor would store if it could store fractions."""
        limits = np.iinfo(self.dtype)
        stored = real / self.steps(real.ndim) + self.zero_point
        return np.asarray(np.clip(stored, limits.min, limits.max))

    def encode(self, real: Array) -> Array:
        return np.asarray(np.rint(self.unrounded(real)) if self.scales else real).astype(self.dtype)


FLOAT32, INT32, INT64, BOOL = Type("float32"), Type("int32"), Type("int64"), Type("bool")


@dataclasses.dataclass(frozen=True)
class Sparsity:
    """How the file holds a constant: its parameters in the schema, and the values kept."""

    parameters: Any
    values: Array


@dataclasses.dataclass(eq=False)
class Tensor:
    type: Type
    value: Array
    constant: bool = False
    variable: bool = False
    sparsity: Sparsity | None = None
    open_axes: tuple[int, ...] = ()

    @property
    def shape(self) -> list[int]:
        return list(self.value.shape)

    @property
    def rank(self) -> int:
        return self.value.ndim

    @property
    def real(self) -> Array:
        """The numbers that the stored values stand for."""
        if not self.type.scales:
            return self.value
        centered = self.value.astype(np.float64) - self.type.zero_point
        return np.asarray(centered * self.type.steps(self.rank))


@dataclasses.dataclass
class Node:
    """An operator. Its options are a table of the schema, or bytes if it is a custom one."""

    operator: str
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: Any = None
    intermediates: Sequence[Tensor] = ()
    # By the field of the options that holds each one's index.
    subgraphs: dict[str, "Graph"] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Graph:
    nodes: list[Node]
    outputs: list[Tensor]
    ports: Sequence[Tensor] = ()  # A subgraph's inputs, where their order matters.

    @property
    def computed(self) -> list[Tensor]:
        return [tensor for node in self.nodes for tensor in node.outputs]

    @property
    def operands(self) -> list[Tensor]:
        return list(dict.fromkeys([*self.ports, *(t for n in self.nodes for t in n.inputs if t)]))

    @property
    def inputs(self) -> list[Tensor]:
        """The operands that nothing else supplies, in order of first use."""
        computed = self.computed
        return [t for t in self.operands if not (t.constant or t.variable or t in computed)]

    @property
    def tensors(self) -> list[Tensor]:
        intermediates = [tensor for node in self.nodes for tensor in node.intermediates]
        return list(dict.fromkeys([*self.operands, *self.computed, *intermediates]))
