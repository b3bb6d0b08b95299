"""Races Tarn against other engines from a model file to the first answer: time and peak memory.

Tarn is charged for a whole `tarn run` process. A peer is charged only for opening the model and
running it once, and for the resident memory that this adds: not for Python, for loading its
library, for reading the input or for converting the model. Files are in the page cache. Linux only.
"""

import argparse
import functools
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tools.race import lineup, turns
from tools.race.lineup import TARN, Lineup
from tools.race.peers import Job, Peer
from tools.race.standings import Standings
from tools.zoo import catalog, cli, tensors
from tools.zoo.catalog import Model
from tools.zoo.tensors import Tensors


class Cost(NamedTuple):
    ms: float
    mib: float


def _resident_mib(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


def _prepare_first_answer(peer: Peer, job: Job) -> turns.Run:
    open_model = peer.load()

    def first_answer() -> tuple[Cost, Tensors]:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
        before, start = _resident_mib("VmRSS"), time.perf_counter()
        infer = open_model(job)
        answer = infer()
        cost = Cost(1000 * (time.perf_counter() - start), _resident_mib("VmHWM") - before)
        return cost, {name: value.copy() for name, value in answer.items()}

    return first_answer


def _start_peer(field: Lineup, model: Model, peer: Peer) -> Cost:
    prepare = functools.partial(_prepare_first_answer, peer, peer.job(model, field.threads))
    with turns.Worker(prepare, field.environment(peer)) as worker:
        cost, answer = worker.answer()
    lineup.check(answer, model, peer.title)
    return Cost(*cost)


def _start_tarn(tarn: cli.Tarn, model: Model) -> Cost:
    # No run goes just before this one: it would leave the caches warmer than a peer finds them.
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
    starters: dict[str, Callable[[], Cost]] = {
        peer.title: functools.partial(_start_peer, field, model, peer) for peer in field.peers
    }
    if tarn:
        starters[TARN] = functools.partial(_start_tarn, tarn, model)
    costs: dict[str, list[Cost]] = {name: [] for name in starters}
    failures = {}
    for _ in range(1 + field.rounds):  # The first round only fills the page cache.
        for name in list(costs):
            try:
                costs[name].append(starters[name]())
            except cli.EngineError as error:
                failures[name] = str(error)
                del costs[name]
    medians = {
        name: Cost(*map(statistics.median, zip(*samples[1:], strict=True)))
        for name, samples in costs.items()
    }
    return medians, failures


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.race.startup", description=__doc__)
    catalog.add_arguments(parser, "five")
    lineup.add_arguments(parser)
    parser.add_argument("--packed", action="store_true", help="Tarn opens a packed .tarn file")
    args = parser.parse_args()
    field = Lineup.parse(args)

    times = Standings("First answer, ms", field.titles)
    peaks = {}
    loads = []
    tarn_failed = False
    for model in catalog.selected(args):
        with tempfile.TemporaryDirectory() as scratch:
            tarn = field.unchecked_tarn(model) if field.binary else None
            if tarn and args.packed:
                tarn = tarn.converted(Path(scratch) / "model.tarn", "--pack")
            costs, failures = _race(field, model, tarn)
            if tarn and TARN in costs:
                samples = [tarn.bench(warmup=0, runs=1)["load_ms"] for _ in range(field.rounds)]
                loads.append(f"{model.key} {statistics.median(samples):.1f}")
        times.add(model.key, {name: cost.ms for name, cost in costs.items()}, failures)
        peaks[model.key] = {name: cost.mib for name, cost in costs.items()}
        tarn_failed |= TARN in failures
    times.finish(field.describe())
    if loads:
        print("Of that, Tarn takes from the file to a ready session, ms:", ", ".join(loads))

    print()
    memory = Standings("Peak memory, MiB", field.titles)
    for key, figures in peaks.items():
        memory.add(key, figures, failures={})
    memory.finish("Tarn: a whole process. Peers: what opening and one run add to a loaded library.")
    return int(tarn_failed)


if __name__ == "__main__":
    sys.exit(main())
