"""Timing by turns. This module knows nothing of models or engines.

On a shared machine the same loop runs at full speed one second and at half the next, so only
ratios from one sitting count. Contestants therefore take short turns, round after round, all by
the same rule: a few untimed runs, then the median of as many runs as fill the turn. A contestant's
result is the median of its turns.

Code that runs inside Python gets a `Worker`: a process of its own, which is stopped between turns
because idle thread pools spin on the cores that the next contestant needs.

    with Worker(functools.partial(open_my_engine, case)) as worker:
        check(worker.answer())
        results = race({"mine": worker, "other": other}, rounds=5)
"""

import ctypes
import dataclasses
import multiprocessing
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol, Self

from tools.bench.zoo.cli import EngineError, describe_exit

_TURN_SECONDS = 0.25
_MIN_WARMUP = 2
_MIN_RUNS = 3
_TIMEOUT_SECONDS = 600

# Does the work once and returns its result.
Run = Callable[[], Any]


@dataclasses.dataclass(frozen=True)
class SplitRun:
    """A `Run` that leaves its result inside the engine. Fetching it from there is not timed."""

    work: Callable[[], object]
    fetch: Callable[[], Any]

    def __call__(self) -> Any:
        self.work()
        return self.fetch()


class Contestant(Protocol):
    def median_ms(self, warmup: int, runs: int) -> float:
        """Takes one turn. Raises EngineError if it cannot."""


@dataclasses.dataclass
class Result:
    turns_ms: list[float] = dataclasses.field(default_factory=list)
    failure: str | None = None

    @property
    def ms(self) -> float | None:
        return None if self.failure else statistics.median(self.turns_ms)

    @property
    def best_ms(self) -> float | None:
        """The turn that neighbours on the machine disturbed least."""
        return None if self.failure else min(self.turns_ms)


def race(
    contestants: Mapping[str, Contestant], rounds: int, turn_seconds: float = _TURN_SECONDS
) -> dict[str, Result]:
    """Gives everyone `rounds` turns. Whoever fails drops out, and the rest go on."""
    results = {name: Result() for name in contestants}
    runs: dict[str, int] = {}

    def take_turn(name: str) -> float:
        if name not in runs:
            trial_ms = contestants[name].median_ms(_MIN_WARMUP, _MIN_RUNS)
            runs[name] = max(_MIN_RUNS, round(1000 * turn_seconds / max(trial_ms, 1e-3)))
        return contestants[name].median_ms(max(_MIN_WARMUP, runs[name] // 5), runs[name])

    order = list(contestants)
    for _ in range(rounds):
        for name in order:
            if not results[name].failure:
                try:
                    results[name].turns_ms.append(take_turn(name))
                except EngineError as error:
                    results[name].failure = str(error)
        order = order[1:] + order[:1]  # Nobody is always first.
    return results


class Worker:
    """A contestant in a process of its own, which runs only while it serves a call.

    `prepare` must be picklable, as a top-level function or a `functools.partial` of one is. It is
    called once, in the new process and under `environment`, and returns the `Run` to be timed.
    """

    def __init__(
        self, prepare: Callable[[], Run], environment: Mapping[str, str] | None = None
    ) -> None:
        context = multiprocessing.get_context("spawn")
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed in __exit__.
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, prepare, dict(environment or {}), self._log.name)
        )
        self._process.start()
        theirs.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._log.close()

    def answer(self) -> Any:
        """Runs once and returns the result, which must be picklable."""
        return self._call(_answer)

    def median_ms(self, warmup: int, runs: int) -> float:
        return float(self._call(_median_ms, warmup, runs))

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        self._signal(signal.SIGCONT)
        try:
            self._pipe.send((function, arguments))
            if not self._pipe.poll(_TIMEOUT_SECONDS):
                raise EngineError(f"no answer in {_TIMEOUT_SECONDS} s")
            reply = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            log = Path(self._log.name).read_text(errors="replace")
            raise EngineError(describe_exit(self._process.exitcode or 0, log)) from None
        finally:
            self._signal(signal.SIGSTOP)
        if isinstance(reply, EngineError):
            raise reply
        return reply

    def _signal(self, number: signal.Signals) -> None:
        if self._process.pid and self._process.is_alive():
            os.kill(self._process.pid, number)


def _answer(run: Run) -> Any:
    return run()


def _median_ms(run: Run, warmup: int, runs: int) -> float:
    work = run.work if isinstance(run, SplitRun) else run
    times = []
    for _ in range(warmup + runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[warmup:])


def _die_with_parent() -> None:
    """A stopped process would not notice that its pipe has closed."""
    if sys.platform == "linux":
        pr_set_pdeathsig = 1
        ctypes.CDLL(None).prctl(pr_set_pdeathsig, signal.SIGKILL)


def _serve(
    pipe: Connection, prepare: Callable[[], Run], environment: dict[str, str], log_path: str
) -> None:
    _die_with_parent()
    os.environ.update(environment)
    with open(log_path, "ab") as log:  # Engines chatter, and stdout is for the table.
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    run = None
    while True:
        function, arguments = pipe.recv()
        try:
            run = run or prepare()
            reply = function(run, *arguments)
        except Exception as error:  # Each engine has exceptions of its own.
            reply = EngineError(" ".join(f"{type(error).__name__}: {error}".split())[:400])
        pipe.send(reply)
