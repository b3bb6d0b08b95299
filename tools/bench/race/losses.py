"""Ranks kernels and steps by the time that they lose against the machine's limit.

A step's limit is the longer of two times: its operations at the peak, and its bytes at the rate of
memory. A loss is a share of its model's time, so that small models weigh as much as large ones.
"""

import argparse
import collections
import dataclasses
import json
import sys
from collections.abc import Iterator

from tools.bench.race import lineup
from tools.bench.race.limits import Limits
from tools.bench.race.lineup import Lineup
from tools.bench.zoo import catalog, cli

_RUNS_PER_ROUND = 3


@dataclasses.dataclass(frozen=True)
class Loss:
    share: float
    model: str
    kernel: str
    output: str
    node: str
    gflop_per_s: float


def _losses(model: str, tarn: cli.Tarn, limits: Limits, rounds: int) -> Iterator[Loss]:
    command = tarn.command("bench", "--runs", _RUNS_PER_ROUND * rounds, "--profile", "--json")
    for step in json.loads(cli.output_of(command, tarn.environment))["steps"]:
        gflop_per_s = step.get("gflop_per_s") or 0
        used = max(
            gflop_per_s / limits.peak_gflop_per_s / tarn.threads,
            (step.get("gb_per_s") or 0) / limits.memory_gb_per_s,
        )
        yield Loss(
            share=step["share"] * max(0, 1 - used),
            model=model,
            kernel=f"{step['op']} {step['kernel']}",
            output="x".join(map(str, step["outputs"][0]["shape"])),
            node=step["node"],
            gflop_per_s=gflop_per_s,
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.race.losses", description=__doc__)
    catalog.add_arguments(parser, "sweep")
    lineup.add_arguments(parser, with_peers=False)
    parser.add_argument("--top", type=catalog.positive, default=25, help="rows; default: 25")
    args = parser.parse_args()
    models = catalog.selected(args)
    field = Lineup.parse(args, models)
    limits = Limits.measure(field.unchecked_tarn(models[0]))
    losses = [
        loss
        for model in models
        for loss in _losses(model.key, field.unchecked_tarn(model), limits, field.rounds)
    ]

    by_kernel: dict[str, dict[str, float]] = collections.defaultdict(
        lambda: collections.defaultdict(float)
    )
    for loss in losses:
        by_kernel[loss.kernel][loss.model] += loss.share
    kernels = sorted(by_kernel, key=lambda kernel: -sum(by_kernel[kernel].values()))
    print("| Kernel | Mean loss | Worst models |\n|---|--:|---|")
    for kernel in kernels[: args.top]:
        shares = by_kernel[kernel]
        worst = sorted(shares, key=lambda model: -shares[model])[:4]
        listed = ", ".join(f"{model} {shares[model]:.0%}" for model in worst)
        print(f"| {kernel} | {sum(shares.values()) / len(models):.1%} | {listed} |")
    print("\n| Model | Node | Kernel | Output | GFLOP/s | Loss |\n|---|---|---|---|--:|--:|")
    for loss in sorted(losses, key=lambda loss: -loss.share)[: args.top]:
        cells = (loss.model, loss.node, loss.kernel, loss.output)
        print(f"| {' | '.join(cells)} | {loss.gflop_per_s:.0f} | {loss.share:.1%} |")
    print(f"\n{limits.describe()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
