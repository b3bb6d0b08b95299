"""Races Tarn against other engines on zoo models: the time of one inference."""

import argparse
import contextlib
import dataclasses
import functools
import json
import shutil
import sys
from pathlib import Path

from tools.bench.race import chart, lineup, turns
from tools.bench.race.limits import Limits
from tools.bench.race.lineup import TARN, Lineup
from tools.bench.race.standings import Figures, Standings, lead
from tools.bench.zoo import catalog
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.cli import EngineError

_AT_PEAK = "At peak"
_BASELINE = "Baseline"
_BEST_LEAD, _GAIN, _BEST_GAIN = "By best turns", "Gain", "Gain, best turns"


def _race(
    field: Lineup, baseline: Path | None, model: Model, checks_peers: bool
) -> dict[str, turns.Result]:
    contestants: dict[str, turns.Contestant] = {}
    failed: dict[str, turns.Result] = {}
    with contextlib.ExitStack() as workers:
        for title, binary in ((TARN, field.binary), (_BASELINE, baseline)):
            try:
                if binary:
                    contestants[title] = dataclasses.replace(field, binary=binary).tarn(model)
            except EngineError as error:
                failed[title] = turns.Result(failure=str(error))
        for peer in field.peers_for(model):
            try:
                prepare = functools.partial(peer.open, peer.job(model, field.threads))
                worker = workers.enter_context(turns.Worker(prepare, field.environment(peer)))
                answer = worker.answer()
                if checks_peers:
                    lineup.check(answer, model, peer.title)
                contestants[peer.title] = worker
            except EngineError as error:
                failed[peer.title] = turns.Result(failure=str(error))
        return turns.race(contestants, field.rounds) | failed


def _further_ratios(results: dict[str, turns.Result]) -> Figures:
    medians = {name: result.ms for name, result in results.items()}
    bests = {name: result.best_ms for name, result in results.items()}
    return {
        _BEST_LEAD: lead(bests | {_BASELINE: None}),
        _GAIN: lead({name: medians.get(name) for name in (TARN, _BASELINE)}),
        _BEST_GAIN: lead({name: bests.get(name) for name in (TARN, _BASELINE)}),
    }


def _output_path(text: str) -> Path:
    """An argparse type: a bad path is better found before the race than after it."""
    if not Path(text).parent.is_dir() or Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} does not name a file in an existing folder")
    return Path(text)


def _program(text: str) -> Path:
    """An argparse type."""
    found = shutil.which(text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text}: no such program")
    return Path(found).absolute()


def _write(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text)
    partial.replace(path)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.race.models", description=__doc__)
    catalog.add_arguments(parser, "twelve")
    lineup.add_arguments(parser)
    parser.add_argument(
        "--baseline", type=_program, metavar="PATH", help="another build of Tarn, to gain on"
    )
    parser.add_argument(
        "--wrong-peers", action="store_true", help="time a peer even if its answer is wrong"
    )
    parser.add_argument("--json", type=_output_path, metavar="FILE", help="write every turn's time")
    parser.add_argument("--svg", type=_output_path, metavar="FILE", help="draw Tarn's leads")
    args = parser.parse_args()
    models = catalog.selected(args)
    field = Lineup.parse(args, models)

    standings = Standings(
        "One inference, ms",
        field.titles,
        yardsticks=[_BASELINE] * bool(args.baseline) + [_AT_PEAK] * bool(field.binary),
        labels=[model.key for model in models],
        ratios=[_BEST_LEAD, _GAIN, _BEST_GAIN] if args.baseline else [_BEST_LEAD],
    )
    record = {}
    limits = None
    at_peak: dict[str, float] = {}
    tarn_failed = False
    for model in models:
        results = _race(field, args.baseline, model, not args.wrong_peers)
        failures = {name: result.failure for name, result in results.items() if result.failure}
        figures = {name: result.ms for name, result in results.items()}
        if figures.get(TARN):
            tarn = field.unchecked_tarn(model)
            limits = limits or Limits.measure(tarn)
            figures[_AT_PEAK] = at_peak[model.key] = limits.ms_at_peak(tarn)
        standings.add(model.key, {**figures, **_further_ratios(results)}, failures)
        record[model.key] = {n: {"ms": r.ms, **dataclasses.asdict(r)} for n, r in results.items()}
        tarn_failed |= TARN in failures
    standings.finish(field.describe(), *([limits.describe()] if limits else []))

    mean = standings.mean_lead
    if args.json:
        report = {
            "conditions": field.describe(),
            "models": record,
            "leads": standings.leads,
            "mean_lead": mean,
            "gains": standings.ratios.get(_GAIN),
            "limits": dataclasses.asdict(limits) if limits else None,
            "ms_at_peak": at_peak,
        }
        _write(args.json, json.dumps(report, indent=2) + "\n")
    if args.svg:
        title = f"Tarn's speed over the fastest peer's (threads: {field.threads})"
        bars = standings.leads | ({"geometric mean": mean} if mean else {})
        _write(args.svg, chart.svg(title, bars))
    return int(tarn_failed)


if __name__ == "__main__":
    sys.exit(main())
