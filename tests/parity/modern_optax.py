"""Writes tests/fixtures/modern_optax.safetensors: Optax's rules on `modern_problem`, in f64.

    python tests/parity/modern_optax.py

It is a program of its own because JAX and PyTorch cannot share an environment.
"""

from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from safetensors.numpy import save_file

import modern_problem as problem
from modern_problem import Array, Run
from options import parse

FIXTURE = Path(__file__).resolve().parent.parent / "fixtures" / "modern_optax.safetensors"

CASES = """
    lamb:lr=0.02 lamb:lr=0.05,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1
    lars:lr=0.1
    lars:lr=0.3,momentum=0.8,weight_decay=0.1,trust_coefficient=0.03,eps=0.01,nesterov=1
    novograd:lr=0.02 novograd:lr=0.05,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1
    yogi:lr=0.02 yogi:lr=0.05,beta1=0.8,beta2=0.9,eps=0.01
    prodigy:lr=1 prodigy:lr=0.5,beta1=0.8,beta2=0.9,eps=1e-3,weight_decay=0.1,d0=1e-3,d_coef=0.7
    dog:lr=1,r_eps=1e-4 dog:lr=0.5,r_eps=0.01,eps=0.1,weight_decay=0.1
    polyak:lr=0.5 polyak:lr=0.2,f_min=6,eps=0.5
    schedule-free-sgd:lr=0.1 schedule-free-sgd:lr=0.3,beta1=0.7,weight_decay=0.1
    schedule-free-adamw:lr=0.05
    schedule-free-adamw:lr=0.1,beta1=0.7,beta2=0.9,eps=1e-3,weight_decay=0.1
    ademamix:lr=0.02
    ademamix:lr=0.01,beta1=0.8,beta2=0.9,beta3=0.98,alpha=2,eps=1e-3,weight_decay=0.1
    adopt:lr=0.02 adopt:lr=0.05,beta1=0.8,beta2=0.9,eps=0.1,clip=0
    sophia:lr=0.02,gamma=10
    sophia:lr=0.05,beta1=0.8,beta2=0.9,eps=0.05,weight_decay=0.1,gamma=2,clip=0.5,every=3
    sgd:lr=0.05,sam=0.05 sgd:lr=0.02,momentum=0.9,sam=0.5 adam:lr=0.01,sam=0.05
    adam:lr=0.01,lookahead=5 adam:lr=0.05,lookahead=3
""".split()

OPTAX_NAMES = {
    "lr": "learning_rate",
    "beta1": "b1",
    "beta2": "b2",
    "beta3": "b3",
    "d0": "estim_lr0",
    "d_coef": "estim_lr_coef",
    "every": "update_interval",
}


def split_mix(key: int, i: int) -> int:
    """Entry `i` of Gradus's `RandomStream`."""
    z = (key + (i + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def random_signs(t: int) -> list[Array]:
    key = split_mix(0, t)
    return problem.split(np.array([split_mix(key, i) % 2 * 2.0 - 1 for i in range(problem.SIZE)]))


def hutchinson(_: Any, state: Any, params: Any, *, loss: Any, signs: Any, **unused: Any) -> Any:
    """Optax's estimate of the Hessian's diagonal, but from the signs that Gradus draws."""
    products = jax.jvp(jax.grad(loss), (params,), (signs,))[1]
    return jax.tree.map(jnp.multiply, signs, products), state


def make_rule(name: str, given: dict[str, float]) -> Any:
    o: dict[str, Any] = {OPTAX_NAMES.get(key, key): value for key, value in given.items()}
    if "sam" in o:
        ascent = optax.chain(optax.contrib.normalize(), optax.sgd(o.pop("sam")))
        return optax.contrib.sam(make_rule(name, o), ascent, sync_period=2, opaque_mode=True)
    if "lookahead" in o:
        period = int(o.pop("lookahead"))
        return optax.lookahead(make_rule(name, o), period, slow_step_size=0.5)
    if name == "polyak":
        return optax.polyak_sgd(o.pop("learning_rate"), variant="sps+", **o)
    if name == "prodigy":
        o["betas"] = o.pop("b1", 0.9), o.pop("b2", 0.999)
    if name == "dog":
        o["init_step"] = "heuristic", o.pop("r_eps")
    if name == "adopt":
        o["use_clipping"] = bool(o.pop("clip", 1))
    if name == "sophia":
        o["clip_threshold"] = o.pop("clip", 1)
        o["hessian_diagonal_fn"] = optax.GradientTransformationExtraArgs(lambda _: (), hutchinson)
    library = optax if hasattr(optax, name) else optax.contrib
    return getattr(library, name.replace("-", "_"))(**o)


def loss_at(target: Any, parameters: Any) -> Any:
    v = jnp.concatenate([x.ravel() for x in parameters])
    return problem.CURVATURE @ (v - target) ** 2 / 2 + jax.nn.softplus(problem.MIXING @ v).sum()


def train(text: str, start: Array) -> Run:
    name, o = parse(text)
    rule = optax.with_extra_args_support(make_rule(name, o))

    def fast(weights: Any) -> Any:
        return weights.fast if "lookahead" in o else weights

    def step(weights: Any, state: Any, target: Any, signs: Any) -> Any:
        loss = partial(loss_at, target)
        value, g = jax.value_and_grad(loss)(fast(weights))
        extras: dict[str, Any] = {"value": value, "loss": loss, "signs": signs}
        if "sam" in o:
            extras = {"grad_fn": lambda x, _: jax.grad(loss)(x)}
        updates, state = rule.update(g, state, weights, **extras)
        return optax.apply_updates(weights, updates), state

    weights: Any = [jnp.asarray(part) for part in problem.split(start)]
    if "lookahead" in o:
        weights = optax.LookaheadParams.init_synced(weights)
    state = rule.init(weights)
    compiled = jax.jit(step)
    path = []
    for t in problem.STEPS:
        weights, state = compiled(weights, state, problem.TARGETS[t - 1], random_signs(t))
        path.append(problem.join(fast(weights)))
    if name.startswith("schedule-free"):
        return Run(path, problem.join(optax.contrib.schedule_free_eval_params(state, weights)))
    return Run(path)


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    save_file(problem.record(CASES, train), FIXTURE)
    print(f"{FIXTURE}: {FIXTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
