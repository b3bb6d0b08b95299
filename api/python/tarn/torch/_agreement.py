"""Judges Tarn's outputs by the module's."""

from dataclasses import dataclass

import torch

# Half-precision modules round after every operator, and Tarn computes in f32.
_HALF_RTOL = {torch.float16: 1e-2, torch.bfloat16: 5e-2}
_RTOL = 1e-3


@dataclass(frozen=True)
class Tolerance:
    """A float is right if |actual - expected| <= atol + rtol * |expected|."""

    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 <= value < float("inf"):
                raise ValueError(f"{name} must be a finite number from 0 up, not {value!r}")

    def for_output(self, expected: torch.Tensor) -> tuple[float, float]:
        """Returns rtol and atol.

        A fixed atol would pass anything for an output that is small throughout. So it follows the
        output's median magnitude, leaving out a ReLU's zeros and the extremes that masks fill in.
        """
        rtol = _HALF_RTOL.get(expected.dtype, _RTOL) if self.rtol is None else self.rtol
        if self.atol is not None:
            return rtol, self.atol
        magnitudes = expected.abs()
        magnitudes = magnitudes[(magnitudes > 0) & (magnitudes < torch.finfo(expected.dtype).max)]
        return rtol, rtol * float(magnitudes.median()) if magnitudes.numel() else 0.0


def _describe(tensor: torch.Tensor) -> str:
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}"


def disagreement(actual: torch.Tensor, expected: torch.Tensor, tolerance: Tolerance) -> str | None:
    """Says how `actual` is wrong, in words that follow the output's name."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {_describe(actual)} in Tarn and {_describe(expected)} in PyTorch"
    wrong = actual != expected
    rule, digits = "they must be equal", ""
    if expected.is_floating_point():
        rtol, atol = tolerance.for_output(expected)
        # NaN is close only to NaN, and an infinity only to itself.
        wrong = ~torch.isclose(actual.double(), expected.double(), rtol, atol, equal_nan=True)
        rule, digits = f"rtol is {rtol:.3g} and atol {atol:.3g}", ".9g"
    if not wrong.any():
        return None
    errors = (actual.double() - expected.double()).abs()
    worst = errors.nan_to_num(nan=torch.inf).where(wrong, -1).argmax()
    index = tuple(int(i) for i in torch.unravel_index(worst, expected.shape)) if wrong.ndim else ()
    ours, theirs = actual[index].item(), expected[index].item()
    return (
        f"differs in {int(wrong.sum())} of {wrong.numel()} elements ({rule}); the largest error "
        f"is {abs(ours - theirs):.3g} at {list(index)}, where Tarn gives {ours:{digits}} and "
        f"PyTorch {theirs:{digits}}"
    )
