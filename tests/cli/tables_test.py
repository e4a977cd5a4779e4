"""Training on tables, and predicting from them."""

import gzip
import json
import math
import random
import re
import statistics
import struct
import unittest

from harness import FAILURE, WRONG_CALL, Page
from table_harness import QUICK, Table, TableTest, text_of

HEADER = ["mass", "length", "colour", "kind"]


def animals(count: int = 60, seed: int = 0) -> Table:
    """A bear is heavy. The other columns say nothing."""
    rng = random.Random(seed)
    return [[f"{rng.uniform(1000, 1400) + 900 * (i % 3 == 0):.1f}", f"{rng.uniform(-2, 2):.2f}",
             rng.choice(["dark red", "blue"]), "bear" if i % 3 == 0 else "deer"]
            for i in range(count)]


def prices() -> Table:
    rng = random.Random(0)
    areas = [rng.uniform(20, 200) for _ in range(100)]
    return [["area", "price"],
            *([f"{x:.2f}", f"{50000 + 3000 * x + rng.gauss(0, 9000):.0f}"] for x in areas)]


def with_cell(rows: Table, row: int, column: int, cell: str) -> Table:
    changed = [list(cells) for cells in rows]
    changed[row][column] = cell
    return changed


CLEAN = [HEADER, *animals()]


