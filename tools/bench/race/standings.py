"""One kind of figure, where less is better, for every model and contestant."""

import math
import statistics
from collections.abc import Mapping, Sequence

from tools.bench.race.lineup import TARN
from tools.bench.race.turns import Result
from tools.bench.zoo.table import Table

# By contestant; None for one that failed, and no entry for one that did not take part.
Figures = Mapping[str, float | None]

_LEAD = "Best peer / Tarn"
_MIN_WIDTH = 30


def lead(figures: Figures) -> float | None:
    """The best peer's figure over Tarn's: above 1, Tarn wins."""
    tarn = figures.get(TARN)
    peers = [figure for name, figure in figures.items() if name != TARN and figure is not None]
    return min(peers) / tarn if tarn and peers else None


def _cell(figure: float | None, missing: str) -> str:
    """Two decimals, or as many as give three significant digits."""
    if figure is None:
        return missing
    decimals = 2 - math.floor(math.log10(figure)) if 0 < figure < 1 else 2
    return f"{figure:.{decimals}f}"


def _ratio_cell(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"


def _mean(ratios: Mapping[str, float]) -> float | None:
    return statistics.geometric_mean(ratios.values()) if ratios else None


class Standings:
    """Prints a table as rows are added, and keeps Tarn's leads."""

    def __init__(
        self,
        heading: str,
        contestants: list[str],
        yardsticks: Sequence[str] = (),
        labels: Sequence[str] = (),
        ratios: Sequence[str] = (),
    ) -> None:
        """`ratios` and `yardsticks` name further columns, whose figures do not compete.

        Ratios get a mean. The first column is made wide enough for `labels`.
        """
        self._yardsticks = yardsticks
        self._contestants = contestants
        self.leads: dict[str, float] = {}
        self.ratios = {_LEAD: self.leads} | {name: {} for name in ratios}
        headings = (heading, *contestants, *self.ratios, *yardsticks)
        self._table = Table(*headings, first_width=max([_MIN_WIDTH, *map(len, labels)]))
        self._rows = 0

    def add(self, model: str, figures: Figures, failures: Mapping[str, str]) -> None:
        self._rows += 1
        leading = {_LEAD: lead({name: figures.get(name) for name in self._contestants})}
        for name, column in self.ratios.items():
            if ratio := {**figures, **leading}.get(name):
                column[model] = ratio
        entered = {*figures, *failures}
        cells = (
            _cell(figures.get(name), "failed" if name in entered else "-")
            for name in self._contestants
        )
        yardsticks = (_cell(figures.get(name), "-") for name in self._yardsticks)
        ratios = (_ratio_cell(column.get(model)) for column in self.ratios.values())
        self._table.row(model, *cells, *ratios, *yardsticks)
        for name, failure in failures.items():
            self._table.note(f"{name} on {model}: {failure}")

    def add_in_microseconds(self, model: str, results: Mapping[str, Result]) -> None:
        self.add(
            model,
            {name: result.ms and 1000 * result.ms for name, result in results.items()},
            {name: result.failure for name, result in results.items() if result.failure},
        )

    @property
    def mean_lead(self) -> float | None:
        return _mean(self.leads)

    def finish(self, *notes: str) -> None:
        if count := len(self.leads) or max(map(len, self.ratios.values())):
            share = "" if count == self._rows else f", {count} of {self._rows}"
            blanks = [""] * len(self._contestants)
            means = (_ratio_cell(_mean(column)) for column in self.ratios.values())
            cells = [*blanks, *means, *[""] * len(self._yardsticks)]
            self._table.row(f"Geometric mean{share}", *cells)
        for note in notes:
            self._table.note(note)
        self._table.finish()
