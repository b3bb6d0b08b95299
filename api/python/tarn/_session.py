"""Session: a model that runs on arrays."""

import operator
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tarn import _engine
from tarn._arrays import DTYPES, Array, to_engine
from tarn._errors import Error, quote, within
from tarn._mapped_files import MappedFiles
from tarn._model import Model, Source, TensorInfo, refuse_inputs, tensor_info
from tarn._plans import Runners

# A model with no more weights than this is copied out of its files, which spares every run a look
# at them.
_MAX_COPIED_BYTES = 1 << 20


class Session:
    """A model, ready to run. Any number of threads may call `run` at once.

    Args:
        model: An ONNX, .tflite or .tarn model: its path, its bytes or an onnx.ModelProto.
        threads: How many threads each run uses.
        outputs: Tensors to give instead of the model's own outputs. Any named one will do.
        max_plans: How many plans to keep. The first few sets of input shapes each have their own.
        limits: Bounds on what the model may ask for, such as {"max_plan_bytes": 1 << 30}.
        signature: Which of a .tflite file's signatures to load, with its names for the inputs and
            outputs. By default it is the first subgraph, with the tensors' own names.
        max_dims: Bounds on open sizes, by name, for one plan that serves all up to them. A size
            that passes its bound costs a new plan.
        seed: For a model's random operators. By default each session has another.
    """

    def __init__(
        self,
        model: Source,
        threads: int = 1,
        *,
        outputs: Sequence[str] | None = None,
        max_plans: int = 16,
        limits: Mapping[str, float] | None = None,
        signature: str | None = None,
        max_dims: Mapping[str, int] | None = None,
        seed: int | None = None,
    ) -> None:
        if not 1 <= operator.index(threads) <= _engine.MAX_THREADS:
            raise Error(f"threads must be from 1 to {_engine.MAX_THREADS}, not {threads}")
        if operator.index(max_plans) < 1:
            raise Error(f"max_plans must be at least 1, not {max_plans}")
        if seed is not None and not 0 <= operator.index(seed) < 1 << 64:
            raise Error(f"seed must be from 0 to 2**64 - 1, not {seed}")
        max_dims = {name: operator.index(bound) for name, bound in (max_dims or {}).items()}
        loaded = Model(model, limits, outputs, signature)
        self._options = {
            "threads": threads,
            "max_plans": max_plans,
            "limits": loaded.limits,
            "max_dims": max_dims,
            "seed": seed,
        }
        self._path = loaded.path
        self._model = loaded.handle
        self._description = description = loaded.description
        self._files = None
        if self._path and description["weight_bytes"] > _MAX_COPIED_BYTES:
            self._files = MappedFiles(self._path)
        elif self._path:
            self._model = _engine.load(_engine.serialize(self._model), False, (), loaded.limits, "")

        self._inputs = [_reader(tensor) for tensor in description["inputs"]]
        self._optional_inputs = [_reader(tensor) for tensor in description["optional_inputs"]]
        self._output_names = [name for name, _, _ in description["outputs"]]
        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        self._runners = Runners(self._model, threads, max_plans, max_dims, seed)

    @property
    def inputs(self) -> list[TensorInfo]:
        """What `run` takes, in the model's order."""
        quantization = self._description["input_quantization"]
        return [tensor_info(tensor, quantization) for tensor in self._description["inputs"]]

    @property
    def optional_inputs(self) -> list[TensorInfo]:
        """What `run` takes too, but has a default for: ONNX's inputs that have initializers."""
        return [tensor_info(tensor) for tensor in self._description["optional_inputs"]]

    @property
    def outputs(self) -> list[TensorInfo]:
        """What `run` gives, in the model's order."""
        quantization = self._description["output_quantization"]
        return [tensor_info(tensor, quantization) for tensor in self._description["outputs"]]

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
            outputs = self._runners.run(*self._gather(inputs))
        except Error as error:
            raise within(self._path, error) from None
        return dict(zip(self._output_names, outputs))  # noqa: B905 (the check costs time)

    def _gather(self, inputs: Mapping[str, Any]) -> tuple[list[Array], tuple[int, ...]]:
        """The arrays in a plan's order, and the indices of the optional inputs among them."""
        if type(inputs) is not dict and not isinstance(inputs, Mapping):
            raise TypeError(
                f"run takes a dict with the keys {self._quoted_inputs()}, "
                f"not {type(inputs).__name__}"
            )
        readers = self._inputs
        given: tuple[int, ...] = ()
        if len(inputs) != len(readers):
            optional = self._optional_inputs
            given = tuple(i for i, (name, _, _) in enumerate(optional) if name in inputs)
            readers = readers + [optional[i] for i in given]
            if len(inputs) != len(readers):
                raise self._wrong_names(inputs)
        arrays = []
        for name, element, dtype in readers:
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
        return arrays, given

    def _quoted_inputs(self) -> str:
        return ", ".join(quote(name) for name, _, _ in self._inputs) or "none"

    def _wrong_names(self, inputs: Mapping[str, Any]) -> Error:
        if refusal := refuse_inputs(self._description, inputs):
            return refusal
        names = [name for name, _, _ in self._inputs]
        known = {*names, *(name for name, _, _ in self._optional_inputs)}
        if unknown := [quote(name) for name in inputs if name not in known]:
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


def _reader(tensor: "_engine.Tensor") -> tuple[str, str, np.dtype[Any] | None]:
    """An input's name and element type, and the dtype of arrays that need no conversion."""
    name, element, _ = tensor
    return name, element, None if element == "bf16" else DTYPES[element]


def _show(tensor: TensorInfo) -> str:
    shape = "[...]" if tensor.shape is None else list(tensor.shape)
    return f"{quote(tensor.name)}: {tensor.dtype}{shape}"
