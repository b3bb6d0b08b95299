"""Tarn beside PyTorch and ONNX Runtime. torch_run.sh runs these; without the two they skip."""

import itertools

import numpy as np
import pytest
import tarn
from small_models import identity, run_script

torch = pytest.importorskip("torch")
pytest.importorskip("onnxruntime")

# Each engine is imported and used in turn, and then all are used again.
IN_ORDER = """
    import importlib, os
    import numpy as np
    from pathlib import Path

    sys.setdlopenflags(os.RTLD_NOW | getattr(os, os.environ["SCOPE"]))
    path = str(Path(sys.path[-1]).parents[2] / "examples/digits/digits.onnx")
    inputs = {"image": np.random.default_rng(0).random((1, 1, 16, 16), np.float32)}
    answers = []

    def use_tarn(tarn, threads):
        answers.append(tarn.Session(path, threads).run(inputs)["probabilities"])

    def use_onnxruntime(onnxruntime, threads):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        answers.append(onnxruntime.InferenceSession(path, options).run(None, inputs)[0])

    def use_onnx(onnx, threads):
        onnx.checker.check_model(onnx.shape_inference.infer_shapes(onnx.load(path)))

    def use_torch(torch, threads):
        torch.set_num_threads(threads)
        assert (torch.conv2d(torch.ones(4, 8, 32, 32), torch.ones(8, 8, 3, 3)) == 72).all()

    for name in 2 * os.environ["ORDER"].split():
        for threads in (1, 2):
            globals()["use_" + name](importlib.import_module(name), threads)
    for answer in answers:
        np.testing.assert_allclose(answer, answers[0], atol=1e-5)
"""
ORDERS = [" ".join(p) for p in itertools.permutations(["tarn", "torch", "onnx", "onnxruntime"])]


@pytest.mark.parametrize("order", ORDERS)
def test_any_order(order):
    run_script(IN_ORDER, ORDER=order, SCOPE="RTLD_LOCAL", ORT_DISABLE_TELEMETRY="1")


@pytest.mark.parametrize("order", ["torch tarn", "tarn torch"])
def test_global_scope(order):
    run_script(IN_ORDER, ORDER=order, SCOPE="RTLD_GLOBAL")


def test_tensors():
    session, x = tarn.Session(identity()), torch.arange(6.0).reshape(2, 3)
    for value in (x, x.T, x.double(), x.bfloat16(), x.clone().requires_grad_() * 2):
        assert np.array_equal(session.run({"x": value})["y"], value.tolist())
    for value in (x.to("meta"), x.to_sparse()):
        with pytest.raises(tarn.Error, match='input "x"'):
            session.run({"x": value})


def test_pools():
    x = torch.randn(2, 5, 17, 13, generator=torch.Generator().manual_seed(0), requires_grad=True)
    y, indices = torch.nn.functional.adaptive_max_pool2d(x, (5, None), return_indices=True)
    (dx,) = torch.autograd.grad(y, x, y)
    ours = tarn.pooling.adaptive_pool(x, (5, None), rule="exact", indices="plane")
    assert np.array_equal(ours[0], y.detach()) and np.array_equal(ours[1], indices)
    assert np.array_equal(tarn.pooling.adaptive_pool_backward(x, y, rule="exact"), dx)


class Answers(torch.utils.data.Dataset):
    def __init__(self, session):
        self.session = session

    def __len__(self):
        return 4

    def __getitem__(self, i):
        return self.session.run({"x": torch.full((300, 300 + i), float(i))})["y"].mean()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader(method):
    data = Answers(tarn.Session(identity(), threads=2))
    assert data[1] == 1
    loader = torch.utils.data.DataLoader(
        data, batch_size=4, num_workers=1, multiprocessing_context=method, timeout=200
    )
    assert [batch.tolist() for batch in loader] == [[0, 1, 2, 3]]
