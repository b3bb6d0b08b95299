"""Exports zoo models into the cache folder. What is there already is kept."""

import argparse
import sys

from tools.bench.zoo import catalog
from tools.bench.zoo.catalog import Form, Format, Model


def ensure(model: Model, forms: tuple[Form, ...] | None = None) -> None:
    """Writes those of `forms` (by default, all the model's) that are missing."""
    missing = [form for form in forms or model.forms if not model.folder(form).exists()]
    if not missing:
        return
    print(f"exporting {model.key}: {', '.join(missing)}", file=sys.stderr)
    # These imports take seconds, which a full cache should not cost.
    if Form.DYNAMO in model.forms:
        from tools.bench.zoo import pytorch_export

        pytorch_export.write(model, missing)
    elif model.format == Format.TFLITE:
        from tools.bench.zoo import tflite

        tflite.write(model)
    else:
        from tools.bench.zoo import foreign

        foreign.write(model)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.zoo.export", description=__doc__)
    catalog.add_arguments(parser, "accuracy")
    failed = False
    for model in catalog.selected(parser.parse_args()):
        try:
            ensure(model)
            print(model.folder().parent, flush=True)
        except Exception as error:  # Exporters raise anything; one model must not stop the rest.
            print(f"{model.key}: {type(error).__name__}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
