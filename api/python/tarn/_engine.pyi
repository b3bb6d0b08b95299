"""The native module. Its source is in api/python/native."""

from collections.abc import Mapping, Sequence
from typing import Any, NewType, TypeAlias, TypedDict

from numpy.typing import NDArray

Model = NewType("Model", object)
Plan = NewType("Plan", object)
Runner = NewType("Runner", object)

# A name, an element type as the engine spells it ("f32"), and a shape.
Tensor: TypeAlias = tuple[str, str, tuple[int | str | None, ...] | None]
StaticTensor: TypeAlias = tuple[str, str, tuple[int, ...]]
# Sizes of named dimensions; inputs' shapes; inputs' values as (element type, shape, bytes).
Bindings: TypeAlias = tuple[
    Mapping[str, int], Mapping[str, Sequence[int]], Mapping[str, tuple[str, Sequence[int], bytes]]
]

class Description(TypedDict):
    inputs: tuple[Tensor, ...]
    optional_inputs: tuple[Tensor, ...]  # Those that have defaults.
    refused_inputs: tuple[tuple[str, str], ...]  # Listed by the file; why each cannot be given.
    outputs: tuple[Tensor, ...]
    metadata: tuple[tuple[str, str], ...]
    labels: tuple[str, ...]
    warnings: tuple[str, ...]
    # A scale and a zero point, by name.
    input_quantization: tuple[tuple[str, tuple[float, int]], ...]
    output_quantization: tuple[tuple[str, tuple[float, int]], ...]
    weight_bytes: int

VERSION: str
MAX_RANK: int
MAX_THREADS: int
# The value of a larger input cannot decide a shape.
MAX_BOUND_ELEMENTS: int

def load(
    source: bytes, is_path: bool, outputs: Sequence[str], limits: Mapping[str, float], signature: str, /
) -> Model: ...
def build(
    operator: str, parameters: dict[str, Any], inputs: Sequence[tuple[str, Sequence[int]]], /
) -> Model:
    """A model of one node, whose inputs are named "0", "1" and so on."""

def describe(model: Model, /) -> Description: ...
def infer(model: Model, bindings: Bindings, /) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """All tensors, and the outputs."""

def save(
    model: Model,
    path: bytes,
    bindings: Bindings,
    pack: bool,
    fp16_weights: bool,
    metadata: Mapping[str, str],
    labels: Sequence[str],
    /,
) -> None: ...
def serialize(model: Model, /) -> bytes: ...
def make_plan(
    model: Model, bindings: Bindings, /
) -> tuple[Plan, tuple[StaticTensor, ...], tuple[bool, ...], float, float]:
    """The plan, its outputs, whether it holds each input's value, and a run's flops and bytes."""

def new_runner(threads: int, /) -> Runner: ...
def run(
    runner: Runner, plan: Plan, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], /
) -> None:
    """Takes dense, aligned arrays of the plan's types. A runner serves one call at a time."""

def cancel(runner: Runner, /) -> None:
    """Stops its run before the next step. The runner is of no more use."""
