import copy
import gc
import os
import pickle

import numpy as np
import onnx
import pytest
import tarn
from small_models import EXAMPLE, assert_close, dense, identity, model, random

RESHAPE = "(float[n] x, int64[2] to) => (float[?, ?] y) { y = Reshape(x, to) }"


def plans_made(session):
    return tarn._engine.plans_made(session._runners.plans)


def test_example_agrees_with_onnx_reference():
    from onnx.reference import ReferenceEvaluator

    path, inputs = EXAMPLE / "digits.onnx", {"image": random(1, 1, 16, 16)}
    (expected,) = ReferenceEvaluator(str(path)).run(None, inputs)
    data = path.read_bytes()
    for source in (path, str(path), data, bytearray(data), memoryview(data), onnx.load(path)):
        assert_close(tarn.Session(source).run(inputs)["probabilities"], expected)


def test_describes_itself():
    proto = model("(float[batch, 3, ?] x) => (int64[3] y) { y = Shape(x) }")
    onnx.helper.set_model_props(proto, {"author": "é七"})
    session = tarn.Session(proto)
    assert session.inputs == [tarn.TensorInfo("x", np.dtype("float32"), ("batch", 3, None))]
    assert session.outputs == [tarn.TensorInfo("y", np.dtype("int64"), (3,))]
    assert (session.metadata, session.labels) == ({"author": "é七"}, [])


def test_names_are_opaque():
    data = model("(float[1] xxxxx) => (float[1] y) { y = Neg(xxxxx) }").SerializeToString()
    session = tarn.Session(data.replace(b"xxxxx", b"\xff:\n/\0"))
    assert session.run({session.inputs[0].name: [1.0]})["y"] == [-1]
    with pytest.raises(tarn.Error) as refusal:
        session.run({})
    assert str(refusal.value).isprintable()


def test_source_may_change_or_die():
    proto, reference = dense(64)
    data, x = bytearray(proto.SerializeToString()), random(2, 64)
    session = tarn.Session(data)
    data[:] = bytes(len(data))
    del data
    gc.collect()
    assert_close(session.run({"x": x})["y"], reference(x))


def test_outputs_alias_nothing():
    session, x = tarn.Session(identity()), random(2, 3)
    first = session.run({"x": x})["y"]
    session.run({"x": x + 1})
    del session
    assert np.array_equal(first, x) and not np.shares_memory(first, x) and first.flags.writeable


def test_keeps_the_plans_used_last():
    session = tarn.Session(identity(), max_plans=2)
    for rows, made in [(1, 1), (2, 2), (1, 2), (3, 3), (1, 3), (2, 4), (0, 5)]:
        x = random(rows, 4)
        assert np.array_equal(session.run({"x": x})["y"], x)
        assert plans_made(session) == made


def test_plans_for_a_value_only_if_it_decides_a_shape():
    session = tarn.Session(model(RESHAPE))
    for seed, to in enumerate([(2, 3), (3, 2), (2, 3), (3, 2)]):
        x = random(6, seed=seed)
        assert np.array_equal(session.run({"x": x, "to": to})["y"], x.reshape(to))
    assert plans_made(session) == 2


def test_exposes_inner_tensors():
    proto, x = model("(float[3] x) => (float[3] y) { a = Neg(x) y = Relu(a) }"), random(3)
    session = tarn.Session(proto, outputs=["y", "a"])
    for each in (session, copy.deepcopy(session)):
        results = each.run({"x": x})
        assert list(results) == ["y", "a"] and np.array_equal(results["a"], -x)
    with pytest.raises(tarn.Error, match='"b"'):
        tarn.Session(proto, outputs=["b"])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, 'no value for input "image"'),
        ({"x": 1}, 'no input is named "x"; the model has "image"'),
        ({"image": random(1, 1, 16, 16), 3: 1}, "no input is named 3"),
        ({"image": random(1, 16, 16)}, r'input "image" is f32\[1,1,16,16\], but was given'),
        ({"image": np.zeros((1,) * 12)}, 'input "image"'),
    ],
)
def test_refuses_wrong_inputs(inputs, message):
    with pytest.raises(tarn.Error, match="digits.onnx: " + message):
        tarn.Session(EXAMPLE / "digits.onnx").run(inputs)


