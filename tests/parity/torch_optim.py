"""Rules and schedules outside Gradus: from torch.optim, or in NumPy from the papers' equations."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import lr_scheduler

from driver import Tensors
from options import parse

EPOCHS = 5
STEPS_PER_EPOCH = 50
STEPS = 300  # one epoch more than announced, to see what holds after the end

RULES = """
    sgd sgd:lr=0.003,momentum=0.9 sgd:momentum=0.8,dampening=0.3,weight_decay=0.1
    sgd:momentum=0.9,nesterov=1,weight_decay=0.01
    adam adam:lr=0.01,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1 adam:beta2=0.9,amsgrad=1
    adamw adamw:lr=0.01,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1,amsgrad=1
    rmsprop rmsprop:lr=0.01,beta=0.99,eps=1e-3,weight_decay=0.1
    adagrad adagrad:lr=0.1,eps=1e-3,weight_decay=0.1
    adadelta adadelta:lr=0.5,rho=0.8,eps=1e-4,weight_decay=0.1
    adamax adamax:lr=0.01,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1
    nadam nadam:lr=0.01,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1,momentum_decay=0.02
    radam radam:lr=0.01,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1
    rmsprop-variant rmsprop-variant:lr=0.1,gamma=0.5,delta=1e-3,weight_decay=0.1
    sc-adagrad sc-adagrad:lr=0.1,xi1=0.5,xi2=1,weight_decay=0.1 sc-adagrad:xi1=0
    sc-rmsprop sc-rmsprop:lr=0.1,gamma=0.5,xi1=0.5,xi2=1,weight_decay=0.1
    lpsgd lpsgd:lr=0.01,p_max=10,eps=1e-3,weight_decay=0.1 lpsgd:p_max=4,epochs=1
    lpsgdm lpsgdm:lr=0.01,p_max=100,beta=0.5,eps=1e-3,weight_decay=0.1
    lpsgdm:epochs=40,steps_per_epoch=7
    lion lion:lr=0.001,beta1=0.8,beta2=0.9,weight_decay=0.1
    signsgd signsgd:lr=0.01,weight_decay=0.1
""".split()

# The large rate makes the line search narrow a bracket, and the small one makes it stride outwards.
# At 0.1 or less it extrapolates from rounding noise, and PyTorch's own f32 and f64 runs part.
LBFGS_STEPS = 4
LBFGS_RULES = """
    lbfgs:max_iter=3 lbfgs:lr=0.5,max_iter=4,history_size=2
    lbfgs:max_iter=4,strong_wolfe=1 lbfgs:lr=20,max_iter=3,max_eval=20,strong_wolfe=1
    lbfgs:lr=0.2,max_iter=3,max_eval=20,history_size=3,strong_wolfe=1
""".split()

SCHEDULES = """
    constant step:every=2 step:every=0.5,gamma=0.7 exponential exponential:gamma=0.5
    cosine cosine:warmup=2 cosine:warmup=0.5,floor=0.1
    one-cycle one-cycle:pct_start=0.45,div_factor=10,final_div_factor=100
    plateau:patience=0 plateau:factor=0.5,patience=1,threshold=0.2 inverse inverse-sqrt
    linear linear:floor=0.1,warmup=1 wsd wsd:decay=0.5,floor=0.1,warmup=1 constant:warmup=1.5
    step:every=1,warmup=0.5 exponential:warmup=1 inverse-sqrt:warmup=2 inverse:warmup=0.5
