"""Times calls from Python at lengths that a session has not seen, against lengths that it has.

"New" is the first call at each of 30 lengths, in a session that has met a few others. "Seen" is the
same call again. "Own plan" is a call in a session that has met only that length, and so has a plan
of static shapes. The table has the sums over the lengths, in milliseconds, for the median round.
"""

import argparse
import functools
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tools.bench.race import call, peers
from tools.bench.zoo import catalog, export, foreign
from tools.bench.zoo.table import Table
from tools.bench.zoo.tensors import Tensors

_LENGTHS = 30
_EARLIER_LENGTHS = 6
_COLUMNS = ("New", "Seen", "Own plan", "ONNX Runtime")


def _line_of_text(width: int) -> Tensors:
    return {"x": np.random.default_rng(0).uniform(-1, 1, (1, 3, 48, width)).astype(np.float32)}


def _ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def _round(model: Path, calls: list[Tensors]) -> list[float]:
    import tarn

    session, peer = tarn.Session(model), peers.onnxruntime_session(model, threads=1)
    for inputs in calls[:_EARLIER_LENGTHS]:
        session.run(inputs)
        peer.run(None, inputs)
    times = []
    for inputs in calls[_EARLIER_LENGTHS:]:
        ours = functools.partial(session.run, inputs)
        own = functools.partial(tarn.Session(model).run, inputs)
        theirs = functools.partial(peer.run, None, inputs)
        own()
        # Each of the four follows another session's call, and so finds the caches cold.
        new, other, seen, alone = map(_ms, (ours, theirs, ours, own))
        times.append((new, seen, alone, other))
    return list(np.sum(times, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools.bench.race.lengths", description=__doc__)
    parser.add_argument("--wheel", type=Path, metavar="PATH", help="default: built by Bazel")
    parser.add_argument("--rounds", type=catalog.positive, default=3, help="default: 3")
    args = parser.parse_args()

    recognizer, minilm = catalog.MODELS["ppocr_recognizer"], catalog.MODELS["minilm"]
    export.ensure(recognizer)
    export.ensure(minilm)
    table = Table("Model", *_COLUMNS, "New / seen", "New / own plan", first_width=24)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(args.wheel or call.build_wheel()) as wheel:
            wheel.extractall(scratch)
        sys.path.insert(0, scratch)
        cases: list[tuple[str, Path, Callable[[int], Tensors], range]] = [
            ("PP-OCRv4's recognizer", recognizer.file(), _line_of_text, range(64, 640)),
            ("MiniLM", minilm.file(), functools.partial(foreign.tokens, 1), range(8, 128)),
        ]
        for title, model, inputs_of, lengths in cases:
            rounds = []
            for seed in range(args.rounds):
                drawn = np.random.default_rng(seed).permutation(lengths)
                calls = [inputs_of(int(n)) for n in drawn[: _EARLIER_LENGTHS + _LENGTHS]]
                rounds.append(_round(model, calls))
            new, seen, own, _ = sums = list(map(statistics.median, zip(*rounds, strict=True)))
            table.row(title, *(f"{ms:.0f}" for ms in sums), f"{new / seen:.2f}", f"{new / own:.2f}")
    table.finish()


if __name__ == "__main__":
    main()
