"""What the races share: their options, who takes part, and the check before a time counts."""

import argparse
import dataclasses
import platform
import re
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path

from tools.bench.race.peers import PEERS, Peer
from tools.bench.zoo import catalog, cli, export
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.tensors import Expectation, Tensors

TARN = "Tarn"
# Peers trade accuracy for speed more freely than Tarn may. Only a plainly wrong one is left out.
_PEER_TOLERANCE = 1e-2


def add_arguments(parser: argparse.ArgumentParser, with_peers: bool = True) -> None:
    """Adds the arguments that `Lineup.parse` reads."""
    cli.add_argument(parser)
    parser.add_argument("--threads", type=catalog.positive, default=1, help="default: 1")
    parser.add_argument("--rounds", type=catalog.positive, default=5, help="default: 5")
    parser.add_argument("--avx2", action="store_true", help="switch AVX-512 off where possible")
    parser.set_defaults(peers=[], peers_only=False)
    if with_peers:
        usual = [name for name, peer in PEERS.items() if peer.by_default]
        parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=usual)
        parser.add_argument("--peers-only", action="store_true", help="leave Tarn out")


def check(answer: Tensors, model: Model, contestant: str) -> None:
    """Raises EngineError if the answer is too far off for its time to count."""
    expectation = Expectation.load(model.folder())
    allowed = max(expectation.tolerance, 0.0 if contestant == TARN else _PEER_TOLERANCE)
    error = expectation.error(answer)
    if error > allowed:
        raise cli.EngineError(f"wrong answer: off by {error:.1e}, where {allowed:.1e} is allowed")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return found[1] if found else platform.machine()


def conditions(threads: int, rounds: int) -> str:
    return f"{_processor()}; threads: {threads}; rounds: {rounds}"


@dataclasses.dataclass(frozen=True)
class Lineup:
    binary: Path | None  # None where the peers race alone.
    peers: list[Peer]
    threads: int
    rounds: int
    avx2: bool

    @staticmethod
    def parse(args: argparse.Namespace, models: Sequence[Model]) -> "Lineup":
        """Leaves out the peers that can read none of `models`."""
        binary = None if args.peers_only else cli.binary(args)
        peers = [PEERS[name] for name in dict.fromkeys(args.peers)]
        peers = [peer for peer in peers if any(model.format in peer.formats for model in models)]
        return Lineup(binary, peers, args.threads, args.rounds, args.avx2)

    @property
    def titles(self) -> list[str]:
        return ([TARN] if self.binary else []) + [peer.title for peer in self.peers]

    def peers_for(self, model: Model) -> list[Peer]:
        return [peer for peer in self.peers if model.format in peer.formats]

    def unchecked_tarn(self, model: Model) -> cli.Tarn:
        assert self.binary
        export.ensure(model, model.forms[:1])
        environment = {"TARN_MAX_ISA": "avx2"} if self.avx2 else {}
        return cli.Tarn(self.binary, model.folder(), self.threads, environment, model.file())

    def tarn(self, model: Model) -> cli.Tarn:
        """Tarn on `model`, once it has answered correctly. Raises EngineError."""
        tarn = self.unchecked_tarn(model)
        check(tarn.answer(), model, TARN)
        return tarn

    def environment(self, peer: Peer) -> Mapping[str, str]:
        return (peer.avx2_cap or {}) if self.avx2 else {}

    def describe(self) -> str:
        """The conditions, to be printed with any figure."""
        parts = [conditions(self.threads, self.rounds)]
        parts += [f"{p.title} {metadata.version(p.distribution or p.name)}" for p in self.peers]
        if self.avx2:
            uncapped = ", ".join(peer.title for peer in self.peers if not peer.avx2_cap)
            parts.append("capped at AVX2" + (f", but no cap for {uncapped}" if uncapped else ""))
        return "; ".join(parts) + "."
