"""Writes tables for the program to train on, and reads what it made of them."""

import json
import re
from collections.abc import Iterable
from typing import Any

from harness import ProgramTest

Table = list[list[str]]
QUICK = "--model softmax --optimizer adam:lr=0.1 --epochs 30"


def text_of(rows: Table, delimiter: str = ",") -> str:
    return "".join(delimiter.join(row) + "\n" for row in rows)


def table(header: str, rows: Iterable[Iterable[object]]) -> Table:
    return [header.split(","), *([str(cell) for cell in row] for row in rows)]


def score(output: str, part: str = "Test") -> float:
    """The accuracy or the R²."""
    found = re.search(rf"^{part}: .*?(?:accuracy|R²) (\S+)", output, re.MULTILINE)
    assert found is not None, output
    return float(found[1])


class TableTest(ProgramTest):
    def write(self, contents: Table | str | bytes, name: str = "t.csv") -> None:
        text = text_of(contents) if isinstance(contents, list) else contents
        (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)

    def train(self, contents: Table | str | bytes, options: str = "", out: str = "run") -> str:
        self.write(contents)
        result = self.call(f"train --data t.csv {QUICK} --out {out} {options}")
        return result.stderr + result.stdout

    def features(self, run: str = "run") -> dict[str, Any]:
        stored = json.loads(self.weights(run).metadata["gradus.preprocessing"])
        return {feature["name"]: feature for feature in stored["features"]}

    def by_default(self, contents: Table | str | bytes, options: str = "", out: str = "run") -> str:
        self.write(contents)
        result = self.call(f"train --data t.csv --out {out} {options}")
        return result.stderr + result.stdout

    def classes(self, run: str = "run") -> Any:
        return json.loads(self.weights(run).metadata["gradus.classes"])
