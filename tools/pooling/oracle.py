"""What PyTorch makes of a case, and whether an answer agrees with that.

PyTorch runs in float64 on the case's own values. So an answer in a narrower type may be off by
that type's rounding, and an integer average must be the exact mean rounded to even.
"""

import dataclasses

import torch

from tools.pooling.cases import Case

# Relative to the value, and never to less than 1, the size of a typical input.
_TOLERANCES = {
    torch.float64: 1e-12,
    torch.float32: 1e-5,
    torch.float16: 2.0**-10,
    torch.bfloat16: 2.0**-7,
}


@dataclasses.dataclass
class Expected:
    outputs: dict[str, torch.Tensor]  # Of "y", "indices" and "dx", those that the case has.
    dy: torch.Tensor | None = None


def _has_no_taps(case: Case, x: torch.Tensor) -> torch.Tensor:
    """Dilation can make a window miss the input. PyTorch's index for it then points anywhere."""
    result: torch.Tensor = case.pool(torch.zeros_like(x))[0].isinf()
    return result


def expect(case: Case) -> Expected | None:
    """None if PyTorch refuses."""
    dtype = case.x.dtype
    x = case.x.to(torch.float64, copy=True).requires_grad_(case.with_gradient)
    try:
        result = case.pool(x)
    except (RuntimeError, ValueError, IndexError):
        return None
    y, indices = result if isinstance(result, tuple) else (result, None)
    expected = Expected({"y": y.detach()})
    if not dtype.is_floating_point:
        expected.outputs["y"] = y.round().clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    empty = torch.zeros_like(y, dtype=torch.bool) if indices is None else _has_no_taps(case, x)
    if indices is not None and case.with_indices:
        expected.outputs["indices"] = indices.masked_fill(empty, -1).double()
    # PyTorch's backward pass would write where such an index points.
    if case.with_gradient and not empty.any():
        generator = torch.Generator().manual_seed(case.number)
        expected.dy = torch.randn(y.shape, generator=generator).to(dtype)
        (expected.outputs["dx"],) = torch.autograd.grad(y, x, expected.dy.double())
    return expected


def difference(case: Case, name: str, actual: torch.Tensor, expected: torch.Tensor) -> str | None:
    """None if the two agree."""
    if actual.shape != expected.shape:
        return f"{name} has shape {list(actual.shape)}, not {list(expected.shape)}"
    is_max = case.attributes.get("mode") == "max" or "Max" in case.op_type
    tolerance = 0.0 if is_max and name != "dx" else _TOLERANCES.get(case.x.dtype, 0.0)
    actual = actual.double()
    close = (actual - expected).abs() <= tolerance * expected.abs().clamp(min=1)
    agrees = (
        (close & expected.isfinite()) | (actual == expected) | (actual.isnan() & expected.isnan())
    )
    if agrees.all():
        return None
    where = tuple((~agrees).nonzero()[0].tolist())
    return f"{name}{list(where)} is {actual[where].item()}, not {expected[where].item()}"
