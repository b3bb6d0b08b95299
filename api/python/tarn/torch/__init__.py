"""Exports PyTorch modules for Tarn. Only `export` is public; docs/pytorch.md describes it."""

from importlib.util import find_spec as _find_spec

for _package in ("torch", "onnxscript"):
    if _find_spec(_package) is None:
        raise ModuleNotFoundError(
            f"tarn.torch needs the package {_package}, which is not installed. "
            'It comes with the "torch" extra: pip install "tarn-engine[torch]"',
            name=_package,
        )

from tarn.torch._export import export  # noqa: E402

__all__ = ["export"]
