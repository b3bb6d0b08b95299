"""Small ONNX models from their text form, and a way to run a script in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[2] / "examples/digits"


def model(text, **weights):
    proto = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 21]> m {text}')
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    return proto


def identity(element="float", shape="[n, m]"):
    return model(f"({element}{shape} x) => ({element}{shape} y) {{ y = Identity(x) }}")


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def dense(width, layers=1):
    """A chain of products, and NumPy's version of it. From a width of 513 its file stays mapped."""
    w = random(width, width, seed=1) / np.float32(width**0.5)
    steps = " ".join(f"p{i} = MatMul(t{i}, w) t{i + 1} = Tanh(p{i})" for i in range(layers))
    proto = model(
        f"(float[n, {width}] x) => (float[n, {width}] y)"
        f"{{ t0 = Identity(x) {steps} y = Identity(t{layers}) }}",
        w=w,
    )

    def reference(x):
        for _ in range(layers):
            x = np.tanh(x.astype(np.float64) @ w)
        return x

    return proto, reference


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def run_script(script, **environment):
    """For what could hang or crash. The script can import this module."""
    result = subprocess.run(
        [
            sys.executable,
            "-B",
            "-c",
            f"import sys; sys.path.append({str(HERE)!r})\n" + textwrap.dedent(script),
        ],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    return result
