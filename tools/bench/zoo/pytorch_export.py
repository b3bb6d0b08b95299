"""Writes a network through PyTorch's exporters, with PyTorch's own answer beside it."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch

from tools.bench.zoo import catalog, networks, tensors
from tools.bench.zoo.catalog import Form, Model


def write(model: Model, forms: list[Form]) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    network = networks.build(model)
    example = networks.sample(model.shape)
    with torch.no_grad():
        expected = network(example)
        other = network(networks.sample(model.shape, seed=2))
    response = float((expected - other).abs().max() / expected.abs().max())
    if not response >= tensors.MIN_RESPONSE:
        raise RuntimeError(f"another input moves the output by only {response:.1e} of its largest")

    for form in forms:
        with catalog.staged(model.folder(form)) as stage, warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (example,),
                stage / "model.onnx",
                input_names=["input"],
                output_names=["output"],
                dynamo=form == Form.DYNAMO,
                opset_version=None if form == Form.DYNAMO else model.legacy_opset,
                verbose=False,
            )
            np.savez(stage / "input.npz", input=example.numpy())
            np.savez(stage / "expected.npz", output=expected.numpy())


def write_trace(model: Model, path: Path) -> None:
    """Writes the same network as TorchScript, for converters that do not read ONNX well."""
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        example = networks.sample(model.shape)
        torch.jit.trace(networks.build(model), example, check_trace=False).save(path)
