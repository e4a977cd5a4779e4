"""gradus compare: its grids, its verdicts, and going on after a kill."""

import math
import random
import statistics
import unittest

from harness import FAILURE, WRONG_CALL, Page, ProgramTest, read_until, table_row

RECIPE = "--data spirals --model 'linear:16 tanh linear' --epochs 2"
COMPARE = f"compare {RECIPE} --out out"
RESULTS = "out/results.csv"

# Of Student's t at 95%, by degrees of freedom, from a printed table.
STUDENT = {1: 12.706, 2: 4.303, 60: 2.000}


class Grids(ProgramTest):
    def test_any_option_is_tuned_where_a_rule_has_it_and_leaves_it_open(self):
        summary = self.call(f"{COMPARE} --optimizers lpsgd lpsgd:0.02,4 sgd --lr-grid 0.1,0.01 "
                            "--grid p_max=8,3,8").stdout
        rows = self.rows(RESULTS)
        self.assertEqual([(row["lr"], row["p_max"]) for row in rows],
                         [("0.01", "3"), ("0.01", "8"), ("0.1", "3"), ("0.1", "8"), ("0.02", ""),
                          ("0.01", ""), ("0.1", "")])
        self.assertIn("lr=0.1,p_max=8,", rows[3]["options"])
        scores = self.column(RESULTS, "validation_accuracy")[:4]
        best = rows[scores.index(max(scores))]
        self.assertEqual(table_row(summary, "lpsgd")[1:3], [best["lr"], best["p_max"]])
        page = Page(self.folder / "out/report.html")
        self.assertEqual(page.curves("Sensitivity to p_max"),
                         {"lpsgd": [max(scores[0::2]), max(scores[1::2])]})
        self.assertEqual(page.curves("Sensitivity to lr")["lpsgd"],
                         [max(scores[:2]), max(scores[2:])])

    def test_the_test_rows_choose_nothing(self):
        """Their labels are the opposite, so the rate that learns is the worst on them."""
        rng = random.Random(1)
        for name, flipped in (("train", False), ("test", True)):
            values = [rng.uniform(-1, 1) for _ in range(300)]
            (self.folder / f"{name}.csv").write_text(
                "x,y\n" + "".join(f"{x},{'ab'[(x > 0) != flipped]}\n" for x in values))
        summary = self.call("compare --data train.csv --test test.csv --out out --epochs 20 "
                            "--optimizers adam --lr-grid 1e-9,0.01").stdout
        idle, learning = self.column(RESULTS, "test_accuracy")
        self.assertGreater(idle, learning)
        self.assertEqual(table_row(summary, "adam")[1], "0.01")

    def test_a_choice_at_the_edge_is_pointed_out_if_the_grid_could_be_wider(self):
        def remarks(out, arguments):
            summary = self.call(f"compare {RECIPE} --out {out} --optimizers {arguments}").stdout
            return [line for line in summary.splitlines() if "edge" in line]

        self.assertEqual(remarks("high", "adam --lr-grid 1e-6,0.03"), [
            "The best lr for adam, 0.03, is at the grid's edge; a higher one may do better."])
        self.assertRegex(remarks("low", "sgd --lr-grid 0.5,1e38")[0], "0.5, .* a lower one")
        self.assertEqual(remarks("inside", "sgd --lr-grid 1e-6,0.5,1e38"), [])
        self.assertEqual(remarks("bound", "adam:0.03 --grid weight_decay=0,100"), [])

    def test_a_grid_may_give_what_another_option_needs(self):
        self.call(f"{COMPARE} --optimizers sgd:nesterov=1 --grid momentum=0.5,0.9")
        self.assertEqual(self.column(RESULTS, "momentum"), [0.5, 0.9])

    def test_a_grid_that_leaves_no_choice_is_not_called_tuning(self):
        summary = self.call(f"{COMPARE} --optimizers sgd:0.1 adam --lr-grid 0.01").stdout
        self.assertIn("no ranking; the grid left no optimizer a choice", summary)

    def test_state_memory_is_that_of_the_rule_s_arrays(self):
        summary = self.call(f"{COMPARE} --optimizers sgd adagrad adam").stdout
        weight_bytes = 4 * ((2 + 1) * 16 + (16 + 1) * 3)
        self.assertEqual(self.column(RESULTS, "state_bytes"), [0, weight_bytes, 2 * weight_bytes])
        self.assertEqual(table_row(summary, "adam")[-3:], ["0.8", "kB", "ok"])

    def test_init_branches_every_rule_from_the_same_weights(self):
        self.call(f"train {RECIPE} --optimizer adam:0.1 --out start")
        self.call("compare --data spirals --epochs 1 --init start/model.safetensors --out out "
                  "--optimizers sgd:lr=0 lion:lr=0 adam --seeds 2")
        *still, moved, _ = self.column(RESULTS, "test_loss")
        self.assertEqual(still, 4 * self.column("start/metrics.csv", "test_loss")[-1:])
        self.assertNotEqual(moved, still[0])

    def test_a_wrong_grid_is_refused_before_any_data_is_read(self):
        many = ",".join(map(str, range(1, 400)))
        for arguments, cause in {
            "--grid pmax=2,6": "the nearest is 'p_max'",
            "--grid p_max=1,6": "p_max",
            "--grid p_max": "as in p_max=2,6,10",
            "--grid p_max=2,six": "six",
            "--optimizers adam --grid p_max=2": "unknown option",
            f"--lr-grid {many} --grid eps={many}": "more than 100000 runs",
            "--resume": "--out",
        }.items():
            with self.subTest(arguments[:40]):
                self.refused(f"compare --data absent {arguments}", WRONG_CALL, cause)


