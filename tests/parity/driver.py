"""Runs Gradus's side of a comparison: the program built from driver.cpp."""

import subprocess
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

Tensors = dict[str, Tensor]


def under_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {key[len(prefix):]: value for key, value in tensors.items() if key.startswith(prefix)}


class Driver:
    def __init__(self, build: Path, scratch: Path) -> None:
        subprocess.run(["ninja", "-C", build, "tests/parity/parity"], check=True)
        self.program = build / "tests" / "parity" / "parity"
        self.scratch = scratch

    def ask(
        self, command: str, tensors: Tensors, **settings: object
    ) -> tuple[Tensors, dict[str, str]]:
        """The reply's tensors and metadata."""
        request = self.scratch / "request.safetensors"
        reply = self.scratch / "reply.safetensors"
        save_file(
            {key: value.contiguous().clone() for key, value in tensors.items()},
            request,
            {"command": command} | {key: str(value) for key, value in settings.items()},
        )
        subprocess.run([self.program, command, request, reply], check=True)
        with safe_open(reply, "pt") as file:
            metadata = file.metadata()
        del metadata["gradus.format"], metadata["gradus.checksum"]
        return load_file(reply), metadata
