"""Races decoders against ONNX Runtime and llama.cpp, from Python, after checking their answers.

The check feeds all engines a prompt and the 48 tokens that ONNX Runtime chooses after it. A model
that rounds its activations turns the last bit of a float into a whole step. So the tolerance comes
from ONNX Runtime's distance from itself: "Spread" when its cache is disturbed by a millionth, and
"Rounding" from its answer without that rounding, where a file asks for it by an attribute. Such a
file is checked a second time with the attribute cleared.

A token is timed after 128 to 175 others. "Fed back" is Tarn without state. Times are in ms.
Peak memory is what opening the model and decoding add to a process, in MiB.
"""

import argparse
import contextlib
import dataclasses
import functools
import importlib
import statistics
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tools.bench.race import call, peers, resident, turns
from tools.bench.zoo import catalog, cli, decoders, decoding, environments, tensors
from tools.bench.zoo.decoding import STATE, Decoding, KeptDecoding
from tools.bench.zoo.table import Table

_PROMPT = 128
_STEPS = 48
_LONG_TEXT, _LONG_SPEECH = 1000, 400  # Tokens. Whisper has only 448 positions.
_TURN_SECONDS = 1.0
_ENCODER = "whisper_encoder"
_DECODERS = tuple(name for name in decoders.NAMES if name != _ENCODER)
_PEER, _KEPT, _FED, _LLAMA = "ONNX Runtime", "With state", "Fed back", "llama.cpp Q4_0"


@dataclasses.dataclass(frozen=True)
class _Case:
    package: str  # The folder of Tarn's Python package.
    name: str
    threads: int
    edited: Path | None = None  # In place of the zoo's file.

    @property
    def file(self) -> Path:
        return self.edited or decoders.file_of(self.name)

    def engine(self, who: str, exact: bool = False) -> tuple[decoding.Engine, dict[str, object]]:
        """With the shapes of its inputs."""
        if who == _PEER:
            peer = peers.onnxruntime_session(self.file, self.threads, exact)
            return decoding.engine_of(peer), {x.name: x.shape for x in peer.get_inputs()}
        session = self.tarn().Session(self.file, self.threads)
        return session.run, {x.name: x.shape for x in session.inputs}

    def heard(self) -> tensors.Tensors:
        """What every step is given besides its token."""
        if self.name != "whisper_decoder":
            return {}
        encoder, _ = dataclasses.replace(self, name=_ENCODER).engine(_PEER)
        return decoding.as_past(encoder(decoding.spectrogram()))

    def start(
        self, who: str, exact: bool = False, heard: tensors.Tensors | None = None
    ) -> Decoding:
        heard = heard or self.heard()
        if who == _KEPT:
            return KeptDecoding(self.tarn().Session(self.file, self.threads, state=STATE), heard)
        return Decoding(*self.engine(who, exact), heard)

    def tarn(self) -> Any:
        sys.path.insert(0, self.package)
        return importlib.import_module("tarn")


def _without_rounding(case: _Case) -> _Case | None:
    model = onnx.load(case.file)
    levels = [a for node in model.graph.node for a in node.attribute if a.name == "accuracy_level"]
    if not any(level.i for level in levels):
        return None
    for level in levels:
        level.i = 0
    path = Path(case.package, "unrounded.onnx")
    onnx.save(model, path)
    return dataclasses.replace(case, edited=path)


def _check(case: _Case, table: Table) -> bool:
    unrounded = _without_rounding(case)
    reference, disturbed = case.start(_PEER, exact=True), case.start(_PEER, exact=True)
    others = [disturbed, *([unrounded.start(_PEER, exact=True)] if unrounded else [])]
    ours = [case.start(_KEPT), case.start(_FED)]
    random = np.random.default_rng(0)
    tokens = decoding.prompt_for(case.name, 24)
    errors, spreads, same = [], [], 0
    for _ in range(1 + _STEPS):
        expected = reference.step(tokens)
        answers = [sequence.step(tokens) for sequence in ours]
        errors.append(max(tensors.distance(y, expected, tensors.EUCLIDEAN) for y in answers))
        spreads.append(
            [tensors.distance(x.step(tokens), expected, tensors.EUCLIDEAN) for x in others]
        )
        for x in disturbed.past.values():
            x *= random.uniform(1 - 1e-6, 1 + 1e-6, x.shape)
        tokens = [int(expected["logits"][0, -1].argmax())]
        same += all(y["logits"][0, -1].argmax() == tokens[0] for y in answers)
    spread, *rounding = np.max(spreads, axis=0)
    tolerance = tensors.Expectation.from_spread({}, max([spread, *rounding])).tolerance
    figures = (f"{x:.1e}" if x else "" for x in (max(errors), spread, sum(rounding), tolerance))
    table.row("  unrounded" if case.edited else case.name, *figures, f"{same} of {len(errors)}")
    return (unrounded is None or _check(unrounded, table)) and max(errors) <= tolerance


def _token(case: _Case, who: str) -> turns.Run:
    sequence, tokens = case.start(who), decoding.prompt_for(case.name, _PROMPT + _STEPS)
    sequence.step(tokens[:_PROMPT])

    def run() -> None:
        if sequence.length == len(tokens):
            sequence.truncate(_PROMPT)
        sequence.step([tokens[sequence.length]])

    return run


def _prompt(case: _Case, who: str) -> turns.Run:
    sequence, tokens = case.start(who), decoding.prompt_for(case.name, _PROMPT)

    def run() -> None:
        sequence.truncate(0)
        sequence.step(tokens)

    return run


def _encoding(case: _Case, who: str) -> turns.Run:
    return functools.partial(case.engine(who)[0], decoding.spectrogram())


