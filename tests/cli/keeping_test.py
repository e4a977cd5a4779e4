"""What keeps finished work safe: from other commands, a closed pipe and a closed terminal."""

import os
import shlex
import signal
import subprocess
import unittest

from harness import (FAILURE, FOREVER, GRADUS, RUN_FILES, STOPPED, ProgramTest, read_rest,
                     read_until)

SHORT = "--data spirals --model softmax --epochs 2"


class Keeping(ProgramTest):
    def test_resume_without_a_checkpoint_replaces_no_result(self) -> None:
        for name in ("metrics.csv", "report.html", "watch.csv", "inspector.csv", "histograms.csv"):
            with self.subTest(name):
                run = self.folder / f"with-{name}"
                run.mkdir()
                (run / name).write_text("earlier")
                self.refused(f"train {SHORT} --out {run.name} --resume", FAILURE, "no checkpoint")
                self.assertEqual(self.files(run.name), {name: b"earlier"})

    def test_surface_replaces_its_own_page_but_no_report(self) -> None:
        self.call(f"train {SHORT} --out run")
        before = self.files("run")
        (self.folder / "link.html").symlink_to("run/report.html")
        race = "surface beale --steps 1 --optimizers sgd --out"
        for page in ("run/report.html", "link.html"):
            self.refused(f"{race} {page}", FAILURE, "the report of a run")
        self.assertEqual(self.files("run"), before)
        for page in 2 * ("run/race.html", "report.html"):
            self.call(f"{race} {page}")

    def test_a_job_outlives_the_reader_of_its_progress(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for command, files in ((f"train {SHORT}", RUN_FILES),
                               (f"compare {SHORT} --optimizers sgd", {"report.html"}),
                               ("regret --data spirals --rounds 10", {"report.html"})):
            with self.subTest(command):
                out = command.split()[0]
                subprocess.run([GRADUS, *shlex.split(command), "--out", out], cwd=self.folder,
                               stdout=writing, stderr=writing)
                self.assertLessEqual(files, set(self.files(out)))

    def hang_up(self, inherited: signal.Handlers, length: str) -> tuple[int, str]:
        self.addCleanup(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, inherited))
        with self.started(f"train --data spirals --model softmax {length} --out run") as process:
            read_until(process.stderr, "epoch ")
            process.send_signal(signal.SIGHUP)
            progress = read_rest(process.stderr)
            return process.wait(), progress

    def test_a_closed_terminal_stops_a_run_with_a_checkpoint(self) -> None:
        status, progress = self.hang_up(signal.SIG_DFL, FOREVER)
        self.assertEqual(status, STOPPED)
        self.assertIn("stopped, with a checkpoint", progress)

    def test_under_nohup_it_does_not(self) -> None:
        # Its lines are more than a pipe holds, so it cannot end before the signal.
        status, _ = self.hang_up(signal.SIG_IGN, "--batch-size 3000 --epochs 1500")
        self.assertEqual(status, 0)


if __name__ == "__main__":
    unittest.main()
