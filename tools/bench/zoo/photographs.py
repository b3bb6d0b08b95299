"""Real pictures, from scikit-image's wheel."""

import numpy as np
import numpy.typing as npt
from PIL import Image

from tools.bench.zoo import wheels

_WHEEL = "scikit-image==0.26.0"
_NAMES = ("astronaut", "chelsea", "coffee", "rocket", "motorcycle_left", "ihc", "retina")
# The astronaut's head and shoulders. Without a person, a segmenter answers with zeros.
_PORTRAIT = (96, 0, 352, 256)
_HEADING = (0, 6, 300, 36)  # Of the page.

Picture = npt.NDArray[np.float64]  # HWC, in [0, 1].


def _open(name: str) -> Image.Image:
    with wheels.files(_WHEEL, ".png", ".jpg")[name].open("rb") as file:
        return Image.open(file).convert("RGB")


def _scaled(
    photograph: Image.Image, height: int, width: int, box: tuple[int, int, int, int] | None
) -> Picture:
    resized = photograph.resize((width, height), Image.Resampling.BILINEAR, box)
    return np.asarray(resized, np.float64) / 255


def page(height: int, width: int, only_heading: bool = False) -> Picture:
    """A printed page."""
    return _scaled(_open("page"), height, width, _HEADING if only_heading else None)


def crop(height: int, width: int, seed: int) -> Picture:
    """A part of a photograph. Seed 0 gives a portrait."""
    photograph = _open(_NAMES[seed % len(_NAMES)])
    random = np.random.default_rng(seed)
    side = int(min(photograph.size) * random.uniform(0.4, 1))
    left, top = (int(random.integers(length - side + 1)) for length in photograph.size)
    box = (left, top, left + side, top + side) if seed else _PORTRAIT
    return _scaled(photograph, height, width, box)
