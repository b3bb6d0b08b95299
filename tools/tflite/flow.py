"""Cases whose branches, trips or sizes depend on the data."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite.draw import FLOAT, INTEGERS, Draw, Kind, constant, unknown
from tools.tflite.graph import BOOL, FLOAT32, INT32, INT64, Graph, Node, Tensor


def _ports(operands: list[Tensor]) -> list[Tensor]:
    return [Tensor(tensor.type, tensor.value) for tensor in operands]


def _subgraph(d: Draw, ports: list[Tensor], results: list[Tensor]) -> Graph:
    """Takes the nodes that the draw has so far."""
    graph, d.nodes = Graph(d.nodes, results, ports), []
    return graph


def _if(d: Draw) -> Tensor:
    x = d.data(d.shape(most=12))
    operands = [x, d.operand(x.shape)]
    arms = {}
    for field, operator in (("thenSubgraphIndex", "SUB"), ("elseSubgraphIndex", "MUL")):
        ports = _ports(operands)
        arms[field] = _subgraph(d, ports, [d.apply(operator, ports, x.type)])
    condition = d.holding(np.array([d.chance()]), BOOL)
    result = Tensor(x.type, x.value)
    node = Node("IF", [condition, *operands], [result], schema.IfOptionsT(), subgraphs=arms)
    return d.add(node)[0]


def _while(d: Draw) -> list[Tensor]:
    """Counts down, and meanwhile adds to a tensor or makes it longer."""
    state = [d.holding(np.array(d.integer(0, 4)), INT32), d.data(d.shape(1, 3, most=8))]
    count, x = ports = _ports(state)
    condition = _subgraph(d, ports, [d.apply("GREATER", [count, constant(0)], BOOL)])

    count, x = ports = _ports(state)
    step = d.data(x.shape, constant=True)
    if "growing" in d.variant:
        after = d.apply("CONCATENATION", [x, step], x.type, schema.ConcatenationOptionsT(0))
    else:
        after = d.apply("ADD", [x, step], x.type)
    body = _subgraph(d, ports, [d.apply("SUB", [count, constant(1)], INT32), after])
    subgraphs = {"condSubgraphIndex": condition, "bodySubgraphIndex": body}
    options = schema.WhileOptionsT()
    return d.add(Node("WHILE", [*state], _ports(state), options, subgraphs=subgraphs))


def _counted(result: Tensor) -> Tensor:
    result.open_axes = (0,)
    return result


def _where(d: Draw) -> Tensor:
    return _counted(d.emit([d.data(d.shape(1, 4, most=24), (-1, 1))], INT64))


def _unique(d: Draw) -> list[Tensor]:
    x = d.holding(d.rng.integers(-3, 4, d.integer(1, 12)))
    index = d.index_type()
    options = schema.UniqueOptionsT(getattr(schema.TensorType, index.name.upper()))
    values, places = d.add(Node("UNIQUE", [x], [unknown(x.type), unknown(index)], options))
    return [_counted(values), places]


def _suppression(d: Draw) -> list[Tensor]:
    count = d.integer(2, 12)
    corners = d.reals((count, 2), 0, 1)
    boxes = d.holding(np.hstack([corners, corners + d.reals((count, 2), 0.5, 1)]))
    scores = d.holding(d.rng.permutation(count) / 16)
    settings = [d.uniform(0.2, 0.6), d.pick([-1, 0.125]), *[0] * d.operator.endswith("V5")]
    inputs = [boxes, scores, constant(d.integer(1, 8)), *(constant(x, FLOAT32) for x in settings)]
    types = [INT32, FLOAT32, INT32] if d.operator.endswith("V5") else [INT32, INT32]
    return d.add(Node(d.operator, [*inputs], [unknown(type) for type in types]))


KINDS = [
    Kind("IF", _if, [*FLOAT, "int32"], resizable=False),
    Kind("WHILE", _while, [*FLOAT, "int32", "float32_growing"], resizable=False, recorded=4),
    Kind("WHERE", _where, ["bool", *FLOAT, *INTEGERS]),
    Kind("UNIQUE", _unique, [*FLOAT, *INTEGERS, "int8_plain"]),
    Kind("NON_MAX_SUPPRESSION_V4", _suppression, FLOAT, resizable=False),
    Kind("NON_MAX_SUPPRESSION_V5", _suppression, FLOAT, resizable=False),
]
