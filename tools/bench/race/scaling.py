"""Races Tarn against itself: what a batch of eight and ten times the pixels cost."""

import argparse
import math
import sys

from tools.bench.race import lineup, turns
from tools.bench.race.lineup import Lineup
from tools.bench.zoo import catalog
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.cli import EngineError
from tools.bench.zoo.table import Table

_BATCH = 8
_GROWTH = 10
_STRIDE = 32  # Sides stay multiples of a typical network's total stride.
_HEADINGS = ("ms", f"Batch x{_BATCH}: time per image", "Larger: input", "time", "arena")


def _enlarged(model: Model) -> Model:
    side = model.size * _GROWTH ** (1 / model.dims.count(None))
    return model.resized(size=_STRIDE * max(1, round(side / _STRIDE)))


def _measure(field: Lineup, model: Model) -> list[float]:
    """Returns one figure for each of `_HEADINGS`. Raises EngineError."""
    if not model.resizable:
        raise EngineError("its file fixes its shapes")
    larger = _enlarged(model)
    variants = {"base": model, "batch": model.resized(_BATCH * model.batch), "larger": larger}
    tarns = {name: field.tarn(variant) for name, variant in variants.items()}
    ms = {}
    for name, result in turns.race(tarns, field.rounds).items():
        if result.ms is None:
            raise EngineError(f"{variants[name].key}: {result.failure}")
        ms[name] = result.ms
    arena = {name: tarns[name].bench(1, 1)["arena_bytes"] for name in ("base", "larger")}
    return [
        ms["base"],
        ms["batch"] / _BATCH / ms["base"],
        math.prod(larger.shape) / math.prod(model.shape),
        ms["larger"] / ms["base"],
        arena["larger"] / arena["base"],
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.race.scaling", description=__doc__)
    catalog.add_arguments(parser, "resnet18", "resnet50", "mobilenet_v2")
    lineup.add_arguments(parser, with_peers=False)
    args = parser.parse_args()
    models = catalog.selected(args)
    field = Lineup.parse(args, models)

    table = Table("Model", *_HEADINGS)
    failed = False
    for model in models:
        try:
            table.row(model.key, *(f"{figure:.2f}" for figure in _measure(field, model)))
        except EngineError as error:
            table.row(model.key, *["failed"] * len(_HEADINGS))
            table.note(f"{model.key}: {error}")
            failed = True
    table.note("The columns after the first figure are ratios to the model at its usual shape.")
    table.note(field.describe())
    table.finish()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
