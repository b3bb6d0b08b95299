"""Writes the release archive, whose bytes depend on its contents alone. See docs/release.md."""

import argparse
import gzip
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.release.bundle import Bundle, BundleError, foreign_needs

# Where each file goes. One that ends in .in is a template.
_PLACES = {
    "LICENSE": ".",
    "NOTICE": ".",
    "TarnConfig.cmake.in": "lib/cmake/Tarn",
    "TarnConfigVersion.cmake.in": "lib/cmake/Tarn",
    "libtarn.a": "lib",
    "module.modulemap": "include/tarn",
    "tarn.h": "include/tarn",
    "tarn.jar": "share/java",
    "tarn.pc.in": "lib/pkgconfig",
}

_TIME = 946_684_800  # The start of 2000.


def _lay_out(files: dict[str, Path], version: str, root: Path) -> None:
    lib = root / "lib"
    bundle = Bundle(root / "licenses")
    bundle.add(files["libtarn.so"], lib / "libtarn.so", lib)
    bundle.add(files["libtarn_jni.so"], lib / "libtarn_jni.so", lib)
    # Apps search lib/, and must not find there a libcrypto that only the command wants.
    bundle.add(files["tarn"], root / "bin/tarn", lib / "tarn")
    bundle.add_compiled_in_licences()

    # libtarn.a needs what libtarn.so does, but holds its own Abseil.
    needs = [name for name in foreign_needs(files["libtarn.so"]) if "libabsl" not in name]
    values = {
        "@VERSION@": version,
        "@NEEDS@": " ".join(needs),
        "@NEEDS_AS_FLAGS@": " ".join(f"-l:{name}" for name in needs),
    }
    for name, folder in _PLACES.items():
        destination = root / folder / name.removesuffix(".in")
        destination.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".in"):
            text = files[name].read_text(encoding="utf-8")
            for key, value in values.items():
                text = text.replace(key, value)
            destination.write_text(text, encoding="utf-8")
        else:
            shutil.copyfile(files[name], destination)


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = _TIME
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("archive", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, arguments.archive.name.removesuffix(".tar.gz"))
        try:
            _lay_out({file.name: file for file in arguments.files}, arguments.version, root)
        except BundleError as error:
            sys.exit(f"cannot make the archive: {error}")
        with (
            gzip.GzipFile(arguments.archive, "wb", mtime=0) as compressed,
            tarfile.open(fileobj=compressed, mode="w", format=tarfile.USTAR_FORMAT) as archive,
        ):
            archive.add(root, root.name, filter=_anonymous)  # It sorts each folder.


if __name__ == "__main__":
    main()
