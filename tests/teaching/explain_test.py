"""What gradus explain points out, and gradus check."""

import json
import math
import os
import unittest
from typing import Any

from harness import FAILURE, WRONG_CALL, ProgramTest


class Explain(ProgramTest):
    def explained(self, arguments: str) -> Any:
        return json.loads(self.call(f"explain {arguments} --json").stdout)

    def notes(self, arguments: str) -> str:
        return "\n".join(self.explained(arguments)["steps"][-1]["notes"])

    def test_the_effective_rate_is_the_step_over_the_gradient(self) -> None:
        steps = self.explained("adagrad:lr=2,eps=0 --gradients 3,-4,0")["steps"]
        self.assertAlmostEqual(steps[0]["effective_rate"], 2 / 3)
        self.assertAlmostEqual(steps[1]["effective_rate"], 2 / 5)
        self.assertIsNone(steps[2]["effective_rate"])
        self.assertEqual(steps[2]["state"], {"v": 25})

    def test_decoupled_decay_is_part_of_the_step(self) -> None:
        step = self.explained("signsgd:lr=0.1,weight_decay=0.5 --theta 2 --gradients 4")["steps"][0]
        self.assertAlmostEqual(step["change"], -0.1 * 0.5 * 2 - 0.1)

    def test_it_says_when_epsilon_dominates(self) -> None:
        for arguments, note in {
            "adam --gradients 1e-8": "eps dominates the denominator of x: it is 50%",
            "adamax --gradients 2.5e-9": "eps dominates the denominator of x: it is 80%",
            "adadelta --gradients 1e-5": "eps dominates the denominator of d: it is 100%",
            "lpsgd --gradients 1e-9": "eps dominates the denominator of x: it is 91%",
            "sc-adagrad:xi1=0,xi2=3 --gradients 1":
                "delta dominates the denominator of x: it is 75%",
        }.items():
            self.assertIn(note, self.notes(arguments))
        for arguments in ("adam --gradients 2e-8", "adamax --gradients 1,0", "adadelta",
                          "sc-adagrad --gradients 1", "lpsgd:p_max=2 --theta 0 --gradients 1e-9"):
            self.assertEqual(self.notes(arguments), "", arguments)

    def test_it_says_when_a_step_vanishes_in_f32(self) -> None:
        half_a_gap = 2.0**-24  # between 1.5 and its neighbours in f32
        for gradient, vanishes in ((0.9 * half_a_gap, True), (1.1 * half_a_gap, False),
                                   (1e-30, True), (0, False)):
            notes = self.notes(f"sgd:lr=1 --theta 1.5 --gradients {gradient}")
            self.assertEqual("vanishes in f32" in notes, vanishes, gradient)

    def test_two_rules_part_at_the_first_step_that_differs(self) -> None:
        waves = ",".join(str(math.sin(t)) for t in range(1, 300))
        for arguments, step in {
            "adam:weight_decay=0.1 adamw:weight_decay=0.1": 1,
            "adam:weight_decay=0.1 adamw:weight_decay=0.1 --theta 0": 2,
            "sgd sgd:momentum=0.5": 2,
            "sgd:0.01 sgd:0.02 --theta 1e9": 1,
            f"sc-rmsprop:gamma=1 sc-adagrad --gradients {waves}": None,
            f"rmsprop-variant:gamma=1 adagrad --theta 1e6 --gradients {waves}": None,
        }.items():
            self.assertEqual(self.explained(arguments)["parts_at"], step, arguments[:60])

    def test_the_text_sets_them_side_by_side_and_marks_that_step(self) -> None:
        text = self.call("explain sgd sgd:momentum=0.5").stdout
        self.assertRegex(text, r"(?s)t = 2, [^\n]*\|  t = 2, .*>>> the rules part here\n\nt = 3")
        self.assertEqual(text.count(">>>"), 1)


class Check(ProgramTest):
    def test_it_names_the_first_step_and_slot_that_differ(self) -> None:
        for arguments, verdict in {
            "adam:beta2=0.99 adam": "step 1, in the slot v:",
            "adam:lr=0.002 adam": "step 1, in x:",
            "sgd:momentum=0.8 sgd:momentum=0.9": "step 2, in the slot b:",
            "adagrad:eps=1.00001e-8 adagrad": "1e-08, the first difference is at step 1, in x",
            "sc-rmsprop:gamma=1 sc-adagrad": "x agrees at every step all the same",
        }.items():
            self.assertIn(verdict, self.call(f"check {arguments}", FAILURE).stdout)

    def test_equal_rules_pass(self) -> None:
        self.assertIn("in x, m, v,", self.call("check adamw:weight_decay=0 adam").stdout)

    def test_a_users_slot_is_paired_with_the_one_left_over(self) -> None:
        program = os.environ["GRADUS_EXAMPLE_custom_rule"]
        result = self.call("check adabelief adam", FAILURE, program)
        self.assertIn("step 1, in the slot s (v on the right)", result.stdout)

    def test_a_wrong_call_exits_with_2(self) -> None:
        self.refused("check adam", WRONG_CALL, "reference")
        self.refused("check adam absent.rule", WRONG_CALL, "'absent.rule'")


if __name__ == "__main__":
    unittest.main()
