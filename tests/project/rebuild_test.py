"""The ways in that build Gradus anew. Each class costs a build, so each checks all that it can."""

import json
import re
import shlex
import shutil
import unittest
from pathlib import Path

from scratch import COMPILER, HERE, OPTIONS, SOURCE, ScratchTest

# As in the build under test, so that a compiler cache has the objects already.
SAME_OPTIONS = [f"-Dwerror={str(OPTIONS['werror']).lower()}"]


class RebuildTest(ScratchTest):
    def setUp(self) -> None:
        """Commits the source as it is now to a repository of its own."""
        super().setUp()
        self.environment["CXX"] = shlex.join(COMPILER)
        self.repository = self.folder / "repository"
        for folder in ("examples", "include", "src", "tests"):
            shutil.copytree(SOURCE / folder, self.repository / folder,
                            ignore=shutil.ignore_patterns("build", "subprojects"))
        for file in SOURCE.glob("meson*"):
            shutil.copy(file, self.repository)
        git = ["git", "-C", self.repository, "-c", "user.name=Test", "-c", "user.email=test@test"]
        self.call(*git, "init")
        self.call(*git, "add", ".")
        self.call(*git, "commit", "--no-gpg-sign", "--message", "The source under test")

    def offer_only(self, *packages: str) -> None:
        """Hides every other package from meson, which asks pkg-config and then CMake."""
        offered = self.folder / "packages"
        offered.mkdir()
        for package in packages:
            folder = Path(self.call("pkg-config", "--variable=pcfiledir", package).strip())
            (offered / f"{package}.pc").write_text(
                (folder / f"{package}.pc").read_text().replace("${pcfiledir}", str(folder)))
        self.environment |= {"PKG_CONFIG_LIBDIR": str(offered), "PKG_CONFIG_PATH": "",
                             "CMAKE": str(self.mock("no-cmake", "exit 1"))}

    def compile_commands(self, build: Path) -> dict[str, list[str]]:
        """By the path of the object file."""
        entries = json.loads((build / "compile_commands.json").read_text("utf-8"))
        return {entry["output"]: shlex.split(entry["command"]) for entry in entries}


class Subproject(RebuildTest):
    def host(self) -> Path:
        project = self.copy_example() / "wrap"
        wrap = project / "subprojects/gradus.wrap"
        wrap.write_text(re.sub("url = .*", f"url = {self.repository.as_uri()}", wrap.read_text()))
        return project

    def test_a_hosts_fast_math_and_unity_build_reach_neither_library(self) -> None:
        project = self.host()
        script = project / "meson.build"
        script.write_text(script.read_text().replace("'gradus'", "'gradus-lab'"))
        self.call("meson", "setup", "build", project, "-Dgradus:lab=enabled", "--unity=on",
                  "-Dcpp_args=-ffast-math", "--force-fallback-for=gradus")
        commands = self.compile_commands(self.folder / "build")
        ours = {output: flags for output, flags in commands.items() if "/gradus/src/" in output}
        self.assertTrue(any("libgradus-lab" in output for output in ours))
        for output, flags in ours.items():
            self.assertNotIn("unity", output)
            self.assertEqual([flag for flag in flags if "fast-math" in flag],
                             ["-ffast-math", "-fno-fast-math"], output)

    def test_a_debug_host_gets_a_fast_core_from_eigen_and_openmp_alone(self) -> None:
        project = self.host()
        self.offer_only("eigen3")
        build = project / "build"
        setup = ["meson", "setup", build, project, "--buildtype=debug", "-Db_staticpic=false"]
        self.refused("set files=false", *setup)
        self.call(*setup, "-Dgradus:files=false")
        self.call("ninja", "-C", build)
        self.check_example(build / "app")

        with self.subTest("the host is built for debugging, and the core for speed"):
            commands = self.compile_commands(build)
            self.assertIn("-O0", commands.pop("app.p/.._app.cpp.o"))
            self.assertTrue(any("libkernels-" in output for output in commands))
            for output, flags in commands.items():
                level = "-Os" if "bookkeeping" in output else "-O3"
                self.assertEqual([flag for flag in flags if flag.startswith("-O")], [level], output)
                self.assertLessEqual({"-DNDEBUG", "-fPIC"}, set(flags), output)
                self.assertEqual("-DEIGEN_NO_DEBUG" in flags, "libkernels-" in output, output)

        with self.subTest("nothing of the lab's dependencies or of nlohmann-json was read"):
            headers = self.call("ninja", "-C", build, "-t", "deps")
            self.assertIn("Eigen/Core", headers)
            self.assertIsNone(re.search(r"nlohmann|zlib\.h|CLI/|stb_|csv\.h|Python\.h", headers))
            self.assertNotIn(".py", self.call("ninja", "-C", build, "-t", "commands", "app"))

        with self.subTest("the host installs nothing of ours"):
            installed = self.call("meson", "introspect", "--installed", build)
            self.assertEqual(json.loads(installed), {})

        with self.subTest("each use of files is refused, and changes none"):
            earlier = shutil.copy(SOURCE / "tests/fixtures/lbfgs.safetensors",
                                  self.folder / "model.safetensors")
            contents = earlier.read_bytes()
            shutil.copyfile(HERE / "without_files.cpp", project.parent / "app.cpp")
            self.call("ninja", "-C", build)
            self.assertEqual(self.call(build / "app").count("built without files"), 3)
            self.assertEqual(list(self.folder.glob("*.safetensors*")), [earlier])
            self.assertEqual(earlier.read_bytes(), contents)


