"""A guard against a model's file being rewritten while its weights are mapped.

Exporting again to the same path does that. It would change the weights under a session, or end the
process with SIGBUS. Deleting the file, or renaming another onto it, is harmless.
"""

import contextlib
import os
from collections.abc import Callable

from tarn._errors import Error


class MappedFiles:
    """Watches the model's file, and the one in which exporters put its external data."""

    def __init__(self, path: str) -> None:
        self._files: list[tuple[str, int, tuple[int, int]]] = []
        for file in (path, f"{path}.data", f"{path}_data"):
            with contextlib.suppress(OSError):
                descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
                self._files.append((os.path.basename(file), descriptor, _stamp(descriptor)))

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        for _, descriptor, _ in self._files:
            close(descriptor)

    def check(self) -> None:
        for name, descriptor, stamp in self._files:
            if _stamp(descriptor) != stamp:
                raise Error(f"{name} was rewritten while this session had it open; make a new one")


def _stamp(descriptor: int) -> tuple[int, int]:
    facts = os.fstat(descriptor)
    return facts.st_size, facts.st_mtime_ns
