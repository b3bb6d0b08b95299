import shutil

import numpy as np
import onnx
import pytest
import tarn
from sklearn.datasets import load_digits
from small_models import EXAMPLE, dense, identity, model, random

HELD_OUT = 360


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def enlarged(scans):
    """As the example's training does: PyTorch's bicubic resampling, which is ONNX's too."""
    resize = model(
        '(float[n, 1, 8, 8] x) => (float[n, 1, 16, 16] y) { y = Resize<mode="cubic">(x, , s) }',
        s=np.float32([1, 1, 2, 2]),
    )
    return tarn.Session(resize).run({"x": scans[:, None] / 16})["y"].clip(0, 1)


def test_digits_lose_at_most_one(tmp_path):
    digits = load_digits()
    images = enlarged(digits.images)

    def right(path):
        session = tarn.Session(path)
        scores = [session.run({"image": x[None]})["probabilities"] for x in images[-HELD_OUT:]]
        return np.concatenate(scores).argmax(1) == digits.target[-HELD_OUT:]

    report = tarn.quantize(EXAMPLE / "digits.onnx", tmp_path / "small.tarn", images[:200])
    assert [layer["form"] for layer in report["layers"]] == ["static"] * 4
    assert report["int8_bytes"] < report["float_bytes"] / 3
    before, after = right(EXAMPLE / "digits.onnx"), right(tmp_path / "small.tarn")
    assert before.sum() == 356
    assert (before & ~after).sum() <= 1


def test_every_form_of_samples_gives_one_file(tmp_path):
    proto, reference = dense(32, layers=2)
    rows = random(40, 32)
    folder = tmp_path / "samples"
    folder.mkdir()
    for i, row in enumerate(rows):
        np.save(folder / f"{i:02}.npy", row[None])
    forms = [
        rows,
        rows[:, None].astype(np.float64),
        {"x": rows},
        list(rows[:, None]),
        ({"x": row[None]} for row in rows),
        folder,
        sorted(map(str, folder.iterdir())),
    ]
    path, files = tmp_path / "small.tarn", set()
    for samples in forms:
        report = tarn.quantize(proto, path, samples)
        assert (report["calibration_samples"], report["held_out_samples"]) == (32, 8)
        files.add(path.read_bytes())
    assert len(files) == 1
    session = tarn.Session(path)
    assert (session.inputs, session.outputs) == (
        tarn.Session(proto).inputs,
        tarn.Session(proto).outputs,
    )
    x = random(7, 32, seed=5)
    assert 1e-4 < relative_error(session.run({"x": x})["y"], reference(x)) < 0.05


def test_several_inputs_and_an_integer_output(tmp_path):
    table, w = random(256, 16), random(16, 8, seed=1)
    proto = model(
        "(int64[n, t] file, float[n, t, 1] mask) => (float[n, t, 8] y, int64[n, t, 1] best) {"
        " e = Gather(table, file) m = Mul(e, mask) y = MatMul(m, w) best = ArgMax<axis=2>(y) }",
        table=table,
        w=w,
    )
    ids = np.random.default_rng(0).integers(256, size=(40, 5))
    feed = {"file": ids, "mask": np.ones((40, 5, 1), np.float32)}
    report = tarn.quantize(proto, tmp_path / "small.tarn", feed)
    assert sorted(layer["form"] for layer in report["layers"]) == ["dynamic", "table"]
    assert [output["name"] for output in report["outputs"]] == ["y", "best"]
    outputs = tarn.Session(tmp_path / "small.tarn").run(feed)
    assert relative_error(outputs["y"], table[ids] @ w) < 0.02
    assert outputs["best"].dtype == np.int64


def test_a_float16_model_keeps_its_types(tmp_path):
    w = random(16, 8).astype(np.float16)
    proto = model("(float16[n, 16] x) => (float16[n, 8] y) { y = MatMul(x, w) }", w=w)
    x = random(40, 16, seed=1).astype(np.float16)
    tarn.quantize(proto, tmp_path / "small.tarn", x)
    y = tarn.Session(tmp_path / "small.tarn").run({"x": x})["y"]
    assert y.dtype == np.float16
    assert relative_error(y, x.astype(np.float64) @ w) < 0.05


def test_pictures_and_a_path_like_a_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "seven.png", "-seven.png")
    with pytest.warns(tarn.ModelWarning, match="2 samples are too few"):
        report = tarn.quantize(EXAMPLE / "digits.onnx", "-a.tarn", ["-seven.png"] * 2, mean=-0.01)
    assert report["outputs"][0]["same_best_class"] == 1
    assert tarn.Session("-a.tarn").outputs[0].name == "probabilities"


def test_defaults_become_constants(tmp_path):
    proto, _ = dense(8)
    proto.graph.input.append(
        onnx.helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [8, 8])
    )
    with pytest.warns(tarn.ModelWarning, match='become constants: "w"'):
        tarn.quantize(proto, tmp_path / "small.tarn", random(40, 8))
    with pytest.raises(tarn.Error, match='no input is named "w"'):
        tarn.Session(tmp_path / "small.tarn").run({"x": random(1, 8), "w": random(8, 8)})


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "^there are no samples"),
        ([random(1, 8), random(1, 9)], {}, '^sample 1: input "x" must be'),
        ([random(1, 8), np.ones((1, 8), np.uint8)], {}, '^sample 1: input "x": expected float32'),
        ([{"z": random(1, 8)}], {}, '^sample 0: expected the inputs "x", not "z"'),
        (np.full((3, 8), np.nan), {}, "^sample 0: element 0 .* is NaN"),
        (random(40, 8), {"max_error": 1e-9}, "^the relative error cannot be kept"),
        (random(40, 8), {"max_error": -1}, "expected a number from 0 up"),
        (random(40, 8), {"dims": {"m": 1}}, 'no dimension is named "m"'),
        (random(40, 8), {"limits": {"max_plan_flops": 1}}, "raise it with limits="),
    ],
)
def test_refusals(tmp_path, samples, options, message):
    with pytest.raises(tarn.Error, match=message):
        tarn.quantize(dense(8)[0], tmp_path / "small.tarn", samples, **options)
    assert list(tmp_path.iterdir()) == []


def test_other_refusals(tmp_path):
    with pytest.raises(tarn.Error, match="nothing to quantize"):
        tarn.quantize(identity(), tmp_path / "small.tarn", random(4, 2))
    with pytest.raises(FileNotFoundError):
        tarn.quantize(dense(8)[0], tmp_path / "small.tarn", tmp_path / "absent")
    with pytest.raises(TypeError, match="not int"):
        tarn.quantize(dense(8)[0], tmp_path / "small.tarn", 3)
    tarn.convert(dense(8)[0], tmp_path / "float.tarn")
    with pytest.raises(tarn.Error, match="would replace the model"):
        tarn.quantize(tmp_path / "float.tarn", tmp_path / "float.tarn", random(4, 8))
