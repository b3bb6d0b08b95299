"""The zoo's ONNX files whose sizes or branches depend on data: detectors and speech models."""

import sys
import tempfile
from pathlib import Path

import huggingface_hub
import numpy as np
import onnx

from tools.bench.zoo import cli, environments, photographs, wheels
from tools.bench.zoo.catalog import Model
from tools.bench.zoo.tensors import Tensors

OPENWAKEWORD = "openwakeword==0.5.1"
_ULTRALYTICS = ("ultralytics==8.4.190", "opencv-python-headless")
_PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
_KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
_KOKORO_INNER = (
    "/encoder/predictor/ReduceSum_output_0",
    "/decoder/decoder/decode.3/Div_4_output_0",
)


def detector(model: Model, path: Path) -> Tensors:
    picture = photographs.crop(model.size, model.size, seed=4).transpose(2, 0, 1)
    pictures = np.stack([picture] * model.batch).astype(np.float32)
    is_yolo = model.name.startswith("yolo")
    python = environments.python_with(*_ULTRALYTICS, inherits=True) if is_yolo else sys.executable
    with tempfile.TemporaryDirectory() as scratch:
        np.save(f"{scratch}/picture.npy", pictures)
        arguments = [model.name, f"{scratch}/picture.npy", str(path)]
        program = [python, "-m", "tools.bench.zoo.detector_export"]
        cli.output_of(program + arguments, {"YOLO_CONFIG_DIR": scratch, "YOLO_OFFLINE": "true"})
    return {"images": pictures}


def piper(model: Model, path: Path) -> Tensors:
    """Seeded phonemes, each followed by a pad, and no noise, so that the answer repeats."""
    path.symlink_to(huggingface_hub.hf_hub_download(*_PIPER))
    pad, start, end = 0, 1, 2
    ids = np.random.default_rng(0).integers(14, 39, (1, model.size), np.int64)
    ids[0, 1::2], ids[0, 0], ids[0, -1] = pad, start, end
    scales = np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": np.array([model.size]), "scales": scales}


def kokoro(model: Model, path: Path) -> Tensors:
    """Seeded phonemes between two pads, in a seeded voice.

    Its last stage reads the phases of near-silent frequencies, which are all rounding. So what goes
    into that stage becomes an output too, as do the durations. In int8 those vary enough to round
    another way, so there the speed is so high that each phoneme gets one frame.
    """
    file = "onnx/model_quantized.onnx" if model.quantized else "onnx/model.onnx"
    proto = onnx.load(huggingface_hub.hf_hub_download(_KOKORO, file))
    for name in _KOKORO_INNER:
        proto.graph.output.add(name=name)
    onnx.save(proto, path)
    random = np.random.default_rng(0)
    ids = random.integers(43, 69, (1, model.size), np.int64)
    ids[0, [0, -1]] = 0
    style = random.normal(0, 0.1, (1, 256)).astype(np.float32)
    speed = np.array([100 if model.quantized else 1], np.float32)
    return {"input_ids": ids, "style": style, "speed": speed}


def wake_word(model: Model, path: Path) -> Tensors:
    path.write_bytes(wheels.files(OPENWAKEWORD, ".onnx")["hey_jarvis_v0.1"].read_bytes())
    return {"x.1": np.random.default_rng(0).normal(0, 10, model.shape).astype(np.float32)}
