"""Every kind of case, and the drawing of answered cases from a kind."""

import dataclasses
import enum
import zlib

from tools.tflite import (
    conversions,
    custom,
    elementwise,
    flow,
    forms,
    images,
    indexing,
    litert,
    movement,
    products,
    recurrent,
    reductions,
)
from tools.tflite.builder import Layout, build
from tools.tflite.draw import Draw, Kind, require
from tools.tflite.graph import Array, Graph

_FAMILIES = (
    products,
    images,
    elementwise,
    conversions,
    reductions,
    movement,
    indexing,
    recurrent,
    flow,
    custom,
)
KINDS: list[Kind] = [kind for family in _FAMILIES for kind in family.KINDS]

_ATTEMPTS = 200


class Form(enum.Flag):
    PLAIN = 0
    SANDWICH = enum.auto()
    OPEN = enum.auto()


# Each lap through a kind's variants tries the next of these. A name says which ones applied.
_LAPS = (Form.PLAIN, Form.SANDWICH, Form.OPEN, Form.PLAIN, Form.SANDWICH | Form.OPEN)
_LAYOUTS = (*[Layout.USUAL] * 10, Layout.DEPRECATED_CODES, Layout.TRAILING_BUFFERS)


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    variant: str
    form: Form
    graph: Graph
    model: bytes
    inputs: list[Array]
    outputs: list[Array]
    tolerance: float | None


def draw_case(kind: Kind, index: int, seed: int) -> Case:
    """A case that depends on nothing but the arguments, so that a failure can be drawn again."""
    lap, position = divmod(index, len(kind.variants))
    variant, form = kind.variants[position], _LAPS[lap % len(_LAPS)]
    refusal = None
    for attempt in range(_ATTEMPTS):
        entropy = [seed, zlib.crc32(kind.operator.encode()), index, attempt]
        d = Draw(kind.operator, variant, entropy, rank=4 if Form.SANDWICH in form else None)
        try:
            return _answered(d, kind, form, index)
        except litert.Refused as error:
            refusal = error
    raise RuntimeError(f"no draw of {kind.operator}.{variant} succeeds: {refusal}")


def _answered(d: Draw, kind: Kind, wanted: Form, index: int) -> Case:
    outputs = kind.grow(d)
    graph = Graph(d.nodes, outputs if isinstance(outputs, list) else [outputs])
    require(graph.inputs, "an input")
    form = Form.OPEN if any(tensor.open_axes for tensor in graph.inputs) else Form.PLAIN
    if not form:
        if Form.SANDWICH in wanted and forms.sandwich(d, graph):
            form |= Form.SANDWICH
        if Form.OPEN in wanted and kind.resizable and forms.open_dimensions(d, graph):
            form |= Form.OPEN
    has_constants = any(tensor.constant for tensor in graph.operands)
    layout = d.pick(_LAYOUTS if has_constants else _LAYOUTS[:-1])

    model, inputs = build(graph, layout), [tensor.value for tensor in graph.inputs]
    answers = d.oracle(model, inputs) if d.oracle else litert.run(model, inputs, d.kernels)
    marks = [mark.name for mark in (*form, layout) if mark != Layout.USUAL]
    label = "_".join([d.variant, *map(str, marks)]).lower()
    name = f"{kind.operator}.{label}.{index}"
    return Case(name, d.variant, form, graph, model, inputs, answers, d.tolerance)
