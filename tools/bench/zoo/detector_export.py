"""Writes a detector with seeded weights and its own post-processing, as its makers export it.

python -m tools.bench.zoo.detector_export NAME PICTURE.npy OUT.onnx
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torchvision.models import detection


def _spread_outputs(network: nn.Module, picture: torch.Tensor) -> None:
    """Scales each layer to a spread of one on `picture`. Seeded weights alone give tied scores."""
    scaled = set()

    def scale(layer: nn.Conv2d | nn.Linear, _: object, output: torch.Tensor) -> torch.Tensor:
        if layer in scaled:
            return output
        scaled.add(layer)
        spread = output.std()
        for parameter in layer.parameters():
            parameter /= spread
        return output / spread

    layers = (m for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear))
    hooks = [m.register_forward_hook(scale) for m in layers if m.weight.requires_grad]
    with torch.no_grad():
        network(picture)
    for hook in hooks:
        hook.remove()


def _export_torchvision(name: str, picture: torch.Tensor, path: Path) -> None:
    build = {
        "ssdlite": detection.ssdlite320_mobilenet_v3_large,
        "faster_rcnn": detection.fasterrcnn_mobilenet_v3_large_320_fpn,
    }[name]
    network = build(weights=None, weights_backbone=None).eval().requires_grad_()
    _spread_outputs(network, picture)
    torch.onnx.export(network, (picture,), path, input_names=["images"], dynamo=False)


def _export_yolo(name: str, picture: torch.Tensor, path: Path) -> None:
    from ultralytics import YOLO

    yolo = YOLO(f"{name}.yaml")
    network = yolo.model.eval()
    for branch in network.model[-1].cv3:
        branch[-1].bias.data.zero_()
    _spread_outputs(network, picture)
    for branch in network.model[-1].cv3:
        branch[-1].bias.data -= 6  # So that only some boxes pass the threshold.
    yolo.model.pt_path = str(path.with_suffix(".pt"))  # The export is named after it.
    yolo.export(format="onnx", nms=True, simplify=False, imgsz=picture.shape[-1])


def main() -> None:
    name, picture, path = sys.argv[1:]
    torch.manual_seed(0)
    export = _export_yolo if name.startswith("yolo") else _export_torchvision
    with warnings.catch_warnings(action="ignore"):
        export(name, torch.from_numpy(np.load(picture)), Path(path))


if __name__ == "__main__":
    main()
