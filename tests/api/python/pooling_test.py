"""That each parameter reaches its operator. The values are docs/pooling.md's, or worked by hand."""

import ml_dtypes
import numpy as np
import pytest
import tarn
from small_models import assert_close, random
from tarn.pooling import adaptive_pool, adaptive_pool_backward, max_unpool, pool, pool_backward

FIVE = [[[1, 2, 3, 4, 5]]]
SIX = [[[1, 2, 3, 4, 5, 6]]]


@pytest.mark.parametrize(
    ("x", "window", "parameters", "expected"),
    [
        (SIX, 2, {}, [2, 4, 6]),
        (SIX, 2, {"strides": 1, "dilations": 3}, [4, 5, 6]),
        (SIX, 3, {"padding": "same_upper"}, [3, 6]),
        (SIX, 3, {"padding": "same_torch"}, [2, 5]),
        (FIVE, 2, {"mode": "average", "ceil_mode": True}, [1.5, 3.5, 5]),
        (FIVE, 2, {"mode": "average", "pads": (0, 1)}, [1.5, 3.5, 2.5]),
        (FIVE, 2, {"mode": "average_exclude_pad", "pads": [0, 1]}, [1.5, 3.5, 5]),
        (FIVE, 2, {"mode": "average", "divisor_override": 1}, [3, 7]),
        ([[[3, -4]]], 2, {"mode": "lp"}, [5]),
        ([[[3, -4]]], 2, {"mode": "lp", "p": 1}, [7]),
        ([[[3, -4]]], 2, {"mode": "signed_lp", "p": 1}, [-1]),
        (np.uint8([[[20]]]), 2, {"mode": "average", "pads": (0, 1), "zero_point": 10}, [15]),
        ([[1, 2, 3, 4]], 2, {"spatial_rank": 1}, [2, 4]),
    ],
)
def test_pool(x, window, parameters, expected):
    assert pool(x, window, **parameters).ravel().tolist() == expected


@pytest.mark.parametrize("dtype", ["f4", ">f4", "f8", "f2", "i1", "u1", ml_dtypes.bfloat16])
def test_types_and_formats(dtype):
    x = np.random.default_rng(0).integers(0, 100, (2, 3, 4, 6)).astype(dtype)
    expected = x.reshape(2, 3, 2, 2, 2, 3).max(axis=(3, 5))
    np.testing.assert_array_equal(pool(x, (2, 3)), expected, strict=True)
    np.testing.assert_array_equal(pool(x[0], (2, 3)), expected[0], strict=True)
    last = pool(x.transpose(0, 2, 3, 1), np.array([2, 3]), format="channels_last")
    np.testing.assert_array_equal(last, expected.transpose(0, 2, 3, 1), strict=True)


def test_adaptive():
    assert adaptive_pool(FIVE, 3, mode="average").tolist() == [[[2, 3, 4]]]
    assert adaptive_pool(FIVE, 3, mode="average", rule="exact").tolist() == [[[1.5, 3, 4.5]]]
    assert adaptive_pool(FIVE, 3, rule="exact", indices="plane")[1].tolist() == [[[1, 3, 4]]]
    x = random(2, 3, 4, 5, 6)
    assert_close(adaptive_pool(x, (None, 1, 1), mode="average"), x.mean((3, 4), keepdims=True))
    assert_close(adaptive_pool(x, 1, mode="lp", p=1), abs(x).sum((2, 3, 4), keepdims=True))


def test_indices_gradients_and_unpooling():
    x = np.float32([[[1, 5, 7, 2], [4, 3, 0, 6]]])
    y, in_plane = pool(x, 2, indices="plane")
    _, in_tensor = pool(x, 2, indices="tensor")
    assert (in_plane.tolist(), in_tensor.tolist()) == ([[[1, 2], [0, 3]]], [[[1, 2], [4, 7]]])
    maxima = [[[0, 5, 7, 0], [4, 0, 0, 6]]]
    assert max_unpool(y, in_tensor, 2).tolist() == maxima
    for width in (5, 6):
        assert max_unpool(y, in_tensor, 2, output_shape=(1, 2, width)).shape == (1, 2, width)
    assert pool_backward(x, y, 2).tolist() == maxima
    assert pool_backward(0 * x, y, 2, indices=in_plane).tolist() == maxima
    assert adaptive_pool_backward(0 * x, y, indices=in_plane).tolist() == maxima
    assert adaptive_pool_backward(x, [[[4], [8]]], mode="average").tolist() == [[[1] * 4, [2] * 4]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pool(FIVE, 7), "does not fit"),
        (lambda: pool(FIVE, 2, pads=2, strict=True), "pad"),
        (lambda: pool(FIVE, 2, mode="mean"), "mode must be one of max, average"),
        (lambda: pool(FIVE, 2, mode="average", divisor_override=0), "divisor"),
        (lambda: pool(FIVE, 10**30), "64 bits"),
        (lambda: pool(np.int64(FIVE), 2), "i64"),
        (lambda: pool([[["a"]]], 1), "cannot be pooled"),
        (lambda: adaptive_pool(FIVE, 6), "6"),
        (lambda: max_unpool([[[1.0]]], [[[9]]], 2), "9"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(tarn.Error, match=message):
        call()


def test_refuses_unknown_keywords_and_fractions():
    with pytest.raises(TypeError, match="'stride'"):
        pool(FIVE, 2, stride=1)
    with pytest.raises(TypeError):
        pool(FIVE, 2.5)
