"""Rewrites ai.tarn pools as ONNX's own wherever those mean the same, so that others run the file.

The same means: by ONNX's text at the file's opset, for every size that an open axis may take.
"""

from dataclasses import replace
from typing import Any

from onnxscript import ir

from tarn.torch._pools import KEEP, Pool
from tarn.torch._translation import DOMAIN

_AVERAGE_TYPES = (ir.DataType.FLOAT, ir.DataType.DOUBLE, ir.DataType.FLOAT16)
_MAX_TYPES = (*_AVERAGE_TYPES, ir.DataType.INT8, ir.DataType.UINT8)

# An operator of ONNX, and its attributes.
_Plain = tuple[str, dict[str, Any]]
# The input's spatial sizes, with None for open ones.
_Sizes = list[int | None]


def prefer_plain_onnx(model: ir.Model) -> None:
    nodes = [node for node in model.graph.all_nodes() if node.domain == DOMAIN]
    for node in nodes:
        if len(node.outputs) == 2:
            indices = node.outputs[1]
            if indices.uses() or indices.is_graph_output():
                continue
            node.resize_outputs(1)
        if plain := _plain_form(node):
            node.domain, node.op_type, node.version = "", plain[0], None
            node.attributes.clear()
            for attribute in ir.convenience.convert_attributes(plain[1]):
                node.attributes.add(attribute)
    if all(node.domain != DOMAIN for node in nodes):
        model.opset_imports.pop(DOMAIN, None)


def _plain_form(node: ir.Node) -> _Plain | None:
    attributes = {name: attribute.value for name, attribute in node.attributes.items()}
    x, mode = node.inputs[0], attributes["mode"]
    has_batch = x.shape is not None and len(x.shape) == attributes["spatial_rank"] + 2
    types = _MAX_TYPES if mode == "max" else _AVERAGE_TYPES
    if not has_batch or x.dtype not in types or len(node.inputs) > 1:
        return None
    sizes = [size if isinstance(size, int) else None for size in x.shape[2:]]
    if node.op_type == "Pooling":
        del attributes["spatial_rank"]
        return _windowed(Pool(**attributes), sizes)
    if set(attributes["output_size"]) == {1} and x.dtype in _AVERAGE_TYPES:
        return "GlobalMaxPool" if mode == "max" else "GlobalAveragePool", {}
    return _adaptive(mode, attributes["output_size"], sizes)


def _windowed(pool: Pool, sizes: _Sizes) -> _Plain | None:
    if pool.divisor_override is not None:
        return None
    floored = replace(pool, ceil_mode=False)
    if all(_never_differ(pool, floored, *axis) for axis in enumerate(sizes)):
        pool = floored
    counts_pads = pool.mode == "average" and any(pool.pads)
    # ONNX does not say whether the overhang counts as padding, and runtimes differ.
    if pool.ceil_mode and (counts_pads or any(_may_drop(pool, *axis) for axis in enumerate(sizes))):
        return None
    window = {
        "kernel_shape": list(pool.kernel_shape),
        "strides": list(pool.strides),
        "pads": list(pool.pads) * 2,
        "ceil_mode": int(pool.ceil_mode),
    }
    if pool.mode == "max":
        return "MaxPool", window | {"dilations": list(pool.dilations)}
    return "AveragePool", window | {"count_include_pad": int(counts_pads)}


def _cases(pool: Pool, axis: int, size: int | None) -> range:
    """The sizes to try. How windows meet the input's end repeats with the stride."""
    if size is not None:
        return range(size, size + 1)
    return range(pool.span(axis), pool.span(axis) + pool.strides[axis])


def _never_differ(a: Pool, b: Pool, axis: int, size: int | None) -> bool:
    return all(a.output_size(axis, n) == b.output_size(axis, n) for n in _cases(a, axis, size))


def _may_drop(pool: Pool, axis: int, size: int | None) -> bool:
    """Whether PyTorch drops a last window, which ONNX keeps before opset 22."""
    slack = 2 * pool.pads[axis] - pool.span(axis)
    return any(
        (pool.output_size(axis, n) - 1) * pool.strides[axis] < n + slack
        for n in _cases(pool, axis, size)
    )


def _adaptive(mode: str, output_size: list[int], sizes: _Sizes) -> _Plain | None:
    axes = [_regular_windows(*axis) for axis in zip(sizes, output_size, strict=True)]
    regular = [axis for axis in axes if axis is not None]
    if len(regular) < len(axes):
        return None
    windows, strides = (list(values) for values in zip(*regular, strict=True))
    rank = len(sizes)
    return _windowed(Pool(mode, windows, strides, [0] * rank, [1] * rank, False), sizes)


def _regular_windows(size: int | None, count: int) -> tuple[int, int] | None:
    """The length and stride of an adaptive pool's windows, if they all have the same."""
    if count == KEEP:
        return 1, 1
    if size is None or not 0 < count <= size:
        return None
    stride = size // count
    length = size - (count - 1) * stride
    for j in range(count):
        start, end = j * size // count, -(-(j + 1) * size // count)
        if (start, end) != (j * stride, j * stride + length):
            return None
    return length, stride
