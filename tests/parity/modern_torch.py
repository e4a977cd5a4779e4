"""Runs on `modern_problem` the rules whose reference is torch.optim or `modern_papers`."""

from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.optim import swa_utils

import modern_papers
import modern_problem as problem
from driver import Tensors
from modern_problem import Array, Run
from options import parse

Step = Callable[[int], None]  # moves the parameters by their gradients, given t

CASES = """
    muon:lr=0.02 muon:lr=0.01,ns_steps=12,momentum=0.9
    muon:lr=0.05,momentum=0.8,weight_decay=0.02,nesterov=0,ns_steps=3,eps=1,adamw_share=0.3
    adafactor:lr=0.01 adafactor:lr=0.2,beta2_decay=-0.5,eps1=0.2,eps2=0.1,d=1.1,weight_decay=0.1
    rprop:lr=0.01 rprop:lr=0.05,eta_minus=0.3,eta_plus=1.5,step_min=0.002,step_max=0.1
    adan:lr=0.02 adan:lr=0.05,beta1=0.9,beta2=0.7,beta3=0.95,eps=1e-3,weight_decay=0.1
    shampoo:lr=0.02 shampoo:lr=0.02,eps=1e-4
    shampoo:lr=0.2,beta1=0,beta2=1,eps=1e-4,graft=0,every=1
    shampoo:lr=0.03,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1,every=5,max_side=5
    soap:lr=0.02 soap:lr=0.05,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1,every=3,max_side=5
    soap:lr=0.02,max_side=4
    newton:lr=0.5,max_iter=200,tolerance=1e-14
    newton:lr=0.3,damping=0.5,max_iter=200,tolerance=1e-14
    adam:lr=0.01,ema=0.99 adam:lr=0.05,ema=0.8
    adam:lr=0.05,cautious=1 sgd:lr=0.02,momentum=0.9,cautious=1
""".split()


def stepping(*optimizers: Any) -> Step:
    def step(t: int) -> None:
        for optimizer in optimizers:
            optimizer.step()

    return step


def muon(parameters: list[Tensor], o: dict[str, Any]) -> Step:
    *matrices, vector = parameters
    adamw_lr = o["lr"] * o.pop("adamw_share", 0.05)
    o |= {"nesterov": bool(o.get("nesterov", 1)), "ns_steps": int(o.get("ns_steps", 5))}
    adamw = torch.optim.AdamW([vector], adamw_lr, weight_decay=o.get("weight_decay", 0.1))
    # PyTorch iterates in bf16, which is a hundredth off.
    in_f64 = mock.patch.object(Tensor, "bfloat16", Tensor.clone)
    return in_f64(stepping(torch.optim.Muon(matrices, **o), adamw))


def from_paper(rule: Any, x: Tensor) -> Step:
    def step(t: int) -> None:
        assert x.grad is not None
        x.copy_(torch.from_numpy(rule.step(x.numpy(), x.grad.numpy(), t)))

    return step


def make_steps(name: str, parameters: list[Tensor], o: dict[str, Any]) -> list[Step]:
    if name == "muon":
        return [muon(parameters, o)]
    if name == "adan":
        return [from_paper(modern_papers.Adan(**o), x) for x in parameters]
    if name in ("shampoo", "soap"):
        rule = modern_papers.Shampoo if name == "shampoo" else modern_papers.Soap
        # SOAP's first basis is arbitrary unless the matrix is square, so the others stay put.
        matrices = parameters[:-1] if name == "shampoo" else parameters[:1]
        adamw = torch.optim.AdamW(parameters[-1:], o["lr"], weight_decay=rule(**o).weight_decay)
        return [from_paper(rule(**o), x) for x in matrices] + [stepping(adamw)]
    if name == "adafactor":
        o["eps"] = o.pop("eps1", None), o.pop("eps2", 1e-3)
    if name == "rprop":
        o["etas"] = o.pop("eta_minus", 0.5), o.pop("eta_plus", 1.2)
        o["step_sizes"] = o.pop("step_min", 1e-6), o.pop("step_max", 50)
    optimizer = getattr(torch.optim, "SGD" if name == "sgd" else name.capitalize())
    return [stepping(optimizer(parameters, **o))]


def cautious_move(before: Tensor, x: Tensor) -> None:
    """arXiv 2411.16085: keeps the part of the move from `before` that goes down the gradient."""
    assert x.grad is not None
    u = before - x
    mask = (u * x.grad > 0).double()
    x.copy_(before - u * mask / mask.mean().clamp(min=1e-3))


def joined(parameters: Any) -> Array:
    return problem.join(x.numpy() for x in parameters)


def train(text: str, start: Array) -> Run:
    name, o = parse(text)
    if name == "newton":
        return Run(modern_papers.newton_path(start, o["lr"], o.get("damping", 0)))
    cautious, ema = o.pop("cautious", 0), o.pop("ema", 0)
    parts = problem.split(start)
    if name in ("muon", "shampoo", "soap"):
        parts[:-1] = [part.reshape(len(part), -1) for part in parts[:-1]]
    model = torch.nn.ParameterList(torch.tensor(part) for part in parts).requires_grad_(False)
    averaged = swa_utils.AveragedModel(model, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(ema))
    steps = make_steps(name, list(model), o)
    path = []
    for t in problem.STEPS:
        before = [x.clone() for x in model]
        for x, g in zip(model, problem.split(problem.gradient(joined(model), t))):
            x.grad = torch.from_numpy(g).view_as(x)
        for step in steps:
            step(t)
        if cautious:
            for old, x in zip(before, model):
                cautious_move(old, x)
        averaged.update_parameters(model)
        path.append(joined(model))
    return Run(path, joined(averaged.parameters()) if ema else None)


def fixture() -> Tensors:
    arrays: dict[str, Any] = {
        "start": problem.START,
        "curvature": problem.CURVATURE,
        "targets": problem.TARGETS,
        "mixing": problem.MIXING,
        "steps": problem.RECORDED_STEPS,
    }
    arrays |= problem.record(CASES, train)
    return {key: torch.from_numpy(array) for key, array in arrays.items()}
