"""export()'s arguments, files, check and manners."""

import collections
import copy
import dataclasses
import os
import subprocess
import sys
import warnings
from pathlib import Path
from unittest import mock

# This comes first, since it skips the file where PyTorch is not installed.
from torch_support import FORMATS, ExportTest

# isort: split
import onnx
import tarn
import torch
from tarn.torch import export
from tarn.torch._agreement import Tolerance, disagreement
from torch import nn


def differs(x, change):
    """A module that computes one thing and exports another."""
    return change(x) if torch.compiler.is_exporting() else x


class NamesTest(ExportTest):
    def test_defaults_follow_the_signature_and_the_result(self):
        Pair = collections.namedtuple("Pair", "low high")

        @dataclasses.dataclass(frozen=True)
        class Extra:
            shift: torch.Tensor

        class Module(nn.Module):
            def forward(self, x, pair, scale, *rest, extra, unused=None, **more):
                y = (x + pair.low - pair.high) * scale + rest[0]["a"] + extra.shift * more["gain"]
                return {"x": y, "parts": [y, None, Pair(x, torch.ones(2))]}

        names = ["x", "pair_low", "pair_high", "rest_0_a", "extra_shift", "gain"]
        one = torch.randn(2)  # One tensor in every place must still make six inputs.
        path = self.folder / "m.onnx"
        kwargs = {"gain": one, "extra": Extra(one)}
        export(Module(), (one, Pair(one, one), 3, {"a": one}), path, example_kwargs=kwargs)
        self.assertEqual([value.name for value in onnx.load(path).graph.input], names)
        x, low, high, a, shift, gain = inputs = torch.randn(6, 2)
        y = (x + low - high) * 3 + a + shift * gain
        expected = {"x_output": y, "parts_0": y, "parts_2_low": x, "parts_2_high": torch.ones(2)}
        self.assert_agrees(path, dict(zip(names, inputs, strict=True)), expected)

    def test_tuples_are_numbered(self):
        x = torch.randn(2)
        path = self.export(lambda x: (-x, x.sum()), {"x": x})
        self.assert_agrees(path, {"x": x}, {"output_0": -x, "output_1": x.sum()})

    def test_given_names_may_be_those_of_inner_tensors(self):
        module = nn.Sequential(nn.ReLU(), nn.Linear(3, 2)).requires_grad_(False)
        path, x = self.folder / "m.onnx", torch.randn(5, 3)
        names = {"input_names": ["relu"], "output_names": ["module.1.bias"]}
        export(module, x[:2], path, **names, open_dims={"relu": {-2: "rows"}})
        self.assert_agrees(path, {"relu": x}, {"module.1.bias": module(x)})
        graph = onnx.load(path).graph
        for value in (*graph.input, *graph.output):
            self.assertEqual(value.type.tensor_type.shape.dim[0].dim_param, "rows")

    def test_bad_arguments(self):
        x = torch.ones(2, 3)
        good = {"module": nn.ReLU(), "example_args": x, "path": self.folder / "m.onnx"}
        for error, message, arguments in (
            (TypeError, "torch.nn.Module, not builtin", {"module": torch.relu}),
            (ValueError, "lazy parameters", {"module": nn.LazyLinear(2)}),
            (TypeError, "tensor or a tuple.*not ndarray", {"example_args": x.numpy()}),
            (TypeError, "does not fit forward.*too many", {"example_args": (x, x)}),
            (ValueError, "holds no tensor", {"example_args": (1,)}),
            (ValueError, r"m.pt: .* \.onnx or \.tarn", {"path": self.folder / "m.pt"}),
            (FileNotFoundError, "absent/m.onnx", {"path": self.folder / "absent/m.onnx"}),
            (ValueError, "2 names for 1 tensors", {"input_names": ["a", "b"]}),
            (ValueError, "'input' would name two", {"output_names": ["input"]}),
            (ValueError, r"inputs are \['input'\]", {"open_dims": {"x": {0: "n"}}}),
            (ValueError, "axis 2 .* does not exist", {"open_dims": {"input": {2: "n"}}}),
            (ValueError, '"n" is 2 elsewhere', {"open_dims": {"input": {0: "n", 1: "n"}}}),
            (TypeError, "must look like", {"open_dims": {"input": [0]}}),
            (ValueError, "rtol must be", {"rtol": float("nan")}),
        ):
            with self.subTest(message), self.assertRaisesRegex(error, message):
                export(**good | arguments)
        with self.assertRaisesRegex(TypeError, '"output_1" is of type str'):
            self.export(lambda x: (x, "text"), {"x": x})
        self.assertEqual(list(self.folder.iterdir()), [])


