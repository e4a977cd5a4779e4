"""Adan, Shampoo, SOAP and Newton's method, in NumPy from the papers' equations."""

from dataclasses import dataclass

import numpy as np

import modern_problem as problem
from modern_problem import Array


@dataclass
class Adan:
    """arXiv 2208.06677, with its authors' bias corrections. The betas are decays."""

    lr: float
    beta1: float = 0.98
    beta2: float = 0.92
    beta3: float = 0.99
    eps: float = 1e-8
    weight_decay: float = 0

    def step(self, x: Array, g: Array, t: int) -> Array:
        if t == 1:
            self.m = self.v = self.n = np.zeros_like(x)
            self.last_g = g
        difference = g - self.last_g
        self.last_g = g
        self.m = self.beta1 * self.m + (1 - self.beta1) * g
        self.v = self.beta2 * self.v + (1 - self.beta2) * difference
        self.n = self.beta3 * self.n + (1 - self.beta3) * (g + self.beta2 * difference) ** 2
        ahead = self.m / (1 - self.beta1**t) + self.beta2 * self.v / (1 - self.beta2**t)
        u: Array = ahead / (np.sqrt(self.n / (1 - self.beta3**t)) + self.eps)
        return (x - self.lr * u) / (1 + self.lr * self.weight_decay)


@dataclass
class Shampoo:
    """arXiv 1802.09568 for one matrix, with momentum, decaying sums and Adam's length of step."""

    lr: float
    beta1: float = 0.9
    beta2: float = 0.99
    eps: float = 1e-12
    weight_decay: float = 0
    every: float = 20
    graft: float = 1
    max_side: float = 1024

    def inverse_root(self, statistic: Array) -> Array:
        if len(statistic) > self.max_side:
            return np.eye(len(statistic))
        values, vectors = np.linalg.eigh(statistic)
        # Below this, an eigenvalue is rounding noise, and may be negative.
        values = np.maximum(values, 32 * np.finfo(np.float64).eps * values.max())
        return np.asarray(vectors * (values + self.eps) ** -0.25 @ vectors.T)

    def step(self, x: Array, g: Array, t: int) -> Array:
        if t == 1:
            self.m = self.v = np.zeros_like(x)
            self.left, self.right = np.zeros_like(g @ g.T), np.zeros_like(g.T @ g)
        self.left = self.beta2 * self.left + g @ g.T
        self.right = self.beta2 * self.right + g.T @ g
        if t % self.every == 0 or (t <= self.every and t.bit_count() == 1):
            self.roots = self.inverse_root(self.left), self.inverse_root(self.right)
        self.m = self.beta1 * self.m + (1 - self.beta1) * g
        self.v = self.beta2 * self.v + g * g
        m_hat = self.m / (1 - self.beta1**t)
        u: Array = self.roots[0] @ m_hat @ self.roots[1]
        if self.graft:
            weights = sum(self.beta2**age for age in range(t))
            u *= np.linalg.norm(m_hat / (np.sqrt(self.v / weights) + 1e-8)) / np.linalg.norm(u)
        return (1 - self.lr * self.weight_decay) * x - self.lr * u


@dataclass
class Soap:
    """arXiv 2409.11321, algorithms 3 and 4, for one matrix. The first step only finds the bases."""

    lr: float
    beta1: float = 0.95
    beta2: float = 0.95
    eps: float = 1e-8
    weight_decay: float = 0.01
    every: float = 10
    max_side: float = 1024

    def first_basis(self, statistic: Array) -> Array:
        if len(statistic) > self.max_side:
            return np.eye(len(statistic))
        return np.asarray(np.linalg.eigh(statistic)[1][:, ::-1])

    def refresh(self, axis: int) -> None:
        statistic, q = self.statistics[axis], self.bases[axis]
        if len(statistic) <= self.max_side:
            order = np.argsort(-np.diag(q.T @ statistic @ q))
            self.v: Array = np.take(self.v, order, axis)
            self.bases[axis] = np.linalg.qr(statistic @ q[:, order])[0]

    def step(self, x: Array, g: Array, t: int) -> Array:
        news = [(1 - self.beta2) * g @ g.T, (1 - self.beta2) * g.T @ g]
        if t == 1:
            self.m = self.v = np.zeros_like(x)
            self.statistics: list[Array] = news
            self.bases: list[Array] = [self.first_basis(statistic) for statistic in news]
            return x
        k = t - 1
        left, right = self.bases
        self.m = self.beta1 * self.m + (1 - self.beta1) * g
        self.v = self.beta2 * self.v + (1 - self.beta2) * (left.T @ g @ right) ** 2
        m_hat = left.T @ self.m @ right / (1 - self.beta1**k)
        u: Array = left @ (m_hat / (np.sqrt(self.v / (1 - self.beta2**k)) + self.eps)) @ right.T
        self.statistics = [self.beta2 * old + new for old, new in zip(self.statistics, news)]
        if k % self.every == 0:
            self.refresh(axis=0)
            self.refresh(axis=1)
        return (1 - self.lr * self.weight_decay) * x - self.lr * u


def newton_path(v: Array, lr: float, damping: float) -> list[Array]:
    path = []
    for t in problem.STEPS:
        g = problem.gradient(v, t)
        step = lr * np.linalg.solve(problem.hessian(v) + damping * np.eye(len(v)), g)
        fall = problem.loss(v, t) - problem.loss(v - step, t)
        assert fall >= 1e-4 * g @ step, f"step {t} fails Armijo's test, so Gradus would halve it"
        v = v - step
        path.append(v)
    return path
