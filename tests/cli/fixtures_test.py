"""Files that an earlier gradus wrote, which every later one must open. Never write them anew.

The predictions beside them are PyTorch's or NumPy's, in f64, from each file's weights and metadata.
Those for the JPEGs, and the metrics, are what the gradus that wrote the files gave.
"""

import csv
import shutil
import unittest
from pathlib import Path

from harness import FAILURE, ProgramTest, Weights

FIXTURES = Path(__file__).parents[1] / "fixtures"
INSTRUCTION_SETS = ("baseline", "avx2", "avx512")

# plants-checkpoint is step 12 of this run, and plants-model is its end.
TRAIN = ("train --data plants.csv --target kind --optimizer adam:lr=0.02 --epochs 6 --batch-size 8 "
         "--schedule cosine:warmup=1 --seed 3 "
         "--model 'linear:8,bias=0 batchnorm relu dropout:0.25 linear'")

# orders-checkpoint is step 3 of these.
ORDERS_1 = "train --data orders.csv --optimizer sgd:lr=0.1 --epochs 6 --validation 0.1 --normalize"
ORDERS_2 = ("train --data orders.csv --model 'linear:4 relu linear' --inputs fine "
            "--missing unknown --optimizer adam:lr=0.02 --epochs 6 --validation 0.1")


class Fixtures(ProgramTest):
    def assert_rows_agree(self, rows: list[dict[str, str]], path: str) -> None:
        for row, recorded in zip(rows, self.rows(path), strict=True):
            for column in recorded.keys() - {"seconds"}:
                if row[column] != recorded[column]:
                    self.assertAlmostEqual(float(row[column]), float(recorded[column]), delta=1e-5)

    def assert_predicts(self, name: str, data: str, predictions: str) -> None:
        for isa in INSTRUCTION_SETS:
            output = self.call(f"predict --weights {name}-model.safetensors --data {data}",
                               GRADUS_ISA=isa).stdout
            self.assert_rows_agree(list(csv.DictReader(output.splitlines())), predictions)

    def resume_orders(self, command: str) -> str:
        """In two goes, since the checkpoint that the first leaves must still be of that run."""
        (self.folder / "run").mkdir()
        shutil.copy(self.folder / "orders-checkpoint.safetensors",
                    self.folder / "run/checkpoint.safetensors")
        progress = self.call(f"{command} --resume --out run --max-steps 4").stderr
        self.assertNotIn("epoch 1:", progress)
        self.call(f"{command} --resume --out run")
        self.assert_rows_agree(self.rows("run/metrics.csv"), "orders-metrics.csv")
        return progress


class Format2(Fixtures):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(FIXTURES / "format-2", self.folder, dirs_exist_ok=True)

    def test_the_model_predicts_what_it_did(self) -> None:
        self.assert_predicts("orders", "new-orders.csv", "orders-predictions.csv")

    def test_the_run_goes_on_as_it_did(self) -> None:
        self.resume_orders(ORDERS_2)
        self.assertEqual(self.weights("run").metadata["gradus.format"], "2")


class Format1(Fixtures):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(FIXTURES / "format-1", self.folder, dirs_exist_ok=True)

    def test_the_models_predict_what_they_did(self) -> None:
        self.assert_predicts("plants", "plants.csv", "plants-predictions.csv")
        self.assert_predicts("images", "images.npy", "images-predictions.csv")
        self.assert_predicts("images", "photos", "photos-predictions.csv")

    def test_a_run_goes_on_with_its_own_model_inputs_and_split_and_says_that_this_is_faulty(
            self) -> None:
        self.assertIn("it also keeps its split, which is faulty", self.resume_orders(ORDERS_1))
        self.call("train --data orders.csv --init run/model.safetensors --epochs 1")

    def test_it_goes_on_even_if_a_new_run_would_refuse_a_column_that_it_left_out(self) -> None:
        table = self.folder / "orders.csv"
        table.write_text(table.read_text("utf-8").replace("01/01/2024", "00/00/0000"), "utf-8")
        self.refused(ORDERS_1, FAILURE, "is not a date")
        self.resume_orders(ORDERS_1)

    def test_scores_from_a_model_with_no_record_of_its_rows_are_marked(self) -> None:
        further = "--data plants.csv --init plants-model.safetensors --epochs 1"
        for command in ("train", "compare --optimizers sgd"):
            self.assertIn("Caution: the starting weights do not say which rows",
                          self.call(f"{command} {further}").stdout)

    def test_the_checkpoint_ends_where_its_unbroken_run_did(self) -> None:
        expected = Weights(self.folder / "plants-model.safetensors")
        for isa in INSTRUCTION_SETS:
            (self.folder / isa).mkdir()
            shutil.copy(self.folder / "plants-checkpoint.safetensors",
                        self.folder / isa / "checkpoint.safetensors")
            progress = self.call(f"{TRAIN} --resume --out {isa}", GRADUS_ISA=isa).stderr
            self.assertNotIn("epoch 2:", progress)
            self.assertIn("epoch 3:", progress)
            self.assertEqual(self.column(f"{isa}/metrics.csv", "epoch"), [1, 2, 3, 4, 5, 6])
            ended = self.weights(isa)
            self.assertEqual(ended.entries.keys(), expected.entries.keys())
            for key in expected.entries.keys() - {"1.num_batches_tracked"}:
                for value, recorded in zip(ended.floats(key), expected.floats(key), strict=True):
                    self.assertAlmostEqual(value, recorded, delta=1e-5, msg=key)


if __name__ == "__main__":
    unittest.main()
