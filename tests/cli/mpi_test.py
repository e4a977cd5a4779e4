"""train and compare under mpirun, with ranks that talk through this machine's shared memory."""

import os
import shlex
import signal
import subprocess
import unittest
from pathlib import Path

from harness import FAILURE, FOREVER, GRADUS, RUN_FILES, ProgramTest, read_until

MPIRUN = os.environ["MPIRUN"]
LOCAL = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
         "OMPI_MCA_btl_vader_single_copy_mechanism": "none", "OMPI_MCA_mpi_yield_when_idle": "1",
         "OMP_NUM_THREADS": "1", "OMPI_MCA_ess_singleton_isolated": "1"}
LAUNCH = ["--oversubscribe", "--bind-to", "none"]
if os.geteuid() == 0:
    LAUNCH.append("--allow-run-as-root")

PLAIN = "--data images --model 'conv:4,3 tanh flatten linear' --crop 1 --batch-size 22"
NOISY = ("--data images --model 'conv:4,3 batchnorm relu dropout:0.3 flatten linear' "
         "--batch-size 22")


class UnderMpirun(ProgramTest):
    def setUp(self):
        super().setUp()
        self.make_images(count=90)  # its last batch has two rows, which leaves a rank idle

    def launch(self, *ranks, wrapper=()):
        """Starts a rank for each text of arguments. All but the first work in another folder."""
        (self.folder / "elsewhere").mkdir(exist_ok=True)
        if not (self.folder / "elsewhere/images").exists():
            self.make_images("elsewhere/images", count=90)
        command = [MPIRUN, *LAUNCH]
        for rank, arguments in enumerate(ranks):
            command += [":", "-wdir", self.folder / "elsewhere"] if rank else []
            command += ["-n", "1", *wrapper, GRADUS, *shlex.split(arguments)]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | LOCAL, text=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def finish(self, *ranks, succeeds=True):
        process = self.launch(*ranks)
        output, progress = process.communicate()
        self.assertEqual(process.returncode == 0, succeeds, progress)
        self.assertEqual(os.listdir(self.folder / "elsewhere"), ["images"])
        return output, progress

    def test_a_sweep_has_the_same_results(self):
        sweep = f"compare {NOISY} --epochs 2 --optimizers sgd lpsgdm --lr-grid 0.01,1e38 --seeds"
        self.call(f"{sweep} 3 --out alone")
        self.call(f"{sweep} 1 --out ranks")
        output, progress = self.finish(*2 * [f"{sweep} 3 --out ranks --resume"])
        self.assertEqual(self.results("ranks"), self.results("alone"))
        self.assertEqual(progress.count(", seed "), 8)
        self.assertEqual(output.count("Report: "), 1)

    def test_training_ends_at_the_weights_of_one_process(self):
        train = (f"train {PLAIN} --epochs 3 --optimizer sgd:lr=0.1,momentum=0.9 --clip-norm 0.5 "
                 "--schedule cosine")
        self.call(f"{train} --out alone")
        expected = self.weights("alone")
        for count in (2, 3):
            run = f"on-{count}"
            output, progress = self.finish(*count * [f"{train} --out {run}"])
            self.assertIn(f"ranks: {count},", progress)
            self.assertEqual(output.count("Report: "), 1)
            self.assertEqual(set(self.files(run)), RUN_FILES)
            self.assertNotEqual(self.weights(run).data, expected.data)  # the sums were shared
            for key in expected.entries:
                for ours, theirs in zip(self.weights(run).floats(key), expected.floats(key)):
                    self.assertAlmostEqual(ours, theirs, delta=1e-5)
            for name in ("train_loss", "test_loss", "test_accuracy"):
                self.assertAlmostEqual(self.column(f"{run}/metrics.csv", name)[-1],
                                       self.column("alone/metrics.csv", name)[-1], delta=1e-5)

    def test_rules_that_ask_more_of_the_loss_end_at_the_weights_of_one_process(self):
        for i, optimizer in enumerate(["muon:ema=0.5", "sgd:sam=0.1", "sophia:every=1,gamma=1e3",
                                       "polyak", "newton:max_iter=2,damping=10"]):
            train = f"train {PLAIN} --epochs 1 --optimizer {optimizer}"
            self.call(f"{train} --out alone-{i}")
            self.finish(*2 * [f"{train} --out shared-{i}"])
            alone, shared = self.weights(f"alone-{i}"), self.weights(f"shared-{i}")
            for key in alone.entries:
                for ours, theirs in zip(shared.floats(key), alone.floats(key)):
                    self.assertAlmostEqual(ours, theirs, delta=1e-5, msg=optimizer)

    def test_a_failed_rank_ends_the_job_and_the_run_resumes_exactly(self):
        train = f"train {NOISY} {FOREVER}"
        for rank in (1, 0):
            process = self.launch(*2 * [f"{train} --out run --resume"])
            read_until(process.stderr, "epoch ")
            last = read_until(process.stderr, "epoch ")  # the first one's checkpoint came between
            os.kill(self.process_of(process, rank), signal.SIGKILL)
            lines = [last, *process.stderr]
            self.assertNotEqual(process.wait(), 0)
        epochs = max(int(line[6:line.index(":")]) for line in lines if line.startswith("epoch "))
        train += f" --max-steps {5 * (epochs + 2)}"
        _, progress = self.finish(*2 * [f"{train} --out run --resume"])
        self.assertIn("resuming from", progress)
        self.finish(*2 * [f"{train} --out unbroken"])
        self.assertEqual(self.weights("run").data, self.weights("unbroken").data)

    def process_of(self, launcher, rank):
        children = subprocess.run(["pgrep", "-P", str(launcher.pid)], capture_output=True).stdout
        return next(int(child) for child in children.split()
                    if f"OMPI_COMM_WORLD_RANK={rank}\0".encode()
                    in Path(f"/proc/{int(child)}/environ").read_bytes())

    def test_ranks_that_differ_are_refused(self):
        self.make_images("other", count=91)
        for command, change, cause in (("train", f"--data {self.folder}/other", "data"),
                                       ("compare", "--data images --seeds 2", "runs")):
            call = f"{command} --epochs 1 --model softmax --out out"
            _, progress = self.finish(f"{call} --data images", f"{call} {change}", succeeds=False)
            self.assertIn(f"gradus: rank 1 differs from rank 0 in its {cause}", progress)

    def test_ranks_that_only_pmix_or_slurm_tells_of_are_one_job(self):
        for out, slurm in (("pmix", []), ("srun", ["SLURM_STEP_NUM_TASKS=2"])):
            process = self.launch(*2 * [f"train {PLAIN} --epochs 1 --out {out}"],
                                  wrapper=["env", "-u", "OMPI_COMM_WORLD_SIZE", *slurm])
            output, progress = process.communicate()
            self.assertIn("ranks: 2,", progress)
            self.assertEqual(output.count("Report: "), 1)

    def test_processes_that_mpi_does_not_join_are_refused_unless_meant_to_run_apart(self):
        train = f"train {PLAIN} --epochs 1"
        for variable in ("SLURM_STEP_NUM_TASKS", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"):
            self.refused(train, FAILURE, "MPI did not join them", **LOCAL, **{variable: "2"})
            self.call(train, GRADUS_RANKS="apart", **{variable: "2"})
        self.refused(train, FAILURE, "GRADUS_RANKS must be", GRADUS_RANKS="yes")

    def test_a_batch_script_or_a_single_task_is_alone(self):
        self.call(f"train {PLAIN} --epochs 1", SLURM_NTASKS="4", SLURM_PROCID="0")
        self.call(f"train {PLAIN} --epochs 1", SLURM_STEP_NUM_TASKS="1", PMIX_RANK="0")

    def test_divergence_is_reported_once(self):
        _, progress = self.finish(*2 * [f"train {PLAIN} --epochs 9 --optimizer sgd:1e38 --out out"],
                                  succeeds=False)
        self.assertEqual(progress.count("gradus: training diverged"), 1, progress)


if __name__ == "__main__":
    unittest.main()
