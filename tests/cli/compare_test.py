"""gradus compare: its runs, its table and its files."""

import math
import signal
import statistics
import unittest

from harness import FAILURE, FOREVER, STOPPED, WRONG_CALL, Page, ProgramTest, read_until, table_row

RECIPE = "--data spirals --model 'linear:16 tanh linear' --epochs 2"
COMPARE = f"compare {RECIPE} --out out"
RESULTS = "out/results.csv"


class Compare(ProgramTest):
    def test_the_default_is_nine_rules_and_no_ranking(self) -> None:
        result = self.call("compare --data spirals")
        self.assertEqual(set(self.files("runs/compare-spirals-1")),
                         {"results.csv", "report.html",
                          *(f"finished/{run}.safetensors" for run in range(1, 10))})
        rows = self.rows("runs/compare-spirals-1/results.csv")
        self.assertEqual([row["optimizer"] for row in rows],
                         ["sgd", "adam", "rmsprop", "adagrad", "rmsprop-variant", "sc-adagrad",
                          "sc-rmsprop", "lpsgd", "lpsgdm"])
        for row in rows:
            self.assertEqual((row["status"], row["seed"]), ("ok", "0"))
            self.assertIn(f"{row['optimizer']}:lr={row['lr']}", row["options"])
            self.assertIn(row["options"], result.stdout)
            self.assertIn(f"{float(row['test_accuracy']):.4f}",
                          table_row(result.stdout, row["optimizer"]))
        self.assertRegex(result.stdout, "rates are defaults.*no ranking")
        self.assertTrue(result.stdout.endswith("Report: runs/compare-spirals-1/report.html\n"))

    def test_a_run_is_the_one_that_train_makes(self) -> None:
        options = "--seed 4 --batch-size 64 --schedule cosine --validation 0.2 --normalize"
        self.call(f"{COMPARE} {options} --optimizers lpsgdm --seeds 2")
        self.call(f"train {RECIPE} {options.replace('--seed 4', '--seed 5')} --optimizer lpsgdm "
                  "--out alone")
        self.assertEqual(self.column(RESULTS, "seed"), [4, 5])
        for name in ("train_loss", "validation_accuracy", "test_accuracy"):
            self.assertEqual(self.column(RESULTS, name)[1],
                             self.column("alone/metrics.csv", name)[-1])

    def test_seeds_give_a_mean_and_a_spread(self) -> None:
        summary = self.call(f"{COMPARE} --optimizers adam --seeds 3").stdout
        scores = self.column(RESULTS, "test_accuracy")
        self.assertIn(f"{statistics.mean(scores):.4f} +- {statistics.stdev(scores):.4f}", summary)
        curve = Page(self.folder / "out/report.html").curves("Test accuracy")["adam"]
        self.assertAlmostEqual(curve[-1], statistics.mean(scores), places=12)

    def test_scores_have_four_significant_digits_at_any_scale(self) -> None:
        for scale in (1e-7, 3e-4, 1e-2, 1e7):
            rows = (f"{i % 17},{scale * math.sin(i)}\n" for i in range(100))
            (self.folder / "table.csv").write_text("x,y\n" + "".join(rows))
            summary = self.call("compare --data table.csv --task regression --epochs 1 --seeds 2 "
                                f"--optimizers adam --out at{scale}").stdout
            scores = self.column(f"at{scale}/results.csv", "test_rmse")
            mean, _, spread = table_row(summary, "adam")[2:5]
            self.assertAlmostEqual(float(mean) / statistics.mean(scores), 1, delta=5e-4)
            self.assertAlmostEqual(float(spread) / statistics.stdev(scores), 1, delta=5e-4)

    def test_validation_picks_the_rate_and_a_written_rate_beats_the_grid(self) -> None:
        summary = self.call(f"{COMPARE} --optimizers adam:beta1=0.8 sgd:lr=0.5 lion:0.25 "
                            "--lr-grid 1e-5,0.03,3").stdout
        self.assertEqual(self.column(RESULTS, "lr"), [1e-5, 0.03, 3, 0.5, 0.25])
        best = max(self.rows(RESULTS)[:3], key=lambda row: float(row["validation_accuracy"]))
        self.assertEqual(table_row(summary, "adam:beta1=0.8")[1], best["lr"])
        self.assertNotIn("no ranking", summary)

    def test_a_run_that_diverges_is_marked_and_the_rest_go_on(self) -> None:
        summary = self.call("compare --data spirals --epochs 1 --out out "
                            "--optimizers sgd:lr=1e30 sgd --lr-grid 1e30,0.1").stdout
        rows = self.rows(RESULTS)
        self.assertEqual([row["status"] for row in rows], ["diverged", "ok", "diverged"])
        self.assertEqual(rows[0]["test_accuracy"], "")
        self.assertIn("diverged", table_row(summary, "sgd:lr=1e30"))
        self.assertEqual(table_row(summary, "sgd")[1], "0.1")
        self.assertEqual(list(Page(self.folder / "out/report.html").curves("Training loss")),
                         ["sgd:lr=1e30 (diverged)", "sgd"])

    def test_a_name_stays_one_cell_of_text(self) -> None:
        self.call(f"{COMPARE} --optimizers 'adam:lr=0.01,\neps=1e-6' '\tsgd'")
        self.assertEqual([row["optimizer"] for row in self.rows(RESULTS)],
                         ["adam:lr=0.01,\neps=1e-6", "'\tsgd"])  # no formula to a spreadsheet

    def test_no_earlier_result_is_overwritten(self) -> None:
        self.call(f"{COMPARE} --optimizers sgd")
        self.call(f"train {RECIPE} --out run")
        before = self.files("out"), self.files("run")
        self.refused(COMPARE, FAILURE, "already holds results.csv")
        self.refused(f"compare {RECIPE} --out run", FAILURE, "already holds")
        self.refused(f"train {RECIPE} --out out --resume", FAILURE, "already holds results.csv")
        self.assertEqual((self.files("out"), self.files("run")), before)

    def test_ctrl_c_stops_every_run(self) -> None:
        with self.started(f"compare --data spirals {FOREVER} --out out") as process:
            read_until(process.stderr, "schedule:")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.communicate()[0], "")
        self.assertEqual(process.returncode, STOPPED)
        self.assertFalse((self.folder / "out").exists())

    def test_a_wrong_call_exits_with_2_before_any_data_is_read(self) -> None:
        for arguments, cause in {
            "--optimizers adam rmspop": "the nearest is 'rmsprop'",
            "--optimizers adam adam": "twice",
            "--seeds 0": "--seeds",
            "--lr-grid 0.1,,1": "--lr-grid",
            "--lr-grid 0.1,-1": "but it is -1",
            "--lr-grid 0.1 --validation 0": "validation",
            "--model mpl": "the nearest is 'mlp'",
        }.items():
            with self.subTest(arguments):
                self.refused(f"compare --data absent {arguments}", WRONG_CALL, cause)


if __name__ == "__main__":
    unittest.main()
