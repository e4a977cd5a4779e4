"""Layers, whole training runs and weight files, in Gradus and in PyTorch."""

import copy
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

import torch_models
import torch_optim
from driver import Driver, Tensors
from report import FAST_CONVOLUTION, ROUNDING, Report, relative_error

CLASSES = 10
MOMENTUM = "sgd:lr=0.02,momentum=0.9"

# Between them, these use every word of the language, on images and on sequences.
LAYERS = [
    ("conv:6,3,stride=2,padding=2,dilation=2,groups=2 tanh avgpool:3,2,1 flatten linear", 3),
    ("conv:5,2,bias=0 batchnorm gelu maxpool:3,stride=2,padding=1 layernorm gap linear", 3),
    ("conv:6,3,padding=1 batchnorm silu maxpool:2 avgpool:2,stride=1 gap linear", 2),
    ("flatten linear:9,bias=0 batchnorm elu:0.5 dropout:0 linear:7 sigmoid linear", 3),
    ("linear:8 layernorm leaky-relu:0.2 linear:5 relu linear", 1),
    ("block:4 block:6,stride=2 bottleneck:3 bottleneck:3 bottleneck:3,stride=2 gap linear", 3),
    ("preact:4 preact:6,stride=2 gap linear", 3),
]


class Trial:
    """One model, with random batches that both sides train on."""

    def __init__(
        self, driver: Driver, words: str, shape: Sequence[int], steps: int, dtype: torch.dtype
    ) -> None:
        self.driver = driver
        self.words = words
        self.model = torch_models.make(words.split(), shape, CLASSES).to(dtype)
        self.labels = torch.randint(CLASSES, (steps, 16))
        # Each class has a pattern under its noise, so that there is something to learn.
        patterns = torch.rand(CLASSES, *shape, dtype=dtype)
        self.batches = patterns[self.labels] + 0.5 * torch.randn(steps, 16, *shape, dtype=dtype)
        self.inputs = torch.randn(3, *shape, dtype=dtype) * 0.5 + patterns[:3]

    def write(self, weights: Tensors) -> Path:
        path = self.driver.scratch / "theirs.safetensors"
        save_file(weights, path)
        return path

    def in_gradus(
        self, start: Path | None, optimizer: str = MOMENTUM, trains: bool = True
    ) -> tuple[Tensors, Tensor]:
        """The final state dict, and the logits. With no start, Gradus draws the weights."""
        saved = self.driver.scratch / "ours.safetensors"
        steps = len(self.labels) if trains else 0
        reply, _ = self.driver.ask(
            "model",
            {"inputs": self.inputs, "batches": self.batches[:steps], "labels": self.labels[:steps]},
            model=self.words,
            outputs=CLASSES,
            optimizer=optimizer,
            seed=random.getrandbits(31),
            save=saved,
            **({"load": start} if start else {}),
        )
        return {key: value.clone() for key, value in load_file(saved).items()}, reply["logits"]

    def train_in_torch(self, optimizer_text: str = MOMENTUM) -> None:
        optimizer = torch_optim.make_optimizer(optimizer_text, list(self.model.parameters()))
        for batch, labels in zip(self.batches, self.labels):
            optimizer.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(self.model(batch), labels))
            optimizer.step()

    def torch_logits(self) -> Tensor:
        with torch.no_grad():
            logits: Tensor = copy.deepcopy(self.model).eval()(self.inputs)
        return logits

    def training_error(self, optimizer: str) -> float:
        """Trains both sides from the same weights, and compares what they end with."""
        weights, logits = self.in_gradus(self.write(self.model.state_dict()), optimizer)
        self.train_in_torch(optimizer)
        expected = self.model.state_dict()
        errors = [relative_error(weights[key], expected[key], 0.01) for key in expected]
        return max(errors + [relative_error(logits, self.torch_logits())])


def check_layers(driver: Driver, report: Report, known: list[str]) -> None:
    used = {word.partition(":")[0] for words, _ in LAYERS for word in words.split()}
    for name in known:
        report.require("layers: every word is compared", name, name in used)
    for words, axes in LAYERS:
        shape = [4] + [random.randint(7, 12) for _ in range(axes - 1)]
        error = Trial(driver, words, shape, 3, torch.float64).training_error(MOMENTUM)
        report.add("layers, 3 steps, f64", words, error, 1e-12)


def check_training(driver: Driver, report: Report, preset: str, words: str) -> None:
    def error(steps: int, dtype: torch.dtype, optimizer: str) -> float:
        return Trial(driver, words, (1, 28, 28), steps, dtype).training_error(optimizer)

    # In f32, rounding flips a ReLU or a pooling window in some runs, PyTorch's own included, and
    # the weights then part. A mistake would show in every run, so the best of five is judged.
    best = min(error(3, torch.float32, MOMENTUM) for _ in range(5))
    report.add(f"{preset} weights, 3 steps, f32", MOMENTUM, best, ROUNDING["f32"])

    # With eps at 1e-8, moving the inputs by one rounding moves PyTorch's own result by up to 1e-10.
    for optimizer in (MOMENTUM, "adam:eps=1e-4"):
        worst = error(100, torch.float64, optimizer)
        report.add(f"{preset} weights, 100 steps, f64", optimizer, worst, 1e-12)


def check_presets(driver: Driver, report: Report, presets: dict[str, str]) -> None:
    for preset, words in presets.items():
        trial = Trial(driver, words, (3, 32, 32), 0, torch.float32)
        weights, logits = trial.in_gradus(None)
        trial.model.load_state_dict(weights, strict=True)
        error = relative_error(logits, trial.torch_logits(), 0)
        report.add("presets: strict load, logits, f32", preset, error, FAST_CONVOLUTION)


def check_exchange(driver: Driver, report: Report, words: str) -> None:
    """A ResNet-20 trained on either side gives the same logits on the other."""
    here = Trial(driver, words, (3, 32, 32), 20, torch.float32)
    weights, logits = here.in_gradus(None)
    here.model.load_state_dict(weights, strict=True)
    error = relative_error(logits, here.torch_logits())
    report.add("resnet20 logits, f32", "trained in Gradus", error, FAST_CONVOLUTION)

    there = Trial(driver, words, (3, 32, 32), 20, torch.float32)
    there.train_in_torch()
    trained = there.model.state_dict()
    _, logits = there.in_gradus(there.write(trained), trains=False)
    error = relative_error(logits, there.torch_logits())
    report.add("resnet20 logits, f32", "trained in PyTorch", error, FAST_CONVOLUTION)

    for narrow in (torch.float16, torch.bfloat16):
        stored = copy.deepcopy(there.model).to(narrow).state_dict()
        weights, _ = there.in_gradus(there.write(stored), trains=False)
        exact = all(torch.equal(weights[key].double(), stored[key].double()) for key in stored)
        report.require("F16 and BF16 files load exactly", str(narrow), exact)


def check_models(driver: Driver, report: Report) -> None:
    _, presets = driver.ask("presets", {})
    check_layers(driver, report, presets.pop("layers").split())
    for preset in ("mlp", "cnn"):
        check_training(driver, report, preset, presets[preset])
    check_presets(driver, report, presets)
    check_exchange(driver, report, presets["resnet20"])
