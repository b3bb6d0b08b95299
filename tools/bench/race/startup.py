"""Races Tarn against other engines from a model file to the first answer: time and peak memory.

An engine is charged for opening the model and running it once, in a fresh process. A peer is not
charged for Python, for loading its library, for reading the input or for converting the model.
Tarn is timed like that, and again as a whole `tarn run` process. Its memory is the whole process's,
and a peer's is what opening and running add. Files are in the page cache. Linux only.
"""

import argparse
import functools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.bench.race import lineup, resident, turns
from tools.bench.race.lineup import TARN, Lineup
from tools.bench.race.peers import Job, Peer
from tools.bench.race.standings import Standings
from tools.bench.zoo import catalog, cli, tensors
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.tensors import Tensors

_WHOLE_PROCESS = "Tarn, whole process"


class Cost(NamedTuple):
    ms: float
    mib: float = 0
    load_ms: float = 0  # The part before the run, where it is known.


def _prepare_first_answer(peer: Peer, job: Job) -> turns.Run:
    open_model = peer.load()

    def first_answer() -> tuple[Cost, Tensors]:
        growth, start = resident.Growth(), time.perf_counter()
        infer = open_model(job)
        answer = infer()
        cost = Cost(1000 * (time.perf_counter() - start), growth.peak_mib())
        return cost, {name: value.copy() for name, value in answer.items()}

    return first_answer


def _start_peer(field: Lineup, model: Model, peer: Peer) -> Cost:
    prepare = functools.partial(_prepare_first_answer, peer, peer.job(model, field.threads))
    with turns.Worker(prepare, field.environment(peer)) as worker:
        cost, answer = worker.answer()
    lineup.check(answer, model, peer.title)
    return Cost(*cost)


def _open_with_tarn(tarn: cli.Tarn) -> Cost:
    report = tarn.bench(warmup=0, runs=1)
    return Cost(report["load_ms"] + report["median_ms"], load_ms=report["load_ms"])


def _start_tarn(tarn: cli.Tarn, model: Model) -> Cost:
    stopwatch = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
    with tempfile.TemporaryDirectory() as scratch:
        outputs = Path(scratch) / "outputs.npz"
        command = tarn.command("run", "-o", outputs)
        ms, kib = cli.output_of([*stopwatch, *command], tarn.environment).split()
        lineup.check(tensors.load(outputs), model, TARN)
    return Cost(float(ms), float(kib) / 1024)


def _race(
    field: Lineup, model: Model, tarn: cli.Tarn | None
) -> tuple[dict[str, Cost], dict[str, str]]:
    """Returns the median costs of those who answered, and the failures of the others."""
    starters: list[tuple[str, Callable[[], Cost]]] = [
        (peer.title, functools.partial(_start_peer, field, model, peer))
        for peer in field.peers_for(model)
    ]
    if tarn:
        # A peer goes before each: after itself, Tarn would find warmer caches than they do.
        starters.insert(1, (TARN, functools.partial(_open_with_tarn, tarn)))
        starters.append((_WHOLE_PROCESS, functools.partial(_start_tarn, tarn, model)))
    costs: dict[str, list[Cost]] = {name: [] for name, _ in starters}
    failures = {}
    for _ in range(1 + field.rounds):  # The first round only fills the page cache.
        for name, start in starters:
            if name not in costs:
                continue
            try:
                costs[name].append(start())
            except cli.EngineError as error:
                failures[name] = str(error)
                del costs[name]
    medians = {
        name: Cost(*map(statistics.median, zip(*samples[1:], strict=True)))
        for name, samples in costs.items()
    }
    return medians, failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.race.startup", description=__doc__)
    catalog.add_arguments(parser, "five")
    lineup.add_arguments(parser)
    parser.add_argument("--packed", action="store_true", help="Tarn opens a packed .tarn file")
    args = parser.parse_args()
    models = catalog.selected(args)
    field = Lineup.parse(args, models)

    keys = [model.key for model in models]
    times = Standings("First answer, ms", field.titles, ["Tarn's load"], keys)
    as_processes: dict[str, dict[str, Cost | None]] = {}
    tarn_failed = False
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                tarn = field.unchecked_tarn(model) if field.binary else None
                if tarn and args.packed:
                    tarn = tarn.converted(Path(scratch) / "model.tarn", "--pack")
                costs, failures = _race(field, model, tarn)
            except cli.EngineError as error:
                costs, failures = {}, {TARN: str(error)}
        figures = {name: cost.ms for name, cost in costs.items()}
        if TARN in costs:
            figures["Tarn's load"] = costs.pop(TARN).load_ms
        times.add(model.key, figures, failures)
        if _WHOLE_PROCESS in costs:
            costs[TARN] = costs.pop(_WHOLE_PROCESS)
        failed = {TARN if name == _WHOLE_PROCESS else name for name in failures}
        as_processes[model.key] = dict.fromkeys(failed) | costs
        tarn_failed |= TARN in failures or _WHOLE_PROCESS in failures
    times.finish(field.describe())

    for heading, measure in (("First answer, ms", "ms"), ("Peak memory, MiB", "mib")):
        print()
        standings = Standings(heading, field.titles, labels=keys)
        for key, row in as_processes.items():
            standings.add(key, {name: c and getattr(c, measure) for name, c in row.items()}, {})
        standings.finish("Here Tarn is charged for a whole process, and the peers as before.")
    return int(tarn_failed)


if __name__ == "__main__":
    sys.exit(main())
