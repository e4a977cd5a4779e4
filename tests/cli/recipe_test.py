"""What `gradus train` achieves and says when it is given little but the data."""

import math
import random
import re
import unittest

from harness import Page
from table_harness import TableTest, score, table


class Tables(TableTest):
    def test_steps_and_long_tails_are_learnt(self) -> None:
        rng = random.Random(0)
        draws = [[rng.gauss(0, 1) for _ in range(3)] for _ in range(1500)]
        rows = table("a,b,c,y", ([a, math.exp(3 * b), c, math.floor(3 * a) % 2 * 2 + b]
                                 for a, b, c in draws))
        self.assertGreater(score(self.by_default(rows)), 0.8)
        rates = self.column("run/metrics.csv", "lr")
        self.assertLess(rates[-1], rates[0] / 1000)

    def test_most_of_a_trend_goes_on_beyond_the_training_values(self) -> None:
        self.by_default(table("x,y", ([i / 100, 3 * i / 100] for i in range(1000))))
        self.write("x\n10\n15\n", "new.csv")
        at_the_edge, beyond = (float(row["prediction"]) for row in self.predict("new.csv"))
        self.assertGreater(beyond - at_the_edge, 3 * 5 / 2)  # bins alone would go flat

    def test_each_of_many_categories_is_learnt(self) -> None:
        rng = random.Random(0)
        rows = [[f"c{i}", rng.choice("pqrs")] for i in range(200)]
        self.assertGreater(score(self.by_default(table("code,y", rows * 5))), 0.97)

    def test_that_a_number_is_missing_can_be_learnt_from(self) -> None:
        rng = random.Random(0)
        rows = table("x,z,y", ([rng.gauss(0, 1) if i % 2 else "", rng.random(), "pq"[i % 2]]
                               for i in range(200)))
        self.assertEqual(score(self.by_default(rows)), 1)

    def test_the_decay_spares_many_classes(self) -> None:
        rows = table("code,name", ([f"c{i % 150}", f"n{i % 150}"] for i in range(2250)))
        self.assertEqual(score(self.by_default(rows)), 1)

    def test_a_target_that_two_inputs_add_up_to_is_pointed_out(self) -> None:
        rng = random.Random(0)
        draws = [[round(rng.uniform(0, 99), 2) for _ in range(3)] for _ in range(100)]
        rows = table("a,b,c,sum", ([a, b, c, round(a + c, 1)] for a, b, c in draws))
        self.assertIn("the target, 'sum', is 'a' plus 'c'", self.train(rows))
        self.assertIn("the target, 'a', is 'sum' minus 'c'", self.train(rows, "--target a", "a"))
        self.assertNotIn("remark", self.train(rows, "--target b", "b"))

    def test_a_rare_class_shows_in_the_scores(self) -> None:
        rows = table("x,y", ([i / 7, "rare" if i >= 490 else "usual"] for i in range(500)))
        self.write(table("x,y", [[1, "usual"]] * 48 + [[0, "rare"], [99, "rare"]]), "test.csv")
        output = self.by_default(rows, "--test test.csv")
        self.assertIn("Test by class: 'rare' has recall 0.5000 and precision 1.0000; "
                      "'usual' has recall 1.0000 and precision 0.9796; ROC AUC ", output)
        self.assertIn("['rare', '2', '0.5000', '1.0000']",
                      str(Page(self.folder / "run/report.html").data))

    def test_the_boundary_is_drawn_in_the_columns_units(self) -> None:
        rng = random.Random(0)
        points = [(rng.uniform(100, 200), rng.uniform(0, 1)) for _ in range(300)]
        self.by_default(table("a,b,y", ([a, b, "pq"[a > 175]] for a, b in points)), "--test t.csv")
        [boundary] = Page(self.folder / "run/report.html").sections("boundary")
        axis = boundary["axes"][0]
        for drawn, (a, _) in zip(axis["values"], points, strict=True):
            self.assertAlmostEqual(drawn, a, places=3)
        row = boundary["grid"][80 * 160:81 * 160]
        self.assertAlmostEqual(axis["min"] + row.index(1) / 160 * (axis["max"] - axis["min"]), 175,
                               delta=3)


class Runs(TableTest):
    def test_lbfgs_converges(self) -> None:
        for seed in range(2):
            output = self.call(f"train --data spirals --optimizer lbfgs --seed {seed}").stdout
            self.assertGreater(score(output), 0.99)

    def test_lbfgs_finds_the_least_squares_line(self) -> None:
        rows = table("x,y", ([i / 7, 3 * i / 7 + 0.5] for i in range(3000)))
        self.by_default(rows, "--optimizer lbfgs --model linear")
        self.write("x\n10\n", "new.csv")
        self.assertAlmostEqual(float(self.predict("new.csv")[0]["prediction"]), 30.5, delta=0.01)

    def test_a_schedule_takes_effect_before_the_run_stops(self) -> None:
        for name in ("cosine", "linear", "wsd", "one-cycle", "plateau", "step"):
            with self.subTest(name):
                self.call("train --data spirals --model softmax --optimizer adam:lr=0.1 "
                          f"--schedule {name} --out {name}")
                self.assertLess(self.column(f"{name}/metrics.csv", "lr")[-1], 0.011)

    def test_a_patience_that_is_given_holds(self) -> None:
        output = self.call("train --data spirals --model softmax --optimizer sgd:lr=0 "
                           "--schedule plateau --patience 2").stderr
        self.assertEqual(re.findall(r"(?m)^epoch (\d+):", output), ["1", "2", "3"])


if __name__ == "__main__":
    unittest.main()
