"""Races the cost of one call from Python against ONNX Runtime's, on models with little to compute.

Times are in microseconds. The exit status is 1 if Tarn is the slower on any model.
"""

import argparse
import contextlib
import functools
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tools.bench.race import peers, turns
from tools.bench.race.lineup import TARN
from tools.bench.race.standings import Standings
from tools.bench.zoo import catalog

_ROOT = Path(__file__).resolve().parents[3]
_PEER = "ONNX Runtime"
_HEADER = '<ir_version: 10, opset_import: ["" : 21]> model '
_MODELS = {
    "Relu of 4 floats": "(float[1,4] x) => (float[1,4] y) { y = Relu(x) }",
    "The same, batch open": "(float[n,4] x) => (float[n,4] y) { y = Relu(x) }",
    "4 inputs, 4 outputs": """
        (float[4] a, float[4] b, float[4] c, float[4] d)
            => (float[4] e, float[4] f, float[4] g, float[4] h)
        { e = Add(a, b)  f = Mul(b, c)  g = Sub(c, d)  h = Add(d, a) }""",
    "Max pool of 8x8": """
        (float[1,1,8,8] x) => (float[1,1,4,4] y)
        { y = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x) }""",
}


def _inputs(model: Path) -> dict[str, Any]:
    random = np.random.default_rng(0)
    return {
        port.name: random.standard_normal(
            [dim.dim_value or 1 for dim in port.type.tensor_type.shape.dim], np.float32
        )
        for port in onnx.load(model).graph.input
    }


def _open_tarn(package: Path, model: Path) -> turns.Run:
    sys.path.insert(0, str(package))
    import tarn

    return functools.partial(tarn.Session(model).run, _inputs(model))


def _open_peer(model: Path) -> turns.Run:
    session = peers.onnxruntime_session(model, threads=1)
    return functools.partial(session.run, [o.name for o in session.get_outputs()], _inputs(model))


def build_wheel() -> Path:
    bazel, target = _ROOT / "tools/bazel", "//api/python:wheel"
    subprocess.run([bazel, "build", target], cwd=_ROOT, check=True)
    query = subprocess.check_output(
        [bazel, "cquery", "--output=files", target], cwd=_ROOT, text=True
    )
    return _ROOT / query.strip()


def _race(package: Path, model: Path, rounds: int) -> dict[str, turns.Result]:
    with contextlib.ExitStack() as stack:
        ours = stack.enter_context(turns.Worker(functools.partial(_open_tarn, package, model)))
        theirs = stack.enter_context(turns.Worker(functools.partial(_open_peer, model)))
        for answer, expected in zip(ours.answer().values(), theirs.answer(), strict=True):
            np.testing.assert_allclose(answer, expected, atol=1e-5)
        return turns.race({TARN: ours, _PEER: theirs}, rounds, turn_seconds=0.05)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.race.call", description=__doc__)
    parser.add_argument("--wheel", type=Path, metavar="PATH", help="default: built by Bazel")
    parser.add_argument("--rounds", type=catalog.positive, default=9, help="default: 9")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(args.wheel or build_wheel()) as wheel:
            wheel.extractall(scratch)
        models = {title: Path(scratch, f"{i}.onnx") for i, title in enumerate(_MODELS)}
        for title, path in models.items():
            onnx.save(onnx.parser.parse_model(_HEADER + _MODELS[title]), path)
        models["The digits example"] = _ROOT / "examples/digits/digits.onnx"

        standings = Standings("One call (µs)", [TARN, _PEER])
        for title, path in models.items():
            standings.add_in_microseconds(title, _race(Path(scratch), path, args.rounds))
    standings.finish(
        f"One thread; {args.rounds} rounds; {_PEER} {metadata.version('onnxruntime')}."
    )
    return int(len(standings.leads) < len(models) or min(standings.leads.values()) < 1)


if __name__ == "__main__":
    sys.exit(main())
