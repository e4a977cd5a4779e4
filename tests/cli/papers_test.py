"""The recipes in examples/papers."""

import re
import unittest
from pathlib import Path

from harness import FAILURE, WRONG_CALL, ProgramTest

PAPERS = Path(__file__).parents[2] / "examples/papers"
EXPERIMENTS = {"sc_rules.sh": ["online", "batches", "mlp", "cnn4", "resnet"],
               "lp_rules.sh": ["vgg11", "resnet18", "resnet50", "cifar100", "resnet20", "p-max",
                               "annealing", "no-cosine", "curvature"]}


class Recipes(ProgramTest):
    def recipe(self, name, arguments, status=0):
        return self.call(arguments, status, str(PAPERS / name))

    def test_every_experiment_is_a_right_call_at_both_scales(self):
        """A wrong call would be refused before the data is looked for."""
        for name, experiments in EXPERIMENTS.items():
            usage = self.recipe(name, "nothing data", WRONG_CALL).stderr
            for experiment in experiments:
                self.assertRegex(usage, rf"\n  [\w, ]*{re.escape(experiment)}")
                for scale in ("", "--small"):
                    with self.subTest(f"{name} {scale} {experiment}"):
                        result = self.recipe(name, f"{scale} {experiment} absent", FAILURE)
                        self.assertIn("absent", result.stderr)

    def test_a_dry_run_only_prints(self):
        command = self.recipe("lp_rules.sh", "--dry-run resnet18 absent").stdout
        self.assertRegex(command, "^gradus compare --model resnet18 --epochs 200 .* --data absent ")

    def test_the_user_s_options_replace_the_recipe_s(self):
        self.recipe("sc_rules.sh", "mlp spirals --epochs 1 --lr-grid 0.1 --seeds 1 --out mine")
        self.assertEqual(self.column("mine/results.csv", "lr"), 9 * [0.1])

    def test_the_winners_of_a_search_run_again_with_new_seeds(self):
        self.make_images(count=30, side=12)
        self.recipe("lp_rules.sh", "--small annealing images --out=mine")
        winners = self.rows("mine/winners/results.csv")
        self.assertEqual([row["seed"] for row in winners], 3 * list("12345"))
        self.assertEqual([re.search(r"epochs=(\d+)", row["options"])[1] for row in winners[::5]],
                         ["6", "1", "6"])
        for rule, winner in zip(["p_max=6", "p_max=6,epochs=1", "p_max=2"], winners[::5]):
            search = self.rows(f"mine/search-{rule}/results.csv")
            best = max((row for row in search if row["status"] == "ok"), key=lambda row: (
                float(row["validation_accuracy"]), -float(row["validation_loss"])))
            self.assertEqual(winner["options"], best["options"])

    def test_every_p_meets_the_same_products_of_rate_and_decay(self):
        commands = self.recipe("lp_rules.sh", "--small --dry-run p-max absent").stdout
        grids = re.findall(r"--lr-grid (\S+) --grid weight_decay=(\S+)", commands)
        products = [[round(float(lr) * float(decay), 9)
                     for lr in rates.split(",") for decay in decays.split(",")]
                    for rates, decays in grids]
        self.assertEqual(len(products[0]), 20)
        self.assertEqual(products, 6 * products[:1])


if __name__ == "__main__":
    unittest.main()
