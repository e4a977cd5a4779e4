"""gradus explain, gradus list, and the program as a whole."""

import json
import math
import os
import re
import subprocess
import unittest

from harness import FAILURE, GRADUS, WRONG_CALL, ProgramTest


class Explain(ProgramTest):
    def test_json_follows_adams_equations_in_f64(self) -> None:
        result = self.call("explain adam:lr=0.1 --theta -1.5 --gradients -0.5,2,1e-3 --json")
        steps = json.loads(result.stdout)["steps"]
        self.assertEqual([step["t"] for step in steps], [1, 2, 3])
        theta, m, v = -1.5, 0.0, 0.0
        for t, g in enumerate((-0.5, 2, 1e-3), start=1):
            m = 0.9 * m + 0.1 * g
            v = 0.999 * v + 0.001 * g * g
            theta -= 0.1 * m / (1 - 0.9**t) / (math.sqrt(v / (1 - 0.999**t)) + 1e-8)
            self.assertAlmostEqual(steps[t - 1]["theta"], theta, places=13)
        self.assertEqual(result.stderr, "")

    def test_text_shows_symbols_numbers_and_the_value(self) -> None:
        text = self.call("explain sgd:lr=0.5 --theta 3 --gradients 2").stdout
        self.assertRegex(text, r"x = 3, g = 2\n +x += x - lr \* g\n += 3 - 0.5 \* 2\n += 2\n")

    def test_two_rules_start_from_the_same_point(self) -> None:
        both = json.loads(self.call("explain sgd:0.5 signsgd:0.25 --gradients 4 --json").stdout)
        self.assertEqual(both["steps"][0]["theta"], -1)
        self.assertEqual(both["other"]["steps"][0]["theta"], 0.75)

    def test_a_wrong_call_exits_with_2(self) -> None:
        for arguments, cause in {
            "": "optimizer",
            "adam sgd lion": "one rule or two",
            "lbfgs --gradients 1": "needs the loss itself",
            "adam --function beale --theta 2": "its own gradients",
            "muon --shape 9,9": "1 to 64 elements",
            "muon --shape 2,2 --gradients 1,2,3": "each step takes 4 gradients",
            "adam --steps 10001": "1 to 10000 steps",
            "adam --plot notes.txt": ".html",
            "adam:lr=-1": "lr",
            "adam --theta inf": "--theta",
            "adam --gradients 1,x": "'x'",
        }.items():
            with self.subTest(arguments):
                self.refused(f"explain {arguments}", WRONG_CALL, cause)


class Program(ProgramTest):
    def test_list_shows_every_topic_with_defaults_and_ranges(self) -> None:
        everything = self.call("list").stdout
        for topic, line in {
            "optimizers": r"beta1 +0.9 +\[0, 1\)",
            "schedules": "cosine: ",
            "layers": "kernel +required",
            "models": "mlp +flatten linear:256 relu linear:128 relu linear",
            "data": "fashion-mnist",
        }.items():
            part = self.call(f"list {topic}").stdout
            self.assertRegex(part, line)
            self.assertIn(part, everything)
        self.refused("list model", WRONG_CALL, "the nearest is 'models'")

    def test_every_listed_optimizer_and_schedule_trains(self) -> None:
        for option in ("optimizer", "schedule"):
            names = re.findall(r"^  (\S+): ", self.call(f"list {option}s").stdout, re.MULTILINE)
            self.assertGreaterEqual(len(names), 8)
            for name in names:
                self.call(f"train --data spirals --model softmax --max-steps 3 --{option} {name}")

    def test_help_and_version(self) -> None:
        self.assertIn("--batch-size", self.call("train --help").stdout)
        self.assertRegex(self.call("--version").stdout, r"^gradus \d+\.\d+\.\d+\n$")
        self.assertIn("compare", self.call("", WRONG_CALL).stderr)
        self.refused("trian --data spirals", WRONG_CALL, "the nearest is 'train'")

    @unittest.skipUnless(os.path.exists("/dev/full"), "no device that is always full")
    def test_results_that_cannot_be_written_are_a_failure(self) -> None:
        with open("/dev/full", "wb") as full:
            result = subprocess.run([GRADUS, "list"], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, FAILURE)
        self.assertIn(b"standard output", result.stderr)


if __name__ == "__main__":
    unittest.main()