""".split()

# With the defaults in which Gradus departs from PyTorch.
TORCH_RULES: dict[str, tuple[Any, dict[str, float]]] = {
    "sgd": (torch.optim.SGD, {"lr": 0.01}),
    "adam": (torch.optim.Adam, {}),
    "adamw": (torch.optim.AdamW, {}),
    "rmsprop": (torch.optim.RMSprop, {"lr": 0.001, "alpha": 0.9}),
    "adagrad": (torch.optim.Adagrad, {"eps": 1e-8}),
    "adadelta": (torch.optim.Adadelta, {}),
    "adamax": (torch.optim.Adamax, {}),
    "nadam": (torch.optim.NAdam, {}),
    "radam": (torch.optim.RAdam, {}),
    "lbfgs": (torch.optim.LBFGS, {}),
}

PAPER_DEFAULTS: dict[str, dict[str, float]] = {
    "rmsprop-variant": {"lr": 0.01, "gamma": 0.9, "delta": 1e-8},
    "sc-adagrad": {"lr": 0.01, "xi1": 0.1, "xi2": 0.1},
    "sc-rmsprop": {"lr": 0.01, "gamma": 0.9, "xi1": 0.1, "xi2": 0.1},
    "lpsgd": {"lr": 0.003, "p_max": 6, "eps": 1e-8},
    "lpsgdm": {"lr": 0.003, "p_max": 6, "beta": 0.9, "weight_decay": 0.01, "eps": 1e-8},
    "lion": {"lr": 0.0001, "beta1": 0.9, "beta2": 0.99},
    "signsgd": {"lr": 0.001},
}


def make_optimizer(text: str, parameters: list[Tensor]) -> Any:
    name, given = parse(text)
    optimizer, defaults = TORCH_RULES[name]
    options: dict[str, Any] = defaults | given
    if "beta1" in options or "beta2" in options:
        options["betas"] = (options.pop("beta1", 0.9), options.pop("beta2", 0.999))
    if "beta" in options:
        options["alpha"] = options.pop("beta")
    if options.pop("strong_wolfe", 0):
        options["line_search_fn"] = "strong_wolfe"
    for key in options.keys() & {"amsgrad", "nesterov"}:
        options[key] = bool(options[key])
    for key in options.keys() & {"max_iter", "max_eval", "history_size"}:
        options[key] = int(options[key])
    return optimizer(parameters, **options)


def draw_rule_problem() -> Tensors:
    """f32 gradients of sizes from 0.001 to 3, a twentieth of them 0, that fill no whole vector."""
    size = 37
    gradients = (torch.randn(STEPS, size) + 0.3) * torch.logspace(-3, 0.5, size)
    kept = torch.rand(STEPS, size) > 0.05
    return {"start": 0.1 * torch.randn(size), "gradients": gradients * kept}


def torch_path(text: str, start: Tensor, gradients: Tensor) -> Tensor:
    x = start.clone().requires_grad_()
    optimizer = make_optimizer(text, [x])
    path = []
    torch.set_default_dtype(start.dtype)  # NAdam keeps its product of momenta in this type
    for gradient in gradients:
        x.grad = gradient.clone()
        optimizer.step()
        path.append(x.detach().clone())
    torch.set_default_dtype(torch.float32)
    return torch.stack(path)


def lp_exponent(options: dict[str, float], t: int) -> float:
    epochs = options.get("epochs", EPOCHS)
    epoch = min((t - 1) // options.get("steps_per_epoch", STEPS_PER_EPOCH) + 1, epochs)
    p = options["p_max"]
    if epochs > 1:
        p = 2 + (p - 2) * (1 + math.cos(math.pi * (epoch - 1) / (epochs - 1))) / 2
    return (p - 2) / (p - 1)


def paper_step(name: str, o: dict[str, float], t: int, x: Any, g: Any, v: Any) -> tuple[Any, Any]:
    """The parameter and the one state that these rules have, after step t."""
    lr = o["lr"]
    decay = o.get("weight_decay", 0)
    if name in ("rmsprop-variant", "sc-adagrad", "sc-rmsprop"):
        g = g + decay * x
        if name == "sc-adagrad":
            v = v + g**2
            return x - lr * g / (v + o["xi2"] * np.exp(-o["xi1"] * v)), v
        v = (1 - o["gamma"] / t) * v + o["gamma"] / t * g**2
        if name == "sc-rmsprop":
            return x - lr * g / (t * v + o["xi2"] * np.exp(-o["xi1"] * t * v)), v
        return x - lr * g / (np.sqrt(t * v) + o["delta"]), v
    x = (1 - lr * decay) * x
    if name == "signsgd":
        return x - lr * np.sign(g), v
    if name == "lion":
        direction = np.sign(o["beta1"] * v + (1 - o["beta1"]) * g)
        return x - lr * direction, o["beta2"] * v + (1 - o["beta2"]) * g
    v = o["beta"] * v + (1 - o["beta"]) * g if name == "lpsgdm" else g
    return x - lr * v / (np.abs(v) + o["eps"]) ** lp_exponent(o, t), v


def rule_path(text: str, problem: Tensors, dtype: torch.dtype) -> Tensor:
    """The parameter after each step."""
    name, given = parse(text)
    start, gradients = problem["start"].to(dtype), problem["gradients"].to(dtype)
    if name in TORCH_RULES:
        return torch_path(text, start, gradients)
    x, state = start.numpy(), np.zeros_like(start.numpy())
    path = []
    for t, gradient in enumerate(gradients.numpy(), 1):
        x, state = paper_step(name, PAPER_DEFAULTS[name] | given, t, x, gradient, state)
        path.append(x)
    return torch.from_numpy(np.stack(path))


def draw_lbfgs_problem() -> Tensors:
    inputs = torch.randn(40, 6) * torch.logspace(-0.7, 0.3, 6)
    return {"start": torch.randn(3, 6), "inputs": inputs, "labels": torch.randint(3, (40,))}


def lbfgs_path(text: str, problem: Tensors) -> Tensor:
    """The weights of a regularised softmax regression after each step, in f64."""
    x = problem["start"].double().requires_grad_()
    optimizer = make_optimizer(text, [x])

    def closure() -> Tensor:
        optimizer.zero_grad()
        logits = problem["inputs"].double() @ x.T
        loss = torch.nn.functional.cross_entropy(logits, problem["labels"])
        loss = loss + 0.01 * x.square().sum()
        torch.autograd.backward(loss)
        return loss.detach()

    path = []
    for _ in range(LBFGS_STEPS):
        optimizer.step(closure)
        path.append(x.detach().clone())
    return torch.stack(path)


def make_scheduler(text: str, optimizer: Any, epochs: int, epoch: int) -> Any:
    """`epoch` is the number of steps in one."""
    name, o = parse(text)
    rise = round(o.pop("warmup", 0) * epoch)
    rest = scheduler_after(rise, name, o, optimizer, epochs, epoch)
    if rise == 0:
        return rest
    warmup = lr_scheduler.LambdaLR(optimizer, lambda step: (step + 1) / rise)
    return lr_scheduler.SequentialLR(optimizer, [warmup, rest], [rise])


def scheduler_after(
    rise: int, name: str, o: dict[str, float], optimizer: Any, epochs: int, epoch: int
) -> Any:
    """What follows `rise` steps of warm-up."""
    left = epochs * epoch - rise
    if name == "step":
        return lr_scheduler.StepLR(optimizer, round(o["every"] * epoch), o.get("gamma", 0.1))
    if name == "exponential":
        return lr_scheduler.ExponentialLR(optimizer, o.get("gamma", 0.9) ** (1 / epoch))
    if name == "cosine":
        return lr_scheduler.CosineAnnealingLR(optimizer, left, o.get("floor", 0))
    if name == "linear":
        return lr_scheduler.LinearLR(optimizer, 1, o.get("floor", 0), left)
    if name == "wsd":
        fall = round(o.get("decay", 0.2) * epochs * epoch)
        corners = [left - fall, left], [1, o.get("floor", 0)]
        return lr_scheduler.LambdaLR(optimizer, lambda step: float(np.interp(step, *corners)))
    options: dict[str, Any] = o
    if name == "one-cycle":
        return lr_scheduler.OneCycleLR(
            optimizer, 1.0, epochs * epoch, cycle_momentum=False, **options
        )
    if name == "plateau":
        return lr_scheduler.ReduceLROnPlateau(optimizer, eps=0, **options)
    power = {"constant": 0, "inverse": -1, "inverse-sqrt": -0.5}[name]
    unit = max(rise, 1)
    return lr_scheduler.LambdaLR(optimizer, lambda step: ((rise + step + 1) / unit) ** power)


def draw_losses(epochs: int) -> Tensor:
    """Validation losses that fall, with setbacks."""
    return (1 / torch.arange(1, epochs + 1) + 0.5 * torch.rand(epochs)).double()


def schedule_rates(text: str, losses: Tensor, steps_per_epoch: int) -> Tensor:
    """The rate of each step, where it starts as 1 and the epochs end with `losses`."""
    optimizer = make_optimizer("sgd:lr=1", [torch.zeros(1, requires_grad=True)])
    scheduler = make_scheduler(text, optimizer, len(losses), steps_per_epoch)
    listens = isinstance(scheduler, lr_scheduler.ReduceLROnPlateau)
    rates = []
    for loss in losses.tolist():
        for _ in range(steps_per_epoch):
            rates.append(optimizer.param_groups[0]["lr"])
            optimizer.step()
            if not listens:
                scheduler.step()
        if listens:
            scheduler.step(loss)
    return torch.tensor(rates, dtype=torch.float64)
