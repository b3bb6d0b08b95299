from pathlib import Path

import numpy as np
import pytest
import tarn

COLOURS = Path(__file__).parents[2] / "tflite/colours.tflite"
GREEN = np.tile(np.array([-127, 127, -127], np.int8), (2, 8, 8, 1))


@pytest.mark.parametrize("source", [COLOURS, COLOURS.read_bytes()], ids=["path", "bytes"])
def test_runs_and_reports_scales(source):
    session = tarn.Session(source)
    (picture,), (scores,) = session.inputs, session.outputs
    assert (picture.shape, picture.scale, picture.zero_point) == (
        (None, 8, 8, 3),
        np.float32(1 / 127),
        0,
    )
    assert (scores.scale, scores.zero_point) == (1 / 256, -128)
    assert session.labels == ["red", "green", "blue"]
    assert session.run({picture.name: GREEN})[scores.name].tolist() == [[-101, 73, -101]] * 2


def test_converts_a_signature(tmp_path):
    tarn.convert(COLOURS, tmp_path / "colours.tarn", signature="serving_default")
    (scores,) = tarn.Session(tmp_path / "colours.tarn").outputs
    assert (scores.name, scores.zero_point) == ("scores", -128)
    with pytest.raises(tarn.Error, match="no signature"):
        tarn.Session(COLOURS, signature="other")
    with pytest.raises(tarn.Error, match=r"a name for a \.tarn file"):
        tarn.convert(COLOURS, tmp_path / "colours.tflite")
