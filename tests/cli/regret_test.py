"""gradus regret and gradus bounds."""

import math
import os
import signal
import statistics
import unittest
from collections.abc import Callable

from harness import (FAILURE, STOPPED, WRONG_CALL, Page, ProgramTest, bright_rows, read_rest,
                     read_until)

SIDE, COUNT, CLASSES, L2 = 3, 12, 3, 0.05
FEATURES = SIDE * SIDE + 1  # the last is a constant 1, for the bias
SAMPLES = [([pixel / 255 for pixel in pixels] + [1.0], label)
           for pixels, label in bright_rows(COUNT, SIDE, seed=1)]
IN_ORDER = f"regret --data images --no-shuffle --l2 {L2} --out run"

Vector = list[float]


def loss_and_gradient(x: Vector, rows: list[int], classes: int) -> tuple[float, Vector]:
    """The mean loss of these rows, with a softmax over the first `classes` alone."""
    weights = [0 if i % FEATURES == FEATURES - 1 else value for i, value in enumerate(x)]
    loss = L2 * sum(w * w for w in weights)
    gradient = [2 * L2 * w for w in weights]
    for row in rows:
        inputs, label = SAMPLES[row % COUNT]
        odds = [math.exp(sum(a * w for a, w in zip(inputs, x[k * FEATURES:])))
                for k in range(classes)]
        loss -= math.log(odds[label] / sum(odds)) / len(rows)
        for k in range(classes):
            for i, a in enumerate(inputs):
                gradient[k * FEATURES + i] += (odds[k] / sum(odds) - (k == label)) * a / len(rows)
    return loss, gradient


def least_mean_loss(samples: int) -> float:
    """By the heavy-ball method. The labels come as 0, 1, 2, 0, ..."""
    x = velocity = [0.0] * (CLASSES * FEATURES)
    for _ in range(400):
        loss, gradient = loss_and_gradient(x, list(range(samples)), min(samples, CLASSES))
        velocity = [0.8 * v - 0.5 * g for v, g in zip(velocity, gradient)]
        x = [value + v for value, v in zip(x, velocity)]
    return loss


def total_losses(step: Callable[[int, float, float], float], rounds: int, batch: int) -> Vector:
    """After each round, for a step that is a function of t, g and the sum of the squares of g."""
    x = v = [0.0] * (CLASSES * FEATURES)
    totals = [0.0]
    for t in range(1, rounds + 1):
        loss, gradient = loss_and_gradient(x, list(range((t - 1) * batch, t * batch)), CLASSES)
        totals.append(totals[-1] + loss)
        v = [old + g * g for old, g in zip(v, gradient)]
        x = [value - step(t, g, squares) for value, g, squares in zip(x, gradient, v)]
    return totals


