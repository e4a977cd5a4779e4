"""gradus surface: its formulas, and the runs that it puts in the page."""

import math
import statistics
import unittest
from typing import Any

from harness import FAILURE, WRONG_CALL, Page, ProgramTest


def chosen_run(racer: Any) -> Any:
    return racer["runs"][racer["chosen"]]


class Surface(ProgramTest):
    def race(self, arguments: str) -> Any:
        self.call(f"surface {arguments} --out race.html")
        return Page(self.folder / "race.html").data

    def test_a_formula_has_its_value_and_gradient(self) -> None:
        for formula in ("(1-x)^2 + 100*(y-x^2)^2", "(-x^2) - y - 1 - 2", "2^y^2 / x / 4", "y^-x",
                        "sin(pi*x) * cos(y) + tan(x) - atan(y) + tanh(x*y)", "+y", "-exp(x*y)",
                        "exp(x) + log(y) * sqrt(y) + abs(x) + e*1.5e-1 + .5"):
            def f(x: float, y: float) -> float:
                return float(eval(formula.replace("^", "**"), vars(math) | {"x": x, "y": y}))

            race = self.race(f"'{formula}' --start -0.7,1.3 --steps 1 --optimizers sgd:1e-6")
            run = chosen_run(race["racers"][0])
            found = [run["path"][0][3], run["moves"][1][0][2], run["moves"][1][1][2]]
            h = 1e-6
            wanted = [f(-0.7, 1.3), (f(-0.7 + h, 1.3) - f(-0.7 - h, 1.3)) / (2 * h),
                      (f(-0.7, 1.3 + h) - f(-0.7, 1.3 - h)) / (2 * h)]
            for value, expected in zip(found, wanted):
                self.assertAlmostEqual(value, expected, delta=1e-5 * abs(expected), msg=formula)

    def test_a_bad_formula_gets_its_position_and_cause(self) -> None:
        for formula, cause in {
            "": "position 1: expected a number, a name or '(', but found the end",
            "x +": "position 4: expected a number",
            "x + * y": "position 5: expected a number, a name or '(', but found '*'",
            "2x": "position 2: expected an operator, but found 'x'; write a product with *",
            "x**2": "position 2: write a power with ^",
            "1 + (x * (y)": "position 5: this '(' is never closed",
            "(x, y)": "position 3: expected an operator, but found ','",
            "x)": "position 2: this ')' closes nothing",
            "x + z": "position 5: unknown name 'z'",
            "sin x": "position 5: sin needs its argument in brackets",
            "x + 1e999": "position 5: this is not a number",
            "x\u00b2": "position 2: expected an operator, but found a character outside",
            "1 + 2": "neither x nor y",
            "(" * 33 + "x" + ")" * 33: "nested more than 32 deep",
            "x" + "^x" * 40: "nested more than 32 deep",
            "x" + "+x" * 250: "500 characters",
            "log(x)": "at the start (-1.5, 2)",
            "rosenbrok": "the nearest is 'rosenbrock'",
        }.items():
            self.refused(f"surface '{formula}'", WRONG_CALL, cause)
        self.call(f"surface '{'(' * 32}x{')' * 32}' --steps 1")

    def test_other_mistakes_are_refused(self) -> None:
        for arguments, cause in {
            "--steps 10001": "--steps",
            "--start 1": "two numbers",
            "--view 0,1,2": "four numbers",
            "--view 1,0,0,1": "right must be above its left",
            "--noise -1": "--noise",
            "--optimizers" + " sgd" * 41: "1 to 40 optimizers",
            "--out notes.txt": ".html",
        }.items():
            self.refused(f"surface beale {arguments}", WRONG_CALL, cause)
        self.refused("surface beale --out absent/race.html", FAILURE, "absent/race.html")
        self.assertEqual(self.files("."), {})

    def test_each_named_surface_is_zero_at_its_minima(self) -> None:
        for name in ("rosenbrock", "beale", "himmelblau", "saddle", "ill-conditioned",
                     "well-conditioned"):
            race = self.race(f"{name} --steps 1 --optimizers sgd")
            self.assertTrue(race["terrain"]["minima"])
            for x, y in race["terrain"]["minima"]:
                self.assertLess(eval(race["formula"].replace("^", "**"), {"x": x, "y": y}), 1e-9)

    def test_descent_on_a_quadratic_follows_its_closed_form_at_every_rate(self) -> None:
        race = self.race("ill-conditioned --start 2,0 --steps 1000 --optimizers sgd:0.002")
        racer = race["racers"][0]
        self.assertEqual(chosen_run(racer)["lr"], 0.002)
        self.assertEqual(chosen_run(racer)["path"][-1][0], 1000)
        for run in racer["runs"]:
            self.assertEqual(run["diverged"], run["lr"] > 2 / 200)
            self.assertLessEqual(sum(map(bool, run["moves"])), 251)
            for t, x, y, _ in run["path"]:
                self.assertTrue(math.isclose(x, 1 + (1 - 200 * run["lr"])**t, rel_tol=1e-5,
                                             abs_tol=1e-9))
                self.assertTrue(math.isclose(y, 4 - 4 * (1 - 0.05 * run["lr"])**t, rel_tol=1e-5))

    def test_a_long_race_keeps_every_swing(self) -> None:
        race = self.race("ill-conditioned --steps 1000 --optimizers sgd:0.01")
        self.assertEqual([x for _, x, _, _ in chosen_run(race["racers"][0])["path"]],
                         [-0.125, 2.125] * 500 + [-0.125])

    def test_a_bowl_far_from_zero_keeps_its_shape(self) -> None:
        race = self.race("'1e8 + (x - 1e7)^2 + y^2' --start 10000001,0 --steps 2 "
                         "--optimizers sgd:0.25 --view 9999998,10000002,-2,2")
        self.assertEqual(chosen_run(race["racers"][0])["path"][2], [2, 1e7 + 0.25, 0, 1e8 + 0.0625])
        self.assertGreater(len(set(race["terrain"]["heights"])), 1000)

    def test_a_rule_with_no_rate_starts_at_its_best(self) -> None:
        # A rate of 1 / curvature lands on the minimum at once. Its neighbours get there later.
        for formula, best in (("50*(x^2 + y^2)", 0.01), ("0.05*(x^2 + y^2) - 7", 10)):
            racer = self.race(f"'{formula}' --optimizers sgd")["racers"][0]
            self.assertEqual(chosen_run(racer)["lr"], best)

    def test_noise_has_its_deviation_and_follows_the_seed(self) -> None:
        def noise(seed: int) -> list[list[float]]:
            race = self.race(f"'x + y' --noise 3 --seed {seed} --optimizers sgd:0.1 adam:0.1")
            return [[move[2] - 1 for both in chosen_run(racer)["moves"] for move in both]
                    for racer in race["racers"]]

        of_sgd, of_adam = noise(1)
        self.assertEqual(of_sgd, of_adam)
        self.assertAlmostEqual(statistics.stdev(of_sgd), 3, delta=0.4)
        self.assertAlmostEqual(statistics.mean(of_sgd), 0, delta=0.6)
        self.assertEqual(noise(1)[0], of_sgd)
        self.assertNotEqual(noise(2)[0], of_sgd)


if __name__ == "__main__":
    unittest.main()
