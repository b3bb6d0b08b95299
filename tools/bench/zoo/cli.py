"""Drives the `tarn` command on a zoo folder."""

import argparse
import dataclasses
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.bench.zoo import tensors
from tools.bench.zoo.tensors import Tensors

_ROOT = Path(__file__).resolve().parents[3]
_TIMEOUT_SECONDS = 600


class EngineError(Exception):
    """An engine gave no answer, or a wrong one. The message is one line."""


def describe_exit(status: int, log: str) -> str:
    """One line on why a process ended, from its exit status and its messages."""
    ending = signal.Signals(-status).name if status < 0 else f"exit {status}"
    return f"{ending}: {' '.join(log.split())[-400:]}".removesuffix(": ")


def output_of(
    command: list[str],
    environment: Mapping[str, str] | None = None,
    timeout_seconds: int = _TIMEOUT_SECONDS,
) -> str:
    """Runs a command to its end and returns its stdout. Raises EngineError if it fails."""
    try:
        result = subprocess.run(
            command,
            env={**os.environ, **(environment or {})},
            capture_output=True,
            errors="replace",
            timeout=timeout_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise EngineError(f"no answer in {timeout_seconds} s") from None
    if result.returncode != 0:
        raise EngineError(describe_exit(result.returncode, result.stderr or result.stdout))
    return result.stdout


def add_argument(parser: argparse.ArgumentParser) -> None:
    """Adds the argument that `binary` reads."""
    parser.add_argument(
        "--tarn", type=Path, metavar="PATH", help="default: bazel-bin/tools/tarn, built if missing"
    )


def binary(args: argparse.Namespace) -> Path:
    path: Path = args.tarn or _ROOT / "bazel-bin/tools/tarn"
    if not args.tarn and not path.exists():
        subprocess.run([_ROOT / "tools/bazel", "build", "//tools:tarn"], cwd=_ROOT, check=False)
    if not (path.is_file() and os.access(path, os.X_OK)):
        sys.exit(f"{path}: no such program; `tools/bazel build //tools:tarn` builds Tarn")
    return path.absolute()


@dataclasses.dataclass(frozen=True)
class Tarn:
    """Tarn on the `model.onnx` and `input.npz` of one folder."""

    binary: Path
    folder: Path
    threads: int = 1
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)
    file: Path | None = None  # In place of `model.onnx`.

    @property
    def model(self) -> Path:
        return self.file or self.folder / "model.onnx"

    def command(self, subcommand: str, *flags: object) -> list[str]:
        model, inputs = self.model, self.folder / "input.npz"
        words = (self.binary, subcommand, model, "-i", inputs, "--threads", self.threads, *flags)
        return [str(word) for word in words]

    def converted(self, file: Path, *flags: str) -> "Tarn":
        """The same, on a .tarn file that this writes."""
        command = [self.binary, "convert", self.model, "-o", file, *flags]
        output_of([str(word) for word in command], self.environment)
        return dataclasses.replace(self, file=file)

    def answer(self) -> Tensors:
        with tempfile.TemporaryDirectory() as scratch:
            outputs = Path(scratch) / "outputs.npz"
            output_of(self.command("run", "-o", outputs), self.environment)
            return tensors.load(outputs)

    def bench(self, warmup: int, runs: int) -> dict[str, Any]:
        command = self.command("bench", "--warmup", warmup, "--runs", runs, "--json")
        return dict(json.loads(output_of(command, self.environment)))

    def median_ms(self, warmup: int, runs: int) -> float:
        return float(self.bench(warmup, runs)["median_ms"])
