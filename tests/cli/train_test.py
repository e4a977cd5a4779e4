"""gradus train: its defaults, its options and its files."""

import json
import math
import os
import pty
import statistics
import struct
import unittest

from harness import (FAILURE, FOREVER, RUN_FILES, WRONG_CALL, Page, ProgramTest, bright_rows,
                     read_until)

SPIRALS = "train --data spirals"
SOFTMAX = "train --data images --model softmax"


class Defaults(ProgramTest):
    def test_data_alone_is_enough(self) -> None:
        result = self.call(SPIRALS)
        for choice in ("model: mlp", "optimizer: adam:lr=0.001", "300 validation",
                       "folder: runs/spirals-1"):
            self.assertIn(choice, result.stderr)
        self.assertEqual(set(self.files("runs/spirals-1")), RUN_FILES)
        self.assertGreater(self.column("runs/spirals-1/metrics.csv", "test_accuracy")[-1], 0.98)

    def test_without_epochs_it_stops_early_and_keeps_the_best_weights(self) -> None:
        command = f"{SPIRALS} --model softmax --optimizer adam:lr=0.1"
        result = self.call(command)
        losses = self.column("runs/spirals-1/metrics.csv", "validation_loss")
        best = 1 + losses.index(min(losses))
        self.assertEqual(len(losses), best + 10)  # ten epochs of 22 steps cover 200
        self.assertIn(f"Kept epoch {best}:", result.stdout)

        self.call(f"{command} --epochs {best} --validation 0.1")
        self.assertEqual(self.weights("runs/spirals-2").data, self.weights("runs/spirals-1").data)

    def test_epochs_trains_on_all_rows_at_a_constant_rate(self) -> None:
        result = self.call(f"{SPIRALS} --epochs 3 --out run")
        self.assertIn("3000 training, 900 test", result.stderr)
        self.assertEqual(list(self.rows("run/metrics.csv")[0]),
                         ["epoch", "train_loss", "test_loss", "test_accuracy", "seconds", "lr"])
        self.assertEqual(self.column("run/metrics.csv", "epoch"), [1, 2, 3])
        self.assertEqual(self.column("run/metrics.csv", "lr"), [0.001] * 3)

    def test_images_get_a_convolutional_model(self) -> None:
        self.make_images()
        self.assertIn("model: cnn", self.call("train --data images --epochs 1").stderr)

    def test_patience_stops_a_run_that_has_epochs(self) -> None:
        self.call(f"{SPIRALS} --epochs 50 --patience 2 --optimizer sgd:lr=0 --out run")
        self.assertEqual(self.column("run/metrics.csv", "epoch"), [1, 2, 3])


class Files(ProgramTest):
    def test_the_scores_are_those_of_the_saved_weights_on_pixels_over_255(self) -> None:
        self.make_images()
        self.call(f"{SOFTMAX} --epochs 2 --label-smoothing 0.2 --out run")
        weight, bias = (self.weights("run").floats(key) for key in ("1.weight", "1.bias"))
        losses, hits = [], []
        for pixels, label in bright_rows(30, 8, seed=2):
            logits = [bias[c] + sum(w * x / 255 for w, x in zip(weight[64 * c:], pixels))
                      for c in range(3)]
            losses.append(math.log(sum(map(math.exp, logits))) - logits[label])
            hits.append(logits[label] == max(logits))
        last = self.rows("run/metrics.csv")[-1]
        self.assertAlmostEqual(float(last["test_loss"]), statistics.mean(losses), places=6)
        self.assertAlmostEqual(float(last["test_accuracy"]), sum(hits) / 30, places=12)

    def test_the_model_file_is_a_state_dict_with_metadata(self) -> None:
        self.make_images()
        self.call(f"{SOFTMAX} --epochs 1 --normalize --out run")
        model = self.weights("run")
        self.assertEqual({key: entry["shape"] for key, entry in model.entries.items()},
                         {"1.weight": [3, 64], "1.bias": [3]})
        self.assertEqual(model.metadata["gradus.format"], "1")
        self.assertEqual(model.metadata["gradus.model"], "flatten linear")
        self.assertEqual(json.loads(model.metadata["gradus.classes"]), ["0", "1", "2"])

        pixels = [x / 255 for image, _ in bright_rows(90, 8, seed=1) for x in image]
        preprocessing = json.loads(model.metadata["gradus.preprocessing"])
        self.assertEqual(preprocessing["sample_shape"], [1, 8, 8])
        self.assertAlmostEqual(preprocessing["mean"][0], statistics.fmean(pixels), places=12)
        self.assertAlmostEqual(preprocessing["deviation"][0], statistics.pstdev(pixels), places=12)

    def test_the_report_needs_no_network_and_shows_the_run(self) -> None:
        self.call(f"{SPIRALS} --epochs 3 --clip-norm 0.5 --out run")
        page = Page(self.folder / "run/report.html")
        self.assertEqual(page.addresses, ["data:,"])
        self.assertEqual(page.curves("Loss")["test"], self.column("run/metrics.csv", "test_loss"))
        self.assertIn("--clip-norm 0.5", json.dumps(page.data))

    def test_a_name_stays_text_in_the_report(self) -> None:
        self.call(f"{SPIRALS} --epochs 1 --out plain")
        name = "<!--<script><img src=x>&amp;\"' é"
        self.make_images(name)
        (self.folder / "link").symlink_to(name)
        self.call("train --data link --epochs 1 --out '</script><b>/*data*/'")
        page = Page(self.folder / "</script><b>/*data*/report.html")
        self.assertEqual(page.tags, Page(self.folder / "plain/report.html").tags)
        self.assertEqual(page.data["title"], "Training on " + name)
        self.assertIn("</script><b>/*data*/", json.dumps(page.data))

    def test_an_earlier_run_is_never_overwritten(self) -> None:
        for name in sorted(RUN_FILES):
            (self.folder / name).mkdir()
            (self.folder / name / name).write_text("earlier")
            self.refused(f"{SPIRALS} --epochs 1 --out {name}", FAILURE, f"already holds {name}")
            self.assertEqual(self.files(name), {name: b"earlier"})

    def test_a_running_run_locks_its_folder(self) -> None:
        with self.started(f"{SPIRALS} {FOREVER} --out run") as first:
            read_until(first.stderr, "epoch 1:")
            self.refused(f"{SPIRALS} {FOREVER} --out run --resume", FAILURE, "another run")
            self.refused("compare --data spirals --out run", FAILURE, "another run")


