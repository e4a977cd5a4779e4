"""Runs the programs in a scratch folder, and reads what they write without the library's help."""

import contextlib
import csv
import json
import os
import random
import shlex
import struct
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import IO, Any

GRADUS = os.environ["GRADUS"]
RUN_FILES = {"metrics.csv", "model.safetensors", "checkpoint.safetensors", "report.html"}
FAILURE, WRONG_CALL, STOPPED = 1, 2, 130
FOREVER = "--epochs 1000000"

Sample = tuple[list[int], int]


def bright_rows(count: int, side: int, seed: int) -> list[Sample]:
    """Noisy images in three classes; the label says which of the top rows is bright."""
    rng = random.Random(seed)
    return [([rng.randrange(100) + 150 * (pixel // side == i % 3) for pixel in range(side * side)],
             i % 3) for i in range(count)]


def write_idx(folder: Path, part: str, samples: list[Sample], side: int) -> None:
    images = struct.pack(">IIII", 0x803, len(samples), side, side)
    images += b"".join(bytes(pixels) for pixels, _ in samples)
    labels = struct.pack(">II", 0x801, len(samples)) + bytes(label for _, label in samples)
    (folder / f"{part}-images-idx3-ubyte").write_bytes(images)
    (folder / f"{part}-labels-idx1-ubyte").write_bytes(labels)


class Weights:
    """A safetensors file."""

    def __init__(self, path: Path) -> None:
        contents = path.read_bytes()
        end = 8 + int.from_bytes(contents[:8], "little")
        self.entries: dict[str, Any] = json.loads(contents[8:end])
        self.metadata: dict[str, str] = self.entries.pop("__metadata__")
        self.data = contents[end:]

    def write_zeros(self, path: Path) -> None:
        """The same file, with every value 0 and no checksum."""
        metadata = {key: value for key, value in self.metadata.items() if key != "gradus.checksum"}
        header = json.dumps(self.entries | {"__metadata__": metadata}).encode()
        path.write_bytes(len(header).to_bytes(8, "little") + header + bytes(len(self.data)))

    def floats(self, key: str) -> list[float]:
        begin, end = self.entries[key]["data_offsets"]
        return [value for (value,) in struct.iter_unpack("<f", self.data[begin:end])]


class Page(HTMLParser):
    """A report: its tags, the addresses that it refers to, and the data that it shows."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.addresses: list[str | None] = []
        self.data: Any = None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data: str) -> None:
        if self.data is None and 'id="data"' in (self.get_starttag_text() or ""):
            self.data = json.loads(data)

    def sections(self, kind: str) -> list[Any]:
        return [section for section in self.data["sections"] if section["kind"] == kind]

    def curves(self, title: str) -> dict[str, list[float]]:
        return {curve["label"]: curve["y"]
                for section in self.data["sections"] for chart in section.get("charts", [])
                if chart["title"] == title for curve in chart["curves"]}


def table_row(summary: str, optimizer: str) -> list[str]:
    return next(line for line in summary.splitlines() if line.startswith(optimizer + " ")).split()


def read_until(stream: IO[str] | None, beginning: str) -> str:
    assert stream is not None
    for line in stream:
        if line.startswith(beginning):
            return line
    raise AssertionError(f"the program ended with no line that begins with {beginning!r}")


def read_rest(stream: IO[str] | None) -> str:
    assert stream is not None
    return stream.read()


class ProgramTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, arguments: str, status: int = 0, program: str = GRADUS,
             **environment: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([program, *shlex.split(arguments)], cwd=self.folder,
                                env=os.environ | environment, capture_output=True,
                                encoding="utf-8", errors="replace")
        self.assertEqual(result.returncode, status, f"{arguments}\n{result.stderr}")
        return result

    def refused(self, arguments: str, status: int, cause: str, **environment: str) -> None:
        """Checks for no results, and for one message that names the cause."""
        result = self.call(arguments, status, GRADUS, **environment)
        self.assertEqual(result.stdout, "")
        _, *messages = ("\n" + result.stderr).split("\ngradus: ")
        self.assertEqual(len(messages), 1, result.stderr)
        self.assertIn(cause, messages[0])

    @contextlib.contextmanager
    def started(self, arguments: str,
                stderr: int = subprocess.PIPE) -> Iterator[subprocess.Popen[str]]:
        with subprocess.Popen([GRADUS, *shlex.split(arguments)], cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, stderr=stderr) as process:
            try:
                yield process
            finally:
                process.kill()

    def make_images(self, name: str = "images", count: int = 90, side: int = 8) -> None:
        (self.folder / name).mkdir()
        write_idx(self.folder / name, "train", bright_rows(count, side, seed=1), side)
        write_idx(self.folder / name, "t10k", bright_rows(30, side, seed=2), side)

    def rows(self, path: str) -> list[dict[str, str]]:
        with open(self.folder / path, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def predict(self, data: str) -> list[dict[str, str]]:
        """With the model in the folder `run`."""
        output = self.call(f"predict --weights run/model.safetensors --data {data}").stdout
        return list(csv.DictReader(output.splitlines()))

    def column(self, path: str, name: str) -> list[float]:
        return [float(row[name]) for row in self.rows(path)]

    def files(self, folder: str) -> dict[str, bytes]:
        top = self.folder / folder
        return {str(path.relative_to(top)): path.read_bytes()
                for path in top.rglob("*") if path.is_file()}

    def results(self, folder: str) -> list[dict[str, str]]:
        """A comparison's rows, without the columns that depend on the machine."""
        return [row | {"seconds": "", "threads": ""} for row in self.rows(f"{folder}/results.csv")]

    def weights(self, run: str) -> Weights:
        return Weights(self.folder / run / "model.safetensors")
