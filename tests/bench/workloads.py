"""What the benchmark times, and each workload's target.

A job's kind is one of: "step" (zero_grad, forward, cross-entropy, backward, Adam), "infer",
"real-time" (`calls` single samples on one thread), "rule" and "lbfgs" (one optimizer step), "op"
(forward and backward), "save", "load", "fit" (an epoch on generated pixels), and the yardsticks
"peak" and "loop".
"""

import math
import random
from dataclasses import dataclass

from serving import Job

GREY, COLOUR = [1, 28, 28], [3, 32, 32]
TINY = "linear:32 tanh linear:32 tanh linear"
ANY_MODEL = 1.3
MODERN_RULES = """yogi adan adopt ademamix rprop lars lamb novograd adafactor prodigy dog polyak
    schedule-free-sgd schedule-free-adamw""".split()
RULES_WITH_NO_PEER = ["shampoo", "soap", "sophia", "newton"]


@dataclass
class Workload:
    name: str
    job: Job
    target: float  # the rival's time over ours
    seconds: float = 0.3  # for each side, in each round
    enough_of_peak: float = math.inf  # a share of the peak that meets the target too
    rival: Job | None = None  # a job of our own, in place of the peers
    rival_times: float = 1


def model_job(kind: str, model: str, sample: list[int], batch: int) -> Job:
    return {"kind": kind, "model": model, "sample": sample, "batch": batch}


def headline() -> list[Workload]:
    table = [
        ("16-32-32-10", TINY, [16], 32, 5),
        ("mlp", "mlp", GREY, 128, 1.5),
        ("lenet", "lenet", GREY, 128, 2.5),
        ("cnn", "cnn", GREY, 128, 2),
        ("resnet20", "resnet20", COLOUR, 128, 2),
        ("resnet18", "resnet18", COLOUR, 128, 2),
    ]
    return [Workload(f"step {name}", model_job("step", model, sample, batch), target, 0.5)
            for name, model, sample, batch, target in table]


def capped_to_avx2() -> list[Workload]:
    return [Workload(f"avx2 {load.name}", load.job, 1.5) for load in headline()[2:]]


def random_model(draw: random.Random) -> tuple[str, list[int]]:
    activation = draw.choice(["relu", "relu", "relu", "tanh", "gelu", "silu"])
    if draw.random() < 0.4:
        widths = [round(2 ** draw.uniform(3, 10.5)) for _ in range(draw.randint(2, 5))]
        return " ".join(f"linear:{n} {activation}" for n in widths[1:]) + " linear", widths[:1]
    side = draw.randint(16, 48)
    words = []
    for _ in range(draw.randint(2, 3)):
        kernel = draw.choice([1, 3, 3, 3, 5])
        shrink = draw.choice(["", " maxpool:2", " avgpool:2", ",stride=2"])
        words.append(f"conv:{draw.randint(8, 96)},{kernel},padding={kernel // 2}"
                     + shrink * shrink.startswith(",") + draw.choice(["", " batchnorm"])
                     + f" {activation}" + shrink * shrink.startswith(" "))
    head = draw.choice([" gap linear", " flatten linear"])
    return " ".join(words) + head, [draw.choice([1, 3]), side, side]


def other_models(seed: int) -> list[Workload]:
    separable = ("conv:32,3,padding=1 relu conv:32,3,padding=1,groups=32 batchnorm relu conv:64,1 "
                 "relu conv:64,3,stride=2,padding=1,groups=64 batchnorm relu conv:128,1 gap linear")
    sequence = "conv:32,7,padding=3 relu maxpool:2 conv:64,5,padding=2 relu gap linear"
    normed = "linear:512 layernorm gelu dropout:0.1 linear:512 layernorm gelu linear"
    table = [
        ("softmax", "softmax", GREY, 128), ("mlp", "mlp", GREY, 1), ("mlp", "mlp", GREY, 2048),
        ("cnn", "cnn", GREY, 4), ("cnn4", "cnn4", COLOUR, 128), ("vgg11", "vgg11", COLOUR, 64),
        ("resnet20", "resnet20", COLOUR, 8), ("resnet50", "resnet50", COLOUR, 16),
        ("preact-resnet18", "preact-resnet18", COLOUR, 32), ("depthwise", separable, COLOUR, 64),
        ("1-D", sequence, [4, 500], 64), ("layernorm", normed, [300], 256),
        ("own module", "gated", [256], 128),
    ]
    draw = random.Random(seed)
    for _ in range(12):
        model, sample = random_model(draw)
        table.append((f"{model} on {sample}", model, sample, round(2 ** draw.uniform(2, 8))))
    return [Workload(f"step {name}, batch {batch}", model_job("step", model, sample, batch),
                     ANY_MODEL, 0.2, 0.8) for name, model, sample, batch in table]


