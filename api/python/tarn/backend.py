"""Tarn as an `onnx.backend`, for ONNX's own test runner and for code that is written against it.

    outputs = tarn.backend.prepare(model_proto).run([x])
    onnx.backend.test.BackendTest(tarn.backend)

It needs the package onnx: pip install 'tarn-engine[onnx]'. The names in `__all__` are public.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tarn._arrays import as_array, is_bfloat16
from tarn._errors import Error, quote
from tarn._model import Source
from tarn._session import Session

try:
    import onnx
    from onnx.backend import base
except ModuleNotFoundError as error:
    error.add_note("tarn.backend needs onnx: pip install 'tarn-engine[onnx]'")
    raise

__all__ = ["Backend", "prepare", "run_model", "run_node", "supports_device"]


class _PreparedModel(base.BackendRep):
    def __init__(self, model: Source, options: dict[str, Any]) -> None:
        self._session = Session(model, **options)
        self._input_names = [tensor.name for tensor in self._session.inputs]
        self._output_names = [tensor.name for tensor in self._session.outputs]
        self._outputs: Any = base.namedtupledict("Outputs", self._output_names)
        # With those that have initializers, wherever the model lists them.
        self._all_input_names = (
            [tensor.name for tensor in model.graph.input]
            if isinstance(model, onnx.ModelProto)
            else []
        )
        # A session gives these as float32.
        declared = model.graph.output if isinstance(model, onnx.ModelProto) else []
        self._bfloat16_outputs = {
            output.name
            for output in declared
            if output.type.tensor_type.elem_type == onnx.TensorProto.BFLOAT16
        }

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes a dict, a list in the model's order, or a lone array. Outputs index by name too."""
        names = self._input_names
        if isinstance(inputs, list | tuple) and len(names) < len(inputs) == len(
            self._all_input_names
        ):
            names = self._all_input_names
        results = self._session.run(_by_name(names, inputs))
        for name in self._bfloat16_outputs & results.keys():
            bfloat16 = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.BFLOAT16)
            results[name] = results[name].astype(bfloat16)
        outputs: tuple[Any, ...] = self._outputs(*(results[name] for name in self._output_names))
        return outputs


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: Source, device: str = "CPU", **options: Any) -> _PreparedModel:
        """Takes Session's options, and ignores others, such as a test runner's tolerances."""
        if not cls.supports_device(device):
            raise Error(f"Tarn runs on the CPU, not on {device}")
        known = options.keys() & {"threads", "outputs", "max_plans", "limits", "max_dims", "seed"}
        return _PreparedModel(model, {name: options[name] for name in known})

    @classmethod
    def run_node(
        cls, node: Any, inputs: Any, device: str = "CPU", outputs_info: Any = None, **options: Any
    ) -> tuple[Any, ...]:
        """Runs one NodeProto, at `opset_version` or else at the newest that onnx knows."""
        values = _by_name([name for name in node.input if name], inputs)
        graph = onnx.helper.make_graph(
            [node],
            "node",
            [_declare(name, value) for name, value in values.items()],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        is_standard = node.domain in ("", "ai.onnx")
        version = options.get("opset_version", onnx.defs.onnx_opset_version() if is_standard else 1)
        opsets = [onnx.helper.make_opsetid(node.domain, version)]
        model = onnx.helper.make_model(graph, opset_imports=opsets)
        return cls.prepare(model, device, **options).run(values)


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise Error(f"expected {len(names)} inputs, but got {len(values)}")
    by_name: dict[str, Any] = {}
    for name, value in zip(names, values, strict=True):
        # A node may read one tensor twice.
        if name in by_name and not _are_same(by_name[name], value):
            raise Error(f"input {quote(name)} is given twice, with different values")
        by_name[name] = value
    return by_name


def _are_same(a: Any, b: Any) -> bool:
    a, b = as_array(a), as_array(b)
    return np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f")


def _declare(name: str, value: Any) -> Any:
    array = as_array(value)
    if is_bfloat16(value):
        element: int = onnx.TensorProto.BFLOAT16
    else:
        element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype.newbyteorder("="))
    return onnx.helper.make_tensor_value_info(name, element, array.shape)


# The module itself serves as a backend.
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
