"""Reads the teaching pages of docs/, and runs their commands."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "docs/teaching.md", *sorted(ROOT.glob("docs/course/[0-9]*.md"))]


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page: Path) -> Iterator[tuple[str, list[str]]]:
    """Each command, with the lines that it is said to print."""
    for block in blocks(page, "console"):
        for part in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
            command, *printed = part.splitlines()
            yield command, printed


def run(command: str, build: Path, folder: Path) -> subprocess.CompletedProcess[str]:
    """Runs it in `folder`, set up as the course asks."""
    if not (folder / "build").exists():
        (folder / "build").symlink_to(build)
    return subprocess.run(command, shell=True, cwd=folder, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT,
                          env=os.environ | {"PATH": f"{build}{os.pathsep}{os.environ['PATH']}"})
