"""The zoo's .tflite files. Their expected answers are LiteRT's, at its defaults.

LiteRT has three sets of kernels, which round a quantized model in different ways and are equally
right. Such a file is held to the largest distance between their answers, as `foreign.py` explains
for ONNX. Three answers are a small sample, and they are all the same where an input saturates a
softmax. So several inputs are tried, and the one kept is the one on which they differ most.
"""

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tools.bench.zoo import bounded, catalog, cli, environments, photographs, tensors, wheels
from tools.bench.zoo.catalog import Form, Model
from tools.bench.zoo.tensors import Expectation, Tensors

_MEDIAPIPE = "mediapipe==0.10.14"
_TENSORFLOW = ("tensorflow-cpu==2.22.1", "keras==3.16.0")
_TRIED_INPUTS = 8
_CALIBRATION_PICTURES = 28

_DEFAULT_KERNELS = OpResolverType.AUTO  # XNNPACK, for every operator that it has.
_OTHER_KERNELS = (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.BUILTIN_REF)


def _sample(port: dict[str, Any], pixels: tuple[float, float], seed: int) -> npt.NDArray[Any]:
    """A value for one of LiteRT's inputs: a photograph if it has the shape of one, or noise."""
    shape, dtype = tuple(port["shape"]), np.dtype(port["dtype"])
    scale, zero_point = port["quantization"]
    random = np.random.default_rng([seed, port["index"]])
    is_float = dtype.kind == "f"
    values: npt.NDArray[Any]
    if len(shape) == 4 and shape[-1] == 3 and (is_float or scale or dtype == np.uint8):
        levels = pixels if is_float else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        picture = np.interp(photographs.crop(shape[1], shape[2], seed), (0, 1), levels)
        values = np.stack([picture] * shape[0])
    elif is_float:
        values = random.standard_normal(shape)
    elif scale:
        limits = np.iinfo(dtype)
        deviation = (limits.max - limits.min) / 32
        values = np.clip(random.normal(zero_point, deviation, shape), limits.min, limits.max)
    else:
        values = random.integers(2, size=shape)  # Valid as indices, masks and truth values.
    return np.asarray(values if is_float else np.rint(values), dtype)


def _open(path: Path, kernels: Any = _DEFAULT_KERNELS) -> Any:
    interpreter = Interpreter(str(path), num_threads=1, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    return interpreter


def _run(interpreter: Any, inputs: Tensors) -> Tensors:
    interpreter.reset_all_variables()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], inputs[port["name"]])
    interpreter.invoke()
    return {p["name"]: interpreter.get_tensor(p["index"]) for p in interpreter.get_output_details()}


def _is_quantized(interpreter: Any) -> bool:
    return any(
        tensor["quantization_parameters"]["scales"].size and np.dtype(tensor["dtype"]).kind != "f"
        for subgraph in range(interpreter.num_subgraphs())
        for tensor in interpreter.get_tensor_details(subgraph)
    )


def _spread(interpreters: list[Any], inputs: Tensors) -> float:
    answers = [_run(interpreter, inputs) for interpreter in interpreters]
    pairs = itertools.combinations(answers, 2)
    return max((tensors.distance(b, a, tensors.EUCLIDEAN) for a, b in pairs), default=0.0)


def _case(model: Model, path: Path) -> tuple[Tensors, Expectation, Tensors]:
    """Returns an input, what is expected for it, and the answer to another input."""
    default = _open(path)
    samples = [
        {port["name"]: _sample(port, model.pixels, seed) for port in default.get_input_details()}
        for seed in range(_TRIED_INPUTS)
    ]
    if not _is_quantized(default):
        return samples[0], Expectation(_run(default, samples[0])), _run(default, samples[1])
    interpreters = [default]
    for kernels in _OTHER_KERNELS:
        try:
            interpreters.append(_open(path, kernels))
        except RuntimeError as error:  # Only XNNPACK has MediaPipe's custom operators.
            print(f"{model.key}: no answer from {kernels.name}: {error}", file=sys.stderr)
    spreads = [_spread(interpreters, sample) for sample in samples]
    inputs = samples.pop(int(np.argmax(spreads)))
    expectation = Expectation.from_spread(_run(default, inputs), max(spreads))
    return inputs, expectation, _run(default, samples[0])


def _tensorflow_python() -> str:
    if named := os.environ.get("TARN_TENSORFLOW_PYTHON"):
        if not shutil.which(named):
            raise cli.EngineError(f"TARN_TENSORFLOW_PYTHON is {named}, which is no program")
        return named
    return environments.python_with(*_TENSORFLOW)


def _convert_from_keras(model: Model, path: Path) -> None:
    (form,) = model.forms
    seeds = range(_TRIED_INPUTS, _TRIED_INPUTS + _CALIBRATION_PICTURES)
    pictures = np.stack([photographs.crop(model.size, model.size, seed) for seed in seeds])
    with tempfile.TemporaryDirectory() as scratch:
        samples = Path(scratch) / "pictures.npy"
        np.save(samples, np.interp(pictures, (0, 1), model.pixels).astype(np.float32))
        arguments = (model.name.removesuffix(f"_{form}"), form, model.batch, samples, path)
        program = [_tensorflow_python(), "-m", "tools.bench.zoo.keras_export"]
        cli.output_of([*program, *map(str, arguments)], {"KERAS_BACKEND": "tensorflow"})


def write(model: Model) -> None:
    """Raises EngineError if the file cannot be had, or LiteRT cannot run it."""
    with catalog.staged(model.folder()) as stage:
        path = stage / model.file().name
        if model.source:
            shutil.copyfile(model.source, path)
        elif model.name == "hey_jarvis_tflite":
            files = wheels.files(bounded.OPENWAKEWORD, ".tflite")
            path.write_bytes(files["hey_jarvis_v0.1"].read_bytes())
        elif Form.TFLITE in model.forms:
            path.write_bytes(wheels.files(_MEDIAPIPE, ".tflite")[model.name].read_bytes())
        else:
            _convert_from_keras(model, path)
        try:
            inputs, expectation, other = _case(model, path)
        except (RuntimeError, ValueError) as error:
            raise cli.EngineError(f"LiteRT cannot run it: {' '.join(str(error).split())}") from None
        response = expectation.error(other)
        if not response > max(tensors.MIN_RESPONSE, 2 * expectation.tolerance):
            weakness = (
                f"another input moves the output by only {response:.1e}, "
                f"where {expectation.tolerance:.1e} is allowed"
            )
            if not model.source:
                raise cli.EngineError(weakness)
            print(f"{model.key}: agreement proves little: {weakness}", file=sys.stderr)
        tensors.save(stage / "input.npz", inputs)
        expectation.save(stage)
