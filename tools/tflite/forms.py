"""Changes that apply to the graph of any operator. Each says whether it found a place to."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.tflite import litert
from tools.tflite.builder import build
from tools.tflite.draw import Draw, constant
from tools.tflite.graph import FLOAT32, Graph, Node, Tensor


def _identity(source: Tensor, target: Tensor) -> Node:
    if source.type != FLOAT32:
        options = schema.Pool2DOptionsT(strideW=1, strideH=1, filterWidth=1, filterHeight=1)
        return Node("MAX_POOL_2D", [source], [target], options)
    channels = source.shape[3]
    weights = constant(np.eye(channels)[:, None, None, :], FLOAT32)
    inputs: list[Tensor | None] = [source, weights, constant(np.zeros(channels), FLOAT32)]
    return Node("CONV_2D", inputs, [target], schema.Conv2DOptionsT(strideW=1, strideH=1))


def _is_image(tensor: Tensor) -> bool:
    return tensor.rank == 4 and (tensor.type == FLOAT32 or len(tensor.type.scales) == 1)


def sandwich(d: Draw, graph: Graph) -> bool:
    """Puts exact identities around the graph, next to which Tarn orders the axes differently."""
    before = [tensor for tensor in graph.inputs if _is_image(tensor)]
    after = [tensor for tensor in graph.outputs if _is_image(tensor)]
    # Other operands stay as they are at times, so that the two orders meet.
    before = before[:1] + [tensor for tensor in before[1:] if d.chance()]
    if before and after:
        before, after = d.pick([(before, after), (before, after), (before, []), ([], after)])
    graph.nodes[:0] = [_identity(Tensor(t.type, t.value), t) for t in before]
    copies = {tensor: Tensor(tensor.type, tensor.value) for tensor in after}
    graph.nodes += [_identity(tensor, copy) for tensor, copy in copies.items()]
    graph.outputs = [copies.get(tensor, tensor) for tensor in graph.outputs]
    return bool(before or after)


def open_dimensions(d: Draw, graph: Graph) -> bool:
    """Leaves the batch open, or the height and width."""
    first = graph.inputs[0] if graph.inputs else None
    if not first or not first.rank:
        return False
    return open_axes(d, graph, (1, 2) if first.rank == 4 and d.chance() else (0,))


def open_axes(d: Draw, graph: Graph, axes: tuple[int, ...]) -> bool:
    """Opens axes of the first input, and of the inputs that agree with it there.

    A run with larger inputs shows whether the graph allows that, and which other sizes follow.
    """
    first = graph.inputs[0]
    if any(first.shape[axis] == 1 for axis in axes):
        return False
    larger = []
    for tensor in graph.inputs:
        if tensor.rank == first.rank:
            tensor.open_axes = tuple(a for a in axes if tensor.shape[a] == first.shape[a])
        repeats = [3 if axis in tensor.open_axes else 1 for axis in range(tensor.rank)]
        larger.append(np.tile(tensor.value, repeats))
    try:
        results = litert.run(build(Graph(graph.nodes, graph.computed)), larger, d.kernels)
    except litert.Refused:
        for tensor in graph.inputs:
            tensor.open_axes = ()
        return False
    for tensor, result in zip(graph.computed, results, strict=True):
        tensor.open_axes = tuple(a for a, n in enumerate(tensor.shape) if n != result.shape[a])
    return True