class Verdicts(ProgramTest):
    TABLES = "--data train.csv --test test.csv --model softmax --epochs 8 --validation 0"

    def write_tables(self, target):
        """Returns the targets of the 61 test rows."""
        rng = random.Random(2)
        for name, count in (("train", 200), ("test", 61)):
            points = [(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(count)]
            rows = [(u, v, target(u + v + rng.gauss(0, 0.5))) for u, v in points]
            (self.folder / f"{name}.csv").write_text(
                "u,v,y\n" + "".join(f"{u},{v},{y}\n" for u, v, y in rows))
        return [y for _, _, y in rows]

    def predictions(self, optimizer, seed):
        run = f"{optimizer}-{seed}"
        self.call(f"train {self.TABLES} --optimizer {optimizer} --seed {seed} --out {run}")
        output = self.call(f"predict --weights {run}/model.safetensors --data test.csv").stdout
        header, *rows = (line.split(",") for line in output.splitlines())
        return [row[header.index("prediction")] for row in rows]

    def verdict(self, optimizers, seeds):
        """The second optimizer's difference from the first, its margin, and the words."""
        summary = self.call(f"compare {self.TABLES} --seeds {seeds} --out out-{seeds} "
                            f"--optimizers {' '.join(optimizers)}").stdout
        _, value, margin, *words = table_row(summary.split("Against")[1], optimizers[1])
        return float(value), float(margin), " ".join(words)

    def test_the_margin_joins_two_paired_intervals(self):
        labels = self.write_tables(lambda sum_: "ab"[sum_ > 0])
        optimizers = ["adam:0.1", "sgd:0.01"]
        hits = [[[guess == label for guess, label in zip(self.predictions(name, seed), labels)]
                 for seed in range(3)] for name in optimizers]
        gaps = [[second - first for first, second in zip(*pair)] for pair in zip(*hits)]

        def reach(values):
            count = len(values)
            return count > 1 and STUDENT[count - 1] * statistics.stdev(values) / math.sqrt(count)

        words = set()
        for seeds in (1, 2, 3):
            by_seed = [statistics.mean(row) for row in gaps[:seeds]]
            by_row = [statistics.mean(column) for column in zip(*gaps[:seeds])]
            gap, expected = statistics.mean(by_seed), math.hypot(reach(by_seed), reach(by_row))
            value, margin, verdict = self.verdict(optimizers, seeds)
            self.assertAlmostEqual(value, gap, delta=1e-4)
            self.assertAlmostEqual(margin, expected, delta=1e-4 + 2e-4 * expected)
            beyond = "worse" if seeds > 1 else "needs more seeds"
            self.assertEqual(verdict, beyond if -gap > expected else "within the noise")
            words.add(verdict)
        self.assertGreater(len(words), 1)

    def test_the_margin_does_not_follow_the_order_of_the_test_rows(self):
        """The classes take turns, and one model is right on exactly the rows of one of them."""
        rows = "u,y\n" + 1000 * "1,a\n-1,b\n"
        for name in ("train", "test"):
            (self.folder / f"{name}.csv").write_text(rows)
        self.call("train --data train.csv --test test.csv --model softmax --epochs 1 --max-steps 0 "
                  "--out blind")
        self.weights("blind").write_zeros(self.folder / "zeros.safetensors")
        self.TABLES += " --init zeros.safetensors"
        value, margin, _ = self.verdict(["sgd:0", "sgd:1"], 1)
        self.assertEqual(value, 0.5)
        self.assertAlmostEqual(margin, 1.96 * 0.5 / math.sqrt(2000), delta=0.005)

    def test_in_regression_less_is_better(self):
        targets = self.write_tables(lambda sum_: 10 * sum_)
        optimizers = ["sgd:0.001", "sgd:0.2"]
        squares = [[(float(guess) - y) ** 2 for guess, y in zip(self.predictions(name, 0), targets)]
                   for name in optimizers]
        first, second = (math.sqrt(statistics.mean(errors)) for errors in squares)
        by_row = [b / (2 * second) - a / (2 * first) for a, b in zip(*squares)]  # the delta method
        value, margin, verdict = self.verdict(optimizers, 1)
        self.assertAlmostEqual(value, second - first, delta=1e-3)
        self.assertAlmostEqual(margin, STUDENT[60] * statistics.stdev(by_row) / math.sqrt(61),
                               delta=2e-3)
        self.assertEqual(verdict, "needs more seeds")
        self.assertEqual(self.verdict(optimizers, 8)[2], "better")

    def test_one_seed_ranks_no_rule(self):
        summary = self.call("compare --data spirals").stdout
        self.assertNotRegex(summary, "worse|better")
        self.assertIn("needs more seeds", summary)

    def test_a_loss_at_a_default_rate_is_not_put_down_to_the_rule(self):
        self.write_tables(lambda sum_: 10 * sum_)
        self.assertEqual(self.verdict(["sgd:0.2", "adam"], 8)[2], "worse at untuned rates")
        self.assertEqual(self.verdict(["adam", "sgd:0.2"], 9)[2], "better at untuned rates")

    def test_a_verdict_allows_for_the_number_of_rules(self):
        self.write_tables(lambda sum_: 10 * sum_)
        pair = ["sgd:0.2", "sgd:0.001"]
        value, margin, verdict = self.verdict(pair, 4)
        self.assertEqual(verdict, "worse")
        (self.folder / "out-4").rename(self.folder / "pair")
        # Among 20 differences, t for 3 degrees of freedom grows from 3.182 to 9.465.
        others = [f"lion:{rate}e-9" for rate in range(1, 20)]
        self.assertEqual(self.verdict(pair + others, 4), (value, margin, "probably worse"))


class GoingOn(ProgramTest):
    def records(self):
        """When each finished run's file was written."""
        return {path.name: path.stat().st_mtime_ns
                for path in (self.folder / "out/finished").glob("*.safetensors")}

    def test_a_killed_sweep_repeats_no_finished_run(self):
        sweep = ("compare --data spirals --optimizers sgd lpsgdm --lr-grid 0.01,0.1,1e38 "
                 "--seeds 20")
        with self.started(f"{sweep} --out out") as process:
            read_until(process.stderr, "sgd (")
            process.kill()
        before = self.records()
        self.assertTrue(0 < len(before) < 120)
        progress = self.call(f"{sweep} --out out --threads 1").stderr
        self.assertEqual(progress.count(", seed "), 120 - len(before))
        self.assertLessEqual(before.items(), self.records().items())
        self.call(f"{sweep} --out unbroken")
        self.assertEqual(self.results("out"), self.results("unbroken"))

    def test_resume_widens_a_finished_comparison(self):
        self.call(f"{COMPARE} --optimizers sgd --lr-grid 0.1")
        wider = f"compare {RECIPE} --optimizers adam sgd --lr-grid 0.1,1 --seeds 2"
        self.refused(f"{wider} --out out", FAILURE, "add --resume")
        self.assertEqual(self.call(f"{wider} --out out --resume").stderr.count(", seed "), 7)
        self.call(f"{wider} --out unbroken")
        self.assertEqual(self.results("out"), self.results("unbroken"))

    def test_other_settings_and_damaged_records_are_refused_by_name(self):
        again = f"{COMPARE} --optimizers sgd --resume"
        self.call(again)
        before = self.files("out")
        self.refused(f"{again} --batch-size 7", FAILURE, "batch-size was '128', and is now '7'")
        self.refused(again.replace("--epochs 2", "--epochs 3"), FAILURE, "epochs was '2'")
        self.refused(again.replace("tanh", "relu"), FAILURE, "model was")
        self.refused(again.replace("sgd", "adam"), FAILURE, "leaves out runs that have finished")
        self.assertEqual(self.files("out"), before)
        record = self.folder / "out/finished/1.safetensors"
        record.write_bytes(record.read_bytes()[:-8])
        self.refused(again, FAILURE, "finished/1.safetensors")


if __name__ == "__main__":
    unittest.main()
