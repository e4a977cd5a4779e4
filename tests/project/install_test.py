"""Installs the build into a scratch folder, and builds applications against that."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(os.environ["SOURCE_FOLDER"])
BUILD = Path(os.environ["BUILD_FOLDER"])
COMPILER = shlex.split(os.environ["COMPILER"])


class Install(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = dict(os.environ)
        self.call("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.folder)

        options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text("utf-8"))
        values = {option["name"]: option["value"] for option in options}
        self.prefix = self.folder / values["prefix"].lstrip("/")
        libraries = self.prefix / values["libdir"]
        for variable, path in (("PKG_CONFIG_PATH", libraries / "pkgconfig"),
                               ("LD_LIBRARY_PATH", libraries)):
            self.environment[variable] = f"{path}:{os.environ.get(variable, path)}"

    def call(self, *command: str | Path) -> str:
        result = subprocess.run(command, cwd=self.folder, env=self.environment,
                                capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def build(self, source: Path, package: str, *flags: str) -> Path:
        found = self.call("pkg-config", f"--define-variable=prefix={self.prefix}", "--cflags",
                          "--libs", package)
        self.call(*COMPILER, "-std=c++20", *flags, source, *shlex.split(found), "-o", "app")
        return self.folder / "app"

    def test_an_application_of_the_core_learns_and_saves(self) -> None:
        self.call(self.build(SOURCE / "tests/project/app.cpp", "gradus", "-O2"))
        self.assertGreater((self.folder / "model.safetensors").stat().st_size, 4 * 784 * 256)

    def test_an_application_of_the_lab_gives_what_the_program_gives(self) -> None:
        app = self.build(SOURCE / "src/cli/main.cpp", "gradus-lab")
        self.assertEqual(self.call(app, "explain", "adam"),
                         self.call(self.prefix / "bin/gradus", "explain", "adam"))


if __name__ == "__main__":
    unittest.main()