class FilesTest(ExportTest):
    def test_one_file_in_the_format_of_its_suffix(self):
        module, x = nn.Linear(40, 40).requires_grad_(False), torch.randn(1, 40)
        for name in ("é 1.ONNX", "é 2.Tarn"):
            export(module, x, str(self.folder / name))
            self.assert_agrees(self.folder / name, {"input": x}, {"output": module(x)})
        first, second = sorted(self.folder.iterdir())
        onnx.checker.check_model(first.read_bytes())
        self.assertIn(b"TARN", second.read_bytes()[:8])
        self.assertNotIn(os.fsencode(Path(torch.__file__).parent), first.read_bytes())

    def test_weights_that_do_not_fit_lie_beside_an_onnx_file(self):
        module, x = nn.Linear(40, 40).requires_grad_(False), torch.randn(1, 40)
        with mock.patch("tarn.torch._export._MAX_INLINE_WEIGHT_BYTES", 1000):
            for suffix in FORMATS:
                export(module, x, self.folder / f"m{suffix}")
                self.assert_agrees(self.folder / f"m{suffix}", {"input": x}, {"output": module(x)})
        self.assertEqual(sorted(os.listdir(self.folder)), ["m.onnx", "m.onnx.data", "m.tarn"])

    def test_a_failure_leaves_the_old_file(self):
        x = torch.ones(2, 3)
        error = torch.tensor([[0, 0, 0], [0, 0.25, 0.5]])
        for suffix in FORMATS:
            (self.folder / f"model{suffix}").write_text("old")
            message = (
                rf'model{suffix} was not written: on the example, output "bad" differs in 2 of 6 '
                r".* 0.5 at \[1, 2\], where Tarn gives 1.5 and PyTorch 1$"
            )
            with self.assertRaisesRegex(tarn.Error, message):
                self.export(lambda x: {"good": -x, "bad": differs(x, error.add)}, {"x": x}, suffix)
        files = {file.name: file.read_text() for file in self.folder.iterdir()}
        self.assertEqual(files, {"model.onnx": "old", "model.tarn": "old"})

    def test_what_pytorch_cannot_trace_gets_a_short_reason(self):
        with self.assertRaisesRegex(tarn.Error, "cannot export.*data-dependent") as caught:
            self.export(lambda x: x if x.sum() > 0 else -x, {"x": torch.ones(2)})
        self.assertLess(len(str(caught.exception)), 600)

    def test_what_tarn_cannot_run_is_named_even_without_the_check(self):
        for suffix in FORMATS:
            with self.assertRaisesRegex(tarn.Error, "NonZero") as caught:
                self.export(lambda x: x.nonzero(), {"x": torch.ones(2)}, suffix, check=False)
            self.assertNotIn("tarn-export", str(caught.exception))
        self.assertEqual(list(self.folder.iterdir()), [])


