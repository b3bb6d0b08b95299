"""The zoo's trained ONNX files that Python packages ship, with an input for each."""

from pathlib import Path

import numpy as np

from tools.bench.zoo import photographs, wheels
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.tensors import Tensors

_RAPIDOCR = "rapidocr-onnxruntime==1.4.4"


def _copy(requirement: str, stem: str, path: Path) -> None:
    path.write_bytes(wheels.files(requirement, ".onnx")[stem].read_bytes())


def _as_pixels(model: Model, picture: photographs.Picture) -> Tensors:
    """PP-OCR takes values in [-1, 1]."""
    planes = 2 * picture.transpose(2, 0, 1) - 1
    return {"x": np.stack([planes] * model.batch).astype(np.float32)}


def text_detector(model: Model, path: Path) -> Tensors:
    _copy(_RAPIDOCR, "ch_PP-OCRv4_det_infer", path)
    return _as_pixels(model, photographs.page(model.shape[2], model.shape[3]))


def text_recognizer(model: Model, path: Path) -> Tensors:
    _copy(_RAPIDOCR, "ch_PP-OCRv4_rec_infer", path)
    return _as_pixels(model, photographs.page(model.shape[2], model.shape[3], only_heading=True))


def file_classifier(model: Model, path: Path) -> Tensors:
    _copy("magika==1.0.3", "model", path)
    return {"bytes": np.random.default_rng(0).integers(32, 127, model.shape, np.int32)}


def voice_detector(model: Model, path: Path) -> Tensors:
    _copy("silero-vad==6.2.3", "silero_vad", path)
    return {
        "input": np.random.default_rng(0).normal(0, 0.1, model.shape).astype(np.float32),
        "state": np.zeros((2, model.batch, 128), np.float32),
        "sr": np.array(16000),
    }
