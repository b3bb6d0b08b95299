"""Chooses the few cases of a kind that are worth recording."""

import zlib
from collections.abc import Hashable

import numpy as np

from tools.tflite.catalog import Case, draw_case
from tools.tflite.draw import Kind

_CANDIDATES_PER_VARIANT = 15
# What a trait is worth, by its first word. The others are worth 1.
_WORTH = {"variant": 20, "mode": 20, "form": 6}
_BYTES_PER_POINT = 100


def _traits(case: Case) -> set[tuple[str, Hashable]]:
    """What a case exercises. Numbers only count as negative, 0, 1, 2 or more."""
    traits: set[tuple[str, Hashable]] = {("variant", case.variant)}
    # There is no room for every type. The commonest count twice, as do special modes.
    if "_" in case.variant.removesuffix("_plain") or case.variant in ("float32", "int8"):
        traits.add(("mode", case.variant))
    traits |= {("form", form) for form in case.form}
    for node in case.graph.nodes:
        if not case.name.startswith(f"{node.operator}."):
            continue
        for field, value in getattr(node.options, "__dict__", {}).items():
            if isinstance(value, int | float):
                traits.add((field, float(np.clip(value, -1, 3).round())))
        for position, tensor in enumerate(node.inputs):
            traits.add(("operand", (position, tensor and tensor.constant)))
        traits.add(("operands", len(node.inputs)))
    return traits


def _cost(case: Case) -> float:
    """Small cases are preferred, short of those whose answers say almost nothing."""
    arrays = b"".join(array.tobytes() for array in (*case.inputs, *case.outputs))
    different = max(len(np.unique(output)) for output in case.outputs)
    size = max(output.size for output in case.outputs)
    dullness = 10 * (different < 2) + max(0, 6 - different) + max(0, 8 - size)
    return len(zlib.compress(case.model + arrays)) / _BYTES_PER_POINT + dullness


def choose(kind: Kind, seed: int) -> list[Case]:
    """Takes, again and again, the case that adds the most for its cost."""
    count = _CANDIDATES_PER_VARIANT * max(len(kind.variants), 2)
    cases = [draw_case(kind, index, seed) for index in range(count)]
    traits, costs = [_traits(case) for case in cases], [_cost(case) for case in cases]
    chosen: list[int] = []
    for _ in range(kind.recorded):
        covered = set().union(*(traits[index] for index in chosen))
        gains = {
            index: sum(_WORTH.get(word, 1) for word, _ in traits[index] - covered) - costs[index]
            for index in range(count)
            if index not in chosen
        }
        chosen.append(max(gains, key=gains.__getitem__))
    return [cases[index] for index in sorted(chosen)]
