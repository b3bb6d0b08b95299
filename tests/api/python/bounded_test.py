"""Results whose sizes depend on the data, loops and random numbers."""

import pickle

import numpy as np
import pytest
import tarn
from small_models import assert_close, dense, model, random


def test_outputs_have_their_actual_shapes():
    session = tarn.Session(model("(float[n] x) => (int64[1, m] y) { y = NonZero(x) }"))
    for x in ([0, 2, 0, 3], [0, 0], [1] * 9):
        y = session.run({"x": np.float32(x)})["y"]
        np.testing.assert_array_equal(y, np.nonzero(x))


def test_a_size_past_its_bound_costs_a_new_plan():
    counting = model(
        "(float[n] x) => (float[m] y) { end = ReduceSum<keepdims=0>(x) y = Range(a, end, b) }",
        a=np.array(0, np.float32),
        b=np.array(1, np.float32),
    )
    session = tarn.Session(counting, max_dims={"n": 100})
    for length in (70, 3000):
        y = session.run({"x": np.ones(length, np.float32)})["y"]
        np.testing.assert_array_equal(y, np.arange(length))


def test_bounds_are_kept_in_a_file(tmp_path):
    proto, reference = dense(8)
    tarn.convert(proto, tmp_path / "dense.tarn", max_dims={"n": 50})
    session = tarn.Session(tmp_path / "dense.tarn")
    for rows in (1, 50, 51):
        assert_close(session.run({"x": random(rows, 8)})["y"], reference(random(rows, 8)))


def test_a_seed_repeats_the_series_of_runs():
    noise = model("(float[4] x) => (float[4] y) { y = RandomNormalLike(x) }")

    def series(session):
        return [session.run({"x": random(4)})["y"].tolist() for _ in range(2)]

    first, second = series(tarn.Session(noise, seed=3))
    assert first != second
    assert series(pickle.loads(pickle.dumps(tarn.Session(noise, 2, seed=3)))) == [first, second]
    assert series(tarn.Session(noise)) != series(tarn.Session(noise))


def test_an_endless_loop_meets_its_limit():
    endless = model("""(float[2] x) => (float[2] y) {
        y = Loop<body = b (int64 i, bool c, float[2] now) => (bool c, float[2] next)
            { next = Neg(now) }>("", "", x) }""")
    with pytest.raises(tarn.Error, match="max_loop_trips"):
        tarn.Session(endless, limits={"max_loop_trips": 100}).run({"x": random(2)})
