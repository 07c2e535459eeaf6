"""Three residual networks of 13 convolutions: a stem, and blocks whose skip path has one of its own."""

from torch import Tensor, nn


def _convolution(inputs: int, outputs: int, kernel: int, stride: int, norm: bool) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=not norm)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu" if norm else "linear")
    return nn.Sequential(layer, nn.BatchNorm2d(outputs) if norm else nn.Identity())


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, bottleneck: bool, norm: bool) -> None:
        super().__init__()
        narrow = outputs // 4
        layers = [(inputs, outputs, 3, stride), (outputs, outputs, 3, 1)]
        if bottleneck:
            layers = [(inputs, narrow, 1, 1), (narrow, narrow, 3, stride), (narrow, outputs, 1, 1)]
        with_relus = [part for layer in layers for part in (_convolution(*layer, norm), nn.ReLU())]
        self.path = nn.Sequential(*with_relus[:-1])
        self.skip = _convolution(inputs, outputs, 1, stride, norm)

    def forward(self, features: Tensor) -> Tensor:
        return (self.path(features) + self.skip(features)).relu()


class ResNet13(nn.Module):
    """A and C have three bottleneck blocks (1×1, 3×3, 1×1), C without batch norm. B has four of two 3×3."""

    def __init__(self, variant: str, width: int) -> None:
        """`width` is the stem's. Each block doubles the channels."""
        super().__init__()
        bottleneck, norm = variant != "b", variant != "c"
        widths = [width * factor for factor in ((1, 4, 8, 16) if bottleneck else (1, 1, 2, 4, 8))]
        strides = (2, 2, 2) if bottleneck else (1, 2, 2, 2)
        self.stem = nn.Sequential(_convolution(3, width, 7, 2, norm), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
        self.blocks = nn.Sequential(
            *(_Block(widths[i], widths[i + 1], s, bottleneck, norm) for i, s in enumerate(strides))
        )
        self.channels = widths[-1]

    def forward(self, images: Tensor) -> Tensor:
        return self.blocks(self.stem(images.permute(0, 3, 1, 2).float() / 64 - 2.5))
