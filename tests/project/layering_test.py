"""Which folder may include what."""

import os
import re
import unittest
from pathlib import Path

ROOT = Path(os.environ["SOURCE_FOLDER"])
PUBLIC = ROOT / "include/gradus"
PRIVATE = ROOT / "src"

# A folder uses only those before it.
LAYERS = ["runtime", "kernels", "array", "autograd", "ops", "nn", "optim", "io", "train",
          "formats", "lab", "cli"]

# The beginning of a dependency's headers, and the folders that may include them.
DEPENDENCIES = {
    "omp.h": {"runtime"},
    "Eigen/": {"kernels"},
    "unsupported/Eigen/": {"kernels"},
    "nlohmann/": {"io", "lab"},
    "zlib.h": {"formats", "lab"},
    "CLI/": {"cli"},
    "mpi.h": {"lab"},
    **dict.fromkeys(["csv.h", "stb", "libexif/", "iconv.h", "utf8proc.h", "date/"], {"formats"}),
    **dict.fromkeys(["jpeglib.h", "jerror.h"], {"formats"}),
}


def includes(root: Path) -> list[tuple[Path, str]]:
    """Each file below `root`, with each header that it includes."""
    return [(path.relative_to(root), header) for path in sorted(root.rglob("*.[ch]pp"))
            for header in re.findall(r'^#include ["<](.+?)[">]', path.read_text("utf-8"), re.M)]


def layer_of(header: str) -> str:
    return header.removeprefix("gradus/").split("/")[0] if "/" in header else ""


class Layering(unittest.TestCase):
    def test_every_folder_has_its_place(self) -> None:
        folders = {path.name for root in (PUBLIC, PRIVATE) for path in root.iterdir()
                   if any(path.glob("*.[ch]pp"))}
        self.assertEqual(folders, set(LAYERS))

    def test_a_folder_uses_only_those_before_it(self) -> None:
        found = includes(PUBLIC) + includes(PRIVATE)
        self.assertIn((Path("ops/create.hpp"), "gradus/autograd/tensor.hpp"), found)
        for path, header in found:
            if path.parts[0] in LAYERS:
                later = LAYERS[LAYERS.index(path.parts[0]) + 1:]
                self.assertNotIn(layer_of(header), [*later, "..", "gradus.hpp", "lab.hpp"], path)

    def test_the_core_header_needs_only_the_core(self) -> None:
        used = {layer_of(header) for path, header in includes(PUBLIC) if path.name == "gradus.hpp"}
        self.assertLessEqual(used, set(LAYERS[:LAYERS.index("formats")]))

    def test_each_dependency_stays_in_its_folders(self) -> None:
        for path, header in includes(PRIVATE):
            for beginning, folders in DEPENDENCIES.items():
                if header.startswith(beginning):
                    self.assertIn(path.parts[0], folders, f"{path} includes {header}")

    def test_public_headers_need_only_the_standard_library_and_each_other(self) -> None:
        outside = [(str(path), header) for path, header in includes(PUBLIC)
                   if not re.fullmatch(r"[a-z_]+|gradus/.+", header) or "eigen" in header]
        self.assertEqual(outside, [("eigen.hpp", "Eigen/Core")])


if __name__ == "__main__":
    unittest.main()
