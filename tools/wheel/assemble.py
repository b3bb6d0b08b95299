"""Writes the wheel, whose bytes depend on its contents alone. Bazel runs it from the root."""

import argparse
import base64
import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tools.release.bundle import Bundle, BundleError
from tools.wheel import private_names
from tools.wheel.metadata import core_metadata

_PACKAGE = Path("api/python/tarn")
_TIME = (2000, 1, 1, 0, 0, 0)


def _search_as_python_does(binary: Path) -> None:
    """Turns a RUNPATH into an RPATH, which does not hide the interpreter's own.

    A process gets one libstdc++. Conda's Python names a newer one than the system's, and its
    PyTorch cannot be imported if Tarn has loaded the older first.
    """
    path = subprocess.check_output(["patchelf", "--print-rpath", binary], text=True).strip()
    if path:
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", path, binary], check=True)


def _add_binaries(module: Path, command: Path, package: Path, licences: Path) -> None:
    native = package / "_native"
    binaries = [package / module.name, native / "tarn"]
    bundle = Bundle(licences)
    bundle.add(module, binaries[0], native)
    for library in native.iterdir():  # Those that Python will load.
        private_names.check_exports(library)
        _search_as_python_does(library)
    _search_as_python_does(binaries[0])
    bundle.add(command, binaries[1], native)
    bundle.add_compiled_in_licences()

    libraries = {library.name: library for library in native.glob("lib*")}
    for binary in [*binaries, *libraries.values()]:
        private_names.rename_within(binary, libraries)
    for name, library in libraries.items():
        library.rename(library.with_name(private_names.private_file_name(name)))


def _lay_out(arguments: argparse.Namespace, root: Path) -> Path:
    """Fills `root`, and returns its folder of metadata."""
    name, version, tag = arguments.wheel.stem.split("-", 2)
    for source in arguments.sources:
        _write(root / source.relative_to(_PACKAGE.parent), source.read_text(encoding="utf-8"))
    # Installers put the environment's interpreter in this line.
    script = root / f"{name}-{version}.data/scripts/tarn"
    _write(script, "#!python\n" + (_PACKAGE / "__main__.py").read_text(encoding="utf-8"))
    script.chmod(0o755)

    info = root / f"{name}-{version}.dist-info"
    _add_binaries(arguments.module, arguments.command, root / "tarn", info / "licenses")
    for notice in ("LICENSE", "NOTICE"):
        shutil.copyfile(notice, info / "licenses" / notice)
    _write(info / "METADATA", core_metadata(version))
    _write(
        info / "WHEEL", f"Wheel-Version: 1.0\nGenerator: tarn\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    return info


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _zip(root: Path, info: Path, wheel: Path) -> None:
    def add(name: str, data: bytes, is_program: bool) -> None:
        entry = zipfile.ZipInfo(name, _TIME)
        entry.external_attr = (0o100755 if is_program else 0o100644) << 16
        archive.writestr(entry, data, zipfile.ZIP_DEFLATED)

    files = [path for path in root.rglob("*") if path.is_file()]
    record = ""
    with zipfile.ZipFile(wheel, "w") as archive:
        for path in sorted(files, key=lambda path: (path.is_relative_to(info), path)):
            name, data = path.relative_to(root).as_posix(), path.read_bytes()
            add(name, data, bool(path.stat().st_mode & 0o100))
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(data)}\n"
        add(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n".encode(), is_program=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("wheel", "module", "command"):
        parser.add_argument(name, type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            info = _lay_out(arguments, Path(scratch))
        except (BundleError, private_names.RenameError) as error:
            sys.exit(f"cannot make the wheel: {error}")
        _zip(Path(scratch), info, arguments.wheel)


if __name__ == "__main__":
    main()
