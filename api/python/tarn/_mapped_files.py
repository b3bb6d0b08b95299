"""A guard against a model's file being rewritten while its weights are mapped.

Exporting again to the same path does that. It would change the weights under a session, or end the
process with SIGBUS. Deleting the file, or renaming another onto it, is harmless.
"""

import os

from tarn._errors import Error


class MappedFiles:
    """The model's file, and the one in which exporters put its external data."""

    def __init__(self, path: str) -> None:
        path = os.path.realpath(path)
        self._stamps = {file: stamp for file in (path, path + ".data") if (stamp := _stamp(file))}

    def check(self) -> None:
        for file, (identity, content) in self._stamps.items():
            now = _stamp(file)
            if now and now[0] == identity and now[1] != content:
                raise Error(
                    f"{os.path.basename(file)} was rewritten while this session had it open; "
                    "make a new Session"
                )


def _stamp(file: str) -> tuple[tuple[int, int], tuple[int, int]] | None:
    try:
        facts = os.stat(file)
    except OSError:
        return None
    return (facts.st_dev, facts.st_ino), (facts.st_size, facts.st_mtime_ns)
