"""Gradus's model language in PyTorch, with the same state-dict keys."""

# The type check also runs where PyTorch is not installed.
# mypy: allow-subclassing-any

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from options import parse

# The options that bare values stand for, in order.
POSITIONAL = {
    "linear": ("units", "bias"),
    "conv": ("channels", "kernel", "stride", "padding", "dilation", "groups", "bias"),
    "maxpool": ("kernel", "stride", "padding"),
    "avgpool": ("kernel", "stride", "padding"),
    "dropout": ("p",),
    "leaky-relu": ("slope",),
    "elu": ("alpha",),
    "block": ("width", "stride"),
    "bottleneck": ("width", "stride"),
    "preact": ("width", "stride"),
}


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)


def shortcut(inputs: int, outputs: int, stride: int, normalized: bool) -> nn.Sequential:
    """Empty, and so the identity, where the shapes already agree."""
    layers = nn.Sequential()
    if stride != 1 or inputs != outputs:
        layers.append(convolution(inputs, outputs, 1, stride))
        if normalized:
            layers.append(nn.BatchNorm2d(outputs))
    return layers


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = convolution(inputs, width, 3, stride)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = convolution(width, width, 3)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample = shortcut(inputs, width, stride, True)

    def forward(self, x: Tensor) -> Tensor:
        hidden = torch.relu_(self.bn1(self.conv1(x)))
        return torch.relu_(self.bn2(self.conv2(hidden)).add_(self.downsample(x)))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1 = convolution(inputs, width, 1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = convolution(width, width, 3, stride)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = convolution(width, 4 * width, 1)
        self.bn3 = nn.BatchNorm2d(4 * width)
        self.downsample = shortcut(inputs, 4 * width, stride, True)

    def forward(self, x: Tensor) -> Tensor:
        narrow = torch.relu_(self.bn1(self.conv1(x)))
        hidden = torch.relu_(self.bn2(self.conv2(narrow)))
        return torch.relu_(self.bn3(self.conv3(hidden)).add_(self.downsample(x)))


class PreActBlock(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.bn1 = nn.BatchNorm2d(inputs)
        self.conv1 = convolution(inputs, width, 3, stride)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv2 = convolution(width, width, 3)
        self.downsample = shortcut(inputs, width, stride, False)

    def forward(self, x: Tensor) -> Tensor:
        activated = torch.relu_(self.bn1(x))
        hidden = torch.relu_(self.bn2(self.conv1(activated)))
        skipped = self.downsample(activated) if len(self.downsample) > 0 else x
        return torch.add(self.conv2(hidden), skipped)


class GlobalAvgPool(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(tuple(range(2, x.dim())))


def make_layer(word: str, shape: Sequence[int], outputs: int) -> nn.Module:
    """The layer of one word, for samples of `shape`."""
    name, options = parse(word, POSITIONAL.get(word.partition(":")[0], ()))
    images = len(shape) == 3

    def size(key: str, default: int = 0) -> int:
        return int(options.get(key, default))

    def window() -> tuple[int, int, int]:
        return size("kernel"), size("stride") or size("kernel"), size("padding")

    def block() -> tuple[int, int, int]:
        return shape[0], size("width"), size("stride", 1)

    builders: dict[str, Callable[[], nn.Module]] = {
        "linear": lambda: nn.Linear(shape[-1], size("units") or outputs, size("bias", 1) == 1),
        "conv": lambda: (nn.Conv2d if images else nn.Conv1d)(
            shape[0],
            size("channels"),
            size("kernel"),
            size("stride", 1),
            size("padding"),
            size("dilation", 1),
            size("groups", 1),
            size("bias", 1) == 1,
        ),
        "maxpool": lambda: (nn.MaxPool2d if images else nn.MaxPool1d)(*window()),
        "avgpool": lambda: (nn.AvgPool2d if images else nn.AvgPool1d)(*window()),
        "gap": GlobalAvgPool,
        "flatten": nn.Flatten,
        "batchnorm": lambda: (nn.BatchNorm2d if images else nn.BatchNorm1d)(shape[0]),
        "layernorm": lambda: nn.LayerNorm(shape[-1]),
        "dropout": lambda: nn.Dropout(options.get("p", 0.5)),
        "relu": nn.ReLU,
        "leaky-relu": lambda: nn.LeakyReLU(options.get("slope", 0.01)),
        "elu": lambda: nn.ELU(options.get("alpha", 1.0)),
        "tanh": nn.Tanh,
        "sigmoid": nn.Sigmoid,
        "gelu": nn.GELU,
        "silu": nn.SiLU,
        "block": lambda: BasicBlock(*block()),
        "bottleneck": lambda: Bottleneck(*block()),
        "preact": lambda: PreActBlock(*block()),
    }
    return builders[name]()


def make(words: list[str], sample_shape: Sequence[int], outputs: int) -> nn.Sequential:
    """The model of `words`, as `nn::layer_words` gives them, in training mode."""
    model = nn.Sequential()
    x = torch.zeros(1, *sample_shape)
    for word in words:
        layer = make_layer(word, x.shape[1:], outputs)
        with torch.no_grad():
            x = layer.eval()(x)
        model.append(layer)
    return model.train()
