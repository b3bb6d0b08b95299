"""Traces a module, writes it beside its destination, checks it there, and moves it into place."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from onnxscript import ir

import tarn
from tarn._errors import quote
from tarn.torch._agreement import Tolerance, disagreement
from tarn.torch._call import Call, Tensors, in_eval_mode
from tarn.torch._open_dims import OpenDims
from tarn.torch._tracing import to_onnx

# An ONNX file holds at most 2 GiB. This leaves room for the graph.
_MAX_INLINE_WEIGHT_BYTES = 2**31 - 2**26


@dataclass(frozen=True)
class _Trial:
    """Inputs, and the module's answer to them."""

    description: str
    inputs: Tensors
    outputs: Tensors


def export(
    module: torch.nn.Module,
    example_args: torch.Tensor | tuple[Any, ...],
    path: str | os.PathLike[str],
    *,
    example_kwargs: Mapping[str, Any] | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    open_dims: Mapping[str, Mapping[int, str]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    check: bool = True,
) -> None:
    """Writes `module`, in eval mode, as a model that Tarn runs with the same results.

    Args:
        module: It is left as it was.
        example_args: A tensor, or a tuple of arguments. Tensors become inputs, the rest constants.
        path: Ends in .onnx or .tarn. It is written only if all goes well.
        example_kwargs: Keyword arguments, likewise.
        input_names: One for each tensor. By default, those of forward's parameters.
        output_names: By default "output", or "output_0" and so on, or a dict's keys.
        open_dims: Axes that may have any size, such as {"x": {0: "batch", 2: "height"}}.
        rtol: A float may be off by atol + rtol * |PyTorch's|. By default 1e-3; more in 16 bits.
        atol: By default, rtol times the median magnitude of each output.
        check: Whether to compare outputs. Without that, Tarn only loads the file.

    Raises:
        tarn.Error: The module cannot be exported, or Tarn cannot run it or disagrees with it.
    """
    path = Path(path)
    _check_arguments(module, example_args, path)
    tolerance = Tolerance(rtol, atol)
    args = example_args if isinstance(example_args, tuple) else (example_args,)
    call = Call(module, args, example_kwargs or {}, input_names)
    dims = OpenDims(open_dims or {}, call.example)

    with _staging_folder(path) as folder:
        staged = Path(folder, path.name)
        try:
            with in_eval_mode(module):
                model, trials = _trace(call, dims, output_names)
                _write(model, staged)
            _check(staged, trials if check else [], tolerance)
        except tarn.Error as error:
            reason = str(error).replace(folder + os.sep, "").removeprefix(f"{path.name}: ")
            raise tarn.Error(f"{path} was not written: {reason}") from error.__cause__
        # Weights that did not fit go first, so that a new model never lacks them.
        for file in sorted(Path(folder).iterdir(), key=lambda file: file == staged):
            file.replace(path.with_name(file.name))


def _check_arguments(module: object, example_args: object, path: Path) -> None:
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"module must be a torch.nn.Module, not {type(module).__name__}")
    if isinstance(module, torch.jit.ScriptModule):
        raise TypeError("PyTorch cannot export TorchScript; pass the module that it was made from")
    if any(map(torch.nn.parameter.is_lazy, (*module.parameters(), *module.buffers()))):
        raise ValueError("the module has lazy parameters without values; run it once first")
    if not isinstance(example_args, torch.Tensor | tuple):
        raise TypeError(
            f"example_args must be a tensor or a tuple of arguments, not "
            f"{type(example_args).__name__}"
        )
    if path.suffix.lower() not in (".onnx", ".tarn"):
        raise ValueError(f"{path}: the name must end in .onnx or .tarn")
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))


def _staging_folder(path: Path) -> tempfile.TemporaryDirectory[str]:
    try:
        return tempfile.TemporaryDirectory(prefix=".tarn-export-", dir=path.absolute().parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _trace(
    call: Call, dims: OpenDims, output_names: Sequence[str] | None
) -> tuple[ir.Model, list[_Trial]]:
    """Returns the model, and what to check it with."""
    example = _Trial("on the example", call.example, call.answer(call.example, output_names))
    names = list(example.outputs)
    trials = [example, *islice(_trials_at(call, dims, dims.other_sizes(), names), 1)]
    # PyTorch takes a size of 1 for one that broadcasts, and may build that in.
    traced = trials[-1] if 1 in dims.sizes.values() else example
    model, bounds = to_onnx(call, traced.inputs, dims, names)
    return model, [*trials, *_trials_at(call, dims, dims.sizes_past(bounds), names)]


def _trials_at(
    call: Call, dims: OpenDims, candidates: Iterable[Mapping[str, int]], output_names: list[str]
) -> Iterator[_Trial]:
    """Leaves out the sizes that the module refuses."""
    for sizes in candidates:
        inputs = dims.resized(sizes)
        try:
            outputs = call.answer(inputs, output_names)
        except Exception:  # Modules refuse sizes in every way, assertions among them.
            continue
        settings = ", ".join(f"{name}={size}" for name, size in sizes.items())
        yield _Trial(f"with {settings}", inputs, outputs)


def _write(model: ir.Model, path: Path) -> None:
    if path.suffix.lower() == ".tarn":
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            source = Path(folder, "model.onnx")
            _write(model, source)
            try:
                tarn.convert(source, path)
            except tarn.Error as error:
                raise tarn.Error(str(error).removeprefix(f"{source}: ")) from None
        return
    weight_bytes = sum(value.const_value.nbytes for value in model.graph.initializers.values())
    fits = weight_bytes <= _MAX_INLINE_WEIGHT_BYTES
    ir.save(model, path, format="protobuf", external_data=None if fits else f"{path.name}.data")


def _check(path: Path, trials: Sequence[_Trial], tolerance: Tolerance) -> None:
    session = tarn.Session(path)
    for trial in trials:
        try:
            outputs = session.run({name: x.cpu() for name, x in trial.inputs.items()})
        except tarn.Error as error:
            reason = str(error).removeprefix(f"{path}: ")
            raise tarn.Error(f"{trial.description}, Tarn fails: {reason}") from None
        faults = []
        for name, expected in trial.outputs.items():
            actual = torch.from_numpy(outputs[name])
            if (actual.dtype, expected.dtype) == (torch.float32, torch.bfloat16):
                actual = actual.bfloat16()  # NumPy has no such type.
            if fault := disagreement(actual, expected.cpu(), tolerance):
                faults.append(f"output {quote(name)} {fault}")
        if faults:
            raise tarn.Error(f"{trial.description}, " + "\n".join(faults))