class Options(ProgramTest):
    def test_a_run_repeats_and_each_option_changes_it(self) -> None:
        self.make_images()
        command = "train --data images --model 'flatten linear:8 batchnorm linear' --epochs 2"
        options = ["--seed 0", "--seed 1", "--batch-size 32", "--batch-size 32 --no-shuffle",
                   "--optimizer lion", "--schedule inverse", "--validation 0.2", "--normalize",
                   "--crop 1", "--flip", "--label-smoothing 0.1", "--micro-batches 2",
                   "--clip-norm 0.01", "--clip-value 0.001"]
        for number, option in enumerate(options):
            self.call(f"{command} {option} --out {number}")
        self.assertEqual(len({self.weights(str(n)).data for n in range(len(options))}),
                         len(options))
        self.assertIn("threads: 1,", self.call(f"{command} --threads 1 --out again").stderr)
        self.assertEqual(self.weights("again").data, self.weights("0").data)

    def test_no_shuffle_takes_the_rows_in_order(self) -> None:
        self.make_images()
        command = f"{SOFTMAX} --epochs 1 --optimizer sgd:lr=1 --batch-size 2 --no-shuffle"
        self.call(f"{command} --max-steps 0 --out before")
        self.call(f"{command} --max-steps 1 --out after")
        weight, bias = (self.weights("before").floats(key) for key in ("1.weight", "1.bias"))
        expected = list(bias)
        for pixels, label in bright_rows(2, 8, seed=1):
            odds = [math.exp(bias[c] + sum(w * x / 255 for w, x in zip(weight[64 * c:], pixels)))
                    for c in range(3)]
            for c in range(3):
                expected[c] -= (odds[c] / sum(odds) - (c == label)) / 2
        for found, wanted in zip(self.weights("after").floats("1.bias"), expected):
            self.assertAlmostEqual(found, wanted, places=6)

    def test_max_steps_writes_the_same_files_and_alters_no_schedule(self) -> None:
        self.call(f"{SPIRALS} --epochs 4 --batch-size 300 --schedule cosine:warmup=1 "
                  "--optimizer adam:lr=0.02 --max-steps 26 --out run")
        self.assertEqual(set(self.files("run")), RUN_FILES)
        rates = self.column("run/metrics.csv", "lr")
        self.assertEqual(len(rates), 3)
        self.assertAlmostEqual(rates[0], 0.02)  # ten steps up
        self.assertAlmostEqual(rates[2], 0.01)  # and fifteen of the thirty down

    def test_a_written_option_beats_one_that_is_filled_in(self) -> None:
        command = f"{SPIRALS} --epochs 2 --optimizer"
        self.assertIn("epochs=2,steps_per_epoch=24", self.call(f"{command} lpsgdm").stderr)
        self.assertIn("epochs=7,steps_per_epoch=24", self.call(f"{command} lpsgdm:epochs=7").stderr)

    def test_init_brings_the_weights_the_model_and_the_preprocessing(self) -> None:
        self.call(f"{SPIRALS} --model 'linear:5 tanh linear' --normalize --epochs 1 --out first")
        self.call(f"{SPIRALS} --init first/model.safetensors --seed 9 --max-steps 0 --out second")
        self.assertEqual(self.files("second")["model.safetensors"],
                         self.files("first")["model.safetensors"])
        self.assertEqual(self.column("second/metrics.csv", "epoch"), [0])
        self.assertEqual(self.column("second/metrics.csv", "test_loss"),
                         self.column("first/metrics.csv", "test_loss"))
        self.refused(f"{SPIRALS} --init first/model.safetensors --model mlp", FAILURE,
                     "'first/model.safetensors' do not match the model\n  missing: 1.bias")
        self.refused(f"{SPIRALS} --init first/checkpoint.safetensors", FAILURE, "--resume")

    def test_init_takes_a_bare_state_dict(self) -> None:
        header = b'{"0.weight":{"dtype":"F16","shape":[3,2],"data_offsets":[0,12]}}'
        (self.folder / "bare").write_bytes(
            struct.pack("<Q", len(header)) + header + struct.pack("<6e", 1, 2, 3, 4, 5, -0.5))
        self.call(f"{SPIRALS} --model linear:bias=0 --init bare --max-steps 0 --out run")
        self.assertEqual(self.weights("run").floats("0.weight"), [1, 2, 3, 4, 5, -0.5])

    def test_the_instruction_set_can_be_capped(self) -> None:
        result = self.call(f"{SPIRALS} --epochs 1", GRADUS_ISA="baseline")
        self.assertIn("with baseline", result.stderr)
        result = self.call(SPIRALS, FAILURE, GRADUS_ISA="sse9")
        self.assertRegex(result.stderr, "^gradus: GRADUS_ISA must be .* 'sse9'")


