"""How errors are measured, and the worst of each kind."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

DTYPES = {"f32": torch.float32, "f64": torch.float64}

# The same bounds as in tests/ops/closeness.hpp.
ROUNDING = {"f32": 4e-6, "f64": 2e-14}
FAST_CONVOLUTION = 1e-4


def relative_error(actual: Tensor, expected: Tensor, least_scale: float = 1) -> float:
    """The worst difference over the largest expected value, or `least_scale` if that is larger."""
    if actual.shape != expected.shape:
        return math.inf
    worst = float((actual.double() - expected.double()).abs().max())
    scale = max(float(expected.double().abs().max()), least_scale)
    return worst / scale if math.isfinite(worst) else math.inf


@dataclass
class Kind:
    bound: float
    count: int = 0
    worst: tuple[float, str] = (0, "")


@dataclass
class Report:
    kinds: dict[str, Kind] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def add(self, kind: str, case: str, error: float, bound: float) -> None:
        row = self.kinds.setdefault(kind, Kind(bound))
        row.count += 1
        if error > row.worst[0]:
            row.worst = (error, case)
        if error > bound:
            self.failures.append(f"FAILED {kind}: {case}: {error:.1e} is over {bound:.1e}")

    def require(self, kind: str, case: str, holds: bool) -> None:
        self.add(kind, case, 0 if holds else math.inf, 0)

    def text(self) -> str:
        lines = [f"{'':44} checks   worst    bound    where"]
        for name, row in self.kinds.items():
            error, case = row.worst
            lines.append(f"{name:44} {row.count:6}   {error:.1e}  {row.bound:.1e}  {case}")
        return "\n".join(lines + self.failures)
