"""gradus train --watch and --inspect."""

import math
import re
import unittest

from harness import FAILURE, RUN_FILES, WRONG_CALL, ProgramTest

TRAIN = "train --data spirals --model 'linear:8 tanh linear' --epochs 3"


class Watch(ProgramTest):
    def test_it_follows_a_cnns_weight_through_clipping_decay_and_the_schedule(self) -> None:
        self.make_images()
        text = self.call("train --data images --model 'conv:2,3 tanh conv:4,3 flatten linear' "
                         "--optimizer adamw:lr=0.01,weight_decay=0.1 --schedule cosine --epochs 6 "
                         "--clip-value 1e-4 --watch '2.weight[3,1,0,2]' --out run").stdout
        rows = [{key: float(cell) for key, cell in row.items()}
                for row in self.rows("run/watch.csv")]
        self.assertEqual(len(rows), 6)
        x, m, v = rows[0]["before"], 0.0, 0.0
        for t, row in enumerate(rows, start=1):
            g = max(-1e-4, min(row["unclipped_gradient"], 1e-4))
            lr = 0.01 * (1 + math.cos(math.pi * (t - 1) / 6)) / 2
            m = 0.9 * m + 0.1 * g
            v = 0.999 * v + 0.001 * g * g
            x = x * (1 - lr * 0.1) - lr * m / (1 - 0.9**t) / (math.sqrt(v / (1 - 0.999**t)) + 1e-8)
            self.assertAlmostEqual(row["traced"], x, delta=1e-6)
            self.assertAlmostEqual(row["stored"], x, delta=1e-6)
            self.assertAlmostEqual(row["m"], m, delta=1e-10)
        self.assertEqual(self.weights("run").floats("2.weight")[3 * 18 + 9 + 2], rows[-1]["stored"])
        self.assertEqual(re.findall(r", step (\d+):", text), ["1", "2", "3", "6"])
        for line in ("clipping made g", "schedule made lr = 0.01 * ", "(1 - lr * weight_decay)"):
            self.assertIn(line, text)

    def test_every_rules_trace_is_what_training_stores(self) -> None:
        names = re.findall(r"^  (\S+): .*\n(?: {6}.*\n)*? {6}weight_decay ",
                           self.call("list optimizers").stdout, re.MULTILINE)
        self.assertGreaterEqual(len(names), 16)
        for name in names:
            self.call(f"{TRAIN} --optimizer {name}:weight_decay=0.01 --watch '2.weight[1,4]' "
                      f"--out {name}")
            traced, stored = (self.column(f"{name}/watch.csv", key) for key in ("traced", "stored"))
            self.assertGreater(len(set(stored)), 50)
            for in_f64, in_f32 in zip(traced, stored):
                self.assertAlmostEqual(in_f64, in_f32, delta=2e-7, msg=name)

    def test_it_explains_the_steps_asked_for(self) -> None:
        text = self.call(f"{TRAIN} --watch '0.bias[7]' --watch-steps 5,2,9999").stdout
        self.assertEqual(re.findall(r", step (\d+):", text), ["2", "5"])
        self.assertIn("no step 9999", text)

    def test_a_wrong_weight_is_refused_by_name(self) -> None:
        for weight, cause in {
            "0.wieght[0,0]": "the nearest is '0.weight'",
            "0.weight": "must end in a position",
            "0.weight[1]": "each axis of the shape [8, 2]",
            "0.weight[1,2]": "no position in the shape [8, 2]",
            "0.weight[-1,0]": "no position",
            "0.weight[0.5,0]": "no position",
            "0.weight[a,0]": "'a'",
        }.items():
            self.refused(f"{TRAIN} --watch '{weight}'", FAILURE, cause)
        self.refused(f"{TRAIN} --watch-steps 1", WRONG_CALL, "--watch")


class Inspect(ProgramTest):
    def test_looking_changes_nothing(self) -> None:
        for optimizer, watch in (("adam", "--watch '0.bias[0]'"), ("lbfgs:strong_wolfe=1", "")):
            self.call(f"{TRAIN} --optimizer {optimizer} --out plain-{optimizer}")
            self.call(f"{TRAIN} --optimizer {optimizer} --out seen-{optimizer} --inspect {watch}")
            self.assertEqual(set(self.files(f"plain-{optimizer}")), RUN_FILES)
            self.assertEqual(self.weights(f"plain-{optimizer}").data,
                             self.weights(f"seen-{optimizer}").data)

    def test_the_norms_are_those_of_the_weights_on_disk(self) -> None:
        run = f"{TRAIN} --optimizer sgd:lr=0.5"
        self.call(f"{run} --max-steps 0 --out before")
        self.call(f"{run} --max-steps 1 --out after --inspect")
        rows = self.rows("after/inspector.csv")
        self.assertEqual([row["parameter"] for row in rows],
                         ["0.weight", "0.bias", "2.weight", "2.bias"])
        for row in rows:
            old, new = (self.weights(name).floats(row["parameter"]) for name in ("before", "after"))
            moved = math.dist(old, new)
            self.assertAlmostEqual(float(row["gradient_norm"]), moved / 0.5, places=5)
            self.assertAlmostEqual(float(row["update_ratio"]), moved / math.hypot(*old), places=5)
            self.assertEqual(row["p"], "")
        for row in self.rows("after/histograms.csv"):
            self.assertTrue(float(row["low"]) < 0.5 < float(row["high"]), row)

    def test_p_and_rho_follow_the_epochs_and_the_state_is_counted(self) -> None:
        self.call(f"{TRAIN} --optimizer lpsgdm --batch-size 100000 --inspect --inspect-every 1 "
                  "--out run")
        self.assertEqual(self.column("run/inspector.csv", "p")[::4], [6, 4, 2])
        self.assertEqual(self.column("run/inspector.csv", "rho")[::4], [4 / 5, 2 / 3, 0])
        counts = [int(row["count"]) for row in self.rows("run/histograms.csv")
                  if (row["step"], row["parameter"], row["quantity"]) == ("2", "0.weight", "m")]
        self.assertEqual(sum(counts), 16)

    def test_a_resumed_run_keeps_the_earlier_files(self) -> None:
        run = f"{TRAIN} --inspect --watch '0.bias[0]' --out run"
        self.call(f"{run} --max-steps 2")
        self.call(f"{run} --max-steps 4 --resume")
        self.assertEqual(self.column("run/watch.csv", "step"), [1, 2])
        self.assertEqual(self.column("run/watch-from-3.csv", "step"), [3, 4])
        self.assertEqual(self.column("run/inspector-from-3.csv", "step"), [3] * 4)

    def test_a_run_that_diverges_leaves_its_records(self) -> None:
        self.call("train --data spirals --optimizer sgd:lr=1e9 --inspect --out run", FAILURE)
        self.assertEqual(self.column("run/inspector.csv", "step")[0], 1)


if __name__ == "__main__":
    unittest.main()