class Messages(ProgramTest):
    def test_results_go_to_standard_output_and_progress_to_standard_error(self) -> None:
        result = self.call(f"{SPIRALS} --epochs 2 --out run")
        self.assertRegex(result.stdout, r"^Kept epoch 2: .*test accuracy 0\.\d{4}\n"
                                        r"Test: accuracy .* on 900 samples; baseline: .*\n"
                                        r"Test by class: .*\n"
                                        r"Weights: run/model.safetensors\n"
                                        r"Report: run/report.html\n$")
        self.assertRegex(result.stderr, r"\nepoch 1: train loss .*\nepoch 2: train loss")
        self.assertNotIn("\033", result.stderr)

    def test_a_terminal_gets_a_bar(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with self.started(f"{SPIRALS} {FOREVER}", stderr=terminal):
            os.close(terminal)
            shown = b""
            while b" left, " not in shown or not shown.endswith((b"\n", b"\033[K")):
                shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"\r\[[#.]{20}\] \d+%, [\d.]+ steps/s, \d+ .* left, epoch \d+")

    def test_a_wrong_call_exits_with_2_before_any_data_is_read(self) -> None:
        for arguments, cause in {
            "--epochs 0": "--epochs must be a whole number in [1, ",
            "--epochs 2.5": "but it is 2.5",
            "--batch-size many": "'many'",
            "--seed -1": "--seed",
            "--threads 0": "--threads",
            "--max-steps -1": "--max-steps",
            "--validation 1": "--validation must be a number in [0, 1)",
            "--validation 0": "needs validation rows",
            "--clip-norm nan": "--clip-norm",
            "--optimizer adma": "the nearest is 'adam'",
            "--optimizer adam:beta1=1": "beta1",
            "--schedule cosine:warmpu=1": "the nearest is 'warmup'",
            "--model lenett": "the nearest is 'lenet'",
            "--model 'flatten rellu linear'": "the nearest is 'relu'",
            "--model 'conv:8 gap linear'": "kernel",
            "--resume": "--out",
            "--epocs 3": "'--epocs'; the nearest is '--epochs'",
            "--lr 0.1": "adam:lr=",
            "--model flatten linear": "quotes",
        }.items():
            with self.subTest(arguments):
                self.refused(f"train --data absent {arguments}", WRONG_CALL, cause)
        self.refused("train", WRONG_CALL, "--data")

    def test_a_failure_exits_with_1_and_leaves_no_folder(self) -> None:
        (self.folder / "file").touch()
        for arguments, cause in {
            "--data absent --out run": "'absent'",
            "--data . --out run": "Give each class a folder",
            "--data spirals --out run --model cnn": "must be an image",
            "--data spirals --out run --model linear:5": "the data needs [3]",
            "--data spirals --out run --model relu": "no weights",
            "--data spirals --out run --flip": "need images",
            "--data spirals --out run --init file": "cannot read 'file'",
            "--data spirals --out run --optimizer sgd:lr=1e30": "diverged at step 2",
            "--data spirals --out file/run": "file/run",
        }.items():
            with self.subTest(arguments):
                self.refused(f"train {arguments}", FAILURE, cause)
                self.assertFalse((self.folder / "run").exists())

    def test_missing_fashion_mnist_says_how_to_get_it(self) -> None:
        self.refused("train --data fashion-mnist", FAILURE, "apt install dataset-fashion-mnist",
                     GRADUS_DATA=str(self.folder))


if __name__ == "__main__":
    unittest.main()
