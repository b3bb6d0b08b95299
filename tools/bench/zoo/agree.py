"""Checks Tarn's answers on zoo models against PyTorch's, ONNX Runtime's or LiteRT's.

Converted to a .tarn file, packed or not, a model must give the very same bits.
"""

import argparse
import dataclasses
import sys
import tempfile
from pathlib import Path

import numpy as np

from tools.bench.zoo import catalog, cli, export
from tools.bench.zoo.catalog import Form
from tools.bench.zoo.table import Table
from tools.bench.zoo.tensors import Expectation


def _check(tarn: cli.Tarn, expectation: Expectation) -> tuple[str, str | None]:
    """Returns a table cell, and what went wrong if anything did."""
    try:
        answer = tarn.answer()
    except cli.EngineError as failure:
        return "FAILED", str(failure)
    error = expectation.error(answer)
    if error <= expectation.tolerance:
        return f"{error:.1e}", None
    for name, want in expectation.outputs.items():
        if name not in answer or answer[name].shape != want.shape:
            found = {key: value.shape for key, value in answer.items()}
            return "WRONG", f"expected {name!r} of shape {want.shape}, got {found}"
    return "WRONG", f"off by {error:.1e}, where {expectation.tolerance:.1e} is allowed"


def _check_converted(tarn: cli.Tarn, *flags: str) -> tuple[str, str | None]:
    """The same for the answer through a .tarn file."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            answer = tarn.converted(Path(scratch) / "model.tarn", *flags).answer()
        direct = tarn.answer()
    except cli.EngineError as failure:
        return "FAILED", str(failure)
    if answer.keys() == direct.keys() and all(np.array_equal(answer[k], direct[k]) for k in answer):
        return "same", None
    return "DIFFERS", " ".join(["the answer changes after convert", *flags])


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.zoo.agree", description=__doc__)
    catalog.add_arguments(parser, "accuracy")
    cli.add_argument(parser)
    parser.add_argument("--threads", type=catalog.positive, nargs="+", default=[1, 2])
    parser.add_argument("--forms", type=Form, choices=list(Form), nargs="+", default=list(Form))
    args = parser.parse_args()

    cases = [(m, form) for m in catalog.selected(args) for form in m.forms if form in args.forms]
    if not cases:
        parser.error("none of these models comes in these forms")
    binary = cli.binary(args)
    unavailable = {}
    for model, form in cases:
        try:
            export.ensure(model, (form,))
        except cli.EngineError as failure:
            unavailable[model, form] = str(failure)

    by_threads = [f"Threads: {n}" for n in args.threads]
    headings = ["Allowed", *by_threads, ".tarn", "Packed"]
    labels = {(model, form): f"{model.key}/{form}" for model, form in cases}
    table = Table("Model", *headings, first_width=max(map(len, labels.values())))
    failures = len(unavailable)
    for (model, form), label in labels.items():
        if (model, form) in unavailable:
            table.row(label, *["-"] * len(headings))
            table.note(f"{label}: no expected answer: {unavailable[model, form]}")
            continue
        expectation = Expectation.load(model.folder(form))
        tarn = cli.Tarn(binary, model.folder(form), file=model.file(form))
        checks = [_check(dataclasses.replace(tarn, threads=n), expectation) for n in args.threads]
        sample = [] if model.guessable else ["-i", str(tarn.folder / "input.npz")]
        checks += [_check_converted(tarn, *flags) for flags in ([], ["--pack", *sample])]
        table.row(label, f"{expectation.tolerance:.1e}", *(cell for cell, _ in checks))
        faults = dict.fromkeys(fault for _, fault in checks if fault)
        for fault in faults:
            table.note(f"{label}: {fault}")
        failures += bool(faults)
    table.note(f"{len(cases) - failures} of {len(cases)} files agree.")
    table.finish()
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
