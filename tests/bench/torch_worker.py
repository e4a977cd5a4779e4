"""The PyTorch side of the benchmark. Each job is offered in every form that may be quickest."""

import gzip
import math
import os
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import torch_models
from safetensors.torch import load_file, save_file
from serving import Job, Work, serve
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

CLASSES = 10
RULES: dict[str, Any] = {
    "sgd": torch.optim.SGD,
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
    "adagrad": torch.optim.Adagrad,
    "rmsprop": torch.optim.RMSprop,
    "adadelta": torch.optim.Adadelta,
    "adamax": torch.optim.Adamax,
    "nadam": torch.optim.NAdam,
    "radam": torch.optim.RAdam,
    "adafactor": torch.optim.Adafactor,
    "rprop": torch.optim.Rprop,
    "muon": torch.optim.Muon,
}
FUSED_RULES = {"sgd", "adam", "adamw", "adagrad"}


class Gated(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.value = nn.Linear(width, width)
        self.gate = nn.Linear(width, width)
        self.head = nn.Linear(width, CLASSES)

    def forward(self, x: Tensor) -> Any:
        return self.head(x + torch.tanh(self.value(x)) * torch.sigmoid(self.gate(x)))


def model_of(job: Job, layout: torch.memory_format = torch.contiguous_format) -> Any:
    if job["model"] == "gated":
        return Gated(job["sample"][0])
    model: Any = torch_models.make(job["words"], job["sample"], CLASSES)
    for layer in model:
        if isinstance(layer, nn.ReLU):
            layer.inplace = True
    return model.to(memory_format=layout) if len(job["sample"]) == 3 else model


def layouts_of(job: Job) -> list[torch.memory_format]:
    return [torch.contiguous_format] + [torch.channels_last] * (len(job["sample"]) == 3)


def batch_of(job: Job, layout: torch.memory_format) -> Tensor:
    return torch.randn(job["batch"], *job["sample"]).to(memory_format=layout)


def trainer(model: nn.Module) -> Any:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)

    def step(x: Tensor, labels: Tensor) -> None:
        optimizer.zero_grad()
        torch.autograd.backward(F.cross_entropy(model(x), labels))
        optimizer.step()

    return step


def training_step(job: Job, layout: torch.memory_format) -> Work:
    step = trainer(model_of(job, layout))
    x, labels = batch_of(job, layout), torch.randint(CLASSES, (job["batch"],))
    return lambda: step(x, labels)


def inference(job: Job, layout: torch.memory_format) -> Work:
    model, x = model_of(job, layout).eval(), batch_of(job, layout)

    def work() -> None:
        with torch.inference_mode():
            model(x)

    return work


def forms_of(rule: str) -> list[dict[str, bool]]:
    if rule in ("adafactor", "rprop"):
        return [{"foreach": True}, {"foreach": False}]
    if rule == "muon":  # it has only one form, which iterates in bf16
        return [{}]
    return [{"fused" if rule in FUSED_RULES else "foreach": True}] if rule in RULES else []


def optimizer_step(job: Job, form: dict[str, bool]) -> Work:
    x = torch.rand(job["shape"], requires_grad=True)
    x.grad = torch.rand(job["shape"]) - 0.5
    step: Work = RULES[job["rule"]]([x], **form).step
    return step


def lbfgs_step(job: Job) -> Work:
    curvature = torch.linspace(1, 100, math.prod(job["shape"]))

    def work() -> None:
        x = torch.ones_like(curvature, requires_grad=True)
        optimizer: Any = torch.optim.LBFGS([x], max_iter=5)

        def closure() -> Tensor:
            optimizer.zero_grad()
            loss = (curvature * x * x).sum()
            torch.autograd.backward(loss)
            return loss

        optimizer.step(closure)

    return work


def op_both_ways(job: Job) -> Work:
    stored = load_file(job["path"])
    inputs = []
    for number, strides in enumerate(job["strides"]):
        values = stored[str(number)]
        laid_out = torch.empty_strided(values.shape, strides, dtype=values.dtype).copy_(values)
        inputs.append(laid_out.requires_grad_(values.is_floating_point()))
    function = eval("lambda x: " + job["torch"], {"torch": torch, "F": F})
    gradient = torch.ones_like(function(inputs))

    def work() -> None:
        for x in inputs:
            x.grad = None
        y = function(inputs)
        if y.requires_grad:
            y.backward(gradient)

    return work


def file_transfer(job: Job) -> Work:
    model, path = model_of(job), job["path"] + ".torch"

    def save() -> None:  # as safely as Gradus does
        save_file(model.state_dict(), path + ".partial")
        with open(path + ".partial") as file:
            os.fsync(file)
        os.replace(path + ".partial", path)

    save()
    return save if job["kind"] == "save" else lambda: model.load_state_dict(load_file(path))


def real_epoch(job: Job) -> Work:
    """What `gradus train` does in an epoch, with the pixels kept as bytes."""

    def read(part: str) -> tuple[Tensor, Tensor]:
        def values(kind: str, header: int) -> Tensor:
            packed = (Path(job["folder"]) / f"{part}-{kind}-ubyte.gz").read_bytes()
            return torch.frombuffer(bytearray(gzip.decompress(packed)), dtype=torch.uint8)[header:]

        return values("images-idx3", 16).view(-1, 1, 28, 28), values("labels-idx1", 8).long()

    (images, labels), (test_images, test_labels) = read("train"), read("t10k")
    model = model_of(job, torch.channels_last)
    step = trainer(model)

    def work() -> None:
        for rows in torch.randperm(len(labels)).split(job["batch"]):
            step(images[rows] / 255, labels[rows])
        with torch.inference_mode():
            for rows in torch.arange(len(test_labels)).split(job["batch"]):
                F.cross_entropy(model(test_images[rows] / 255), test_labels[rows])

    return work


def variants_of(job: Job) -> list[Work]:
    if job["kind"] in ("step", "infer"):
        prepare = training_step if job["kind"] == "step" else inference
        return [prepare(job, layout) for layout in layouts_of(job)]
    if job["kind"] == "rule":
        return [optimizer_step(job, form) for form in forms_of(job["rule"])]
    others = {"op": op_both_ways, "lbfgs": lbfgs_step, "save": file_transfer, "load": file_transfer,
              "train": real_epoch}
    return [others[job["kind"]](job)]


def count_operations(work: Work) -> float:
    """Those of the products and convolutions, done the direct way."""
    with FlopCounterMode(display=False) as counter:
        work()
    return float(counter.get_total_flops())


if __name__ == "__main__":
    serve(f"PyTorch {torch.__version__}", variants_of, count_operations)