class SavedAnyWay(TableTest):
    def test_each_form_gives_the_same_model_and_predictions(self) -> None:
        clean = text_of(CLEAN)
        grouped = [[f'"{float(row[0]):,.1f}"', *row[1:]] for row in CLEAN[1:]]
        forms: dict[str, str | bytes] = {
            "bom and crlf": "\ufeff" + clean.replace("\n", "\r\n"),
            "cr": clean.replace("\n", "\r").rstrip(),
            "tabs": text_of(CLEAN, "\t"),
            "gzip": gzip.compress(clean.encode()),
            "decimal commas": text_of(CLEAN, ";").replace(".", ","),
            "decimal commas, no header": text_of(CLEAN[1:], ";").replace(".", ","),
            "quoted": text_of([[f'"{cell}"' for cell in row] for row in CLEAN]),
            "thousands": text_of([HEADER, *grouped]),
            "blank rows": clean.replace("\n", "\n\n,,,\n"),
            "title": "Animals, by mass\nYear,2024,,\n\n" + clean,
            "footer": clean + "Total,1,,\n\nSource: a zoo\n",
            "header again": text_of([*CLEAN[:9], HEADER, *CLEAN[9:]]),
            "no header": text_of(CLEAN[1:]),
            "upper case": clean.upper(),
            "mixed case": clean.replace("blue,deer", "Blue,DEER", 2),
            "other spellings": clean.replace("blue", "blue.", 1).replace("dark", "ＤＡＲＫ", 1),
            "spaces": clean.replace(",", " ,\u00a0").replace("dark red", "dark  red"),
            "margins": text_of([["", *row, ""] for row in CLEAN]),
            "row numbers": text_of([[str(i or ""), *row] for i, row in enumerate(CLEAN)]),
        }
        self.train(clean)
        expected = [row["prediction"] for row in self.predict("t.csv")]
        self.assertEqual(expected, [row[3] for row in CLEAN[1:]])
        for number, (name, contents) in enumerate(forms.items()):
            with self.subTest(name):
                self.train(contents, out=str(number))
                self.assertEqual(self.weights(str(number)).data, self.weights("run").data)
                self.assertEqual([row["prediction"] for row in self.predict("t.csv")], expected)

    def test_numbers_may_carry_a_unit_and_must_keep_to_it(self) -> None:
        self.train(CLEAN, out="plain")
        rows = [HEADER, *([f"{row[0]} kg", *row[1:]] for row in CLEAN[1:])]
        self.train(rows)
        self.assertEqual(self.weights("run").data, self.weights("plain").data)
        self.write(with_cell(rows, 7, 0, "2000 lb"))
        self.refused("train --data t.csv", FAILURE, "row 8, column 'mass': '2000 lb'")
        self.write(with_cell(rows[:2], 1, 0, "2000 lb"))
        self.refused("predict --weights run/model.safetensors --data t.csv", FAILURE, "in 'lb'")

        self.train([["x", "y"], *([f"{i}.5", f"{i % 2} stars"] for i in range(30))], out="stars")
        self.assertEqual(json.loads(self.weights("stars").metadata["gradus.classes"]),
                         ["0 stars", "1 stars"])

    def test_another_encoding_must_be_named(self) -> None:
        text = text_of(CLEAN).replace("deer", "élan")
        for encoding in ("windows-1252", "utf-16"):
            self.write(text.encode(encoding))
            self.refused("train --data t.csv", FAILURE, "--encoding")
            self.assertIn("'élan' (40)",
                          self.train(text.encode(encoding), f"--encoding {encoding}", encoding))

    def test_a_doubt_names_the_row_the_column_and_the_cause(self) -> None:
        thousands = [HEADER, *([f"1.{100 + i}", "1", *row[2:]] for i, row in enumerate(CLEAN[1:]))]
        cases: list[tuple[Table | str, str]] = [
            (with_cell(CLEAN, 7, 0, "12O.5"), "row 8, column 'mass': '12O.5' is not a number"),
            (with_cell(CLEAN, 7, 0, "inf"), "row 8, column 'mass': 'inf' is not a number"),
            (with_cell(CLEAN, 1, 1, '"1,5"'), "row 2, column 'length': '1,5' is not a number"),
            (with_cell(CLEAN, 7, 1, "5%"), "row 8, column 'length': '5%' has another unit"),
            (with_cell(CLEAN, 7, 1, "1,5"), "row 8 has 5 cells"),
            ([*CLEAN, ["1", "2"]], "row 62 has 2 cells"),
            (with_cell(CLEAN, 7, 2, '"blue'), "row 8, column 3: a quote opens"),
            (with_cell(CLEAN, 0, 1, "mass"), "row 1, column 2: an earlier column"),
            (with_cell(CLEAN[1:], 0, 0, "12O.5"), "--header"),
            (with_cell(prices(), 9, 1, "7OOOO"), "row 10, column 'price': '7OOOO'"),
            (text_of(thousands, ";"), "row 2, column 'mass': '1.100' may have a decimal mark"),
            ([HEADER], "no rows"),
            ("", "empty"),
            ("," * 100_000 + "x\n", "limit of 100000"),
        ]
        for contents, cause in cases:
            with self.subTest(cause):
                self.write(contents)
                self.refused("train --data t.csv", FAILURE, cause)
        self.train(text_of(thousands, ";"), "--decimal comma --keep mass")
        self.assertGreater(self.features()["mass"]["scale"]["mean"], 1100)

    def test_a_two_dimensional_npy_is_a_table(self) -> None:
        rows = [[row[0], row[1], str(int(row[3] == "bear"))] for row in CLEAN[1:]]
        self.train(rows)
        header = b"{'descr': '>f8', 'fortran_order': True, 'shape': (60, 3), }\n"
        values = struct.pack(">180d", *(float(row[i]) for i in range(3) for row in rows))
        self.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values, "t.npy")
        self.call(f"train --data t.npy {QUICK} --out npy")
        self.assertEqual(self.weights("npy").data, self.weights("run").data)