def _long_decoding(case: _Case, who: str) -> turns.Run:
    """The run gives the bytes of the cache, and the peak in MiB."""
    heard = case.heard()
    tokens = decoding.prompt_for(case.name, _LONG_SPEECH if heard else _LONG_TEXT)
    case.tarn(), importlib.import_module("onnxruntime")  # Loading them is not charged.

    def run() -> tuple[int, float]:
        growth, sequence = resident.Growth(), case.start(who, heard=heard)
        for token in tokens:
            sequence.step([token])
        return sum(x.nbytes for x in (heard | sequence.past).values()), growth.peak_mib()

    return run


class _LlamaCpp:
    def __init__(self, threads: int) -> None:
        python = environments.python_with("llama-cpp-python==0.3.38", "gguf==0.19.0")
        self._script = [python, "-P", str(Path(__file__).with_name("llama_cpp_peer.py"))]
        self._folder, self._threads = catalog.ZOO / "decoders/smollm2_gguf", threads
        if not self._folder.exists():
            with catalog.staged(self._folder) as stage, tempfile.TemporaryDirectory() as scratch:
                weights = Path(scratch, "weights.npz")
                tensors.save(weights, decoders.smollm2_weights())
                cli.output_of([*self._script, f"{stage}/model.gguf", "--write", str(weights)])

    def median_ms(self, warmup: int, runs: int) -> float:
        numbers = map(str, (self._threads, _PROMPT, warmup, runs))
        return float(
            cli.output_of([*self._script, f"{self._folder}/model.gguf", "--time", *numbers])
        )


def _race(
    work: Callable[[_Case, str], turns.Run], case: _Case, entrants: list[str], rounds: int
) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        field: dict[str, turns.Contestant] = {
            who: _LlamaCpp(case.threads)
            if who == _LLAMA
            else stack.enter_context(turns.Worker(functools.partial(work, case, who)))
            for who in entrants
        }
        results = turns.race(field, rounds, _TURN_SECONDS)
    for who, result in results.items():
        if result.failure:
            raise SystemExit(f"{case.name}, {who}: {result.failure}")
    return {who: result.ms for who, result in results.items() if result.ms}


def _race_tokens(cases: list[_Case], rounds: int) -> None:
    table = Table("A token", _KEPT, _FED, _PEER, _LLAMA, "Speed-up", "Fed back's", first_width=16)
    ratios = []
    for case in cases:
        is_narrowest = case.name in ("smollm2_nbits", "smollm2_genai")
        ms = _race(_token, case, [_KEPT, _FED, _PEER, *[_LLAMA] * is_narrowest], rounds)
        ratios.append((ms[_PEER] / ms[_KEPT], ms[_PEER] / ms[_FED]))
        times = (f"{ms[who]:.1f}" if who in ms else "" for who in (_KEPT, _FED, _PEER, _LLAMA))
        table.row(case.name, *times, *(f"{ratio:.2f}" for ratio in ratios[-1]))
    means = (f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True))
    table.row("geometric mean", "", "", "", "", *means)
    table.finish()


def _race_prompts(cases: list[_Case], rounds: int) -> None:
    table = Table("A prompt, or 30 s", "Tarn", _PEER, "Speed-up", first_width=18)
    for case in cases:
        work = _encoding if case.name == _ENCODER else _prompt
        ms = _race(work, case, [_KEPT, _PEER], rounds)
        table.row(case.name, f"{ms[_KEPT]:.0f}", f"{ms[_PEER]:.0f}", f"{ms[_PEER] / ms[_KEPT]:.2f}")
    table.finish()


def _weigh(cases: list[_Case]) -> None:
    table = Table("Peak memory", "File", "Cache", "Tarn", _PEER, "Tarn / both", first_width=16)
    for case in cases:
        with turns.Worker(functools.partial(_long_decoding, case, _KEPT)) as worker:
            _, ours = worker.answer()
        with turns.Worker(functools.partial(_long_decoding, case, _PEER)) as worker:
            cache_bytes, theirs = worker.answer()
        file_bytes = sum(part.stat().st_size for part in case.file.parent.glob("*.onnx*"))
        needed = (file_bytes / 2**20, cache_bytes / 2**20)
        figures = (f"{mib:.0f}" for mib in (*needed, ours, theirs))
        table.row(case.name, *figures, f"{ours / sum(needed):.2f}")
    table.finish()


def main() -> int:
    parts = ("check", "token", "prompt", "memory")
    parser = argparse.ArgumentParser(prog="tools.bench.race.decoders", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=decoders.NAMES, default=decoders.NAMES)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--wheel", type=Path, metavar="PATH", help="default: built by Bazel")
    parser.add_argument("--threads", type=catalog.positive, default=1, help="default: 1")
    parser.add_argument("--rounds", type=catalog.positive, default=5, help="default: 5")
    args = parser.parse_args()

    agrees = True
    with tempfile.TemporaryDirectory() as package:
        with zipfile.ZipFile(args.wheel or call.build_wheel()) as wheel:
            wheel.extractall(package)
        cases = [_Case(package, name, args.threads) for name in args.models]
        stepped = [case for case in cases if case.name in _DECODERS]
        if "check" in args.parts:
            columns = ("Error", "Spread", "Rounding", "Tolerance", "Same token")
            table = Table("Logits", *columns, first_width=16)
            for case in stepped:
                agrees &= _check(case, table)
            table.finish()
        if "token" in args.parts and stepped:
            _race_tokens(stepped, args.rounds)
        if "prompt" in args.parts:
            _race_prompts(cases, args.rounds)
        if "memory" in args.parts:
            _weigh(stepped)
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
