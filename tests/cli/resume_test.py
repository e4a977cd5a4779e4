"""gradus train --resume, after every way that a run can end."""

import random
import re
import signal
import subprocess
import time
import unittest

from harness import FAILURE, FOREVER, RUN_FILES, STOPPED, ProgramTest, read_rest, read_until

MODEL = "conv:8,3,padding=1 batchnorm relu maxpool:2 dropout:0.2 flatten linear:32 relu linear"
EPOCH_STEPS = 4

# It never ends by itself, so however slow the test is, a signal finds it running.
ENDLESS = (f"train --data images --model '{MODEL}' {FOREVER} --batch-size 64 "
           "--schedule cosine:warmup=3 --crop 2 --flip --normalize")
SHORT = "train --data spirals --model softmax --epochs 2"


def last_epoch(progress: str) -> int:
    return max(map(int, re.findall(r"^epoch (\d+):", progress, re.MULTILINE)), default=0)


class Interruptions(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_images(count=64 * EPOCH_STEPS - 10, side=16)

    def assert_resumes_exactly(self, run: str, beyond_epoch: int, threads: int) -> None:
        ending = f"--max-steps {(beyond_epoch + 2) * EPOCH_STEPS + 1}"
        self.call(f"{ENDLESS} {ending} --threads {threads} --out {run} --resume")
        self.call(f"{ENDLESS} {ending} --threads 1 --out unbroken-{run}")
        self.assertEqual(set(self.files(run)), RUN_FILES)
        self.assertEqual(self.weights(run).data, self.weights(f"unbroken-{run}").data)
        for name in ("epoch", "train_loss", "test_loss", "lr"):
            self.assertEqual(self.column(f"{run}/metrics.csv", name),
                             self.column(f"unbroken-{run}/metrics.csv", name))

    def wait_for_a_save(self, process: subprocess.Popen[str], run: str) -> None:
        """Returns during a save or, if it goes by unseen, just after it."""
        checkpoint = self.folder / run / "checkpoint.safetensors"

        def saved_at() -> int:
            """0 if an earlier kill came before the first save."""
            return checkpoint.stat().st_mtime_ns if checkpoint.exists() else 0

        before = saved_at()
        while (process.poll() is None and saved_at() == before
               and not any(checkpoint.parent.glob("checkpoint*.partial"))):
            pass

    def test_sigkill_at_random_moments(self) -> None:
        rng = random.Random(1)
        for threads in (1, 2):
            run, reached = f"on-{threads}", 0
            for attempt in range(10):
                with self.started(f"{ENDLESS} --threads {threads} --out {run} --resume") as process:
                    if attempt % 3 == 1:
                        self.wait_for_a_save(process, run)
                        progress = ""
                    else:
                        progress = read_until(process.stderr, "epoch ")
                        time.sleep(rng.uniform(0, 0.05))
                    process.kill()
                    progress += read_rest(process.stderr)
                self.assertEqual(process.returncode, -signal.SIGKILL, progress)
                reached = max(reached, last_epoch(progress)) + 1  # at or past the last save
            self.assert_resumes_exactly(run, reached, threads)

    def test_ctrl_c_and_sigterm_save_and_stop(self) -> None:
        reached = 0
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.started(f"{ENDLESS} --out run --resume") as process:
                progress = read_until(process.stderr, "epoch ")
                self.assertEqual(last_epoch(progress), reached + 1)
                process.send_signal(number)
                progress += read_rest(process.stderr)
                self.assertEqual(process.wait(), STOPPED)
            self.assertIn("--out run --resume", progress)
            reached = last_epoch(progress)
            self.assertEqual(len(self.rows("run/metrics.csv")), reached)
        self.assert_resumes_exactly("run", reached, threads=2)


class Settings(ProgramTest):
    def test_resume_starts_where_there_is_no_run_and_repeats_a_finished_one(self) -> None:
        self.assertNotIn("resuming", self.call(f"{SHORT} --out run --resume").stderr)
        before = self.files("run")
        self.assertIn("resuming", self.call(f"{SHORT} --out run --resume").stderr)
        self.assertEqual(self.files("run"), before)

    def test_threads_max_steps_and_epochs_may_grow(self) -> None:
        command = "train --data spirals --model softmax"
        self.call(f"{command} --epochs 2 --threads 1 --max-steps 30 --out run")
        self.call(f"{command} --epochs 3 --threads 2 --out run --resume")
        self.call(f"{command} --epochs 3 --out unbroken")
        self.assertEqual(self.weights("run").data, self.weights("unbroken").data)
        self.assertEqual(self.column("run/metrics.csv", "train_loss"),
                         self.column("unbroken/metrics.csv", "train_loss"))

    def test_a_changed_setting_is_refused_by_name(self) -> None:
        self.make_images()
        self.make_images("others", count=93)
        first = {"data": "images", "model": "softmax", "epochs": "2"}
        self.call("train --data images --model softmax --epochs 2 --out run")
        before = self.files("run")
        for name, value in {
            "data": "others", "model": "mlp", "epochs": "1", "optimizer": "adam:lr=0.1",
            "batch-size": "64", "schedule": "cosine", "seed": "1", "no-shuffle": "",
            "init": "run/model.safetensors", "validation": "0.2", "normalize": "", "crop": "1",
            "flip": "", "label-smoothing": "0.1", "micro-batches": "2", "clip-norm": "1",
            "clip-value": "1", "patience": "3",
        }.items():
            with self.subTest(name):
                options = " ".join(f"--{k} {v}" for k, v in (first | {name: value}).items())
                self.refused(f"train {options} --out run --resume", FAILURE,
                             f" {name.removeprefix('no-')} was ")
                self.assertEqual(self.files("run"), before)

    def test_more_epochs_are_refused_where_the_run_depends_on_them(self) -> None:
        for run, option in enumerate(("--schedule cosine", "--optimizer lpsgdm")):
            command = f"train --data spirals --model softmax {option} --out {run}"
            self.call(f"{command} --epochs 2")
            self.refused(f"{command} --epochs 3 --resume", FAILURE, "epochs")

    def test_a_run_from_initial_weights_resumes_wherever_they_now_are(self) -> None:
        self.call(f"{SHORT} --out first")
        self.call(f"{SHORT} --init first/model.safetensors --max-steps 5 --out run")
        (self.folder / "first").rename(self.folder / "moved")
        self.call(f"{SHORT} --init moved/model.safetensors --out run --resume")
        self.call(f"{SHORT} --init moved/model.safetensors --out unbroken")
        self.assertEqual(self.weights("run").data, self.weights("unbroken").data)

    def test_a_run_that_only_scored_its_initial_weights_can_go_on(self) -> None:
        self.call(f"{SHORT} --validation 0.1 --out first")
        further = "train --data spirals --init first/model.safetensors --out run"
        self.call(f"{further} --max-steps 0")
        self.assertIn("epoch 1:", self.call(f"{further} --max-steps 30 --resume").stderr)

    def test_a_cut_or_lost_checkpoint_never_costs_the_model(self) -> None:
        self.call(f"{SHORT} --out run")
        model = self.files("run")["model.safetensors"]
        checkpoint = self.folder / "run/checkpoint.safetensors"
        checkpoint.write_bytes(checkpoint.read_bytes()[:-1])
        self.refused(f"{SHORT} --out run --resume", FAILURE, "cut short")
        checkpoint.unlink()
        self.refused(f"{SHORT} --out run --resume", FAILURE, "no checkpoint")
        self.assertEqual(self.files("run")["model.safetensors"], model)

    def test_what_a_kill_left_half_written_is_removed(self) -> None:
        (self.folder / "run").mkdir()
        for name in ("checkpoint.safetensors.123.partial", "notes.partial"):
            (self.folder / "run" / name).touch()
        self.call(f"{SHORT} --out run --resume")
        self.assertEqual(set(self.files("run")), RUN_FILES | {"notes.partial"})


if __name__ == "__main__":
    unittest.main()
