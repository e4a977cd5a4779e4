"""A small, noisy, convex problem, for the rules that need shapes, a loss or curvature.

    loss = sum(curvature * (v - targets[t - 1])^2) / 2 + sum(log(1 + exp(mixing @ v)))

`v` holds five parameters end to end. It needs only NumPy, so PyTorch and JAX can both import it.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SHAPES = [(5, 5), (3, 7), (6, 2), (3, 2, 2, 2), (5,)]
ENDS = np.cumsum([math.prod(shape) for shape in SHAPES])
SIZE = int(ENDS[-1])
STEPS = range(1, 101)
RECORDED_STEPS = np.array([1, 2, 3, 12, 100], dtype=np.int64)

# Unlike NumPy's newer generators, this one draws the same numbers in every version.
_random = np.random.RandomState(0)
START = 0.5 * _random.randn(SIZE)
START[ENDS[-2]:] = 0  # as a bias starts, which is a special case for trust ratios
CURVATURE = _random.permutation(np.geomspace(0.1, 3, SIZE))
TARGETS = (_random.randn(SIZE) + 0.3 * _random.randn(len(STEPS), SIZE)).astype(np.float32)
MIXING = 0.3 * _random.randn(4, SIZE)


class Run(NamedTuple):
    path: list[Array]  # v after each step
    average: Array | None = None  # the last weights for evaluation, where a rule has its own


def split(v: Array) -> list[Array]:
    return [part.reshape(shape) for part, shape in zip(np.split(v, ENDS[:-1]), SHAPES)]


def join(parts: Iterable[Array]) -> Array:
    return np.concatenate([np.ravel(part) for part in parts])


def loss(v: Array, t: int) -> float:
    return float(CURVATURE @ (v - TARGETS[t - 1]) ** 2 / 2 + np.logaddexp(0, MIXING @ v).sum())


def gradient(v: Array, t: int) -> Array:
    return np.asarray(CURVATURE * (v - TARGETS[t - 1]) + 1 / (1 + np.exp(-MIXING @ v)) @ MIXING)


def hessian(v: Array) -> Array:
    sigmoid = 1 / (1 + np.exp(-MIXING @ v))
    return np.asarray(np.diag(CURVATURE) + MIXING.T * (sigmoid * (1 - sigmoid)) @ MIXING)


def record(cases: Sequence[str], train: Callable[[str, Array], Run]) -> dict[str, Array]:
    """Each case's tensors. It refuses a chaotic case, which no other program could reproduce."""
    nudged = START + 1e-15 * np.sign(START)  # zeros stay, since rules treat them apart
    tensors = {}
    for text in cases:
        path, average = train(text, START)
        drift = np.abs(train(text, nudged).path[-1] - path[-1]).max()
        assert drift < 1e-10, f"{text}: moving the start by 1e-15 moves the end by {drift:.1e}"
        tensors[f"path {text}"] = np.stack(path)[RECORDED_STEPS - 1]
        if average is not None:
            tensors[f"average {text}"] = average
    return tensors
