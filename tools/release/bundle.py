"""Makes a folder of ELF files that runs wherever it is put, for the archive and for a wheel.

Each file brings the shared libraries that a plain Linux lacks, and finds them by a path relative
to itself. Their licences come from Debian's packages. Needs ldd, strip, patchelf and dpkg-query.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

# What every glibc system has, and what must never be loaded twice.
_SYSTEM_LIBRARY = re.compile(r"(lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)|ld-linux[\w-]*)\.so\.\d+")

# A header of each package that is compiled into the engine or the command.
_COMPILED_IN = [
    "absl/base/config.h",
    "hwy/highway.h",
    "xxhash.h",
    "CLI/CLI.hpp",
    "nlohmann/json.hpp",
]

_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")


class BundleError(Exception):
    """A library or a licence cannot be found."""


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def foreign_needs(binary: Path) -> list[str]:
    """The names of the libraries that `binary` itself asks for, but the system's."""
    names = _output("patchelf", "--print-needed", binary).split()
    return [name for name in names if not _SYSTEM_LIBRARY.fullmatch(name)]


def _locate(name: str, needed_by: Path) -> Path:
    found = re.search(rf"^\s*{re.escape(name)} => (/.*) \(0x", _output("ldd", needed_by), re.M)
    if not found:
        raise BundleError(f"{needed_by} needs {name}, which the loader cannot find")
    return Path(found[1]).resolve()


def _notice_of(file: Path) -> tuple[str, Path]:
    """The name of the project that `file` is from, and its copyright notice."""
    # dpkg knows some of the files in /usr/lib as being in /lib.
    for spelling in (str(file), str(file).removeprefix("/usr")):
        owner = subprocess.run(["dpkg-query", "--search", spelling], capture_output=True, text=True)
        package = owner.stdout.partition(": ")[0]
        notice = Path("/usr/share/doc", package.partition(":")[0], "copyright")
        if owner.returncode == 0 and notice.exists():
            return _output("dpkg-query", "--show", "-f=${source:Package}", package), notice
    raise BundleError(f"no Debian package gives the licence of {file}")


class Bundle:
    """Fills a folder with binaries and what they need, and `licences` with their notices."""

    def __init__(self, licences: Path) -> None:
        self._licences = licences
        self._placed: dict[str, Path] = {}

    def add(self, source: Path, destination: Path, libraries: Path) -> None:
        """Copies a binary, stripped. What it needs goes into `libraries`, unless already added."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
        destination.chmod(0o755)
        _output("strip", "--strip-unneeded", destination)
        self._placed[destination.name] = destination

        search_path = set()
        for name in foreign_needs(source):
            if name not in self._placed:
                library = _locate(name, source)
                self.add(library, libraries / name, libraries)
                self._add_licence(library)
            folder = os.path.relpath(self._placed[name].parent, destination.parent)
            search_path.add("$ORIGIN" if folder == "." else f"$ORIGIN/{folder}")
        # Every file needs its own: the loader does not pass a RUNPATH down.
        wanted = ":".join(sorted(search_path))
        if wanted != _output("patchelf", "--print-rpath", destination).strip():
            _output("patchelf", "--page-size", "16384", "--set-rpath", wanted, destination)

    def add_compiled_in_licences(self) -> None:
        """Adds the notices of the packages that no shared library stands for."""
        for header in _COMPILED_IN:
            self._add_licence(Path("/usr/include", header))

    def _add_licence(self, file: Path) -> None:
        """Adds the notice of the package that holds `file`, and the licences that it refers to."""
        project, notice = _notice_of(file)
        common = self._licences / "common-licenses"
        common.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(notice, self._licences / f"{project}.txt")
        for text in map(Path, _COMMON_LICENCE.findall(notice.read_text(encoding="utf-8"))):
            if text.exists():
                shutil.copyfile(text, common / text.name)
