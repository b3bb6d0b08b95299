"""Holds Tarn to LiteRT's reference kernels on tiny seeded .tflite models.

A case is named OPERATOR.VARIANT.INDEX. In the archive it is NAME/model, NAME/input0...,
NAME/output0..., and NAME/tolerance where LiteRT's own error is more than the test allows. For a
quantized output the tolerance is counted in steps.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tools.tflite import selection
from tools.tflite.catalog import KINDS, Case, draw_case
from tools.tflite.graph import Array

_ROOT = Path(__file__).resolve().parents[2]
_RECORDED = _ROOT / "tests/tflite/cases.npz"


def _arrays(case: Case) -> Iterator[tuple[str, Array]]:
    yield "model", np.frombuffer(case.model, np.uint8)
    yield from ((f"input{index}", value) for index, value in enumerate(case.inputs))
    yield from ((f"output{index}", value) for index, value in enumerate(case.outputs))
    if case.tolerance is not None:
        yield "tolerance", np.array(case.tolerance, np.float64)


def _write(cases: Iterable[Case], path: Path) -> None:
    """Unlike np.savez, this gives the same bytes every time and never leaves half a file."""
    count = 0
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with zipfile.ZipFile(draft, "w") as archive:
            for case in cases:
                count += 1
                for name, array in _arrays(case):
                    data = io.BytesIO()
                    np.save(data, array.copy(order="C"))
                    entry = zipfile.ZipInfo(f"{case.name}/{name}.npy")
                    archive.writestr(entry, data.getvalue(), zipfile.ZIP_DEFLATED, 9)
        draft.replace(path)
    print(f"{count} cases, {path.stat().st_size} bytes: {path}")


def _test(cases: Iterable[Case]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.npz"
        _write(cases, path)
        test = ["//tests/tflite:tflite_test", "--", "--gtest_filter=*.AgreeWithLiteRt"]
        command = [str(_ROOT / "tools/bazel"), "run", *test]
        return subprocess.call(
            command, cwd=_ROOT, env=os.environ | {"TARN_TFLITE_CASES": str(path)}
        )


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools.tflite.cases", description=__doc__)
    parser.add_argument("--count", type=int, default=50, help="for each operator; default: 50")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument(
        "--only", default="", metavar="SUBSTRING", help="keep the cases with this in their name"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the cases; do not test")
    parser.add_argument(
        "--record", action="store_true", help="write the fixed set of tests/tflite/cases.npz"
    )
    args = parser.parse_args()
    if args.record and args.only and not args.output:
        parser.error("--record with --only would drop the other cases; give --output too")
    return args


def main() -> int:
    args = _parse_arguments()
    # A substring that names operators spares the drawing of all the others.
    operator = args.only.partition(".")[0]
    kinds = [kind for kind in KINDS if operator in kind.operator] or KINDS
    if args.record:
        drawn = (case for kind in kinds for case in selection.choose(kind, args.seed))
    else:
        drawn = (draw_case(kind, index, args.seed) for kind in kinds for index in range(args.count))
    cases = [case for case in drawn if args.only in case.name]
    if not cases:
        sys.exit(f'no case has "{args.only}" in its name')
    if not (args.output or args.record):
        return _test(cases)
    _write(cases, args.output or _RECORDED)
    return 0


if __name__ == "__main__":
    sys.exit(main())
