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


def value_and_gradients(case: OpCase, dtype: torch.dtype) -> Tensors:
    x = [
        given.to(dtype, copy=True).requires_grad_() if given.is_floating_point() else given
        for given in case.inputs
    ]
    y = eval(case.expression, {"x": x, "torch": torch, "F": torch.nn.functional})
    if y.requires_grad:
        y.backward(upstream_gradient(y))
    gradients = {f"dx{i}": leaf.grad for i, leaf in enumerate(x) if leaf.grad is not None}
    return {"y": y.detach()} | gradients
