"""Tells PyTorch's ONNX exporter how to write pools.

Every pool becomes an ai.tarn node here, since those can say all that PyTorch can. Once the graph
is whole, _plain_onnx.py turns those that need not be into ONNX's own.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from onnx.defs import OpSchema
from onnxscript import ir, values
from onnxscript import opset18 as op

from tarn import Error
from tarn.torch._pools import OPERATORS, AdaptivePool, Operator, Pool

DOMAIN = "ai.tarn"
_OPSET = values.Opset(DOMAIN, 1)

_ATTRIBUTE_TYPES = {
    str: OpSchema.AttrType.STRING,
    int: OpSchema.AttrType.INT,
    list: OpSchema.AttrType.INTS,
}


def _tarn_node(name: str, inputs: Sequence[ir.Value], **attributes: Any) -> list[ir.Value]:
    """Adds a node to the graph being written. A max pool gives indices too."""
    attributes = {key: value for key, value in attributes.items() if value is not None}
    takes = [OpSchema.FormalParameter("x", "T"), OpSchema.FormalParameter("size", "I")]
    gives = [OpSchema.FormalParameter("y", "T"), OpSchema.FormalParameter("indices", "I")]
    schema = OpSchema(
        name,
        DOMAIN,
        _OPSET.version,
        inputs=takes[: len(inputs)],
        outputs=gives if attributes["mode"] == "max" else gives[:1],
        type_constraints=[
            ("T", [f"tensor({inputs[0].dtype.name.lower()})"], ""),
            ("I", ["tensor(int64)"], ""),
        ],
        attributes=[
            OpSchema.Attribute(key, _ATTRIBUTE_TYPES[type(value)], "")
            for key, value in attributes.items()
        ],
    )
    outputs = values.Op(_OPSET, name, schema)(*inputs, **attributes)
    return list(outputs) if isinstance(outputs, Sequence) else [outputs]


def _vector(sizes: Sequence[Any]) -> ir.Value:
    """Joins integers and scalars of the graph into one i64 vector."""
    parts = [
        op.Constant(value_ints=[size]) if isinstance(size, int) else op.Reshape(size, [1])
        for size in sizes
    ]
    return op.Concat(*parts, axis=0)


def _write(x: ir.Value, pool: Pool | AdaptivePool) -> list[ir.Value]:
    """Returns the values and, for a max pool, the indices."""
    if pool.mode == "max" and x.dtype in (ir.DataType.INT16, ir.DataType.INT32):
        # Tarn pools no such integers, but f64 holds them all.
        wide = op.Cast(x, to=ir.DataType.DOUBLE)
        wide.dtype = ir.DataType.DOUBLE
        y, indices = _write(wide, pool)
        return [op.Cast(y, to=x.dtype), indices]
    if x.dtype == ir.DataType.INT64:
        raise Error("Tarn has no pools of int64 tensors; convert the tensor to a float first")

    if isinstance(pool, Pool):
        attributes = vars(pool) | {"ceil_mode": int(pool.ceil_mode)}
        return _tarn_node("Pooling", [x], **attributes, spatial_rank=len(pool.kernel_shape))
    is_fixed = all(isinstance(size, int) for size in pool.output_size)
    return _tarn_node(
        "AdaptivePooling",
        [x] if is_fixed else [x, _vector(pool.output_size)],
        mode=pool.mode,
        rule="exact",
        output_size=pool.output_size if is_fixed else None,
        spatial_rank=len(pool.output_size),
    )


def _aten_pool(operator: Operator) -> Callable[..., Any]:
    def translate(*args: Any, **kwargs: Any) -> Any:
        outputs = _write(*operator.read(args, kwargs))
        return outputs if operator.has_indices else outputs[0]

    return translate


def _open_pool(x: ir.Value, *options: Any) -> list[ir.Value]:
    return _write(x, Pool(*options))


def _open_adaptive_pool(x: ir.Value, *options: Any) -> list[ir.Value]:
    return _write(x, AdaptivePool(*options))


def _unpool(x: ir.Value, indices: ir.Value, output_size: Sequence[Any], *unused: Any) -> ir.Value:
    """Scatters each plane by itself, as PyTorch's indices count. ONNX's MaxUnpool does not."""
    leading = len(x.shape) - len(output_size)
    shape = op.Concat(op.Shape(x, end=leading), _vector(output_size), axis=0)
    zeros = op.Expand(op.Constant(value=ir.tensor(0, dtype=x.dtype)), shape)
    planes = [op.Flatten(tensor, axis=leading) for tensor in (zeros, indices, x)]
    return op.Reshape(op.ScatterElements(*planes, axis=1), shape, allowzero=1)


def table() -> dict[Any, Callable[..., Any]]:
    """The `custom_translation_table` of `torch.onnx.export`."""
    aten = torch.ops.aten
    return {
        **{getattr(aten, name).default: _aten_pool(pool) for name, pool in OPERATORS.items()},
        aten.max_unpool2d.default: _unpool,
        aten.max_unpool3d.default: _unpool,
        torch.ops.tarn.pool.default: _open_pool,
        torch.ops.tarn.adaptive_pool.default: _open_adaptive_pool,
    }
