"""Decoders and streams, whose sessions keep state."""

import itertools
import pickle

import decoder_parts
import numpy as np
import pytest
import tarn
from decoder_parts import KEY_HEADS, SIZE, STATE, WORDS, logits_of
from small_models import model

IDS = np.random.default_rng(0).integers(0, WORDS, (2, 160))
CUTS = (0, 21, 22, 23, 26, 150, 151)
FORMS = [decoder_parts.spelled, decoder_parts.fused, decoder_parts.merged]
SUM = "(float[2] x, float[2] sum) => (float[2] y, float[2] next) {next = Add(x, sum) y = Neg(next)}"


def step(session, start, end, ids=IDS[:1], mask=None, **more):
    mask = np.ones_like(ids) if mask is None else mask
    if any(x.name == "use_cache_branch" for x in session.inputs):
        more["use_cache_branch"] = np.array([start > 0])
    return session.run({"ids": ids[:, start:end], "mask": mask[:, :end], **more})


def check(session, start, end, ids=IDS[:1], mask=None, **more):
    outputs = step(session, start, end, ids, mask, **more)
    np.testing.assert_allclose(outputs["logits"], logits_of(ids, mask)[:, start:end], atol=3e-4)
    return outputs


def plans_made(session):
    return tarn._engine.plans_made(session._runners.plans)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("form", FORMS)
def test_one_plan_serves_the_prompt_and_every_token(form, threads):
    session = tarn.Session(form(), threads, state=STATE)
    for start, end in itertools.pairwise(CUTS):
        assert list(check(session, start, end)) == ["logits"]
        assert session.state_length == end
    assert plans_made(session) == (2 if form is decoder_parts.merged else 1)


@pytest.mark.parametrize("form", FORMS)
def test_feeding_the_cache_back_costs_no_plans_and_spoils_no_result(form):
    session = tarn.Session(form())
    empty = np.zeros((1, KEY_HEADS, 0, SIZE), np.float32)
    past, keys = {"past.k": empty, "past.v": empty}, []
    for start, end in itertools.pairwise(CUTS):
        outputs = check(session, start, end, **past)
        past = {"past.k": outputs["present.k"], "past.v": outputs["present.v"]}
        keys.append(outputs["present.k"])
    assert plans_made(session) <= (2 if form is decoder_parts.merged else 1)
    for earlier in keys:
        np.testing.assert_array_equal(earlier, keys[-1][:, :, : earlier.shape[2]])


def test_a_batch_may_be_padded_on_the_left():
    session = tarn.Session(decoder_parts.spelled(), state=STATE)
    mask = np.ones_like(IDS)
    mask[1, :7] = 0
    logits = step(session, 0, 20, IDS, mask)["logits"]
    np.testing.assert_allclose(logits[:, 7:], logits_of(IDS, mask)[:, 7:20], atol=3e-4)
    check(session, 20, 21, IDS, mask)


@pytest.mark.parametrize("form", FORMS)
def test_a_cache_is_cut_copied_and_reset(form):
    session = tarn.Session(form(), state=STATE)
    step(session, 0, 9)
    step(session, 9, 14, IDS[1:])
    session.truncate(9)
    check(session, 9, 12)
    kept = session.get_state()
    assert kept["past.v"].shape == (1, KEY_HEADS, 12, SIZE)
    check(pickle.loads(pickle.dumps(session)), 12, 13)
    session.reset()
    check(session, 0, 3, IDS[1:])
    session.set_state(kept)
    check(session, 12, 15)
    with pytest.raises(tarn.Error, match="16"):
        session.truncate(16)


@pytest.mark.parametrize("form", FORMS)
def test_a_failed_run_leaves_the_cache(form):
    session = tarn.Session(form(), state=STATE, max_dims={"past": 12})
    check(session, 0, 10)
    with pytest.raises(tarn.Error, match="out of range"):
        step(session, 10, 11, IDS[:1] + WORDS)
    check(session, 10, 13)
    with pytest.raises(tarn.Error, match='"past" needs 13, but its bound is 12'):
        step(session, 13, 14)
    session.truncate(12)
    check(session, 12, 13)


def test_a_cache_without_a_bound_outgrows_the_usual_one():
    ids = np.tile(IDS[:1], 14)
    session = tarn.Session(decoder_parts.fused(), state=STATE)
    step(session, 0, 2040, ids)
    check(session, 2040, 2060, ids)


def test_state_of_a_fixed_shape_starts_at_zero():
    session = tarn.Session(model(SUM), state={"next": "sum"})
    x = {"x": np.float32([1, 2])}
    assert [session.run(x)["y"].tolist() for _ in range(3)] == [[-1, -2], [-2, -4], [-3, -6]]
    assert session.run({**x, "sum": np.float32([10, 20])})["y"].tolist() == [-11, -22]
    with pytest.raises(tarn.Error):
        session.run({"x": np.float32([1]), "sum": np.float32([0, 0])})
    assert session.get_state()["sum"].tolist() == [11, 22]
    session.reset()
    assert session.run(x)["y"].tolist() == [-1, -2]


@pytest.mark.parametrize("pairs", [{"none": "sum"}, {"next": "none"}, {"none*": "sum*"}])
def test_a_wrong_pair_is_named(pairs):
    with pytest.raises(tarn.Error, match="none"):
        tarn.Session(model(SUM), state=pairs)


def test_a_concat_alone_does_not_make_a_model_a_decoder():
    session = tarn.Session(
        model(
            """(float[a] x, float[b] z) => (float[c] y, float[b] w)
            { y = Concat<axis=0>(x, x) w = Neg(z) }"""
        )
    )
    for length in (2, 3):
        session.run({"x": [1.0], "z": np.ones(length, np.float32)})
    assert plans_made(session) == 2


def _encoder_decoder():
    """Its first step computes what later ones read, and those give a placeholder."""
    return model(
        """(float[1, n] heard, float[1, n] past, bool[1] cached)
        => (float[1, n] y, float[a, b] present) {
        y, present = If(cached) <
            then_branch = later () => (y1, p1) { y1 = Neg(past) p1 = Identity(nothing) },
            else_branch = first () => (y2, p2) { p2 = Add(heard, heard) y2 = Identity(heard) }>
        }""",
        nothing=np.zeros((0, 1), np.float32),
    )


def test_a_placeholder_leaves_the_state():
    session = tarn.Session(_encoder_decoder(), state={"present": "past"})
    for heard in (np.float32([[1, 2, 3]]), np.float32([[4, 5, 6, 7]])):
        for k in range(4):
            y = session.run({"heard": heard, "cached": np.array([k > 0])})["y"]
            np.testing.assert_array_equal(y, -2 * heard if k else heard)


@pytest.mark.parametrize("length", [0, 1])
def test_a_branch_that_is_not_taken_may_get_a_stand_in(length):
    heard, past = np.float32([[1, 2, 3]]), np.zeros((1, length), np.float32)
    inputs = {"heard": heard, "past": past, "cached": np.array([False])}
    np.testing.assert_array_equal(tarn.Session(_encoder_decoder()).run(inputs)["y"], heard)
