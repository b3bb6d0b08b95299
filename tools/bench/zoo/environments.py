"""Python environments for the exporters that are too large to install for everyone."""

import sys

from tools.bench.zoo import catalog, cli

_INSTALL_SECONDS = 3600


def python_with(*requirements: str, inherits: bool = False) -> str:
    """An interpreter that has `requirements`, and this one's packages too if it `inherits`."""
    folder = catalog.ZOO.with_name("-".join(requirements).replace("==", "-"))
    if not folder.exists():
        print(f"installing {' '.join(requirements)} into {folder}, once", file=sys.stderr)
        with catalog.staged(folder) as stage:
            flags = ["--system-site-packages"] if inherits else []
            cli.output_of([sys.executable, "-m", "venv", *flags, str(stage)])
            pip = [str(stage / "bin/python"), "-m", "pip", "install", "--quiet", *requirements]
            cli.output_of(pip, timeout_seconds=_INSTALL_SECONDS)
    return str(folder / "bin/python")
