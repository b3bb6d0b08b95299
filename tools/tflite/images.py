"""Pools, resizing, and moves between space, depth and batch."""

import fractions

from ai_edge_litert import schema_py_generated as schema

from tools.tflite import forms
from tools.tflite.draw import FLOAT, NUMBERS, REALS, Draw, Kind, constant, require, without
from tools.tflite.graph import INT32, Graph, Tensor
from tools.tflite.products import window


def _pool(d: Draw) -> Tensor:
    w = window(d)
    x = d.data([d.integer(1, 2), *w.image, d.integer(1, 3)])
    options = schema.Pool2DOptionsT(
        **w.options(),
        filterHeight=w.kernel[0],
        filterWidth=w.kernel[1],
        fusedActivationFunction=d.activation(),
    )
    return d.emit([x], x.type, options)


def _require_clear_neighbours(old: int, new: int, corners: bool, centers: bool) -> None:
    """A sample on the border of two pixels is only well defined if float32 holds the ratio."""
    inset = corners and new > 1
    ratio, half = fractions.Fraction(old - inset, new - inset), fractions.Fraction(1, 2)
    if ratio.denominator.bit_count() > 1:
        samples = [(i + half * centers) * ratio + half * corners for i in range(new)]
        require(all(s == 0 or s.denominator > 1 for s in samples), "no ties between pixels")


def _resize(d: Draw) -> Tensor:
    x = d.data([d.integer(1, 2), *d.integers(1, 4, 2), d.integer(1, 3)])
    corners, centers = d.pick([(False, False), (True, False), (False, True)])
    if "computed" in d.variant:
        shape = d.apply("SHAPE", [x], INT32, schema.ShapeOptionsT(schema.TensorType.INT32))
        bounds = [constant([1]), constant([3]), constant([1])]
        old = d.apply("STRIDED_SLICE", [shape, *bounds], INT32, schema.StridedSliceOptionsT())
        size = d.apply("MUL", [old, constant(d.integers(1, 2, 2))], INT32, schema.MulOptionsT())
    else:
        size = constant(d.integers(1, 6, 2))
    if d.operator == "RESIZE_BILINEAR":
        y = d.emit([x, size], x.type, schema.ResizeBilinearOptionsT(corners, centers))
        d.tolerate_kernel_error()  # The integer kernels hold the ratio of the sizes in 10 bits.
    else:
        for before, after in zip(x.shape[1:3], size.value.tolist(), strict=True):
            _require_clear_neighbours(before, after, corners, centers)
        y = d.emit([x, size], x.type, schema.ResizeNearestNeighborOptionsT(corners, centers))
    if "computed" in d.variant:
        require(forms.open_axes(d, Graph(d.nodes, [y]), (1, 2)), "an open height and width")
    return y


def _space_to_depth(d: Draw) -> Tensor:
    block = d.pick([1, 2, 2, 2, 3])
    batch, height, width, channels = d.integers(1, 2, 4)
    if d.operator == "SPACE_TO_DEPTH":
        x = d.data([batch, height * block, width * block, channels])
        return d.emit([x], x.type, schema.SpaceToDepthOptionsT(block))
    x = d.data([batch, height, width, channels * block * block])
    return d.emit([x], x.type, schema.DepthToSpaceOptionsT(block))


def _space_to_batch(d: Draw) -> Tensor:
    batch, channels = d.integers(1, 2, 2)
    blocks, margins, image, tiles = [], [], [], []
    for _ in range(d.rank(3, 4) - 2):
        blocks.append(d.integer(1, 3))
        margins.append(d.integers(0, blocks[-1] - 1, 2))
        tiles.append(d.integer(1, 3))
        image.append(blocks[-1] * tiles[-1] - sum(margins[-1]))
        if d.operator == "BATCH_TO_SPACE_ND":
            batch *= blocks[-1]
    require(min(image) > 0, "pixels between the margins")
    x = d.data([batch, *(image if d.operator == "SPACE_TO_BATCH_ND" else tiles), channels])
    return d.emit([x, constant(blocks), constant(margins)], x.type)


_RESIZES = (*REALS, "float32_computed")

KINDS = [
    Kind("AVERAGE_POOL_2D", _pool, REALS, recorded=4),
    Kind("MAX_POOL_2D", _pool, REALS, recorded=4),
    Kind("L2_POOL_2D", _pool, FLOAT),
    Kind("RESIZE_BILINEAR", _resize, _RESIZES, recorded=5),
    Kind("RESIZE_NEAREST_NEIGHBOR", _resize, _RESIZES, recorded=5),
    Kind("SPACE_TO_DEPTH", _space_to_depth, without(NUMBERS, "int16")),
    Kind("DEPTH_TO_SPACE", _space_to_depth, without(NUMBERS, "int16")),
    Kind("SPACE_TO_BATCH_ND", _space_to_batch, NUMBERS),
    Kind("BATCH_TO_SPACE_ND", _space_to_batch, NUMBERS),
]
