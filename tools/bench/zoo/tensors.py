"""Named tensors on disk, and the distances by which answers are compared."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Tensors = dict[str, npt.NDArray[Any]]

LARGEST = math.inf  # The norm for float models: the largest magnitude.
EUCLIDEAN = 2.0  # The norm for quantized ones, whose single values are noisy by nature.

# If another input moves the output by less than this share, agreement would prove little.
MIN_RESPONSE = 0.01
_MARGIN = 1.5  # The largest of a few samples is not the largest possible.


def load(path: Path) -> Tensors:
    with np.load(path) as archive:
        return dict(archive)


def save(path: Path, tensors: Tensors) -> None:
    np.savez(path, allow_pickle=False, **tensors)


def distance(actual: Tensors, expected: Tensors, norm: float = LARGEST) -> float:
    """|actual - expected| / |expected| for the worst output.

    It is infinite where an output is missing, has another shape or is not finite.
    """
    worst = 0.0
    for name, want in expected.items():
        got = actual.get(name)
        if got is None or got.shape != want.shape or not np.isfinite(got).all():
            return math.inf
        difference = np.linalg.norm((got.astype(np.float64) - want).ravel(), norm)
        worst = max(worst, float(difference / (np.linalg.norm(want.ravel(), norm) or 1.0)))
    return worst


@dataclasses.dataclass(frozen=True)
class Expectation:
    """What the model in a zoo folder should answer, and how closely."""

    outputs: Tensors
    norm: float = LARGEST
    tolerance: float = 2e-4
    # Outputs that rounding changes wholly. They need only have their shapes, and be finite.
    chaotic: tuple[str, ...] = ()

    @staticmethod
    def from_spread(outputs: Tensors, spread: float) -> "Expectation":
        """For a quantized model whose right answers were seen to lie `spread` apart.

        Integer outputs may always be off by one step.
        """
        stepped = {name: y + 1.0 if y.dtype.kind in "iu" else y for name, y in outputs.items()}
        one_step = distance(stepped, outputs, EUCLIDEAN)
        tolerance = max(_MARGIN * spread, one_step, Expectation.tolerance)
        return Expectation(outputs, EUCLIDEAN, tolerance)

    @staticmethod
    def load(folder: Path) -> "Expectation":
        outputs = load(folder / "expected.npz")
        own = folder / "tolerance.json"
        settings = json.loads(own.read_text()) if own.exists() else {}
        chaotic = tuple(settings.get("chaotic", ()))
        if "euclidean" in settings:
            return Expectation(outputs, EUCLIDEAN, settings["euclidean"], chaotic)
        return Expectation(outputs, chaotic=chaotic)

    def save(self, folder: Path) -> None:
        save(folder / "expected.npz", self.outputs)
        euclidean = {"euclidean": self.tolerance} if self.norm == EUCLIDEAN else {}
        (folder / "tolerance.json").write_text(json.dumps({"chaotic": self.chaotic, **euclidean}))

    def error(self, actual: Tensors) -> float:
        if not math.isfinite(distance(actual, self.outputs)):
            return math.inf
        steady = {name: y for name, y in self.outputs.items() if name not in self.chaotic}
        return distance(actual, steady, self.norm)
