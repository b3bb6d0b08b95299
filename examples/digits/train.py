"""Trains the example's digit classifier: tools/python examples/digits/train.py

Writes digits.onnx, labels.txt and seven.png beside this file.
"""

import warnings
from pathlib import Path

import torch
from PIL import Image
from sklearn.datasets import load_digits
from torch import nn

HERE = Path(__file__).parent
LABELS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SIDE = 16
HELD_OUT = 360
EPOCHS = 30
BATCH = 32


def block(inputs: int, outputs: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def make_network() -> nn.Sequential:
    return nn.Sequential(
        block(1, 16),
        nn.MaxPool2d(2),
        block(16, 32),
        nn.MaxPool2d(2),
        block(32, 64),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, len(LABELS)),
    )


def enlarge(images: torch.Tensor, side: int) -> torch.Tensor:
    return nn.functional.interpolate(images, size=side, mode="bicubic").clamp(0, 1)


def jitter(images: torch.Tensor) -> torch.Tensor:
    """Shifts, turns and scales each image a little, as another hand or resampler would."""
    transforms = torch.eye(2, 3) + 0.08 * torch.randn(len(images), 2, 3)
    grid = nn.functional.affine_grid(transforms, list(images.shape), align_corners=False)
    return nn.functional.grid_sample(images, grid, align_corners=False)


def train(network: nn.Module, images: torch.Tensor, digits: torch.Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(network(jitter(images[batch])), digits[batch])
            torch.autograd.backward(loss)
            optimizer.step()
        schedule.step()


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = load_digits()
    scans = torch.tensor(data.images, dtype=torch.float32).unsqueeze(1) / 16
    images, digits = enlarge(scans, SIDE), torch.tensor(data.target)

    network = make_network()
    train(network, images[:-HELD_OUT], digits[:-HELD_OUT])
    network.append(nn.Softmax(dim=1)).eval()
    right = network(images[-HELD_OUT:]).argmax(dim=1) == digits[-HELD_OUT:]
    print(f"{int(right.sum())} of {HELD_OUT} held-out digits are right")

    # The newer exporter would record this machine's source paths in the file.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (images[:1],),
            HERE / "digits.onnx",
            input_names=["image"],
            output_names=["probabilities"],
            dynamo=False,
            opset_version=17,
        )
    (HERE / "labels.txt").write_text("".join(f"{label}\n" for label in LABELS))
    seven = enlarge(scans[-HELD_OUT:][digits[-HELD_OUT:] == 7][:1], 128)
    Image.fromarray((seven[0, 0] * 255).round().byte().numpy()).save(HERE / "seven.png")


if __name__ == "__main__":
    main()
