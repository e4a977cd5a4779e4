"""Scores `gradus train`, with its defaults, beside scikit-learn on ten public tables.

The tables go in one folder, under the names below. docs/data.md says where each is published.
Every model gets the same splits, and Gradus gets the rows as the published file has them.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


@dataclass
class Table:
    file: str
    target: str
    has_classes: bool
    reading: dict[str, Any] = field(default_factory=dict)  # for pandas
    identifiers: tuple[str, ...] = ()  # Gradus finds these and the next two by itself
    sentences: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    giveaways: tuple[str, ...] = ()  # hidden from every model


# The recipe was settled on the first five.
TABLES = [
    Table("titanic.csv", "Survived", True, identifiers=("PassengerId",), sentences=("Name",)),
    Table("adult.data", "target", True),
    Table("california.csv", "median_house_value", False),
    Table("auto-mpg.data", "mpg", False, {"sep": r"\s+", "na_values": "?"},
          sentences=("car_name",)),
    Table("sms.tsv", "1", True, {"sep": "\t", "names": ["1", "2"], "quoting": 3}, sentences=("2",)),
    Table("ames.csv", "SalePrice", False, identifiers=("Unnamed: 0", "Order")),
    Table("telco.csv", "Churn", True, {"na_values": " "}, identifiers=("customerID",)),
    Table("bank-additional.csv", "y", True, {"sep": ";"}),
    Table("pima-indians-diabetes.csv", "9", True, {"names": list("123456789")}),
    Table("bikeshare.csv", "count", False, dates=("datetime",),
          giveaways=("casual", "registered")),
]


def inputs_of(table: Table, frame: Any) -> Any:
    """A date's parts become columns: numbers for the trees, and names for the linear model."""
    inputs = frame.drop(columns=[table.target, *table.identifiers, *table.giveaways, *table.dates])
    for name in table.dates:
        for part in ("year", "month", "day", "dayofyear", "dayofweek", "hour"):
            inputs[f"date_{part}"] = getattr(pd.to_datetime(frame[name]).dt, part)
    return inputs


def peers(table: Table, inputs: Any) -> dict[str, Any]:
    numbers = list(inputs.select_dtypes("number"))
    names = [name for name in inputs if name not in (*numbers, *table.sentences)]
    words = [(TfidfVectorizer(min_df=2, max_features=2000), name) for name in table.sentences]

    def boosting(**options: Any) -> Any:
        codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan,
                               max_categories=255)
        kind = (HistGradientBoostingClassifier if table.has_classes
                else HistGradientBoostingRegressor)
        return make_pipeline(
            make_column_transformer((codes, names), ("passthrough", numbers), *words,
                                    sparse_threshold=0),
            kind(categorical_features=list(range(len(names))) or None, random_state=0, **options))

    cycles = [name for name in ("date_month", "date_dayofweek", "date_hour") if name in inputs]
    linear = make_pipeline(
        make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", max_categories=255), names + cycles),
            (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers), *words),
        GridSearchCV(LogisticRegression(max_iter=1000), {"C": np.logspace(-2, 2, 5)}, cv=3)
        if table.has_classes else RidgeCV(np.logspace(-2, 3, 11)))
    return {"boosting": boosting(),
            "boosting, stopped early": boosting(learning_rate=0.05, max_iter=1000,
                                                early_stopping=True),
            "linear": linear}


def gradus_score(program: str, table: Table, lines: list[bytes], parts: list[Any]) -> float:
    header = [] if "names" in table.reading else lines[:1]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, part + Path(table.file).suffix) for part in ("train", "test")]
        for path, rows in zip(paths, parts):
            path.write_bytes(b"\n".join(header + [lines[len(header) + row] for row in rows]))
        output = subprocess.run(
            [program, "train", "--data", paths[0], "--test", paths[1], "--target", table.target,
             "--out", Path(folder, "run"), *(f"--ignore={name}" for name in table.giveaways)],
            capture_output=True, text=True, check=True).stdout
    found = re.search(r"^Test: .*?(?:accuracy|R²) (\S+)", output, re.MULTILINE)
    assert found is not None, output
    return float(found[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradus", help="the program")
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", nargs="*", help="only these tables")
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_intermixed_args()
    for table in TABLES:
        if arguments.files and table.file not in arguments.files:
            continue
        path = arguments.folder / table.file
        frame = pd.read_csv(path, **table.reading)
        lines = [line for line in path.read_bytes().splitlines() if line.strip()]
        assert len(lines) == len(frame) + ("names" not in table.reading), "a row a line"
        inputs, target = inputs_of(table, frame), frame[table.target]
        scores = defaultdict(list)
        for seed in range(arguments.splits):
            train, test = train_test_split(np.arange(len(frame)), test_size=0.2, random_state=seed,
                                           stratify=target if table.has_classes else None)
            scores["Gradus"].append(gradus_score(arguments.gradus, table, lines, [train, test]))
            for name, peer in peers(table, inputs).items():
                peer.fit(inputs.iloc[train], target.iloc[train])
                scores[name].append(peer.score(inputs.iloc[test], target.iloc[test]))
        print(table.file, *(f"{name} {statistics.fmean(values):.4f} ± {np.std(values, ddof=1):.4f}"
                            for name, values in scores.items()), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
