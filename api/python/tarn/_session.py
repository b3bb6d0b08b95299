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
from tarn._model import Model, Source, TensorInfo, as_texts, is_half, refuse_inputs, tensor_info
from tarn._plans import Runners

# A model with no more weights than this is copied out of its files, which spares every run a look
# at them.
_MAX_COPIED_BYTES = 1 << 20


def fast_core_count() -> int:
    """A good value for `threads`: how many of the cores that this thread may use are not little.

    Where all cores are alike, that is all of them.
    """
    return _engine.fast_core_count()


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
        state: By output, the input that gets it in the next run. A "*" in both names stands for
            the same text. Such an input is optional, and such an output is given only if `outputs`
            names it. Runs then take turns, and a cache that passes `max_dims` is an error.
        precision: "half" allows float16 on Arm, and products of bfloat16 on x86-64, where they are
            faster. Inputs, outputs and state keep their types.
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
        state: Mapping[str, str] | None = None,
        precision: str = "f32",
    ) -> None:
        if not 1 <= operator.index(threads) <= _engine.MAX_THREADS:
            raise Error(f"threads must be from 1 to {_engine.MAX_THREADS}, not {threads}")
        if operator.index(max_plans) < 1:
            raise Error(f"max_plans must be at least 1, not {max_plans}")
        if seed is not None and not 0 <= operator.index(seed) < 1 << 64:
            raise Error(f"seed must be from 0 to 2**64 - 1, not {seed}")
        half = is_half(precision)
        max_dims = {name: operator.index(bound) for name, bound in (max_dims or {}).items()}
        state = dict(state or {})
        named = as_texts(outputs or ())
        kept = _kept_outputs(model, limits, signature, state) if named else []
        loaded = Model(model, limits, [*dict.fromkeys(named + kept)], signature)
        self._options = {
            "threads": threads,
            "max_plans": max_plans,
            "limits": loaded.limits,
            "max_dims": max_dims,
            "seed": seed,
            "state": state,
            "precision": precision,
            "outputs": named if state else None,
        }
        self._path = loaded.path
        self._model = loaded.handle
        self._description = description = loaded.description
        self._files = None
        if self._path and description["weight_bytes"] > _MAX_COPIED_BYTES:
            self._files = MappedFiles(self._path)
        elif self._path:
            self._model = _engine.load(_engine.serialize(self._model), False, (), loaded.limits, "")

        seed = secrets.randbits(64) if seed is None else operator.index(seed)
        try:
            self._runners = Runners(
                self._model, threads, max_plans, max_dims, seed, state=state, half=half
            )
        except Error as error:
            raise within(self._path, error) from None
        self._state = self._runners.state
        kept_inputs, kept = self._state.inputs, self._state.outputs
        self._inputs = [_reader(x) for x in description["inputs"] if x[0] not in kept_inputs]
        self._optional_inputs = [_reader(tensor) for tensor in description["optional_inputs"]]
        self._output_names = [name for name, _, _ in description["outputs"] if name not in kept]
        self._shown_state = [name for name in named if name in kept]

    @property
    def inputs(self) -> list[TensorInfo]:
        """What `run` takes, in the model's order."""
        quantization = self._description["input_quantization"]
        tensors = (x for x in self._description["inputs"] if x[0] not in self._state.inputs)
        return [tensor_info(tensor, quantization) for tensor in tensors]

    @property
    def optional_inputs(self) -> list[TensorInfo]:
        """What `run` takes too, but need not: the state, and ONNX's inputs with initializers."""
        kept = [x for x in self._description["inputs"] if x[0] in self._state.inputs]
        return [tensor_info(tensor) for tensor in (*kept, *self._description["optional_inputs"])]

    @property
    def outputs(self) -> list[TensorInfo]:
        """What `run` gives, in the model's order."""
        quantization = self._description["output_quantization"]
        shown = {*self._output_names, *self._shown_state}
        return [tensor_info(y, quantization) for y in self._description["outputs"] if y[0] in shown]

    @property
    def metadata(self) -> dict[str, str]:
        """The model's free text, such as ONNX's metadata_props."""
        return dict(self._description["metadata"])

    @property
    def labels(self) -> list[str]:
        """The names of a classifier's classes, if the file has them."""
        return list(self._description["labels"])

    @property
    def precision(self) -> str:
        """Is "half" if that was allowed and this processor has it, and else "f32"."""
        return "half" if self._options["precision"] == "half" and _engine.has_half() else "f32"

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """Gives all outputs by name, as new arrays. The first run on a set of shapes plans."""
        try:
            if self._files:
                self._files.check()
            if self._state.inputs:
                return self._run_with_state(inputs)
            outputs = self._runners.run(*self._gather(inputs))
        except Error as error:
            raise within(self._path, error) from None
        return dict(zip(self._output_names, outputs))  # noqa: B905 (the check costs time)

    def reset(self) -> None:
        """Returns the state to its start: zeros, empty caches, or the variables' initial values."""
        with self._state.turn():
            _engine.reset_state(self._state.handle)

    @property
    def state_length(self) -> int:
        """The entries of the longest cache."""
        with self._state.turn():
            return _engine.state_length(self._state.handle)

    def truncate(self, length: int) -> None:
        """Keeps the first `length` entries of every cache."""
        with self._state.turn():
            _engine.truncate_state(self._state.handle, operator.index(length))

    def get_state(self) -> dict[str, Array]:
        """A copy of the state, by the names of its inputs."""
        with self._state.turn():
            return {name: self._state.get(name) for name in self._state.inputs}

    def set_state(self, values: Mapping[str, ArrayLike]) -> None:
        """Replaces these tensors of the state, as giving them to `run` does."""
        with self._state.turn():
            self._state.set(values)

    def _run_with_state(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        with self._state.turn():
            if isinstance(inputs, Mapping) and not inputs.keys().isdisjoint(self._state.inputs):
                inputs = dict(inputs)
                self._state.set({x: inputs.pop(x) for x in self._state.inputs if x in inputs})
            arrays = self._runners.run(*self._gather(inputs))
            outputs = dict(zip(self._output_names, arrays, strict=True))
            if not self._shown_state:
                return outputs
            outputs.update((name, self._state.get(name)) for name in self._shown_state)
            return {y[0]: outputs[y[0]] for y in self._description["outputs"] if y[0] in outputs}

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
        kept = self._state.changed()
        model = _engine.serialize(self._model)
        return {"model": model, "path": self._path, "kept": kept, **self._options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = dict(state)
        path = options.pop("path")
        kept = options.pop("kept", {})
        Session.__init__(self, **options)
        self.set_state(kept)
        self._path = path

    def __repr__(self) -> str:
        inputs, outputs = ", ".join(map(_show, self.inputs)), ", ".join(map(_show, self.outputs))
        return f"<tarn.Session ({inputs}) -> ({outputs})>"


def _kept_outputs(
    model: Source,
    limits: Mapping[str, float] | None,
    signature: str | None,
    state: Mapping[str, str],
) -> list[str]:
    """The outputs that `state` names, which a model must be loaded with."""
    names = [name for name in state if "*" not in name]
    patterns = [name.partition("*") for name in state if "*" in name]
    if patterns:
        for name, _, _ in Model(model, limits, signature=signature).description["outputs"]:
            if any(name.startswith(start) and name.endswith(end) for start, _, end in patterns):
                names.append(name)
    return names


def _reader(tensor: "_engine.Tensor") -> tuple[str, str, np.dtype[Any] | None]:
    """An input's name and element type, and the dtype of arrays that need no conversion."""
    name, element, _ = tensor
    return name, element, None if element == "bf16" else DTYPES[element]


def _show(tensor: TensorInfo) -> str:
    shape = "[...]" if tensor.shape is None else list(tensor.shape)
    return f"{quote(tensor.name)}: {tensor.dtype}{shape}"
