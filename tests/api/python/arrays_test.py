import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import tarn
from small_models import identity, random

X = random(4, 6)


def through(value, element="float", shape="[n, m]"):
    return tarn.Session(identity(element, shape)).run({"x": value})["y"]


@pytest.mark.parametrize(
    "value",
    [
        X.T,
        X[::2, ::-3],
        X.astype(">f4"),
        X.astype(">f8").T,
        X.astype(np.float16),
        X.astype(ml_dtypes.bfloat16),
        np.broadcast_to(X[0], (3, 6)),
        np.frombuffer(X.tobytes(), np.float32).reshape(4, 6),
        np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(4, 6),
        X.view(type("Subclass", (np.ndarray,), {})),
        memoryview(X),
        X.tolist(),
        [[1, 2], [3, 4]],
        [[np.inf, np.nan]],
        [[]],
    ],
)
def test_any_array_like(value):
    expected = np.array(value).astype(np.float32)
    np.testing.assert_array_equal(through(value), expected, strict=True)


@pytest.mark.parametrize("value", [2, 2.0, np.float64(2), np.array(2, ">f4")])
def test_scalars(value):
    np.testing.assert_array_equal(through(value, shape=""), np.array(2, np.float32), strict=True)


@pytest.mark.parametrize(
    "element",
    [
        "double",
        "float16",
        "bool",
        *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)),
    ],
)
def test_every_type(element):
    x = np.array([[0, 1, 100]]).astype(element)
    np.testing.assert_array_equal(through(x, element), x, strict=True)


def test_integers_of_another_width():
    assert through([[-128, 127]], "int8").tolist() == [[-128, 127]]
    assert through(np.array([[2**63 - 1]], np.uint64), "int64").tolist() == [[2**63 - 1]]


@pytest.mark.parametrize(
    ("value", "element", "message"),
    [
        ([[0, 128]], "int8", "element 1 is 128, which int8 cannot hold"),
        ([[-1]], "uint64", "element 0 is -1"),
        (np.array([[2**63]], np.uint64), "int64", f"element 0 is {2**63}"),
        ([[0, 1e39]], "float", r"element 1 is 1e\+39, which float32 cannot hold"),
        ([[70000]], "float16", "float16 cannot hold"),
        ([[3.4e38]], "bfloat16", "bfloat16 cannot hold"),
        (np.zeros((1, 1), np.uint8), "float", "expected float32, and uint8 is not converted"),
        ([[1.0]], "int64", "float64 is not converted"),
        ([[1]], "bool", "int64 is not converted"),
        ([[1j]], "float", "complex128 is not converted"),
        ([["1"]], "float", "is not converted"),
        (None, "float", "NoneType is not converted"),
        ([[1], [1, 2]], "float", "cannot be read as an array"),
    ],
)
def test_refuses_what_would_change(value, element, message):
    with pytest.raises(tarn.Error, match='^input "x": .*' + message):
        through(value, element)


def test_bfloat16_rounds_as_ml_dtypes_does():
    ties = np.array([0x3F808000, 0x3F818000, 0x7F800001, 0xFFFFFFFF, 0xFF800000], np.uint32)
    x = np.concatenate([random(1000), ties.view(np.float32)])[np.newaxis]
    with np.errstate(invalid="ignore"):
        expected = x.astype(ml_dtypes.bfloat16).astype(np.float32)
    np.testing.assert_array_equal(through(x, "bfloat16"), expected, strict=True)
    assert through(1.5, "bfloat16", shape="").tolist() == 1.5


def test_a_dense_array_is_not_copied():
    session, x = tarn.Session(identity()), random(500, 500)

    def peak_in_arrays(value):
        tracemalloc.start()
        session.run({"x": value})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak // x.nbytes

    read_only = np.frombuffer(x.tobytes(), np.float32).reshape(x.shape)
    values = [x, read_only, memoryview(x), x.T, x.astype(">f4").T]
    assert [peak_in_arrays(value) for value in values] == [1, 1, 1, 2, 2]
