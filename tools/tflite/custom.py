"""Composites, and the custom operators that published models use."""

import itertools
import math
import struct

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from tools.tflite import litert
from tools.tflite.draw import FLOAT, Draw, Kind, constant, require
from tools.tflite.graph import FLOAT32, Array, Graph, Node, Shape, Tensor

# The padding in LiteRT's C structs, which is numbered differently from the schema's.
_SAME, _VALID = 1, 2


def _composite(d: Draw) -> Tensor:
    x = d.data(d.shape(most=24))
    operands = [x, d.operand(d.broadcastable(x.shape))]
    a, b = (Tensor(tensor.type, tensor.value) for tensor in operands)
    difference = d.apply("SUB", [a, b], FLOAT32, schema.SubOptionsT())
    gain = d.data(x.shape[-1:], constant=True)
    scaled = d.apply("MUL", [difference, gain], FLOAT32, schema.MulOptionsT())
    results = [d.apply("TANH", [scaled], FLOAT32)]
    body, d.nodes = Graph(d.nodes, results), []
    options = schema.StableHLOCompositeOptionsT(
        name="test.squashed_difference", compositeAttributes=list(flexbuffers.Dumps({"unused": 1}))
    )
    result = Tensor(FLOAT32, results[0].value)
    subgraphs = {"decompositionSubgraphIndex": body}
    return d.add(Node(d.operator, [*operands], [result], options, subgraphs=subgraphs))[0]


def _blank(shape: Shape) -> Tensor:
    return Tensor(FLOAT32, np.zeros(shape, np.float32))


def _struct(*fields: int) -> bytes:
    """MediaPipe's options are the bytes of a C struct."""
    return struct.pack(f"<{len(fields)}i", *fields)


def _transpose_bias(d: Draw) -> Tensor:
    d.kernels = litert.XNNPACK  # The only place where LiteRT has this operator.
    padding, strides = d.pick([_SAME, _VALID]), d.integers(1, 2, 2)
    kernel = [stride + d.integer(0, 2) for stride in strides]
    x, channels = d.data([d.integer(1, 2), *d.integers(1, 3, 3)]), d.integer(1, 3)
    image = [
        size * stride + (k - stride if padding == _VALID else 0)
        for size, stride, k in zip(x.shape[1:3], strides, kernel, strict=True)
    ]
    w = d.data([channels, *kernel, x.shape[3]], (-1, 1), constant=True)
    b, y = d.data([channels], constant=True), _blank([x.shape[0], *image, channels])
    d.nodes.append(Node(d.operator, [x, w, b], [y], _struct(padding, *reversed(strides))))
    return y


def _pool_and_unpool(d: Draw) -> Tensor:
    """Implementations encode the indices differently, so they never leave the model.

    XNNPACK, which alone has these operators, cannot run such a model. NumPy answers instead.
    """
    height, width = d.pick([(2, 2), (2, 2), (2, 3), (3, 2), (3, 3)])
    small = d.integers(1, 2, 4)
    large = [small[0], small[1] * height, small[2] * width, small[3]]
    x = d.holding(d.rng.permutation(math.prod(large)).reshape(large) / 16 - 1)
    maxima, indices, updates, unpooled = _blank(small), _blank(small), d.data(small), _blank(large)
    for n, row, column, channel in np.ndindex(*small):
        rows = range(row * height, (row + 1) * height)
        columns = range(column * width, (column + 1) * width)
        winner = max(itertools.product([n], rows, columns, [channel]), key=lambda at: x.value[at])
        maxima.value[n, row, column, channel] = x.value[winner]
        unpooled.value[winner] = updates.value[n, row, column, channel]

    # The strides, the window, no activation, and room for padding that a kernel works out.
    options = _struct(d.pick([_SAME, _VALID]), width, height, width, height, 0, 0, 0, 0, 0)
    d.nodes.append(Node("MaxPoolingWithArgmax2D", [x], [maxima, indices], options))
    if d.operator == "MaxUnpooling2D":
        d.nodes.append(Node(d.operator, [updates, indices], [unpooled], options))
    y = d.nodes[-1].outputs[0]
    d.oracle = lambda model, inputs: [y.value]
    return y


def _overlaps(encodings: Array, anchors: Array, scales: Array) -> Array:
    """The intersection over union of every two decoded boxes."""
    offsets = encodings / scales
    centers = anchors[:, :2] + offsets[:, :2] * anchors[:, 2:]
    sizes = anchors[:, 2:] * np.exp(offsets[:, 2:])
    low, high = centers - sizes / 2, centers + sizes / 2
    sides = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    shared, areas = sides.clip(0).prod(axis=2), sizes.prod(axis=1)
    return np.asarray(shared / (areas[:, None] + areas - shared))


def _detection(d: Draw) -> list[Tensor]:
    boxes, classes, regular = d.integer(4, 8), d.integer(1, 3), "regular" in d.variant
    columns = classes + d.chance()  # The first of them may be the background.
    scales = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
    per_box, overlap = d.integer(1, classes), d.uniform(0.2, 0.6)
    options = {
        **scales,
        "max_detections": d.integer(2, 6),
        "max_classes_per_detection": per_box,
        "detections_per_class": d.integer(1, 4),
        "use_regular_nms": regular,
        "nms_score_threshold": d.integer(4, 28) / 32 + 1 / 64,
        "nms_iou_threshold": overlap,
        "num_classes": classes,
    }
    encodings = d.data([1, boxes, 4], (-2, 2))
    # Scores differ from each other and from the threshold, even as bytes.
    scores = d.holding(d.rng.permutation(32)[: boxes * columns].reshape(1, boxes, columns) / 32)
    places = np.hstack([d.reals([boxes, 2], 0.3, 0.7), d.reals([boxes, 2], 0.3, 0.6)])
    anchors = constant(places, d.type_for(0, 1))
    overlaps = _overlaps(encodings.real[0], anchors.real, np.array(list(scales.values())))
    require(np.abs(overlaps - overlap).min() > 1e-3, "no overlap at the threshold")

    def with_undefined_rows_zeroed(model: bytes, inputs: list[Array]) -> list[Array]:
        *lists, count = litert.run(model, inputs, d.kernels)
        for rows in lists:
            rows[0, int(count[0]) * (1 if regular else per_box) :] = 0
        return [*lists, count]

    d.oracle = with_undefined_rows_zeroed
    rows = int(options["max_detections"]) * per_box
    outputs = [_blank([1, rows, 4]), _blank([1, rows]), _blank([1, rows]), _blank([1])]
    encoded = bytes(flexbuffers.Dumps(options))
    d.nodes.append(Node(d.operator, [encodings, scores, anchors], outputs, encoded))
    return outputs


_DETECTIONS = [f"{name}_{nms}" for name in ("float32", "uint8") for nms in ("fast", "regular")]

KINDS = [
    Kind("STABLEHLO_COMPOSITE", _composite, FLOAT, resizable=False, recorded=2),
    Kind("Convolution2DTransposeBias", _transpose_bias, FLOAT, resizable=False),
    Kind("MaxPoolingWithArgmax2D", _pool_and_unpool, FLOAT, resizable=False, recorded=2),
    Kind("MaxUnpooling2D", _pool_and_unpool, FLOAT, resizable=False, recorded=2),
    Kind("TFLite_Detection_PostProcess", _detection, _DETECTIONS, resizable=False, recorded=6),
]
