"""Writes tests/fixtures: values from PyTorch and NumPy, which the C++ tests compare with.

    python tests/parity/make_fixtures.py BUILD_DIR

Gradus only draws the ops' inputs. Every expected value is computed here, in f64.
"""

import argparse
import dataclasses
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

import modern_torch
import torch_ops
import torch_optim
from driver import Driver, Tensors

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"


def write(name: str, tensors: Tensors) -> None:
    path = FIXTURES / f"{name}.safetensors"
    save_file({key: value.contiguous().clone() for key, value in tensors.items()}, path)
    print(f"{path}: {path.stat().st_size // 1000} kB")


def write_ops(driver: Driver) -> None:
    tensors: Tensors = {}
    for case in torch_ops.draw_cases(driver, seed=0, scale="tiny"):
        own = {f"x{i}": value for i, value in enumerate(case.inputs)}
        own |= torch_ops.all_derivatives(case, torch.float64)
        if "special" in case.results:
            special = dataclasses.replace(case, inputs=[case.results["special"]])
            results = torch_ops.value_and_gradients(special, torch.float64)
            tensors |= {f"{case.name} at special values:{key}": y for key, y in results.items()}
        # As metadata, the expressions would be written in another order each time.
        own["torch"] = torch.tensor(list(case.expression.encode()), dtype=torch.uint8)
        tensors |= {f"{case.name}:{key}": value for key, value in own.items()}
    write("ops", tensors)


def write_rules() -> None:
    problem = torch_optim.draw_rule_problem()
    steps = torch.tensor([1, 2, 10, 51, 150, torch_optim.STEPS])
    paths = {
        f"path {text}": torch_optim.rule_path(text, problem, torch.float64)[steps - 1]
        for text in torch_optim.RULES
    }
    length = torch.tensor([torch_optim.EPOCHS, torch_optim.STEPS_PER_EPOCH])
    write("rules", problem | paths | {"steps": steps, "length": length})


def write_lbfgs() -> None:
    problem = torch_optim.draw_lbfgs_problem()
    paths = {
        f"path {text}": torch_optim.lbfgs_path(text, problem) for text in torch_optim.LBFGS_RULES
    }
    write("lbfgs", problem | paths)


def write_schedules() -> None:
    losses = torch_optim.draw_losses(epochs=12)
    rates = {
        f"rates {text}": torch_optim.schedule_rates(text, losses, steps_per_epoch=6)
        for text in torch_optim.SCHEDULES
    }
    write("schedules", rates | {"losses": losses})


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes tests/fixtures.")
    parser.add_argument("build", type=Path, help="meson's build folder")
    build = parser.parse_args().build
    FIXTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_ops(Driver(build, Path(scratch)))
    for write_others in (write_rules, write_lbfgs, write_schedules):
        torch.manual_seed(0)
        write_others()
    write("modern_torch", modern_torch.fixture())


if __name__ == "__main__":
    main()
