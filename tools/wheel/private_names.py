"""Renames a wheel's shared libraries and their symbols, so that they meet no other package's.

A new file name is not enough. The loader looks for a symbol in the global scope first, and
PyTorch, once loaded with RTLD_GLOBAL, offers its own pthreadpool, cpuinfo and XNNPACK there.

Names are changed in place, in each file's table of dynamic strings. The loader finds a symbol by
the GNU hash of its name, h = 33 h + c. Adding 1 to one character and taking 33 from the next keeps
that hash, so nothing else in the file changes: pthreadpool_create becomes qShreadpool_create.
"""

import re
import subprocess
from collections.abc import Collection
from pathlib import Path

# Every symbol of the engine's libraries holds one of these.
_WORDS = re.compile(rb"[Aa]bsl|clog_|cpuinfo|hwy|protobuf|pthreadpool|xnn")
# But for the standard library's templates, which are alike everywhere, and the linker's marks.
_SHARED_BY_ALL = re.compile(
    r"_Z(Z|GVZ|T[ISV])?N?K?(S[tsa]|9__gnu_cxx).*|_init|_fini|_end|_edata|__bss_start"
)


class RenameError(Exception):
    """A file would keep a name that could clash."""


def private_file_name(name: str) -> str:
    """As long as the old one: libhwy.so.1 becomes trnhwy.so.1."""
    return "trn" + name.removeprefix("lib")


def rename_within(binary: Path, libraries: Collection[str]) -> None:
    """Renames the symbols that `binary` defines or uses, and its references to `libraries`."""
    sections = _output("readelf", "--section-headers", "--wide", binary)
    table = re.search(r"\.dynstr +STRTAB +\w+ (\w+) (\w+)", sections)
    if not table or ".gnu.hash" not in sections:
        raise RenameError(f"{binary.name} has no dynamic symbols with GNU hashes")
    start, size = int(table[1], 16), int(table[2], 16)
    file_names = {name.encode(): private_file_name(name).encode() for name in libraries}
    with binary.open("r+b") as file:
        file.seek(start)
        strings = file.read(size).split(b"\0")
        file.seek(start)
        file.write(b"\0".join(file_names.get(s) or _WORDS.sub(_same_hash, s) for s in strings))


def check_exports(library: Path) -> None:
    """Refuses a library, not yet renamed, with symbols that `rename_within` would miss."""
    names = _output("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    missed = [n for n in names if not _WORDS.search(n.encode()) and not _SHARED_BY_ALL.fullmatch(n)]
    if missed:
        raise RenameError(f"{library.name} exports {', '.join(missed[:5])}, with no known word")


def _same_hash(word: re.Match[bytes]) -> bytes:
    first, second, *rest = word[0]
    return bytes([first + 1, second - 33, *rest])


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
