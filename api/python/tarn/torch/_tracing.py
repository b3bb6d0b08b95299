"""Takes a call of a module through PyTorch's exporter, to an ONNX model in memory."""

import importlib
import io
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stderr, suppress
from typing import Any

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, NameFixPass
from onnxscript import ir
from torch.fx.experimental.symbolic_shapes import is_concrete_int

from tarn import Error
from tarn.torch import _translation
from tarn.torch._call import Call, Tensors, state_kept
from tarn.torch._open_dims import Bounds, OpenDims
from tarn.torch._open_pools import KeepPoolsOpen
from tarn.torch._plain_onnx import prefer_plain_onnx

_OPSET = 20


class _Flat(torch.nn.Module):
    """What the exporter sees: tensors in, tensors out."""

    def __init__(self, call: Call, dims: OpenDims) -> None:
        super().__init__()
        self.module = call.module
        self.training = False
        self._call = call
        self._dims = dims

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        sizes: dict[str, Any] = {}
        for tensor, axes in zip(tensors, self._dims.axes.values(), strict=True):
            for axis, name in axes.items():
                # Tells the tracer that axes of one name are equal.
                torch._check(sizes.setdefault(name, tensor.shape[axis]) == tensor.shape[axis])
        with KeepPoolsOpen() if sizes else nullcontext():
            return tuple(tensor for _, tensor in self._call(tensors))


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns, logs and prints about its own workings, even when it succeeds."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(), redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)


@contextmanager
def _open_recurrences() -> Iterator[None]:
    """Keeps the length of an LSTM's or a GRU's sequence open.

    The exporter does this for the first of its two traces only, and so writes the example's length
    into the file. Should a later PyTorch move these private functions, the check stands guard.
    """
    with ExitStack() as stack:
        with suppress(ImportError, AttributeError):
            # The patches miss an operator that was traced before, and would outlast this export.
            for operator in (torch.ops.aten.lstm.input, torch.ops.aten.gru.input):
                operator._dispatch_cache.clear()
                stack.callback(operator._dispatch_cache.clear)
            patches = importlib.import_module("torch.export._patches")
            stack.enter_context(patches.register_lstm_while_loop_decomposition())
            stack.enter_context(patches.register_gru_while_loop_decomposition())
        yield


def _explain(error: BaseException) -> str:
    """The exporter wraps the reason in pages of advice on reporting bugs."""
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, Error):
        return str(error)
    reason = str(error).strip().split("\n\n")[0]
    return f"PyTorch cannot export the module: {type(error).__name__}: {reason}"


def _traced_bounds(program: torch.export.ExportedProgram, dims: OpenDims) -> Bounds:
    traced = {node.name: node.meta.get("val") for node in program.graph.nodes}
    ranges = {str(symbol): values for symbol, values in program.range_constraints.items()}
    inputs = zip(program.graph_signature.user_inputs, dims.axes.items(), strict=True)
    bounds = {}
    for node, (tensor, axes) in inputs:
        for axis, name in axes.items():
            size = traced[node].shape[axis]
            values = ranges.get(str(size))
            if is_concrete_int(size) or (values and values.lower == values.upper):
                raise Error(
                    f'"{name}" (axis {axis} of "{tensor}") cannot stay open: the module, or an '
                    f"operator in it, fixes it at {dims.sizes[name]}"
                )
            if values:
                bounds[name] = float(values.lower), float(values.upper)
    return bounds


def _name_open_dims(graph: ir.Graph, dims: OpenDims) -> None:
    names: dict[str, str] = {}  # By the tracer's symbols.
    for value, axes in zip(graph.inputs, dims.axes.values(), strict=True):
        shape = list(value.shape)
        for axis, name in axes.items():
            names.setdefault(str(shape[axis]), name)
            shape[axis] = name
        value.shape = ir.Shape(shape)

    def renamed(dim: Any) -> Any:
        if isinstance(dim, int) or dim.value is None:
            return dim
        formula = dim.value
        return names.get(formula) or re.sub(r"\w+", lambda m: names.get(m[0], m[0]), formula)

    for node in graph.all_nodes():
        for value in node.outputs:
            if value.shape is not None:
                value.shape = ir.Shape(map(renamed, value.shape))


def _name_tensors(model: ir.Model, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    graph = model.graph
    for value, name in zip(graph.inputs, inputs, strict=True):
        value.name = name
    for position, (value, name) in enumerate(zip(list(graph.outputs), outputs, strict=True)):
        # An input, a weight or another output needs its own name as well.
        if value.producer() is None or value in graph.outputs[:position]:
            copy = ir.node("Identity", [value], outputs=[ir.Value(type=value.type)])
            copy.outputs[0].shape = value.shape
            graph.append(copy)
            graph.outputs[position] = copy.outputs[0]
        graph.outputs[position].name = name
    NameFixPass()(model)  # Renames inner tensors that had one of these names.


def to_onnx(
    call: Call, inputs: Tensors, dims: OpenDims, outputs: Sequence[str]
) -> tuple[ir.Model, Bounds]:
    # The tracer takes one tensor given twice for one input, and would depend on strides.
    tensors = tuple(x.clone(memory_format=torch.contiguous_format) for x in inputs.values())
    # AUTO lets the module fix a size, which _traced_bounds then reports in the user's words.
    shapes = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in dims.axes.values())
    with _quietly(), state_kept(call.module), _open_recurrences() if dims.sizes else nullcontext():
        try:
            program = torch.onnx.export(
                _Flat(call, dims),
                tensors,
                dynamic_shapes=(shapes,) if dims.sizes else None,
                custom_translation_table=_translation.table(),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise Error(_explain(error)) from error
    bounds = _traced_bounds(program.exported_program, dims)
    model = program.model
    prefer_plain_onnx(model)
    _name_open_dims(model.graph, dims)
    _name_tensors(model, list(inputs), outputs)
    # Stack traces would take the paths of this machine wherever the file goes.
    ClearMetadataAndDocStringPass()(model)
    return model, bounds