class ExternalProject(RebuildTest):
    def test_cmake_builds_the_core_from_its_own_dependencies_alone(self) -> None:
        self.offer_only("eigen3", "nlohmann_json")
        build = self.cmake(self.copy_example() / "external_project",
                           f"-DGRADUS_REPOSITORY={self.repository.as_uri()}",
                           f"-DGRADUS_OPTIONS={';'.join(SAME_OPTIONS)}")
        self.check_example(build / "app")

        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(app NONE)\n"
            "find_package(gradus REQUIRED COMPONENTS lab)")
        self.refused("gradus::lab: this Gradus was built without it", "cmake", "-S", ".", "-B",
                     "lab", f"-DCMAKE_PREFIX_PATH={build / 'gradus'}")


class Archive(RebuildTest):
    def unpack(self) -> Path:
        self.call("meson", "setup", "dist", self.repository, "-Dlab=disabled", "-Dtests=disabled")
        self.call("meson", "dist", "-C", "dist", "--no-tests", "--formats=gztar")
        self.call("tar", "xf", next(self.folder.glob("dist/meson-dist/*.tar.gz")))
        shutil.rmtree(self.repository)
        return next(self.folder.glob("gradus-*"))

    def stand_in_for_downloads(self, downloads: Path) -> None:
        """With what the build under test uses, and a line to tell this Chart.js by."""
        if (SOURCE / "downloads/stb").is_dir():
            shutil.copytree(SOURCE / "downloads/stb", downloads / "stb")
        else:
            headers = self.call("pkg-config", "--variable=includedir", "stb").strip()
            shutil.copytree(headers, downloads / "stb")
        (downloads / "chartjs").mkdir()
        (downloads / "chartjs/chart.min.js").write_text("// the downloaded Chart.js\n")
        (downloads / "fashion-mnist").mkdir()

    def test_a_shared_installation_works_when_moved_and_with_the_source_gone(self) -> None:
        source = self.unpack()
        self.stand_in_for_downloads(source / "downloads")
        self.call("meson", "setup", source / "build", source, *SAME_OPTIONS, "-Dlab=enabled",
                  "-Dtests=disabled", "-Ddefault_library=shared", f"--prefix={self.folder}/first")
        self.call("meson", "install", "-C", source / "build")
        shutil.rmtree(source)
        prefix = (self.folder / "first").rename(self.folder / "moved")
        library = next(prefix.rglob("pkgconfig")).parent
        self.assertEqual(list(library.glob("*.a")), [])

        with self.subTest("the program trains and reports"):
            self.call(prefix / "bin/gradus", "train", "--data", "spirals", "--epochs", "2",
                      "--out", "run")
            report = (self.folder / "run/report.html").read_text("utf-8")
            self.assertIn("// the downloaded Chart.js", report)
            self.assertIn("new Chart(", report)

        with self.subTest("it uses the downloads"):
            self.environment.pop("GRADUS_DATA", None)
            self.refused(f"is not in {source}/downloads/fashion-mnist", prefix / "bin/gradus",
                         "train", "--data", "fashion-mnist")
            self.call("env", f"GRADUS={prefix}/bin/gradus", "python3",
                      SOURCE / "tests/cli/images_test.py")

        with self.subTest("the kernels are the library's own business"):
            exported = self.call("nm", "-gC", next(library.glob("libgradus.*")))
            self.assertIn("gradus::manual_seed", exported)
            self.assertIsNone(re.search(r"GradusEigen|kernels::.*::run<", exported))

        with self.subTest("pkg-config"):
            self.add_to_path("PKG_CONFIG_PATH", library / "pkgconfig")
            flags = shlex.split(self.call("pkg-config", "--cflags", "--libs", "gradus-lab"))
            self.assertNotIn("-lstb", flags)
            self.call(*COMPILER, "-std=c++20", HERE / "app.cpp", *flags, f"-Wl,-rpath,{library}")
            self.call("./a.out")

        with self.subTest("CMake"):
            build = self.cmake(self.copy_example() / "find_package",
                               f"-DCMAKE_PREFIX_PATH={prefix}")
            self.check_example(build / "app")


@unittest.skipUnless(shutil.which("clang++"), "a mock of Apple's compiler needs Clang")
class Homebrew(RebuildTest):
    def test_a_compiler_without_openmp_of_its_own_gets_homebrews(self) -> None:
        packages = self.folder / "homebrew/opt"
        for formula in ("libomp", "libcsv"):
            (packages / formula / "include").mkdir(parents=True)
        self.mock("brew", f'echo "{packages.parent}"')
        self.environment["CXX"] = str(self.mock("apple-clang++", """
            for flag; do
              [ "$flag" != -fopenmp ] || [ "$before" = -Xpreprocessor ] || exit 1
              before=$flag
            done
            exec clang++ "$@" """))
        self.call("meson", "setup", "build", self.repository, "-Dopenmp=enabled", "-Dlab=enabled",
                  "-Dtests=disabled")

        threads = "src/libgradus.a.p/runtime_parallel.cpp.o"
        commands = self.compile_commands(self.folder / "build")
        self.assertIn(f"-isystem{packages}/libomp/include", commands[threads])
        self.assertIn(f"-isystem{packages}/libcsv/include",
                      commands["src/formats/libformats.a.p/csv_reader.cpp.o"])
        self.call("ninja", "-C", "build", threads)
        self.assertIn("__kmpc_fork_call", self.call("nm", f"build/{threads}"))

        self.add_to_path("PKG_CONFIG_PATH", self.folder / "build/meson-private")
        flags = self.call("pkg-config", "--libs", "gradus-lab").split()
        self.assertLessEqual({f"-L{packages}/libomp/lib", "-lomp", f"-L{packages}/libcsv/lib",
                              "-lcsv"}, set(flags))
        self.assertNotIn("-fopenmp", flags)


if __name__ == "__main__":
    unittest.main()
