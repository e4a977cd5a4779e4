"""Which rows are held out, and what may be learnt from them."""

import math
import random
import re
import statistics
import unittest
from datetime import date, timedelta

from harness import FAILURE, Page
from table_harness import QUICK, Table, TableTest, score, table


def noise(count: int = 200, seed: int = 0) -> Table:
    """Nothing but memory can tell the classes."""
    rng = random.Random(seed)
    return table("a,b,c,d,e,f,y", ([*(round(rng.gauss(0, 1), 3) for _ in range(6)),
                                    rng.choice("pq")] for _ in range(count)))


class RepeatedInputs(TableTest):
    def test_every_category_is_trained_on(self) -> None:
        for kinds, each in ((8, 50), (70, 5)):
            rows = [[f"animal{i % kinds}", "wxyz"[i % kinds % 4]] for i in range(kinds * each)]
            output = self.train(table("animal,kind", rows), "--validation 0.1", str(kinds))
            self.assertEqual((score(output), score(output, "Validation")), (1, 1))
            self.assertEqual(len(self.features(str(kinds))["animal"]["categories"]), kinds)

    def test_so_is_each_that_has_a_value_to_predict(self) -> None:
        rng = random.Random(0)
        rows = [[f"plan{i % 6}", 10 * (i % 6) + round(rng.gauss(0, 0.3), 2)] for i in range(400)]
        self.assertGreater(score(self.by_default(table("plan,price", rows))), 0.99)

    def test_a_block_of_equal_rows_gets_its_share_of_the_test_set(self) -> None:
        rows = [[-32.5, 0.5]] * 30 + [[i + 0.25, i + 1.5] for i in range(70)]
        self.assertIn("80 training, 20 test", self.train(table("x,y", rows)))
        [chart] = Page(self.folder / "run/report.html").sections("agreement")
        self.assertAlmostEqual(sum(y < 1 for y in chart["actual"]), 6, delta=2)

    def test_copies_do_not_leak(self) -> None:
        header, *rows = noise()
        for copies in (3, 10):
            output = self.by_default([header, *rows * copies],
                                     "--model mlp --epochs 60 --validation 0.2", str(copies))
            self.assertLess(self.column(f"{copies}/metrics.csv", "train_loss")[-1], 0.3)
            self.assertLess(max(score(output), score(output, "Validation")), 0.7)

    def test_nor_do_copies_with_a_name_or_copies_of_a_few_rows(self) -> None:
        header, *rows = noise(50)
        named = [[f"person{i}", *row] for i, row in enumerate(rows)]
        self.assertNotIn("repeats:", self.train([["name", *header], *named * 3]))
        self.assertNotIn("repeats:", self.train(noise(400) + rows[:20] * 60, out="balanced"))
        self.assertIn("repeats:", self.train(noise(400) + rows[:1] * 60, out="block"))


class Measuring(TableTest):
    def test_validation_rows_are_not_measured(self) -> None:
        # A sum of distinct powers of two tells which they were.
        rows = table("x,name,y", ([2**i + 0.5, f"n{i}", "pq"[i % 2]] for i in range(40)))
        output = self.train(rows, "--validation 0.25 --keep name")
        self.assertIn("24 training, 8 validation, 8 test", output)
        features = self.features()
        trained = [2**int(name[1:]) + 0.5 for name in features["name"]["categories"]]
        self.assertEqual(len(trained), 24)
        self.assertAlmostEqual(features["x"]["scale"]["mean"] / statistics.fmean(trained), 1)


