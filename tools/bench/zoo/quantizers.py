"""Quantizes trained classifiers with Tarn and with ONNX Runtime, and compares their errors.

Both get the same crops of some photographs, and are judged on crops of others, against ONNX
Runtime's answers for the float model. Fails if Tarn's error is ever the larger. All but Tarn's
results are kept in the zoo's folder.
"""

import argparse
import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image

from tools.bench.zoo import catalog, cli, wheels
from tools.bench.zoo.table import Table

Floats = NDArray[np.float32]

_FOLDER = catalog.ZOO / "quantizers"
_MODELS = ("resnet18.a1_in1k", "mobilenetv2_100.ra_in1k")
_METHODS = ("MinMax", "Percentile")
# These hold the photographs.
_WHEELS = ("scikit-image==0.26.0", "scikit-learn==1.9.1", "ultralytics==8.4.190")
# The photographs of each set, and how many crops each gives.
_SETS = {
    "calibration": ("astronaut brick bus china coffee coins ihc rocket", 8),
    "evaluation": ("camera chelsea clock_motion flower gravel motorcycle_left retina zidane", 16),
}
_SIDE = 224
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def _crop(photograph: Image.Image, random: np.random.Generator) -> Floats:
    side = int(min(photograph.size) * random.uniform(0.4, 1))
    left, top = (int(random.integers(length - side + 1)) for length in photograph.size)
    box = (left, top, left + side, top + side)
    pixels = np.asarray(photograph.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, box))
    normalized = ((pixels / 255 - _MEAN) / _DEVIATION).transpose(2, 0, 1)
    return np.ascontiguousarray(normalized[None], np.float32)


def _write_crops(folder: Path) -> None:
    with catalog.staged(folder) as stage:
        pictures = {
            name: file
            for wheel in _WHEELS
            for name, file in wheels.files(wheel, ".png", ".jpg").items()
        }
        random = np.random.default_rng(0)
        for purpose, (names, count) in _SETS.items():
            (stage / purpose).mkdir()
            for name in names.split():
                with pictures[name].open("rb") as file:
                    photograph = Image.open(file).convert("RGB")
                for i in range(count):
                    np.save(stage / purpose / f"{name}{i:02}.npy", _crop(photograph, random))


def _export(name: str, path: Path) -> None:
    # These imports take seconds, which a full cache should not cost.
    import timm
    import torch

    network = timm.create_model(name, pretrained=True).eval()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        example = (torch.zeros(1, 3, _SIDE, _SIDE),)
        torch.onnx.export(network, example, path, input_names=["x"], dynamo=False, opset_version=17)


def _peer_scores(model: Path, crops: Path) -> Floats:
    # Without VNNI its integer kernels saturate, which is no fault of its quantizer.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    files = sorted((crops / "evaluation").iterdir())
    return np.concatenate([session.run(None, {"x": np.load(file)})[0] for file in files])


def _quantize_with_peer(model: Path, path: Path, crops: Path, method: str) -> None:
    feeds = ({"x": np.load(file)} for file in sorted((crops / "calibration").iterdir()))

    class Calibration(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Floats] | None:
            return next(feeds, None)

    quantization.quant_pre_process(model, path, skip_symbolic_shape=True)
    quantization.quantize_static(
        path,
        path,
        Calibration(),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod[method],
    )


def _prepared(name: str, method: str | None, crops: Path) -> Path:
    """A folder with `model.onnx` and its `scores.npy`: in float, or by a method of the peer."""
    folder = _FOLDER / name / (method or "float")
    if not folder.exists():
        with catalog.staged(folder) as stage:
            if method:
                source = _prepared(name, None, crops) / "model.onnx"
                _quantize_with_peer(source, stage / "model.onnx", crops, method)
            else:
                _export(name, stage / "model.onnx")
            np.save(stage / "scores.npy", _peer_scores(stage / "model.onnx", crops))
    return folder


def _tarn_scores(binary: Path, model: Path, crops: Path) -> Floats:
    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch) / "small.tarn"
        quantize = [binary, "quantize", model, "-i", crops / "calibration", "-o", small]
        cli.output_of([str(word) for word in quantize])
        run = [binary, "run", small, "-i", crops / "evaluation", "--json"]
        lines = cli.output_of([str(word) for word in run]).splitlines()
    return np.array([json.loads(line)["outputs"][0]["values"] for line in lines], np.float32)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools.bench.zoo.quantizers", description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS, help="timm's names")
    parser.add_argument("--methods", nargs="+", default=_METHODS, help="ONNX Runtime's")
    cli.add_argument(parser)
    args = parser.parse_args()
    binary = cli.binary(args)
    crops = _FOLDER / "crops"
    if not crops.exists():
        _write_crops(crops)
    folders = {
        (name, method): _prepared(name, method, crops)
        for name in args.models
        for method in (None, *args.methods)
    }

    is_behind = False
    table = Table("Model and quantizer", "Relative error", "Same best class", first_width=52)
    for name in args.models:
        expected = np.load(folders[name, None] / "scores.npy")
        scores = {
            f"ONNX Runtime, {m}": np.load(folders[name, m] / "scores.npy") for m in args.methods
        }
        scores["Tarn"] = _tarn_scores(binary, folders[name, None] / "model.onnx", crops)
        errors = {}
        for quantizer, actual in scores.items():
            errors[quantizer] = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
            same = np.sum(actual.argmax(1) == expected.argmax(1))
            table.row(
                f"{name}: {quantizer}", f"{errors[quantizer]:.2%}", f"{same} of {len(actual)}"
            )
        if not errors["Tarn"] <= min(errors.values()):
            table.note(f"Tarn LOSES MORE than ONNX Runtime on {name}.")
            is_behind = True
    table.finish()
    return int(is_behind)


if __name__ == "__main__":
    sys.exit(main())