def inference() -> list[Workload]:
    table = [("16-32-32-10", TINY, [16]), ("mlp", "mlp", GREY), ("cnn", "cnn", GREY),
             ("resnet20", "resnet20", COLOUR), ("resnet18", "resnet18", COLOUR)]
    return [Workload(f"infer {name}, batch {batch}", model_job("infer", model, sample, batch),
                     ANY_MODEL, 0.1) for name, model, sample in table for batch in (1, 128)]


def real_time() -> list[Workload]:
    """A short call is repeated, so that reading the clock counts for nothing."""
    table = [("16-32-32-10", TINY, [16], 1000, 10), ("mlp", "mlp", GREY, 100, ANY_MODEL),
             ("cnn", "cnn", GREY, 20, ANY_MODEL), ("resnet20", "resnet20", COLOUR, 2, ANY_MODEL)]
    return [Workload(f"real-time {name}, one sample",
                     model_job("real-time", model, sample, 1) | {"calls": calls}, target, 0.1)
            for name, model, sample, calls, target in table]


def rules(is_elementwise: dict[str, bool]) -> list[Workload]:
    def job(kind: str, rule: str, shape: list[int]) -> Job:
        return {"kind": "lbfgs" if rule == "lbfgs" else kind, "rule": rule, "shape": shape}

    small, usual, large = [25, 40], [1000, 1000], [5000, 5000]
    targets = dict.fromkeys(MODERN_RULES + ["sc-adagrad"], 2) | {"lpsgdm": 4}
    names = [name for name in [*is_elementwise, "adabelief"]
             if name not in RULES_WITH_NO_PEER + ["muon"]]
    return [
        *(Workload(f"rule {name}, {math.prod(shape):,}", job("rule", name, shape),
                   targets.get(name, 1) if shape == usual else 1, 0.1)
          for name in names for shape in (small, usual)),
        *(Workload(f"rule muon, {rows}x{columns}", job("rule", "muon", [rows, columns]), 1)
          for rows, columns in (small, [256, 784], [784, 256], [512, 512])),
        *(Workload(f"rule {name}, {math.prod(large):,}", job("rule", name, large), 1 / 1.15, 0.1,
                   rival=job("loop", name, large))
          for name in is_elementwise if is_elementwise[name])]


def ops(expressions: dict[str, str], path: str) -> list[Workload]:
    return [Workload(f"op {name}, {scale}",
                     {"kind": "op", "op": name, "scale": scale, "torch": torch, "path": path},
                     1, 0.02)
            for name, torch in expressions.items() for scale in ("small", "large")]


def files(path: str) -> list[Workload]:
    return [Workload(f"{kind} {model}", model_job(kind, model, COLOUR, 1) | {"path": path}, 1, 0.1)
            for kind in ("save", "load") for model in ("lenet", "resnet18")]


def growth() -> list[Workload]:
    """Ten times the work, against ten times the cost of the small job."""

    def deep(layers: int) -> Job:
        return model_job("step", "linear:128 relu " * layers + "linear", [128], 128)

    pairs = {
        "batch, mlp": [model_job("step", "mlp", GREY, batch) for batch in (128, 1280)],
        "batch, cnn": [model_job("step", "cnn", GREY, batch) for batch in (128, 1280)],
        "batch, resnet20": [model_job("step", "resnet20", COLOUR, batch) for batch in (32, 320)],
        "depth": [deep(20), deep(200)],
        "data": [model_job("fit", "mlp", GREY, 128) | {"rows": rows} for rows in (6000, 60000)],
    }
    return [Workload(f"10x the {name}", large, 0.8, rival=small, rival_times=10)
            for name, (small, large) in pairs.items()]