class Preparing(TableTest):
    def test_only_the_training_rows_are_measured(self) -> None:
        rows = with_cell(CLEAN, 5, 0, "NA")
        self.write([HEADER, ["1e6", "0", "green", "bear"]], "test.csv")
        notes = self.train(rows, "--test test.csv")
        masses = [float(row[0]) for row in rows[1:] if row[0] != "NA"]
        scale = self.features()["mass"]["scale"]
        self.assertAlmostEqual(scale["mean"], statistics.fmean(masses))
        self.assertAlmostEqual(scale["deviation"], statistics.pstdev(masses))
        self.assertEqual(set(self.features()["colour"]["categories"]), {"dark red", "blue"})
        self.assertIn("missing values imputed: 1 in 'mass'", notes)
        self.assertIn("unseen categories: 1 in 'colour'", notes)

    def test_the_split_is_stratified_fixed_and_keeps_duplicates_together(self) -> None:
        # Each row has a twin, and a category that only the twins share.
        twins = [[f"r{i}{twin}", f"c{i}", row[3]]
                 for i, row in enumerate(animals(90)) for twin in "ab"]
        for seed in "01":
            output = self.train([["name", "code", "kind"], *twins], f"--seed {seed}", seed)
            self.assertIn("144 training, 36 test", output)
            self.assertIn("always answering 'deer' has accuracy 0.6667", output)
            self.assertEqual(len(self.features(seed)["code"]["categories"]), 72)
        self.assertEqual(self.features("0"), self.features("1"))

    def test_the_hundred_commonest_values_get_inputs(self) -> None:
        rows = [[f"v{i}", "ab"[j % 2]] for i in range(130) for j in range(2 + (i >= 30))]
        self.train([["word", "class"], *rows], "--test t.csv")
        self.assertEqual(self.features()["word"]["categories"], [f"v{i}" for i in range(30, 130)])
        self.assertEqual(self.weights("run").entries["1.weight"]["shape"], [2, 101])

    def test_identifiers_and_rows_with_no_target_are_reported_and_left_out(self) -> None:
        rows = [["n", "tag", *HEADER]] + [[str(160 - i), f"t{i}", *row]
                                          for i, row in enumerate(animals())]
        notes = self.train(with_cell(rows, 3, 5, ""), "--ignore Length")
        self.assertEqual(list(self.features()), ["mass", "colour"])
        self.assertRegex(notes, "left out: 'n' .an identifier.*'tag' .an identifier")
        self.assertIn("dropped: 1 row with no target", notes)

    def test_an_index_is_left_out_despite_gaps_and_a_row_entered_twice(self) -> None:
        rows = [[str(3 * i), str(i), *row] for i, row in enumerate(animals())]
        self.train([["", "n", *HEADER], *rows, rows[7]])
        self.assertEqual(list(self.features()), HEADER[:3])

    def test_the_target_decides_the_task_unless_it_is_given(self) -> None:
        def counting_to(limit: int) -> Table:
            return [["y", "x"], *([str(i % limit), f"{i}.5"] for i in range(200))]

        for number, (limit, option, choice) in enumerate([
                (20, "", "as classes (or --task regression)"),
                (21, "", "by regression (or --task classification)"),
                (20, "--task regression", "by regression"),
                (21, "--task classification", "as classes")]):
            self.assertIn(f"target: 'y', {choice}",
                          self.train(counting_to(limit), f"--target y {option}", str(number)))
        self.refused("train --data t.csv --target z", FAILURE, "the columns are 'y', 'x'")
        self.refused("train --data t.csv --task both", WRONG_CALL, "classification or regression")
        self.refused("train --data spirals --target x", FAILURE, "for tables")

    def test_match_case_keeps_spellings_apart(self) -> None:
        rows = [["x", "gene"], *([f"{i}.5", ["AA", "Aa", "aa"][i % 3]] for i in range(30))]
        self.train(rows, "--match-case")
        self.assertEqual(json.loads(self.weights("run").metadata["gradus.classes"]),
                         ["AA", "Aa", "aa"])