def test_runs_again_after_a_failed_run():
    session = tarn.Session(model("(float[3] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }"))
    with pytest.raises(tarn.Error, match="Gather"):
        session.run({"x": [1, 2, 3], "i": [3]})
    assert session.run({"x": [1, 2, 3], "i": [2]})["y"] == [3]


def test_refuses_wrong_models_and_options(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.onnx") as refusal:
        tarn.Session(tmp_path / "absent.onnx")
    assert isinstance(pickle.loads(pickle.dumps(refusal.value)), tarn.Error)
    for source in (b"", b"not a model", tmp_path, "", f"{EXAMPLE}/digits.onnx\0"):
        with pytest.raises(tarn.Error):
            tarn.Session(source)
    for options in (
        {"threads": 0},
        {"threads": 10**30},
        {"max_plans": 0},
        {"limits": {"nodes": 1}},
        {"limits": {"max_nodes": -1}},
        {"limits": {"max_nodes": 10**30}},
    ):
        with pytest.raises(tarn.Error):
            tarn.Session(identity(), **options)
    with pytest.raises(TypeError, match="not int"):
        tarn.Session(3)
    with pytest.raises(TypeError, match='dict with the keys "x"'):
        tarn.Session(identity()).run(random(1, 1))


def test_limits():
    x = random(100, 100)
    session = pickle.loads(pickle.dumps(tarn.Session(identity(), limits={"max_plan_bytes": 1e4})))
    with pytest.raises(MemoryError, match=r'raise it with limits=\{"max_plan_bytes"'):
        session.run({"x": x})
    assert np.array_equal(session.run({"x": x[:1]})["y"], x[:1])
    with pytest.raises(tarn.Error, match="max_nodes"):
        tarn.Session(EXAMPLE / "digits.onnx", limits={"max_nodes": 2})


def test_warns_its_caller():
    with pytest.warns(tarn.ModelWarning, match='"y"') as caught:
        tarn.Session(model("(float[3] x) => (float[4] y) { y = Neg(x) }"))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("width", [32, 600])
def test_pickle_needs_no_file(tmp_path, monkeypatch, width):
    (proto, reference), x = dense(width), random(3, width)
    from_bytes = tarn.Session(proto)
    monkeypatch.chdir(tmp_path)
    onnx.save(proto, "m.onnx", save_as_external_data=True, location="weights")
    from_file = tarn.Session("m.onnx", threads=2)
    os.remove("m.onnx")
    os.remove("weights")
    monkeypatch.chdir("/")
    for session in (from_file, from_bytes):
        twin = pickle.loads(pickle.dumps(session))
        assert (twin.inputs, twin.outputs) == (session.inputs, session.outputs)
        assert_close(twin.run({"x": x})["y"], reference(x))


def test_a_small_models_file_may_be_rewritten(tmp_path):
    (proto, reference), path, x = dense(32), tmp_path / "m.onnx", random(1, 32)
    onnx.save(proto, path)
    session = tarn.Session(path)
    path.write_bytes(b"")
    assert_close(session.run({"x": x})["y"], reference(x))


@pytest.mark.parametrize("file", ["m.onnx", "m.onnx.data"])
def test_a_mapped_file_may_be_replaced_but_not_rewritten(tmp_path, file):
    (proto, reference), path, x = dense(600), tmp_path / "m.onnx", random(1, 600)
    onnx.save(proto, path, save_as_external_data=file != "m.onnx", location=file)
    replaced = tarn.Session(path)
    (tmp_path / "new").write_bytes((tmp_path / file).read_bytes())
    (tmp_path / "new").replace(tmp_path / file)
    rewritten = tarn.Session(path)
    (tmp_path / file).write_bytes(b"")
    assert_close(replaced.run({"x": x})["y"], reference(x))
    with pytest.raises(tarn.Error, match=f"{file} was rewritten"):
        rewritten.run({"x": x})


def test_leaves_no_file_open(tmp_path):
    onnx.save(dense(600)[0], tmp_path / "m.onnx")
    gc.collect()
    before = os.listdir("/proc/self/fd")
    tarn.Session(tmp_path / "m.onnx")
    assert os.listdir("/proc/self/fd") == before


def test_convert(tmp_path):
    (proto, reference), path, x = dense(64), tmp_path / "m.tarn", random(2, 64)
    tarn.convert(proto, path, labels=["a", "é"], metadata={"k": "v"})
    full_size = path.stat().st_size
    tarn.convert(path, path, dims={"n": 2})
    session = tarn.Session(path)
    assert (session.labels, session.metadata) == (["a", "é"], {"k": "v"})
    assert session.inputs[0].shape == (2, 64)
    assert_close(session.run({"x": x})["y"], reference(x))
    tarn.convert(proto, path, shapes={"x": (5, 64)}, fp16_weights=True)
    assert tarn.Session(path).inputs[0].shape == (5, 64) and path.stat().st_size < 0.6 * full_size
    with pytest.raises(tarn.Error, match=r"expected a name for a \.tarn file"):
        tarn.convert(proto, tmp_path / "m.onnx")
    with pytest.raises(TypeError, match="shapes is a dict"):
        tarn.convert(proto, path, shapes=(5, 64))
    with pytest.raises(FileNotFoundError):
        tarn.convert(proto, tmp_path / "absent/m.tarn")
    with pytest.raises(tarn.Error, match='no dimension is named "m"'):
        tarn.convert(proto, path, dims={"m": 1})


def test_convert_keeps_what_it_reads(tmp_path):
    source, data = tmp_path / "model", tmp_path / "weights"
    onnx.save(dense(64)[0], source, save_as_external_data=True, location=data.name)
    for target, role in ((source, "ONNX file"), (data, "external data")):
        before = target.read_bytes()
        with pytest.raises(tarn.Error, match=f"would replace the model's {role}"):
            tarn.convert(source, target)
        assert target.read_bytes() == before


def test_convert_packs(tmp_path):
    plain, packed, inputs = tmp_path / "a", tmp_path / "b", {"image": random(1, 1, 16, 16)}
    tarn.convert(EXAMPLE / "digits.onnx", plain)
    tarn.convert(plain, packed, pack=True)
    assert packed.stat().st_size > plain.stat().st_size
    assert_close(*(tarn.Session(path).run(inputs)["probabilities"] for path in (plain, packed)))


def test_half_precision_keeps_types_and_says_where_it_applies(tmp_path):
    path, inputs = EXAMPLE / "digits.onnx", {"image": random(1, 1, 16, 16)}
    exact = tarn.Session(path)
    assert exact.precision == "f32"
    expected = exact.run(inputs)["probabilities"]
    tarn.convert(path, tmp_path / "packed", pack=True, precision="half")
    half = tarn.Session(tmp_path / "packed", precision="half")
    for session in (half, pickle.loads(pickle.dumps(half))):
        actual = session.run(inputs)["probabilities"]
        assert (actual.dtype, session.precision) == (np.float32, half.precision)
        np.testing.assert_allclose(actual, expected, atol=0.02)
        assert np.array_equal(actual, expected) == (session.precision == "f32")
    with pytest.raises(tarn.Error, match="\"half\", not 'f16'"):
        tarn.Session(path, precision="f16")
    with pytest.raises(tarn.Error, match="pack=True"):
        tarn.convert(path, tmp_path / "plain", precision="half")


def test_counts_only_the_cores_that_it_may_use():
    allowed = os.sched_getaffinity(0)
    assert 1 <= tarn.fast_core_count() <= len(allowed)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert tarn.fast_core_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_infer_shapes():
    proto = model(
        "(float[n, 3, h, w] x) => (float[n, ?] y)"
        "{ p, i = MaxPool<kernel_shape=[3, 3], strides=[2, 2]>(x) y = Flatten(p) }"
    )
    tensors = tarn.infer_shapes(proto, {"x": (2, 3, 100_001, 100_001)})
    assert tensors["p"].shape == (2, 3, 50_000, 50_000)
    assert tensors["y"] == tarn.TensorInfo("y", np.dtype("float32"), (2, 3 * 50_000**2))
    assert tarn.infer_shapes(proto, dims={"h": 7})["p"].shape == ("n", 3, 3, None)
    assert tarn.infer_shapes(model(RESHAPE), {"x": [6]}, values={"to": [2, -1]})["y"].shape == (
        2,
        3,
    )
    with pytest.raises(tarn.Error, match="MaxPool"):
        tarn.infer_shapes(proto, {"x": (1, 3, 2, 2)})
