"""Real pictures, from scikit-image's wheel."""

import numpy as np
import numpy.typing as npt
from PIL import Image

from tools.bench.zoo import wheels

_WHEEL = "scikit-image==0.26.0"
_NAMES = ("astronaut", "chelsea", "coffee", "rocket", "motorcycle_left", "ihc", "retina")
# The astronaut's head and shoulders. Without a person, a segmenter answers with zeros.
_PORTRAIT = (96, 0, 352, 256)


def crop(height: int, width: int, seed: int) -> npt.NDArray[np.float64]:
    """A part of a photograph, as HWC in [0, 1]. Seed 0 gives a portrait."""
    with wheels.files(_WHEEL, ".png", ".jpg")[_NAMES[seed % len(_NAMES)]].open("rb") as file:
        photograph = Image.open(file).convert("RGB")
    random = np.random.default_rng(seed)
    side = int(min(photograph.size) * random.uniform(0.4, 1))
    left, top = (int(random.integers(length - side + 1)) for length in photograph.size)
    box = (left, top, left + side, top + side) if seed else _PORTRAIT
    resized = photograph.resize((width, height), Image.Resampling.BILINEAR, box)
    return np.asarray(resized, np.float64) / 255