class Predicting(TableTest):
    def test_it_matches_columns_by_name_and_applies_the_stored_preprocessing(self) -> None:
        self.train(CLEAN)
        self.write("Colour,note,LENGTH,mass\ngreen,x,,1500\n", "new.csv")
        [row] = self.predict("new.csv")
        scale = self.features()["mass"]["scale"]
        inputs = [(1500 - scale["mean"]) / scale["deviation"], 0, 0, 0, 1]
        weight, bias = (self.weights("run").floats(key) for key in ("1.weight", "1.bias"))
        odds = [math.exp(bias[c] + sum(w * x for w, x in zip(weight[5 * c:], inputs)))
                for c in range(2)]
        self.assertAlmostEqual(float(row["probability_bear"]), odds[0] / sum(odds), places=5)

        for contents, cause in [("mass,colour\n1,blue\n", "needs 'length'"),
                                ("mass,length,colour\n1,x,blue\n", "row 2, column 'length'")]:
            self.write(contents, "new.csv")
            self.refused("predict --weights run/model.safetensors --data new.csv", FAILURE, cause)

    def test_regression_is_scored_and_predicted_in_the_targets_units(self) -> None:
        output = self.train(prices(), "--test t.csv")
        actual = [float(row[1]) for row in prices()[1:]]
        predicted = [float(row["prediction"]) for row in self.predict("t.csv")]
        rmse = math.dist(actual, predicted) / 10
        figures = [float(x) for x in re.findall(r"[\d.]*\.\d+", output.split("Test: ")[1])]
        self.assertAlmostEqual(figures[0], rmse, delta=0.1)
        self.assertAlmostEqual(figures[3], 1 - rmse**2 / statistics.pvariance(actual), places=4)
        self.assertGreater(figures[3], 0.9)
        self.assertTrue(figures[1] < rmse < figures[2] and figures[4] < figures[3] < figures[5])
        self.assertAlmostEqual(figures[7], statistics.pstdev(actual), delta=0.1)
        [chart] = Page(self.folder / "run/report.html").sections("agreement")
        self.assertAlmostEqual(chart["predicted"][0], predicted[0], delta=0.1)

    def test_compare_picks_the_rate_with_the_least_error(self) -> None:
        self.write(prices())
        summary = self.call("compare --data t.csv --model softmax --optimizers sgd "
                            "--lr-grid 1e-6,0.1,1e3 --out out").stdout
        rmse = float(self.rows("out/results.csv")[1]["test_rmse"])
        self.assertRegex(summary, rf"sgd +0.1 +{rmse:.4f}")

    def test_a_score_has_its_count_interval_and_baseline_and_the_report_its_mistakes(self) -> None:
        self.write(with_cell(CLEAN[:11], 2, 3, "bear"), "test.csv")
        output = self.train(CLEAN, "--test test.csv --ignore colour")
        # Wilson's interval for 9 of 10.
        self.assertIn("Test: accuracy 0.9000 (95% interval 0.5958 to 0.9821) on 10 samples; "
                      "baseline: always answering 'deer' has accuracy 0.5000", output)
        page = Page(self.folder / "run/report.html")
        self.assertEqual(page.sections("confusion")[0]["counts"], [[4, 1], [0, 5]])
        self.assertEqual([row[:2] for row in page.sections("mistakes")[0]["rows"]],
                         [["row", "actual"], ["3", "bear"]])
        grid = page.sections("boundary")[0]["grid"]
        self.assertEqual((grid[0], grid[-1]), (1, 0))  # deer on the left, where mass is low

    def test_names_stay_text(self) -> None:
        names = {"bear": "=1+1", "deer": "-1"}
        rows = [[*row[:3], names[row[3]]] for row in CLEAN[1:]]
        output = self.train([["\033[2Jmass", *HEADER[1:]], *rows], "--task classification")
        self.assertNotIn("\033", output)
        self.assertEqual([row["prediction"] for row in self.predict("t.csv")[:2]], ["'=1+1", "-1"])

    def test_init_keeps_the_preprocessing_and_replaces_the_head_for_other_classes(self) -> None:
        self.write(CLEAN)
        self.call("train --data t.csv --model 'linear:4 relu linear:2' --epochs 1 --out run")
        again = "train --data t.csv --init run/model.safetensors --max-steps 0 --out"
        self.write([row[::-1] for row in [HEADER, *animals(seed=1)] if row[3] != "bear"])
        self.assertNotIn("new last layer", self.call(f"{again} same").stderr)
        self.assertEqual(self.files("same")["model.safetensors"],
                         self.files("run")["model.safetensors"])

        self.write([*CLEAN, ["5", "1", "blue", "ant"]])
        self.assertIn("new last layer", self.call(f"{again} other").stderr)
        self.assertEqual(self.features("other"), self.features())
        self.assertEqual(self.weights("other").floats("0.weight"),
                         self.weights("run").floats("0.weight"))
        self.assertEqual(self.weights("other").entries["2.weight"]["shape"], [3, 4])
        self.refused(f"{again} leak --target colour", FAILURE, "is an input of the --init model")


if __name__ == "__main__":
    unittest.main()
