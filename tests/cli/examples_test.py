"""The programs in examples/."""

import json
import math
import os
import re
import subprocess
import unittest
from collections.abc import Iterable
from pathlib import Path

from harness import FAILURE, ProgramTest

WAVES = str(Path(__file__).parents[1] / "fixtures/waves.safetensors")  # from from_pytorch.py


def example(name: str) -> str:
    return os.environ["GRADUS_EXAMPLE_" + name]


def feed(values: Iterable[object], name: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([example(name), *arguments], input=" ".join(map(str, values)),
                          capture_output=True, text=True)


class Examples(ProgramTest):
    def test_the_mlp_and_the_cnn_learn(self) -> None:
        self.make_images(count=600)
        for name in ("mlp", "cnn"):
            output = self.call("images 6", program=example(name)).stdout
            self.assertGreater(float(output.split("epoch 6: test accuracy ")[1]), 0.9)
            self.assertIn("'absent'", self.call("absent", FAILURE, example(name)).stderr)

    def test_the_custom_op_passes_its_check(self) -> None:
        self.assertIn("agrees", self.call("", program=example("custom_op")).stdout)

    def test_the_custom_rule_works_in_every_command(self) -> None:
        program = example("custom_rule")
        self.assertIn("adabelief: ", self.call("list optimizers", program=program).stdout)

        result = self.call("explain adabelief --gradients 2 --json", program=program)
        s_hat = (0.001 * 1.8**2 + 1e-8) / 0.001
        self.assertAlmostEqual(json.loads(result.stdout)["steps"][0]["theta"],
                               1 - 0.001 * 2 / (math.sqrt(s_hat) + 1e-8), places=13)

        train = "train --data spirals --epochs 2 --optimizer adabelief"
        self.call(f"{train} --max-steps 7 --out run", program=program)
        self.call(f"{train} --resume --out run", program=program)
        self.call("compare --data spirals --epochs 2 --validation 0 --optimizers adabelief "
                  "--out out", program=program)
        self.assertEqual(self.column("out/results.csv", "test_loss"),
                         self.column("run/metrics.csv", "test_loss")[-1:])

    def test_the_curve_finds_its_parameters(self) -> None:
        found = re.findall(r"[\d.]+", self.call("", program=example("curve")).stdout)
        for value, true_value in zip(found, (2, 1.5, 0.5), strict=True):
            self.assertAlmostEqual(float(value), true_value, delta=0.03)

    def test_both_heads_learn(self) -> None:
        output = self.call("", program=example("two_heads")).stdout
        accuracy, rmse = re.findall(r"accuracy (\S+), .* error (\S+)", output)[-1]
        self.assertGreater(float(accuracy), 0.95)
        self.assertLess(float(rmse), 0.1)

    def test_the_physics_informed_network_finds_the_sine(self) -> None:
        self.assertLess(float(self.call("", program=example("pinn")).stdout.split()[-1]), 0.01)

    def test_online_learning_follows_a_stream_that_changes(self) -> None:
        stream = (math.sin(t / 3 if t < 1500 else t) for t in range(3000))
        losses = [float(line.split()[-1]) for line in feed(stream, "online").stdout.splitlines()]
        self.assertEqual(len(losses), 6)
        self.assertLess(losses[2], 1e-3)  # repeating the last reading would give 0.055
        self.assertGreater(losses[3], losses[2])
        self.assertLess(losses[5], 1e-3)  # and here 0.46
        self.assertIn("reading 3 is not a number", feed((1, 2, "x"), "online").stderr)

    def test_weights_from_pytorch_give_its_logits(self) -> None:
        frames = ([math.sin(2 * math.pi * t / 12) for t in range(32)]
                  + [1 if t % 12 < 6 else -1 for t in range(32)]
                  + [t % 12 / 6 - 1 for t in range(32)])
        in_pytorch = {"sine": (7.475174, -2.080194, -2.341374),
                      "square": (-4.791664, 6.676407, -5.432071),
                      "sawtooth": (-7.416852, -1.255417, 7.450433)}
        lines = [line.split() for line in feed(frames, "from_pytorch", WAVES).stdout.splitlines()]
        self.assertEqual([line[0] for line in lines], list(in_pytorch))
        for name, *logits in lines:
            for logit, expected in zip(logits, in_pytorch[name], strict=True):
                self.assertAlmostEqual(float(logit), expected, delta=3e-5)
        self.assertIn("32 numbers", feed(frames[:40], "from_pytorch", WAVES).stderr)
        self.assertIn("'absent'", self.call("absent", FAILURE, example("from_pytorch")).stderr)


if __name__ == "__main__":
    unittest.main()
