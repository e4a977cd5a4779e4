"""Compares Gradus with PyTorch, live, on fresh random cases.

    python tests/parity/check.py BUILD_DIR [--seed N] [--rounds N]

It prints the worst error of each kind beside its bound, and exits with 1 if any is over.
"""

import argparse
import math
import random
import sys
import tempfile
from pathlib import Path

import torch

import torch_ops
import torch_optim
from check_example import check_example
from check_models import check_models
from driver import Driver, Tensors, under_prefix
from report import DTYPES, FAST_CONVOLUTION, ROUNDING, Report, relative_error


def size_of_terms(case: torch_ops.OpCase, exact: Tensors, key: str) -> float:
    """Where the terms of a result may cancel, they and not the result set its rounding."""
    words = set(case.name.split("/"))
    if exact[key].numel() == 1 and {"sum", "dot"} & words:
        return math.sqrt(max(x.numel() for x in case.inputs))
    if key == "h0" and "std" in words:  # of two values it is 0, from terms of the size 1 / std
        return max(1, 1 / float(exact["y"].min()))
    return 1


def check_ops(driver: Driver, report: Report, scale: str) -> None:
    for case in torch_ops.draw_cases(driver, random.getrandbits(31), scale):
        exact = torch_ops.all_derivatives(case, torch.float64)
        for name, dtype in DTYPES.items():
            ours = under_prefix(f"{name}:", case.results)
            theirs = torch_ops.all_derivatives(case, dtype)
            same_types = all(key in ours and ours[key].dtype == theirs[key].dtype for key in theirs)
            report.require("ops: the same results and types", case.name, same_types)
            kind, bound = f"ops and losses, {name}", ROUNDING[name]
            is_convolution = case.name.startswith("conv2d")
            if name == "f32" and is_convolution and case.inputs[1].shape[2:] in ((3, 3), (5, 5)):
                kind, bound = "3x3 and 5x5 convolutions, f32", FAST_CONVOLUTION
            for key in ours.keys() & exact.keys():
                error = relative_error(ours[key], exact[key], size_of_terms(case, exact, key))
                report.add(kind, f"{case.name} {key}", error, bound)


def check_rules(driver: Driver, report: Report) -> None:
    problem = torch_optim.draw_rule_problem()
    for text in torch_optim.RULES:
        for name, dtype in DTYPES.items():
            ours, _ = driver.ask(
                "rule",
                {key: value.to(dtype) for key, value in problem.items()},
                optimizer=text,
                epochs=torch_optim.EPOCHS,
                steps_per_epoch=torch_optim.STEPS_PER_EPOCH,
            )
            bound = ROUNDING[name] + 2 * torch.finfo(dtype).eps * math.sqrt(torch_optim.STEPS)
            error = relative_error(ours["path"], torch_optim.rule_path(text, problem, dtype), 0)
            report.add(f"rules, {torch_optim.STEPS} steps, {name}", text, error, bound)


def check_lbfgs(driver: Driver, report: Report) -> None:
    """In f64 alone: on a fresh problem, f32 rounding may flip a decision of the line search."""
    problem = torch_optim.draw_lbfgs_problem()
    wide = problem | {key: problem[key].double() for key in ("start", "inputs")}
    for text in torch_optim.LBFGS_RULES:
        ours, _ = driver.ask("lbfgs", wide, optimizer=text, steps=torch_optim.LBFGS_STEPS)
        error = relative_error(ours["path"], torch_optim.lbfgs_path(text, problem))
        report.add("L-BFGS, f64", text, error, 1e-10)


def check_schedules(driver: Driver, report: Report) -> None:
    losses = torch_optim.draw_losses(epochs=random.randint(4, 20))
    epoch = 2 * random.randint(1, 20)  # so that half an epoch is a whole number of steps
    for text in torch_optim.SCHEDULES:
        ours, _ = driver.ask(
            "schedule", {"losses": losses}, schedule=text, epochs=len(losses), steps_per_epoch=epoch
        )
        error = relative_error(ours["rates"], torch_optim.schedule_rates(text, losses, epoch))
        report.add("schedules", text, error, ROUNDING["f64"])


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares Gradus with PyTorch.")
    parser.add_argument("build", type=Path, help="meson's build folder")
    parser.add_argument("--seed", type=int, default=random.getrandbits(31), help="repeats a run")
    parser.add_argument("--rounds", type=int, default=3, help="draws of each op, rule and schedule")
    arguments = parser.parse_args()
    print(f"seed {arguments.seed}, PyTorch {torch.__version__}", flush=True)
    random.seed(arguments.seed)
    torch.manual_seed(arguments.seed)
    torch.set_num_threads(1)

    report = Report()
    with tempfile.TemporaryDirectory() as scratch:
        driver = Driver(arguments.build, Path(scratch))
        for _ in range(arguments.rounds):
            check_ops(driver, report, "tiny")
            check_ops(driver, report, "small")
            check_rules(driver, report)
            check_lbfgs(driver, report)
            check_schedules(driver, report)
        check_models(driver, report)
        check_example(arguments.build, Path(scratch), report)
    print(report.text())
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
