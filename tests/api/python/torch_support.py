"""What the tests of tarn.torch share. PyTorch is their oracle, whatever export() itself checks."""

import tempfile
import unittest
from pathlib import Path

try:
    import onnx
    import onnxruntime
    import torch
except ModuleNotFoundError as error:
    raise unittest.SkipTest(f"needs {error.name}; run tests/api/python/torch_run.sh") from None

import tarn

FORMATS = (".onnx", ".tarn")


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, **inputs):
        return self.function(**inputs)


def operators(path):
    """The names of a file's operators, by the tensor that each makes first."""
    nodes = onnx.load(path, format="protobuf").graph.node
    return {node.output[0]: f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes}


def run_tarn(path, inputs):
    return tarn.Session(path).run(inputs)


def run_onnxruntime(path, inputs):
    session = onnxruntime.InferenceSession(path)
    values = session.run(None, {name: x.numpy() for name, x in inputs.items()})
    return {output.name: y for output, y in zip(session.get_outputs(), values, strict=True)}


class ExportTest(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def export(self, function, inputs, suffix=".onnx", **options):
        """Exports a function from named tensors to a dict of them."""
        path = self.folder / f"model{suffix}"
        tarn.torch.export(Function(function), (), path, example_kwargs=inputs, **options)
        return path

    def assert_agrees(self, path, inputs, expected, run=run_tarn):
        actual = {name: torch.tensor(y) for name, y in run(path, inputs).items()}
        self.assertEqual(list(actual), list(expected))
        torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5, equal_nan=True)