class Regret(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_images(count=COUNT, side=SIDE)

    def test_the_regret_is_that_of_plain_loops(self) -> None:
        steps: dict[str, Callable[[int, float, float], float]] = {
            "sgd:0.5": lambda t, g, v: 0.5 / t * g,
            "sgd:0.5,rate_decay=0.25": lambda t, g, v: 0.5 / t**0.25 * g,
            "adam:0.1,beta1=0,beta2=0": lambda t, g, v: 0.1 / t**0.5 * g / (abs(g) + 1e-8),
            "sc-adagrad:1": lambda t, g, v: g / (v + math.exp(-0.1 * v)),
            "sc-adagrad:1,0,0.3": lambda t, g, v: g / (v + 0.3),
            "sc-adagrad:xi2=2,lr=1": lambda t, g, v: g / (v + 2 * math.exp(-0.1 * v))}
        # The first has prefixes that lack classes, and the second has rounds that span two passes.
        for batch, length, horizons in [(1, "--epochs 2", [1, 3, 6, 12, 24]),
                                        (1, "--rounds 2", [1, 2]), (5, "--rounds 6", [1, 3, 6])]:
            out = f"run-{horizons[-1]}"
            self.call(f"{IN_ORDER}-{horizons[-1]} --batch-size {batch} {length} "
                      f"--optimizers {' '.join(steps)}")
            best = {t: t * least_mean_loss(t * batch) for t in horizons}
            for name, step in steps.items():
                rows = [row for row in self.rows(f"{out}/regret.csv") if row["optimizer"] == name]
                self.assertEqual([int(row["rounds"]) for row in rows], horizons)
                totals = total_losses(step, horizons[-1], batch)
                for t, row in zip(horizons, rows):
                    self.assertAlmostEqual(float(row["regret"]), totals[t] - best[t], delta=1e-7,
                                           msg=f"{name}, T = {t}")
                    self.assertLess(float(row["best_gradient_norm"]), 1e-6)

    def test_by_default_the_papers_rules_take_their_best_of_its_rates(self) -> None:
        text = self.call("regret --data images --epochs 5 --seeds 3 --out run").stdout
        last = [row for row in self.rows("run/regret.csv") if row["rounds"] == "60"]
        curves = Page(self.folder / "run/report.html").curves("Regret")
        self.assertEqual(list(curves), ["sgd", "adam", "adagrad", "rmsprop", "rmsprop-variant",
                                        "sc-adagrad", "sc-rmsprop"])
        for name, curve in curves.items():
            rows = [row for row in last if row["optimizer"] == name]
            regrets = {lr: [float(row["regret"]) for row in rows if float(row["lr"]) == lr]
                       for lr in (1, 0.1, 0.01, 0.001, 0.0001)}
            mean, lr = min((statistics.mean(values), lr) for lr, values in regrets.items())
            self.assertEqual(len(set(regrets[lr])), 3)
            self.assertEqual([float(row["lr"]) for row in rows if row["chosen"] == "1"], [lr] * 3)
            self.assertAlmostEqual(curve[-1], mean)
            line = next(line for line in text.splitlines() if line.startswith(name + " "))
            self.assertIn(f"{mean:.1f}", line)
            self.assertEqual("try higher rates" in line, lr == 1)

    def test_the_thread_count_changes_no_bit(self) -> None:
        self.make_images("large", count=300, side=24)
        for threads in (1, 3):
            self.call(f"regret --data large --batch-size 20 --threads {threads} --out {threads}")
        self.assertEqual(self.files("1"), self.files("3"))

    def test_a_diverged_run_is_marked_and_never_chosen(self) -> None:
        text = self.call(f"{IN_ORDER} --epochs 9 --lr-grid 1e9,0.1 "
                         "--optimizers sgd:rate_decay=0 sgd:1e30").stdout
        self.assertRegex(text, r"try lower rates; diverged at lr 1e\+09\nsgd:1e30 +- .*diverged")
        last = [(row["status"], row["chosen"], row["regret"] != "")
                for row in self.rows("run/regret.csv") if row["rounds"] == "108"]
        self.assertEqual(last, [("ok", "1", True)] + [("diverged", "0", False)] * 2)

    def test_it_takes_a_table_and_a_rule_of_the_users(self) -> None:
        (self.folder / "t.csv").write_text(
            "a,kind\n" + "".join(f"{i * 0.37 % 1},{'xy'[i * 0.37 % 1 > 0.5]}\n" for i in range(99)))
        self.call("regret --data t.csv --optimizers adabelief lpsgd --epochs 4 --out run",
                  program=os.environ["GRADUS_EXAMPLE_custom_rule"])
        last = {row["optimizer"]: row for row in self.rows("run/regret.csv")
                if row["chosen"] == "1"}
        self.assertEqual(list(last), ["adabelief", "lpsgd"])
        self.assertIn("epochs=4", last["lpsgd"]["options"])
        for row in last.values():
            self.assertLess(float(row["total_loss"]), 0.5 * math.log(2) * int(row["rounds"]))

    def test_mistakes_are_refused(self) -> None:
        for arguments, cause in [("--optimizers absent.rule", "'absent.rule'"),
                                 ("--optimizers adam adam", "listed twice"),
                                 ("--lr-grid 1,1", "listed twice"),
                                 ("--optimizers sgd:rate_decay=2", "rate_decay must be"),
                                 ("--optimizers sc-adagrad:1,1,1,1,1", "sc-adagrad"),
                                 ("--l2 0", "--l2 must be"),
                                 ("--rounds 3 --epochs 2", "excludes"),
                                 ("--seeds 2 --no-shuffle", "need shuffling")]:
            with self.subTest(arguments):
                self.refused(f"regret --data images {arguments}", WRONG_CALL, cause)
        (self.folder / "t.csv").write_text(
            "a,b\n" + "".join(f"{i * 0.37 % 1},{i * 0.61 % 1}\n" for i in range(99)))
        self.refused("regret --data t.csv", FAILURE, "needs classes")
        self.refused("regret --data images --batch-size 13", FAILURE, "12 training rows")
        self.refused("regret --data images --epochs 1000000000", FAILURE, "at most")
        self.assertFalse((self.folder / "runs").exists())

    def test_it_overwrites_nothing(self) -> None:
        self.call(IN_ORDER)
        before = self.files("run")
        self.assertEqual(set(before), {"regret.csv", "report.html"})
        self.refused(IN_ORDER + " --seed 1", FAILURE, "already holds")
        self.refused("bounds --out run", FAILURE, "already holds")
        self.refused("train --data spirals --out run --resume", FAILURE, "already holds regret.csv")
        self.assertEqual(self.files("run"), before)

    def test_ctrl_c_stops_it(self) -> None:
        with self.started(IN_ORDER + " --rounds 1000000000") as process:
            read_until(process.stderr, "order: ")
            process.send_signal(signal.SIGINT)
            self.assertIn("stopped with 0 of 35 runs done", read_rest(process.stderr))
            self.assertEqual(process.wait(), STOPPED)


class Bounds(ProgramTest):
    def test_each_bound_is_drawn_beside_its_regret(self) -> None:
        self.assertEqual(self.call("bounds --rounds 100 --out run").stdout.count(" yes "), 5)
        chart = Page(self.folder / "run/report.html").sections("charts")[0]["charts"][0]
        expected = [(label, [float(row[column]) for row in self.rows("run/bounds.csv")
                             if f"{row['optimizer']}, {row['theorem']}" == label])
                    for label in ("adagrad, Theorem 2.1", "rmsprop-variant, Theorem 4.1",
                                  "sc-adagrad, Theorem 3.1", "sc-adagrad, Corollary 3.1",
                                  "sc-rmsprop, Theorem 4.2")
                    for column in ("regret", "bound")]
        self.assertEqual([(curve["label"], curve["y"]) for curve in chart["curves"]], expected)
        self.assertEqual(chart["curves"][0]["x"], [1, 3, 6, 12, 25, 50, 100])


if __name__ == "__main__":
    unittest.main()
