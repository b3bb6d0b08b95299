"""Whole networks whose pools PyTorch's own exporter drops, spells out or refuses."""

# This comes first, since it skips the file where PyTorch is not installed.
from torch_support import FORMATS, ExportTest, operators

# isort: split
import tarn
import torch
import torchvision
from torch import nn
from torch.nn import functional as F


def block(inputs, outputs, window=3):
    convolution = nn.Conv2d(inputs, outputs, window, padding=window // 2)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=None), nn.ReLU())


class PspHead(nn.Module):
    def __init__(self):
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(nn.AdaptiveAvgPool2d(bins), block(16, 4, 1)) for bins in (1, 2, 3, 6)
        )
        self.classes = nn.Sequential(block(32, 8), nn.Dropout2d(), nn.Conv2d(8, 5, 1))

    def forward(self, x):
        levels = [F.interpolate(level(x), x.shape[2:], mode="bilinear") for level in self.levels]
        return self.classes(torch.cat([x, *levels], 1))


class SegNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoders = nn.ModuleList([block(3, 4), block(4, 8)])
        self.decoders = nn.ModuleList([block(8, 4), nn.Conv2d(4, 5, 3, padding=1)])
        self.pool, self.unpool = nn.MaxPool2d(2, return_indices=True), nn.MaxUnpool2d(2)

    def forward(self, x):
        switches = []
        for encoder in self.encoders:
            size = x.shape[2:]
            x, indices = self.pool(encoder(x))
            switches.append((indices, size))
        for decoder in self.decoders:
            x = decoder(self.unpool(x, *switches.pop()))
        return x


def vgg():
    """torchvision's VGG-11, with an eighth of the channels and a small classifier."""
    layers = [n if n == "M" else n // 8 for n in torchvision.models.vgg.cfgs["A"]]
    features = torchvision.models.vgg.make_layers(layers, batch_norm=True)
    with torch.device("meta"):  # Its own classifier takes 500 MB.
        network = torchvision.models.VGG(features, init_weights=False)
    network.classifier = nn.Sequential(
        nn.Linear(64 * 7 * 7, 32), nn.ReLU(), nn.Dropout(), nn.Linear(32, 10)
    )
    for part in features:
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = None
    return network


class NetworksTest(ExportTest):
    def check(self, network, shape, other_shape, tarn_node):
        """Exports to both formats, with fixed sizes and with open ones."""
        network(torch.randn(4, *shape[1:]))  # Trains the batch norms, or the output would fade.
        network.eval().requires_grad_(False)
        for suffix in FORMATS:
            for open_dims in (None, {"x": {0: "batch", 2: "height", 3: "width"}}):
                with self.subTest(suffix=suffix, open_dims=open_dims):
                    path = self.folder / f"network{suffix}"
                    tarn.torch.export(network, torch.randn(shape), path, open_dims=open_dims)
                    x = torch.randn(other_shape if open_dims else shape)
                    self.assert_agrees(path, {"x": x}, {"output": network(x)})
                    if suffix == ".onnx":
                        self.assertIn(tarn_node, operators(path).values())

    def test_psp_head_on_an_odd_size(self):
        self.check(PspHead(), (1, 16, 33, 41), (2, 16, 12, 5), "ai.tarn.AdaptivePooling")

    def test_segnet(self):
        self.check(SegNet(), (1, 3, 23, 30), (3, 3, 16, 13), "ai.tarn.Pooling")

    def test_vgg_on_160_by_200(self):
        self.check(vgg(), (1, 3, 160, 200), (2, 3, 70, 260), "ai.tarn.AdaptivePooling")
