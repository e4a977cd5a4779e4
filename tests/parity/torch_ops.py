"""PyTorch's side of the table of ops in tests/ops/cases.hpp."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from driver import Driver, Tensors, under_prefix


@dataclass
class OpCase:
    name: str
    expression: str
    inputs: list[Tensor]
    results: Tensors  # Gradus's, such as "f32:y" and "f64:dx0"


def draw_cases(driver: Driver, seed: int, scale: str) -> Iterator[OpCase]:
    tensors, expressions = driver.ask("ops", {}, seed=seed, scale=scale)
    for name, expression in sorted(expressions.items()):
        own = under_prefix(f"{name}:", tensors)
        inputs = [own.pop(key) for key in sorted(own) if key.startswith("x")]
        yield OpCase(name, expression, inputs, own)


def upstream_gradient(result: Tensor) -> Tensor:
    """The same values as the function of this name in C++."""
    values = (2 * (torch.arange(result.numel()) * 37 % 101) - 85) / 64
    return values.reshape(result.shape).to(result.dtype)


def plain_binary_cross_entropy(p: Tensor, t: Tensor, reduction: str = "mean") -> Tensor:
    """PyTorch's own adds 1e-12 to p in its second derivative, which shows in f64."""
    losses = -t * p.log() - (1 - t) * (-p).log1p()
    return {"mean": losses.mean(), "sum": losses.sum(), "none": losses}[reduction]


def run(case: OpCase, expression: str, dtype: torch.dtype) -> tuple[list[Tensor], Tensor]:
    """The inputs, of which the floating ones are leaves, and the result."""
    x = [
        given.to(dtype, copy=True).requires_grad_() if given.is_floating_point() else given
        for given in case.inputs
    ]
    names = {"x": x, "torch": torch, "F": torch.nn.functional, "plain": plain_binary_cross_entropy}
    return x, eval(expression, names)


def value_and_gradients(case: OpCase, dtype: torch.dtype) -> Tensors:
    x, y = run(case, case.expression, dtype)
    if y.requires_grad:
        y.backward(upstream_gradient(y))
    gradients = {f"dx{i}": leaf.grad for i, leaf in enumerate(x) if leaf.grad is not None}
    return {"y": y.detach()} | gradients


def second_derivatives(case: OpCase, dtype: torch.dtype) -> Tensors:
    """The same keys as the function of this name in C++."""
    x, y = run(case, case.expression.replace("F.binary_cross_entropy(", "plain("), dtype)
    if not y.requires_grad:
        return {}
    dy = upstream_gradient(y).requires_grad_()
    leaves = {str(i): leaf for i, leaf in enumerate(x) if leaf.requires_grad}
    first = torch.autograd.grad(
        (y * dy).sum(), list(leaves.values()), create_graph=True, materialize_grads=True
    )
    # The last term gives a history to gradients that are constant.
    total = sum((g * upstream_gradient(g)).sum() for g in first) + 0 * dy.sum()
    second = torch.autograd.grad(total, [*leaves.values(), dy], materialize_grads=True)
    results = {f"g{name}": g for name, g in zip(leaves, first)}
    results |= {f"h{name}": h for name, h in zip([*leaves, "dy"], second)}
    return {key: value.detach() for key, value in results.items()}


def all_derivatives(case: OpCase, dtype: torch.dtype) -> Tensors:
    return value_and_gradients(case, dtype) | second_derivatives(case, dtype)
