"""The random choices that make one case, and the graph that grows from them."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import litert
from tools.tflite.graph import FLOAT32, INT32, Array, Node, Shape, Tensor, Type

_T = TypeVar("_T")
Range: TypeAlias = tuple[float, float]

FLOAT = ("float32",)
BYTES = ("int8", "uint8")
QUANTIZED = (*BYTES, "int16")
INTEGERS = ("int32", "int64")
REALS = (*FLOAT, *QUANTIZED)
NUMBERS = (*REALS, *INTEGERS)
ALL_TYPES = (*NUMBERS, "bool")

_MOST_ELEMENTS = 48
# Floats are multiples of this, so that the recorded cases compress.
_GRID = 2.0**-10
# The one step that the test allows and half a step of rounding, less a margin for float32.
_HARMLESS_STEPS = 1.4


def require(condition: object, what: str) -> None:
    if not condition:
        raise litert.Refused(f"the case needs {what}")


class Draw:
    """Runs each node as it is added, so that later choices can look at shapes and values.

    A variant's name starts with the type of its data. int8, uint8 and int16 are quantized
    unless the name also has the word "plain".
    """

    def __init__(self, operator: str, variant: str, seed: Sequence[int], rank: int | None) -> None:
        self.operator = operator
        self.variant = variant
        self.dtype = variant.partition("_")[0]
        self.quantized = self.dtype in QUANTIZED and "plain" not in variant
        self.rng = np.random.default_rng(seed)
        self.nodes: list[Node] = []
        self.kernels = litert.REFERENCE
        self.tolerance: float | None = None
        # Takes the place of a plain run where LiteRT's answers are missing or partly undefined.
        self.oracle: Callable[[bytes, list[Array]], list[Array]] | None = None
        self._wanted_rank = rank

    # Choices.

    def integer(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def integers(self, low: int, high: int, count: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def uniform(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def chance(self, probability: float = 0.5) -> bool:
        return self.uniform(0, 1) < probability

    def pick(self, choices: Sequence[_T]) -> _T:
        return choices[self.integer(0, len(choices) - 1)]

    def shuffled(self, items: Sequence[_T]) -> list[_T]:
        return [items[index] for index in self.rng.permutation(len(items))]

    def rank(self, low: int = 1, high: int = 5) -> int:
        if self._wanted_rank and low <= self._wanted_rank <= high:
            return self._wanted_rank
        return self.integer(low, high)

    def shape(self, low_rank: int = 1, high_rank: int = 5, most: int = _MOST_ELEMENTS) -> list[int]:
        rank = self.rank(low_rank, high_rank)
        shape = self.integers(2, 4 + 8 // max(rank, 1), rank)
        while math.prod(shape) > most:
            axis = self.integer(0, rank - 1)
            shape[axis] -= shape[axis] > 2 or (shape[axis] == 2 and self.chance(0.3))
        return shape

    def broadcastable(self, shape: Shape) -> list[int]:
        if self.chance(0.3):
            return list(shape)
        first = self.pick([0, self.integer(0, len(shape))])
        return [1 if self.chance(0.35) else size for size in shape[first:]]

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def activation(self) -> int:
        name = self.pick(["NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"])
        return int(getattr(schema.ActivationFunctionType, name))

    def padding(self) -> int:
        return int(self.pick([schema.Padding.SAME, schema.Padding.VALID]))

    def index_type(self) -> Type:
        return Type(self.pick(INTEGERS))

    # Operands.

    def reals(self, shape: Shape, low: float, high: float) -> Array:
        return np.asarray(np.rint(self.rng.uniform(low, high, shape) / _GRID) * _GRID)

    def type_for(self, low: float, high: float) -> Type:
        """The variant's type. Uneven room at the two ends scatters the zero points."""
        if not self.quantized:
            return Type(self.dtype)
        room = 0.15 * (high - low)
        require(room > 1e-3, "values that differ")
        below, above = (room * self.uniform(0, 1) for _ in range(2))
        return Type.covering(self.dtype, low - below, high + above)

    def holding(self, real: Array, type: Type | None = None, constant: bool = False) -> Tensor:
        type = type or self.type_for(min(real.min(), 0), max(real.max(), 0))
        return Tensor(type, type.encode(real), constant)

    def data(self, shape: Shape, span: Range | None = None, constant: bool = False) -> Tensor:
        """Random values of the variant's type."""
        if self.dtype == "bool":
            return self.holding(self.rng.integers(0, 2, shape), Type("bool"), constant)
        if self.dtype == "float32" or self.quantized:
            low, high = span or (-self.uniform(1, 4), self.uniform(1, 4))
            return self.holding(self.reals(shape, low, high), self.type_for(low, high), constant)
        low, high = span or (max(np.iinfo(self.dtype).min, -50), 50)
        values = self.rng.integers(math.ceil(low), math.floor(high), shape, endpoint=True)
        return self.holding(values, Type(self.dtype), constant)

    def operand(self, shape: Shape, span: Range | None = None) -> Tensor:
        """Data that may be a constant."""
        return self.data(shape, span, constant=self.chance(0.4))

    def like(self, x: Tensor, shape: Shape) -> Tensor:
        """An operand that is quantized as `x` is."""
        if not x.type.scales:
            return self.operand(shape)
        limits = np.iinfo(x.type.dtype)
        stored = self.rng.integers(limits.min, limits.max, shape, x.type.dtype, endpoint=True)
        return Tensor(x.type, np.asarray(stored), constant=self.chance(0.4))

    def indices(self, values: Any, type: Type = INT32) -> Tensor:
        """Integers that decide no shape, and so may be given at run time."""
        return self.holding(np.asarray(values), type, constant=self.chance())

    def optional(self, last_input: Tensor) -> list[Tensor | None]:
        """The input, or either way of leaving it out."""
        if self.chance(0.7):
            return [last_input]
        return [None] if self.chance() else []

    # Nodes.

    def add(self, node: Node) -> list[Tensor]:
        for tensor, value in zip(node.outputs, litert.run_node(node, self.kernels), strict=True):
            require(value.size and np.isfinite(value).all(), "finite results")
            tensor.value = value
        self.nodes.append(node)
        return node.outputs

    def apply(
        self, operator: str, inputs: Sequence[Tensor | None], result: Type, options: Any = None
    ) -> Tensor:
        return self.add(Node(operator, list(inputs), [unknown(result)], options))[0]

    def emit(self, inputs: Sequence[Tensor | None], result: Type, options: Any = None) -> Tensor:
        """Applies the operator that the case is about."""
        return self.apply(self.operator, inputs, result, options)

    def calibrated(self, inputs: Sequence[Tensor | None], options: Any = None) -> Tensor:
        """Like `emit`, with a result of the variant's type that fits what a float run gives."""
        if not self.quantized:
            return self.emit(inputs, Type(self.dtype), options)
        node = Node(self.operator, list(inputs), [unknown(FLOAT32)], options)
        (real,) = litert.run_in_float(node, self.kernels)
        require(real.size and np.isfinite(real).all(), "finite results")
        low, high = min(float(real.min()), 0), max(float(real.max()), 0)
        require(high - low > 0.1, "results well above the operands' rounding")
        return self.emit(inputs, self.type_for(low, high), options)

    def tolerate_kernel_error(self) -> None:
        """Measures LiteRT's quantized result for the last node against its own float kernel.

        If a correctly rounded answer could be over a step from LiteRT's, the case gets the
        tolerance that admits every answer within a step of the true one.
        """
        if not self.quantized:
            return
        node = self.nodes[-1]
        (real,), (result,) = litert.run_in_float(node, self.kernels), node.outputs
        error = np.abs(result.type.unrounded(real) - result.value).max()
        if error > _HARMLESS_STEPS:
            self.tolerance = math.floor(error) + 1


def constant(values: Any, type: Type = INT32) -> Tensor:
    return Tensor(type, type.encode(np.asarray(values)), constant=True)


def unknown(type: Type) -> Tensor:
    """A result that has yet to be computed."""
    return Tensor(type, np.zeros((), type.dtype))


def without(types: Sequence[str], *unwanted: str) -> list[str]:
    return [name for name in types if name not in unwanted]


@dataclasses.dataclass(frozen=True)
class Kind:
    """The cases of one operator. `grow` adds nodes to a draw and returns the model's outputs."""

    operator: str
    grow: Callable[[Draw], Tensor | list[Tensor]]
    variants: Sequence[str]
    # Whether a model still makes sense with inputs of other sizes.
    resizable: bool = True
    # How many cases are recorded.
    recorded: int = 3
