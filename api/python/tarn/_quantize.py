"""Makes int8 models with the `tarn` command, so that the native module needs no quantizer.

Arrays reach the command as files in a temporary folder, one sample at a time. It reads them
several times over, which an iterator could not offer without holding them all in memory.
"""

import itertools
import json
import os
import re
import subprocess
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tarn._arrays import Array, as_array, to_engine, widen_bfloat16
from tarn._errors import Error, ModelWarning, from_status, quote, within
from tarn._model import Model, Path, Source, check_names_tarn_file, encode_path

Feed: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

_PROGRAM = os.path.join(os.path.dirname(__file__), "_native", "tarn")
_STDERR = 2


def quantize(
    source: Source,
    path: Path,
    samples: Path | Iterable[Path] | Feed | Iterable[Feed],
    *,
    max_error: float | None = None,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    preset: str | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    threads: int = 1,
    limits: Mapping[str, float] | None = None,
    signature: str | None = None,
) -> dict[str, Any]:
    """Writes a model in int8 as a .tarn file, and gives what `tarn quantize --json` prints.

    Args:
        source: An ONNX, .tflite or .tarn model: its path, its bytes or an onnx.ModelProto.
        path: Where to write.
        samples: Typical inputs. A folder or a list of files; or an iterable of dicts as Session.run
            takes them, or of arrays if the model has one input; or one such array or dict that
            holds all samples along its first axis.
        max_error: Keeps the layers that lose most in float, until the relative error is no larger.
        dims: Sizes for open dimensions, to which pictures are resized. They stay open in the file.
        shapes: The same, as whole shapes by input name.
        preset: "imagenet" or "none": how pictures are cropped and normalized.
        mean: Subtracted from pictures that are scaled to [0, 1].
        std: What they are then divided by.
        threads: How many threads each run uses.
        limits: As for Session.
        signature: Likewise.
    """
    check_names_tarn_file(path)
    model = Model(source, limits, signature=signature)
    options = {
        "max-error": max_error,
        "preset": preset,
        "mean": mean,
        "std": std,
        "signature": signature,
    }
    flags = ["-o", _path_argument(path), f"--threads={threads}"]
    flags += [f"--{flag}={_joined(x, ',')}" for flag, x in options.items() if x is not None]
    for flag, values in {"dim": dims, "shape": shapes, "limit": model.limits}.items():
        flags += [f"--{flag}={name}={_joined(x, 'x')}" for name, x in (values or {}).items()]

    with tempfile.TemporaryDirectory(prefix="tarn-") as scratch:
        model_file = _path_argument(model.path) if model.path else os.path.join(scratch, "model")
        if not model.path:
            with open(model_file, "wb") as file:
                file.write(model.data)
        inputs = _as_files(samples, model, os.path.join(scratch, "samples"))
        report = _run([model_file, *flags, "-i", *inputs])
    if "error" in report:
        raise _as_error(report["error"], scratch)
    for warning in report["warnings"]:
        warnings.warn(warning, ModelWarning, stacklevel=2)
    return report


def _joined(value: Any, separator: str) -> str:
    return separator.join(map(str, np.ravel(value).tolist()))


def _path_argument(path: Path) -> str:
    """In a form that cannot pass for a flag."""
    text = os.fsdecode(encode_path(path))
    return os.path.join(os.curdir, text) if text.startswith("-") else text


def _as_files(samples: Any, model: Model, folder: str) -> list[str]:
    """The arguments of -i. Arrays go into `folder`."""
    if isinstance(samples, str | os.PathLike):
        return [_path_argument(samples)]
    if isinstance(samples, Mapping) or hasattr(samples, "__array__"):
        samples = _unstack(_by_input(samples, model), model)
    if not isinstance(samples, Iterable):
        raise TypeError(f"samples are paths, arrays or dicts, not {type(samples).__name__}")
    rest = iter(samples)
    first = next(rest, None)
    if first is None:
        raise Error("there are no samples")
    samples = itertools.chain([first], rest)
    if isinstance(first, str | os.PathLike):
        return [_path_argument(file) for file in samples]
    os.mkdir(folder)
    for index, sample in enumerate(samples):
        try:
            _write(os.path.join(folder, f"{index:09}.npz"), _by_input(sample, model), model)
        except Error as error:
            raise within(f"sample {index}", error) from None
    return [folder]


def _by_input(feed: Any, model: Model) -> Mapping[str, Any]:
    names = [name for name, _, _ in model.description["inputs"]]
    listed = ", ".join(map(quote, names)) or "none"
    if not isinstance(feed, Mapping):
        if len(names) != 1:
            raise TypeError(f"samples are dicts with the keys {listed}, not {type(feed).__name__}")
        return {names[0]: feed}
    if set(feed) != set(names):
        raise Error(f"expected the inputs {listed}, not {', '.join(map(quote, feed)) or 'none'}")
    return feed


def _unstack(stacks: Mapping[str, Any], model: Model) -> Iterator[dict[str, Array]]:
    """A stack has an axis more than its input, or else is cut into the input's batches."""
    columns = {}
    for name, _, shape in model.description["inputs"]:
        stack = as_array(stacks[name])
        if stack.ndim == 0:
            raise Error(f"input {quote(name)}: a scalar has no axis to hold the samples")
        if shape is None or stack.ndim == len(shape):
            batch = shape[0] if shape and isinstance(shape[0], int) and shape[0] > 0 else 1
            if len(stack) % batch != 0:
                raise Error(f"input {quote(name)}: {len(stack)} rows make no batches of {batch}")
            stack = stack.reshape(len(stack) // batch, batch, *stack.shape[1:])
        columns[name] = stack
    if len({len(stack) for stack in columns.values()}) > 1:
        counts = ", ".join(f"{quote(name)} has {len(stack)}" for name, stack in columns.items())
        raise Error(f"the inputs must have equally many samples, but {counts}")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _write(path: str, feed: Mapping[str, Any], model: Model) -> None:
    # Unlike np.savez, this takes any name.
    with zipfile.ZipFile(path, "w") as archive:
        for name, element, _ in model.description["inputs"]:
            try:
                array = to_engine(feed[name], element)
            except Error as error:
                raise within(f"input {quote(name)}", error) from None
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, widen_bfloat16(array) if element == "bf16" else array)


def _run(arguments: list[str]) -> dict[str, Any]:
    """A terminal gets the command's progress bar and its notices."""
    try:
        result = subprocess.run(
            [_PROGRAM, "quantize", "--json", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if os.isatty(_STDERR) else subprocess.PIPE,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise Error(f"cannot start {_PROGRAM}: {error.strerror}") from None
    if not result.stdout:
        said = (result.stderr or "").split("Run with --help")[0].strip()
        raise Error(said or f"tarn quantize ended with status {result.returncode}")
    report: dict[str, Any] = json.loads(result.stdout)
    for entry in (report, *report.get("outputs", ()), *report.get("layers", ())):
        if "relative_error" in entry:
            entry["relative_error"] = float(entry["relative_error"])  # It may be "Infinity".
    return report


def _as_error(message: str, scratch: str) -> Error:
    """In the caller's terms, who knows of no temporary file and no flag."""
    folder = re.escape(scratch)
    message = re.sub(folder + r"/samples/0*(\d+)\.npz", r"sample \1", message)
    message = re.sub(folder + "/model: ", "", message)
    return from_status("", re.sub(r"; raise it with --limit .*", "", message))
