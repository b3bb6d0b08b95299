"""Seeded random pools, each as PyTorch computes it and as ONNX nodes for Tarn."""

import dataclasses
import functools
import math
import random
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Pool = Callable[[torch.Tensor], Any]

_FLOATS = [torch.float32] * 6 + [torch.float64, torch.float16, torch.bfloat16]
_INTEGERS = [torch.int8, torch.uint8]


@dataclasses.dataclass
class Case:
    number: int
    op_type: str
    attributes: dict[str, Any]
    x: torch.Tensor  # Channels first, whatever the format of the node.
    rank: int
    pool: Pool  # PyTorch's, which gives values, or values and indices.
    domain: str = "ai.tarn"
    size: list[int] | None = None  # An adaptive pool's second input.
    with_indices: bool = False
    with_gradient: bool = False

    @property
    def channels_last(self) -> bool:
        return self.attributes.get("format") == "NHWC"

    def __str__(self) -> str:
        size = "" if self.size is None else f" to {self.size}"
        x = f"{self.x.dtype}{list(self.x.shape)}"
        return f"case {self.number}: {self.op_type}{self.attributes} of {x}{size}"


def _torch_pool(name: str, rank: int, **arguments: Any) -> Pool:
    return functools.partial(getattr(functional, f"{name}_pool{rank}d"), **arguments)


