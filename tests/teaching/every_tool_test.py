"""One table takes every optimizer through every tool: those built in, a user's and a text rule."""

import csv
import json
import math
import os
import re
import shutil
import unittest
from pathlib import Path

from harness import FAILURE, Page, ProgramTest

PROGRAM = os.environ["GRADUS_EXAMPLE_custom_rule"]
RULES = Path(__file__).parents[2] / "examples/rules"
OTHERS = ["lamb.rule", "sgd:sam=0.1", "adam:lookahead=2", "adam:ema=0.5", "adam:cautious=1"]
MODEL = "flatten linear:5 tanh linear:4 tanh linear"
RECIPE = f"--data images --model '{MODEL}' --epochs 3 --validation 0"


class EveryTool(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RULES, self.folder, dirs_exist_ok=True)
        self.make_images(count=30, side=4)
        listed = re.findall(r"^  (\S+): ", self.run_tool("list optimizers"), re.M)
        self.assertLessEqual({"sgd", "newton", "adabelief", "my-muon"}, set(listed))
        self.optimizers = listed + OTHERS

    def run_tool(self, arguments, status=0):
        return self.call(arguments, status, PROGRAM, OMP_NUM_THREADS="1").stdout

    def rows(self, path):
        with open(self.folder / path, newline="") as file:
            return list(csv.DictReader(file))

    def test_train_with_its_instruments_resumes_and_agrees_with_compare(self):
        recipe = f"{RECIPE} --batch-size 10"
        self.run_tool(f"compare {recipe} --out all --optimizers {' '.join(self.optimizers)}")
        results = self.rows("all/results.csv")
        self.assertEqual(len(results), len(self.optimizers))
        for i, (optimizer, result) in enumerate(zip(self.optimizers, results)):
            with self.subTest(optimizer):
                train = f"train {recipe} --optimizer {optimizer} --out {i}"
                self.run_tool(f"{train} --max-steps 4 --watch '3.weight[1,2]' --inspect")
                watched = self.rows(f"{i}/watch.csv")
                self.assertEqual([row["step"] for row in watched], ["1", "2", "3", "4"])
                self.assertNotEqual(watched[0]["before"], watched[-1]["stored"])
                for row in watched:
                    self.assertAlmostEqual(float(row["traced"]), float(row["stored"]), delta=1e-5)
                self.assertEqual(len(self.rows(f"{i}/inspector.csv")), 6)
                self.run_tool(f"{train} --resume")
                last = self.rows(f"{i}/metrics.csv")[-1]
                self.assertEqual(last["test_loss"], result["test_loss"])

    def test_explain_and_surface_take_the_same_steps(self):
        for optimizer in self.optimizers:
            with self.subTest(optimizer):
                rule = optimizer + (",lr=0.01" if ":" in optimizer else ":lr=0.01")
                problem = "--function beale --steps 5"
                last = json.loads(self.run_tool(f"explain {rule} {problem} --json"))["steps"][-1]
                self.assertIn("x", [line["name"] for line in last["lines"]])
                self.assertLess(last["loss"], 14.203125)  # as at the start
                self.run_tool(f"surface {problem} --optimizers {rule}")
                racer = Page(self.folder / "surface.html").data["racers"][0]
                _, *point, _ = racer["runs"][racer["chosen"]]["path"][-1]
                self.assertLess(math.dist(point, last["values"]), 1e-5)

    def test_check_tells_a_rule_from_itself_at_another_rate(self):
        for optimizer in self.optimizers:
            with self.subTest(optimizer):
                other = optimizer + (",lr=1e-7" if ":" in optimizer else ":lr=1e-7")
                self.assertIn("agree", self.run_tool(f"check {optimizer} {optimizer}"))
                verdict = self.run_tool(f"check {optimizer} {other}", FAILURE)
                self.assertIn("first difference", verdict)

    def test_check_sees_rare_steps_and_says_what_it_left_out(self):
        self.assertIn("at step 11", self.run_tool("check sophia sophia:every=20", FAILURE))
        self.assertIn("more state", self.run_tool("check adam:ema=0.9 adam"))

    def test_regret(self):
        self.run_tool("regret --data images --batch-size 10 --rounds 12 --lr-grid 0.01 "
                      f"--out regret --optimizers {' '.join(self.optimizers)}")
        last = {row["optimizer"]: row for row in self.rows("regret/regret.csv")}
        self.assertEqual(list(last), self.optimizers)
        for optimizer, row in last.items():
            at_the_origin = 12 * math.log(3)
            self.assertLess(float(row["total_loss"]), at_the_origin, optimizer)

    def test_rules_of_ones_own_equal_the_built_in_ones(self):
        for pair in ["my-muon muon:nesterov=0,weight_decay=0", "adam.rule adam", "lamb.rule lamb"]:
            self.assertIn("agree", self.run_tool(f"check {pair}"))
        self.assertIn("shape [2, 3]", self.run_tool("check my-muon muon", FAILURE))

    def test_muon_shows_its_singular_values_nearing_1(self):
        lines = json.loads(self.run_tool("explain muon --json"))["steps"][0]["lines"]
        first, *_, last = sigmas = [line["elements"] for line in lines if line["name"] == "sigma"]
        self.assertEqual(len(sigmas), 6)
        self.assertLess(min(first), 0.1)
        self.assertTrue(all(0.65 < sigma < 1.25 for sigma in last))
        self.run_tool("explain muon --plot muon.html")
        curves = Page(self.folder / "muon.html").curves("sigma, within the last step")
        self.assertEqual([len(curve) for curve in curves.values()], [6, 6])

    def test_prodigy_shows_its_estimate_growing(self):
        table = self.run_tool("explain prodigy").split("\n\n")[-1].splitlines()
        self.assertEqual(table[0].split()[:5], ["t", "x", "y", "loss", "d"])
        self.assertGreater(float(table[-1].split()[4]), 10 * float(table[2].split()[4]))

    def test_compare_gives_full_batches_where_noise_misleads(self):
        recipe = "--data spirals --model mlp --epochs 2 --validation 0.1"
        output = self.run_tool(f"compare {recipe} --optimizers adam rprop --out two")
        self.assertIn("Noise misleads rprop,", output)
        self.run_tool(f"train {recipe} --optimizer rprop --out one")
        self.assertEqual(self.rows("two/results.csv")[1]["test_loss"],
                         self.rows("one/metrics.csv")[-1]["test_loss"])

    def test_a_run_does_not_resume_with_changed_lines(self):
        train = f"train {RECIPE} --optimizer signum.rule --out run"
        self.run_tool(f"{train} --max-steps 1")
        with open(self.folder / "signum.rule", "a") as file:
            file.write("x = 0.5 * x\n")
        self.refused(f"{train} --resume", FAILURE, "checksum")


if __name__ == "__main__":
    unittest.main()