class TrainingFurther(TableTest):
    MEMORISE = "--model mlp --epochs 300"
    INIT = "--init run/model.safetensors"

    def test_rows_that_were_trained_on_neither_stop_a_run_nor_choose_a_rate(self) -> None:
        self.by_default(noise(), self.MEMORISE)
        output = self.by_default(noise(), self.INIT, "further")
        self.assertIn("160 training, 16 validation, 24 test", output)
        self.assertIn("16 of the 40 test rows take their place", output)
        self.assertLess(score(output, "Validation"), 0.8)
        self.call(f"compare --data t.csv {self.INIT} --optimizers sgd --lr-grid 1e-4,0.01 --out c")
        self.assertLess(max(self.column("c/results.csv", "validation_accuracy")), 0.8)

    def test_the_earlier_runs_own_validation_rows_serve_again(self) -> None:
        first = self.by_default(noise(), "--patience 2")
        again = self.by_default(noise(), f"{self.INIT} --validation 0.1 --max-steps 0", "again")
        self.assertEqual(re.findall("(?m)^(?:Test|Validation|Caution): .*", again),
                         re.findall("(?m)^(?:Test|Validation): .*", first))

    def test_they_leave_the_test_set_of_a_larger_table_through_any_number_of_runs(self) -> None:
        self.write(noise(9, seed=9), "other.csv")
        self.by_default(noise(), f"{self.MEMORISE} --test other.csv", "first")
        self.by_default(noise(20, seed=2), "--init first/model.safetensors --epochs 1")
        output = self.by_default(noise() + noise(seed=1)[1:], f"{self.INIT} --max-steps 0", "both")
        [left_out] = re.findall(r"left out: (\d+) test rows that the starting weights", output)
        self.assertAlmostEqual(int(left_out), 40, delta=12)
        self.assertLess(score(output), 0.7)

    def test_a_score_that_may_rest_on_memory_is_marked(self) -> None:
        self.write(noise(9, seed=9), "other.csv")
        self.by_default(noise(), f"{self.MEMORISE} --test other.csv")
        self.assertIn("Caution: the starting weights were trained on 40 of the 40 test rows",
                      self.by_default(noise(), f"{self.INIT} --epochs 1", "all"))
        self.refused(f"train --data t.csv {self.INIT}", FAILURE, "none is left to validate on")

    def test_so_is_a_score_on_the_training_table_itself(self) -> None:
        self.by_default(noise(), self.MEMORISE)
        self.assertIn("left out: 160 test rows",
                      self.by_default(noise(), f"{self.INIT} --test t.csv --max-steps 0", "again"))

    def test_a_common_input_is_no_sign_of_memory(self) -> None:
        rows = table("animal,kind", ([f"animal{i % 8}", "xy"[i % 2]] for i in range(400)))
        self.train(rows)
        output = self.by_default(rows, self.INIT, "further")
        self.assertIn("288 training, 32 validation, 80 test", output)
        self.assertNotIn("Caution", output)


class Time(TableTest):
    DAYS = [date(2020, 1, 1) + timedelta(i) for i in range(200)]

    def test_a_series_trains_and_can_be_tested_on_its_latest_rows(self) -> None:
        rows = [[day, round(math.sin(i / 20) + i, 3)] for i, day in enumerate(self.DAYS)]
        random.Random(0).shuffle(rows)
        self.assertIn("flatters a forecast. To test on the latest rows, give --split-by 'day'",
                      self.train(table("day,level", rows), out="random"))
        output = self.train(table("day,level", rows), "--split-by day --validation 0.25")
        self.assertIn("120 training, 40 validation, 40 test", output)
        self.assertNotIn("flatters", output)
        [chart] = Page(self.folder / "run/report.html").sections("agreement")
        self.assertGreater(min(chart["actual"]), 159)
        middle_of_the_first_120 = (self.DAYS[0] - date(1970, 1, 1)).days + 59.5
        self.assertIn(f'"mean":{middle_of_the_first_120}',
                      self.weights("run").metadata["gradus.preprocessing"])

    def test_a_target_that_ignores_time_gets_no_remark(self) -> None:
        rng = random.Random(0)
        rows = table("day,y", ([day, rng.random()] for day in self.DAYS))
        self.assertNotIn("remark", self.train(rows))
        self.assertIn("target: 'y'", self.train([row[::-1] for row in rows], out="date-last"))

    def test_each_row_needs_its_time(self) -> None:
        self.write(table("day,name,y", ([day if day.day != 5 else "", "pq"[day.day % 2], day.day]
                                        for day in self.DAYS)))
        for column, cause in (("day", "row 6, column 'day': the cell is empty"),
                              ("name", "needs dates or numbers")):
            self.refused(f"train --data t.csv {QUICK} --split-by {column}", FAILURE, cause)


if __name__ == "__main__":
    unittest.main()
