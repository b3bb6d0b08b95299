"""Draws the objects that a trained DETR finds on a photograph."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

_MODEL = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn/detr.tarn"
_SIDE = 800
_LEAST_SCORE = 0.9
_COLOURS = ("red", "lime", "cyan", "yellow", "magenta", "orange")


def export(path: Path) -> None:
    """Writes a file that holds the post-processing, the labels and how to prepare a picture."""
    import torch
    from transformers import DetrForObjectDetection

    class Detector(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.detr = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")

        def forward(self, picture: torch.Tensor) -> tuple[torch.Tensor, ...]:
            found = self.detr(picture)
            scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)  # The last is "nothing".
            centres, sizes = (found.pred_boxes[0] * _SIDE).split(2, -1)
            boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)
            sure = scores > _LEAST_SCORE
            return boxes[sure], scores[sure], classes[sure]

    detector = Detector().eval()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        onnx, example = f"{scratch}/detr.onnx", torch.zeros(1, 3, _SIDE, _SIDE)
        outputs = ["boxes", "scores", "classes"]
        torch.onnx.export(detector, (example,), onnx, output_names=outputs, dynamo=False)
        names = f"names={json.dumps(detector.detr.config.id2label)}"
        flags = ["--preset", "imagenet", "--fit", "stretch", "--metadata", names]
        subprocess.run(["tarn", "convert", onnx, "-o", path, *flags], check=True)


def tarn(*arguments: str | Path) -> str:
    result = subprocess.run(["tarn", *arguments, "--json"], stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("output", type=Path, metavar="OUT.png")
    args = parser.parse_args()
    if not _MODEL.exists():
        export(_MODEL)

    names = json.loads(json.loads(tarn("inspect", _MODEL))["metadata"]["properties"]["names"])
    answer = json.loads(tarn("run", _MODEL, "-i", args.photograph))
    boxes, scores, classes = (np.reshape(y["values"], y["shape"]) for y in answer["outputs"])
    (fit,) = answer["pictures"]
    corners = boxes.reshape(-1, 2, 2) * fit["scale"] + fit["offset"]

    picture = ImageOps.exif_transpose(Image.open(args.photograph)).convert("RGB")
    pen, line = ImageDraw.Draw(picture), max(picture.size) // 300 + 1
    font = ImageFont.load_default(6 * line)
    for box, score, kind in zip(corners, scores, classes, strict=True):
        caption, colour = f"{names[str(kind)]} {score:.2f}", _COLOURS[kind % len(_COLOURS)]
        print(caption, box.round().astype(int).tolist())
        pen.rectangle(box.ravel().tolist(), outline=colour, width=line)
        pen.text(box[0] + line, caption, colour, font, stroke_width=1, stroke_fill="black")
    picture.save(args.output)


if __name__ == "__main__":
    main()