class CheckTest(ExportTest):
    def test_what_counts_as_disagreement(self):
        t, nan, inf = torch.tensor, torch.nan, torch.inf
        masked = [torch.finfo().min] * 3
        for actual, expected, message in (
            (t([1.0]), t([[1.0]]), r"float32\[1\] in Tarn and float32\[1, 1\] in PyTorch"),
            (t([1.0]), t([1.0]).double(), "float32.* float64"),
            (t([9.0, nan]), t([1.0, 1.0]), r"2 of 2 .* at \[1\], where Tarn gives nan"),
            (t([1.0]), t([nan]), "PyTorch nan"),
            (t(inf), t(-inf), r"at \[\]"),
            (t([2**60]), t([2**60 + 1]), f"must be equal.* {2**60} and PyTorch {2**60 + 1}"),
            (t([True]), t([False]), "must be equal"),
            (t([0.0, 0.0]), t([1e-9, 2e-9]), "2 of 2"),
            (t([1.0, 1.1, *masked]), t([1.0, 1.0, *masked]), "1 of 5"),
        ):
            with self.subTest(message):
                self.assertRegex(disagreement(actual, expected, Tolerance()) or "", message)
        for actual, expected in (
            (t([nan, inf, 1.0005, 1e-7]), t([nan, inf, 1.0, 0.0])),
            (t([1e6, 2e6, 0.1]), t([1e6, 2e6, 0.0])),
            (t([]), t([])),
        ):
            self.assertIsNone(disagreement(actual, expected, Tolerance()))

    def test_the_tolerance_can_be_set(self):
        def slightly_off(x):
            return differs(x, lambda x: x * 1.01)

        inputs = {"x": torch.ones(3)}
        for options in ({"rtol": 0.02}, {"atol": 0.02}, {"check": False}):
            self.export(slightly_off, inputs, **options)
        with self.assertRaisesRegex(tarn.Error, "rtol is 0 and atol 0.005"):
            self.export(slightly_off, inputs, rtol=0, atol=0.005)

    def test_a_branch_on_an_open_size_fails_at_the_second_size(self):
        with self.assertRaisesRegex(tarn.Error, 'with n=7, output "output" differs'):
            self.export(
                lambda x: -x if x.shape[0] % 2 else x + 1,
                {"x": torch.ones(4)},
                open_dims={"x": {0: "n"}},
            )

    def test_a_branch_at_a_distant_size_fails_there(self):
        for size, first_wrong in ((4, 100), (400, 99)):
            with self.assertRaisesRegex(tarn.Error, f"with n={first_wrong}, output"):
                self.export(
                    lambda x: -x if x.shape[0] < 100 else x + 1,
                    {"x": torch.ones(size)},
                    open_dims={"x": {0: "n"}},
                )

    def test_the_second_size_is_one_that_the_module_takes(self):
        def pairs(x, y):
            return (x + y).reshape(-1, 2).sum(1)

        x, open_dims = torch.randn(10), {"x": {0: "n"}, "y": {0: "n"}}
        path = self.export(pairs, {"x": x[:4], "y": x[:4]}, open_dims=open_dims)
        self.assert_agrees(path, {"x": x, "y": x}, {"output": pairs(x, x)})

    def test_a_recurrent_layer_keeps_its_length_open(self):
        module, path = nn.LSTM(2, 3).requires_grad_(False), self.folder / "m.onnx"
        export(module, torch.randn(4, 1, 2), path)  # PyTorch caches how it traced this.
        export(module, torch.randn(4, 1, 2), path, open_dims={"input": {0: "time"}})
        self.assertFalse(onnx.load(path).graph.output[0].type.tensor_type.shape.dim[0].dim_value)
        x = torch.randn(9, 1, 2)
        y, (h, c) = module(x)
        self.assert_agrees(path, {"input": x}, {"output_0": y, "output_1_0": h, "output_1_1": c})

    def test_a_size_that_the_module_fixes_is_refused(self):
        with self.assertRaisesRegex(tarn.Error, r'"n" \(axis 1 of "input"\) cannot stay open'):
            open_dims = {"input": {1: "n"}}
            export(nn.Linear(3, 2), torch.ones(2, 3), self.folder / "m.onnx", open_dims=open_dims)


class MannersTest(ExportTest):
    def test_exports_in_eval_mode_and_changes_nothing(self):
        class Module(nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = nn.Sequential(nn.BatchNorm1d(3), nn.Dropout(), nn.ReLU().eval())
                self.calls = nn.Buffer(torch.zeros(()))
                self.last = None

            def forward(self, x):
                self.calls += 1
                self.last = x.shape
                return self.layers(x.mul_(2))

        module, x = Module(), torch.randn(4, 3)
        before, x_before, generator = copy.deepcopy(module), x.clone(), torch.get_rng_state()
        export(module, x, self.folder / "m.onnx")
        self.assertEqual([part.training for part in module.modules()], [True] * 4 + [False])
        self.assertIsNone(module.last)
        torch.testing.assert_close(
            (module.state_dict(), x, torch.get_rng_state()),
            (before.state_dict(), x_before, generator),
            rtol=0,
            atol=0,
        )
        self.assert_agrees(self.folder / "m.onnx", {"x": x}, {"output": before.eval()(x_before)})

    def test_warnings_as_errors(self):
        with warnings.catch_warnings(action="error"):
            self.assertTrue(self.export(lambda x: -x, {"x": torch.ones(2)}).exists())

    def python(self, code):
        environment = os.environ | {"PYTHONPATH": str(Path(tarn.__file__).parents[1])}
        command = [sys.executable, "-c", code]
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def test_three_quiet_lines(self):
        result = self.python(
            "import sys, tarn\n"
            "assert 'torch' not in sys.modules\n"
            "import torch\n"
            "tarn.torch.export(torch.nn.AdaptiveMaxPool1d(2), torch.ones(1, 5), 'm.tarn')\n"
            "tarn.Session('m.tarn').run({'input': torch.ones(1, 5)})"
        )
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))

    def test_a_missing_extra_is_named(self):
        for package in ("torch", "onnxscript"):
            result = self.python(f"import sys, tarn; sys.modules['{package}'] = None; tarn.torch")
            self.assertRegex(result.stderr, rf"needs the package {package}.*tarn-engine\[torch\]")