class _Draw:
    """A case depends on the seed and on its own number alone."""

    def __init__(self, seed: int, number: int) -> None:
        self._number = number
        self._random = random.Random(f"{seed}/{number}")
        self._rank = self._random.choice([1, 2, 2, 3])
        # Some cases are large enough for long windows and for several tiles.
        plane = 3000 if self._chance(0.08) else 200
        side = round(plane ** (1 / self._rank))
        self._sizes = [self._random.randint(1, side) for _ in range(self._rank)]

    def case(self) -> Case:
        kinds = [self._max, self._average, self._adaptive, self._onnx]
        case = self._random.choices(kinds, weights=[6, 6, 5, 3])[0]()
        if case.domain:
            case.attributes["spatial_rank"] = self._rank
            case.attributes["format"] = self._random.choice(["NCHW", "NHWC"])
            case.with_gradient = case.x.is_floating_point() and self._chance(0.5)
        return case

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _input(self, dtypes: list[torch.dtype], is_onnx: bool = False) -> torch.Tensor:
        channels = self._random.choice([1, 2, 3, 5, 7, 8, 13, 16, 17, 33, 67])
        channels = min(channels, 1 + 8000 // math.prod(self._sizes))
        shape = [self._random.choice([1, 1, 2, 3]), channels, *self._sizes]
        if not is_onnx and self._chance(0.02):
            shape[self._random.choice([0, 0, -1])] = 0
        elif not is_onnx and self._chance(0.2):
            del shape[0]
        generator = torch.Generator().manual_seed(self._random.getrandbits(32))
        dtype = self._random.choice(dtypes)
        if not dtype.is_floating_point:
            limits = torch.iinfo(dtype)
            return torch.randint(limits.min, limits.max + 1, shape, generator=generator).to(dtype)
        x = torch.randn(shape, generator=generator, dtype=torch.float64)
        if self._chance(0.3):  # Ties.
            x = x.round()
        for special in (math.nan, math.inf, -math.inf):
            if self._chance(0.12):
                share = self._random.choice([0.003, 0.05, 0.9])
                x[torch.rand(shape, generator=generator) < share] = special
        return x.to(dtype)

    def _window(self, dilates: bool, may_break_limits: bool) -> dict[str, Any]:
        """PyTorch's arguments."""
        between = self._random.randint
        window = [
            between(1, size + 1 if self._chance(0.2) else min(size, 4)) for size in self._sizes
        ]
        arguments: dict[str, Any] = {
            "kernel_size": window,
            "stride": [self._random.choice([1, 2, k, between(1, 5)]) for k in window],
            "padding": [between(0, k // 2) for k in window],
            "ceil_mode": self._chance(0.4),
        }
        if dilates:
            arguments["dilation"] = [self._random.choice([1, 1, 1, 1, 2, 3]) for _ in window]
        if may_break_limits and self._chance(0.04):
            name = self._random.choice([name for name in arguments if name != "ceil_mode"])
            wrong = self._random.choice([-1, window[0] // 2 + 1]) if name == "padding" else 0
            arguments[name][0] = wrong
        return arguments

    def _attributes(self, arguments: dict[str, Any]) -> dict[str, Any]:
        names = {"kernel_size": "kernel_shape", "stride": "strides", "dilation": "dilations"}
        attributes = {names[name]: value for name, value in arguments.items() if name in names}
        attributes["ceil_mode"] = int(arguments["ceil_mode"])
        return attributes | {"pads": arguments["padding"] * 2}

    def _strict_case(self, mode: str, arguments: dict[str, Any], pool: Pool) -> Case:
        x = self._input(_FLOATS + _INTEGERS)
        if self._chance(0.005):
            x = x.narrow(-1 - self._rank, 0, 0)  # No channels.
        attributes = self._attributes(arguments) | {"mode": mode, "strict": 1}
        return Case(self._number, "Pooling", attributes, x, self._rank, pool)

    def _max(self) -> Case:
        arguments = self._window(dilates=True, may_break_limits=True)
        pool = _torch_pool("max", self._rank, return_indices=True, **arguments)
        case = self._strict_case("max", arguments, pool)
        case.with_indices = self._chance(0.4)
        return case

    def _average(self) -> Case:
        arguments = self._window(dilates=False, may_break_limits=True)
        includes = self._chance(0.5)
        override = {}
        if self._rank > 1 and self._chance(0.2):  # PyTorch has none in 1-D.
            override["divisor_override"] = self._random.choice([1, 2, 3, 7, 10, 12, -2, -5, 0])
        pool = _torch_pool("avg", self._rank, count_include_pad=includes, **arguments, **override)
        case = self._strict_case("average" if includes else "average_exclude_pad", arguments, pool)
        case.attributes |= override
        return case

    def _adaptive(self) -> Case:
        size = [
            self._random.choice([1, 2, 3, 7, -1, self._random.randint(1, s + 3)])
            for s in self._sizes
        ]
        if self._chance(0.2):
            size = [1] * self._rank
        x = self._input(_FLOATS + _INTEGERS)
        # To a size of 1 PyTorch takes a mean instead, and so lets an empty axis pass.
        x = x if x.shape[-1] else x.new_zeros([*x.shape[:-1], 1])
        resolved = [i if o == -1 else o for i, o in zip(x.shape[-self._rank :], size, strict=True)]
        is_max = self._chance(0.5)
        name, extra = ("adaptive_max", {"return_indices": True}) if is_max else ("adaptive_avg", {})
        pool = _torch_pool(name, self._rank, output_size=resolved, **extra)
        attributes: dict[str, Any] = {"mode": "max" if is_max else "average", "rule": "exact"}
        case = Case(self._number, "AdaptivePooling", attributes, x, self._rank, pool)
        case.with_indices = is_max and self._chance(0.4)
        if self._chance(0.3):
            case.size = size
        else:
            attributes["output_size"] = size
        return case

    def _onnx(self) -> Case:
        """ONNX's own operators, where their rules and PyTorch's agree."""
        kind = self._random.choice(["Max", "Average", "Lp"])
        is_global = self._chance(0.3)
        arguments = self._window(dilates=kind == "Max", may_break_limits=False)
        arguments["kernel_size"] = list(map(min, arguments["kernel_size"], self._sizes))
        arguments["padding"] = [
            min(p, k // 2)
            for p, k in zip(arguments["padding"], arguments["kernel_size"], strict=True)
        ]
        if kind == "Lp":
            arguments |= {"padding": [0] * self._rank, "ceil_mode": False}
        attributes = {} if is_global else self._attributes(arguments)
        if is_global:
            arguments = {"kernel_size": self._sizes, "padding": 0}
        if kind == "Max":
            pool = _torch_pool("max", self._rank, return_indices=True, **arguments)
        elif kind == "Average":
            pool = _torch_pool("avg", self._rank, count_include_pad=False, **arguments)
        else:
            del arguments["padding"]
            if self._rank == 1:  # This one takes no list.
                (arguments["kernel_size"],) = arguments["kernel_size"]
            attributes["p"] = self._random.choice([1, 2, 3])
            signed = _torch_pool("lp", self._rank, norm_type=attributes["p"], **arguments)
            pool = lambda x: signed(x.abs())  # noqa: E731
        op_type = f"{'Global' if is_global else ''}{kind}Pool"
        x = self._input(_FLOATS, is_onnx=True)
        return Case(self._number, op_type, attributes, x, self._rank, pool, domain="")


def draw(seed: int, number: int) -> Case:
    return _Draw(seed, number).case()
