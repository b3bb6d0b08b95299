"""Session: a model that runs on arrays."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tarn import _engine
from tarn._arrays import DTYPES, Array, to_engine
from tarn._errors import Error, quote, within
from tarn._mapped_files import MappedFiles
from tarn._model import Model, Source, TensorInfo, tensor_info
from tarn._plans import PlanCache, Runners

# A model with no more weights than this is copied out of its files, which spares every run a look
# at them.
_MAX_COPIED_BYTES = 1 << 20


class Session:
    """A model, ready to run. Any number of threads may call `run` at once.

    Args:
        model: An ONNX or .tarn model: its path, its bytes or an onnx.ModelProto.
        threads: How many threads each run uses.
        outputs: Tensors to give instead of the model's own outputs. Any named one will do.
        max_plans: How many plans to keep. Each set of input shapes has its own.
        limits: Bounds on what the model may ask for, such as {"max_plan_bytes": 1 << 30}.
    """

    def __init__(
        self,
        model: Source,
        threads: int = 1,
        *,
        outputs: Sequence[str] | None = None,
        max_plans: int = 16,
        limits: Mapping[str, float] | None = None,
    ) -> None:
        if not 1 <= operator.index(threads) <= _engine.MAX_THREADS:
            raise Error(f"threads must be from 1 to {_engine.MAX_THREADS}, not {threads}")
        if operator.index(max_plans) < 1:
            raise Error(f"max_plans must be at least 1, not {max_plans}")
        loaded = Model(model, limits, outputs)
        self._options = {"threads": threads, "max_plans": max_plans, "limits": loaded.limits}
        self._path = loaded.path
        self._model = loaded.handle
        self._description = description = loaded.description
        self._files = None
        if self._path and description["weight_bytes"] > _MAX_COPIED_BYTES:
            self._files = MappedFiles(self._path)
        elif self._path:
            self._model = _engine.load(_engine.serialize(self._model), False, (), loaded.limits)

        # With each, the dtype of arrays that need no conversion.
        self._inputs = [
            (name, element, None if element == "bf16" else DTYPES[element])
            for name, element, _ in description["inputs"]
        ]
        self._output_names = [name for name, _, _ in description["outputs"]]
        self._plans = PlanCache(self._model, description["inputs"], max_plans)
        self._runners = Runners(threads)

    @property
    def inputs(self) -> list[TensorInfo]:
        """What `run` takes, in the model's order."""
        return [tensor_info(tensor) for tensor in self._description["inputs"]]

    @property
    def outputs(self) -> list[TensorInfo]:
        """What `run` gives, in the model's order."""
        return [tensor_info(tensor) for tensor in self._description["outputs"]]

    @property
    def metadata(self) -> dict[str, str]:
        """The model's free text, such as ONNX's metadata_props."""
        return dict(self._description["metadata"])

    @property
    def labels(self) -> list[str]:
        """The names of a classifier's classes, if the file has them."""
        return list(self._description["labels"])

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Gives all outputs by name, as new arrays. The first run on a set of shapes plans."""
        try:
            if self._files:
                self._files.check()
            arrays = self._gather(inputs)
            outputs = self._runners.run(self._plans.plan_for(arrays), arrays)
        except Error as error:
            raise within(self._path, error) from None
        return dict(zip(self._output_names, outputs))  # noqa: B905 (the check costs time)

    def _gather(self, inputs: Mapping[str, Any]) -> list[Array]:
        if type(inputs) is not dict and not isinstance(inputs, Mapping):
            raise TypeError(
                f"run takes a dict with the keys {self._quoted_inputs()}, "
                f"not {type(inputs).__name__}"
            )
        if len(inputs) != len(self._inputs):
            raise self._wrong_names(inputs)
        arrays = []
        for name, element, dtype in self._inputs:
            if name not in inputs:
                raise self._wrong_names(inputs)
            value = inputs[name]
            if not (
                type(value) is np.ndarray
                and value.dtype is dtype
                and (flags := value.flags).c_contiguous
                and flags.aligned
            ):
                try:
                    value = to_engine(value, element)
                except Error as error:
                    raise within(f"input {quote(name)}", error) from None
            arrays.append(value)
        return arrays

    def _quoted_inputs(self) -> str:
        return ", ".join(quote(name) for name, _, _ in self._inputs) or "none"

    def _wrong_names(self, inputs: Mapping[str, Any]) -> Error:
        names = [name for name, _, _ in self._inputs]
        if unknown := [quote(name) for name in inputs if name not in names]:
            return Error(
                f"no input is named {', '.join(unknown)}; the model has {self._quoted_inputs()}"
            )
        missing = [quote(name) for name in names if name not in inputs]
        return Error(f"no value for input {', '.join(missing)}")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model itself, so it needs no file and no working folder."""
        if self._files:
            self._files.check()
        return {"model": _engine.serialize(self._model), "path": self._path, **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = dict(state)
        path = options.pop("path")
        Session.__init__(self, **options)
        self._path = path

    def __repr__(self) -> str:
        inputs, outputs = ", ".join(map(_show, self.inputs)), ", ".join(map(_show, self.outputs))
        return f"<tarn.Session ({inputs}) -> ({outputs})>"


def _show(tensor: TensorInfo) -> str:
    shape = "[...]" if tensor.shape is None else list(tensor.shape)
    return f"{quote(tensor.name)}: {tensor.dtype}{shape}"
