"""The JAX side of the benchmark: whole steps under `jit`, with their buffers donated.

It takes the rules and the fully connected models. On convolutions it is far behind PyTorch.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from serving import Job, Work, serve

CLASSES = 10
KEY = jax.random.key(0)
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "sigmoid": jax.nn.sigmoid,
    "silu": jax.nn.silu,
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
    "flatten": lambda x: x.reshape(len(x), -1),
}
OPTAX_RULES = ["sgd", "adam", "adamw", "rmsprop", "adagrad", "lion", "adadelta", "adamax", "nadam",
               "radam", "adabelief", "lamb", "lars", "novograd", "yogi", "adan", "adafactor",
               "rprop", "polyak"]
CONTRIB_RULES = ["prodigy", "dog", "schedule-free-adamw", "schedule-free-sgd", "ademamix", "adopt"]
PAPER_RULES = ["signsgd", "lpsgd", "lpsgdm", "rmsprop-variant", "sc-adagrad", "sc-rmsprop"]


def repeated(update: Callable[..., Any], state: Any, *constants: Any) -> Work:
    compiled = jax.jit(update, donate_argnums=0)

    def work() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(state, *constants))

    return work


def dense_model(job: Job) -> tuple[list[Any], Callable[[Any, Any], Any]]:
    weights, width = [], math.prod(job["sample"])
    for word in job["words"]:
        if word.startswith("linear"):
            units = int(word.partition(":")[2] or CLASSES)
            weights.append((jax.random.normal(KEY, (width, units)) / width**0.5, jnp.zeros(units)))
            width = units

    def forward(layers: Any, x: Any) -> Any:
        remaining = iter(layers)
        for word in job["words"]:
            if word in ACTIVATIONS:
                x = ACTIVATIONS[word](x)
            else:
                weight, bias = next(remaining)
                x = x @ weight + bias
        return x

    return weights, forward


def model_work(job: Job) -> Work:
    weights, forward = dense_model(job)
    x = jax.random.normal(KEY, (job["batch"], *job["sample"]))
    if job["kind"] == "infer":
        compiled = jax.jit(forward)
        return lambda: compiled(weights, x).block_until_ready()
    adam = optax.adam(1e-3)

    def loss(layers: Any, x: Any, labels: Any) -> Any:
        return optax.softmax_cross_entropy_with_integer_labels(forward(layers, x), labels).mean()

    def step(state: Any, x: Any, labels: Any) -> Any:
        updates, moments = adam.update(jax.grad(loss)(state[0], x, labels), state[1])
        return optax.apply_updates(state[0], updates), moments

    labels = jax.random.randint(KEY, (job["batch"],), 0, CLASSES)
    return repeated(step, (weights, adam.init(weights)), x, labels)


def paper_rule(name: str, x: Any, g: Any, v: Any, t: Any) -> tuple[Any, Any]:
    """The new parameter and state, for the rules that Optax lacks."""
    if name == "signsgd":
        return x - 0.001 * jnp.sign(g), v
    if name.startswith("lp"):
        p = 2 + 2 * (1 + jnp.cos(jnp.pi * jnp.floor(t / 1e6) / 99))
        if name == "lpsgdm":
            x, g = (1 - 0.003 * 0.01) * x, 0.9 * v + 0.1 * g
            v = g
        rho = (p - 2) / (p - 1)
        # XLA's exp and log together are several times as quick as its `**`.
        return x - 0.003 * g * jnp.exp(-rho * jnp.log(jnp.abs(g) + 1e-8)), v
    v = v + g * g if name == "sc-adagrad" else (1 - 0.9 / t) * v + 0.9 / t * g * g
    total = v if name == "sc-adagrad" else t * v
    if name == "rmsprop-variant":
        return x - 0.01 * g / (jnp.sqrt(total) + 1e-8), v
    return x - 0.01 * g / (total + 0.1 * jnp.exp(-0.1 * total)), v


def optimizer_step(job: Job) -> Work:
    name = job["rule"]
    x = jax.random.uniform(KEY, job["shape"])
    if name not in PAPER_RULES:
        library = optax if name in OPTAX_RULES else optax.contrib
        rule = getattr(library, "polyak_sgd" if name == "polyak" else name.replace("-", "_"))(1e-3)
        extras = {"value": 1.0} if name == "polyak" else {}

        def step(state: Any, g: Any) -> Any:
            updates, slots = rule.update(g, state[1], state[0], **extras)
            return optax.apply_updates(state[0], updates), slots

        return repeated(step, (x, jax.tree.map(jnp.copy, rule.init(x))), x - 0.5)
    return repeated(lambda s, g: (*paper_rule(name, s[0], g, s[1], s[2]), s[2] + 1),
                    (x, jnp.zeros_like(x), jnp.ones(())), x - 0.5)


def variants_of(job: Job) -> list[Work]:
    if job["kind"] == "rule":
        has_peer = job["rule"] in OPTAX_RULES + CONTRIB_RULES + PAPER_RULES
        return [optimizer_step(job)] if has_peer else []
    words = job.get("words", ["none"])
    is_dense = all(word in ACTIVATIONS or word.startswith("linear") for word in words)
    return [model_work(job)] if job["kind"] in ("step", "infer") and is_dense else []


if __name__ == "__main__":
    serve(f"JAX {jax.__version__}", variants_of)
