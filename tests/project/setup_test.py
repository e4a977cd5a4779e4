"""How ./run gets what a system lacks, with mocks of its tools and a server on loopback."""

import hashlib
import json
import os
import re
import shutil
import sys
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer

from scratch import SOURCE, ScratchTest

PINS = json.loads((SOURCE / "src/packaging/downloads.json").read_text("utf-8"))
FILES = sorted(f"{name}/{file}" for name in PINS for file in PINS[name])
DOWNLOAD = ("python3", "src/packaging/download.py")


def contents_of(file: str) -> bytes:
    return f"the contents of {file}\n".encode() * 100


class SetupTest(ScratchTest):
    """The folder has a copy of the scripts, whose every address is that of the test's server."""

    def setUp(self) -> None:
        super().setUp()
        self.requests: list[str] = []
        self.replies: dict[str, bytes | None] = {}  # other than the right one; None is "not found"
        self.address = self.serve()
        self.environment |= {"no_proxy": "*", "GRADUS_MIRROR": ""}

        shutil.copy(SOURCE / "run", self.folder)
        shutil.copytree(SOURCE / "src/packaging", self.folder / "src/packaging")
        pins: dict[str, dict[str, object]] = {name: {} for name in PINS}
        for path in FILES:
            name, file = path.split("/")
            pins[name][file] = {"address": f"{self.address}/origin/{path}",
                                "bytes": len(contents_of(path)),
                                "sha256": hashlib.sha256(contents_of(path)).hexdigest()}
        (self.folder / "src/packaging/downloads.json").write_text(json.dumps(pins))

    def serve(self) -> str:
        test = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                test.requests.append(self.path)
                file = self.path.split("/", 2)[2]
                reply = test.replies.get(file, contents_of(file))
                if reply is None:
                    return self.send_error(404)
                self.send_response(200)
                self.send_header("Content-Length", str(max(len(reply), len(contents_of(file)))))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, *_: object) -> None:
                pass

        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def check_downloads(self, files: list[str]) -> None:
        """There are just these, and they are right."""
        folder = self.folder / "downloads"
        found = {str(path.relative_to(folder)) for path in folder.rglob("*")}
        self.assertEqual(found, {*files, *map(os.path.dirname, files)})
        for file in files:
            self.assertEqual((folder / file).read_bytes(), contents_of(file))


class Downloads(SetupTest):
    def test_good_files_arrive_once_and_a_damaged_one_again(self) -> None:
        self.call(*DOWNLOAD, *PINS)
        self.check_downloads(FILES)
        self.requests.clear()
        (self.folder / "downloads/stb/stb_image.h").write_text("damaged")
        self.call(*DOWNLOAD, *PINS)
        self.assertEqual(self.requests, ["/origin/stb/stb_image.h"])
        self.check_downloads(FILES)

    def test_a_mirror_takes_the_place_of_the_addresses(self) -> None:
        self.environment["GRADUS_MIRROR"] = f"{self.address}/mirror/"
        self.call(*DOWNLOAD, "chartjs")
        self.assertEqual(self.requests, ["/mirror/chartjs/chart.min.js"])
        self.check_downloads(["chartjs/chart.min.js"])

    def test_a_bad_transfer_leaves_nothing(self) -> None:
        last = "stb/stb_image_resize.h"
        good = contents_of(last)
        for reply, cause in ((good.upper(), "checksum"), (good + b"more", "checksum"),
                             (good[:100], "ended after 100 of"), (None, "404")):
            with self.subTest(cause):
                self.replies[last] = reply
                self.refused(cause, *DOWNLOAD, "stb")
                self.check_downloads([])

    def test_the_real_addresses_name_a_version_and_use_https(self) -> None:
        for files in PINS.values():
            for pin in files.values():
                self.assertRegex(pin["address"], r"^https://.+(/[0-9a-f]{40}/|@[0-9.]+/)")


class Run(SetupTest):
    def setUp(self) -> None:
        super().setUp()
        self.log = self.folder / "log"
        self.record = f'echo "${{0##*/}} $*" >> "{self.log}"'
        self.mock("sudo", 'exec "$@"')
        for tool in ("apt-get", "meson", "ninja"):
            self.mock(tool, self.record)

    def calls(self, start: str) -> list[list[str]]:
        """The arguments of each recorded call that starts so, without options."""
        return [[word for word in rest.split() if not word.startswith("-")]
                for rest in re.findall(f"^{start}(.*)", self.log.read_text(), re.M)]

    def test_macos_gets_what_homebrew_has_and_downloads_the_rest(self) -> None:
        self.mock("uname", "echo Darwin")
        self.mock("brew", f'{self.record}; [ "$1" != list ] || printf "eigen\\nmeson-python\\n"')
        result = self.attempt("./run", "test")
        self.assertEqual(result.returncode, 0, result.stderr)
        (formulae,) = self.calls("brew install")
        self.assertLessEqual({"libomp", "meson", "pkgconf", "nlohmann-json", "cli11", "libcsv",
                              "libexif", "utf8proc", "howard-hinnant-date", "jpeg-turbo",
                              "catch2"}, set(formulae))
        self.assertNotIn("eigen", formulae)
        self.assertIn(f"Installing with Homebrew: {' '.join(formulae)}\n", result.stderr)
        self.assertIn("equivalents of: chromium\n", result.stderr)
        self.assertEqual(self.calls("apt-get"), [])
        self.assertEqual(self.calls("meson"), [["setup", "build"], ["test", "build"]])
        self.check_downloads(FILES)

    def test_a_failed_download_stops_before_the_build(self) -> None:
        self.mock("uname", "echo Darwin")
        self.mock("brew", self.record)
        self.replies["chartjs/chart.min.js"] = None
        self.refused("cannot download", "./run", "build")
        self.assertEqual(self.calls("meson"), [])

    def test_apt_installs_what_is_missing_and_what_it_lacks_is_downloaded_once(self) -> None:
        self.mock("uname", "echo Linux")
        self.mock("dpkg-query",
                  'case $4 in libcsv-dev | libjs-chart.js) exit 1 ;; *) printf installed ;; esac')
        self.mock("apt-cache", '[ "$2" != libjs-chart.js ] && echo "Package: $2"')
        self.call("./run", "build")
        self.assertEqual(self.calls("apt-get install"), [["libcsv-dev"]])
        self.check_downloads(["chartjs/chart.min.js"])

        self.log.unlink()
        self.mock("dpkg-query", '[ "$4" != libjs-chart.js ] && printf installed')
        self.call("./run", "build")
        self.assertEqual(self.calls("apt-get"), [])
        self.assertEqual(len(self.requests), 1)

    def check_without_root(self) -> None:
        self.mock("uname", "echo Linux")
        self.mock("id", "echo 1000")
        self.mock("dpkg-query",
                  'case $4 in libcsv-dev | libjs-chart.js) exit 1 ;; *) printf installed ;; esac')
        result = self.attempt("./run", "build")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("apt-get install libcsv-dev\n", result.stderr)
        self.assertEqual(self.calls("apt-get"), [])
        self.assertEqual(self.calls("meson"), [["setup", "build"]])
        self.check_downloads(["chartjs/chart.min.js"])

    def test_without_sudo_it_downloads_what_it_can_and_lists_the_rest(self) -> None:
        mocks = self.folder / "mocks"
        (mocks / "sudo").unlink()
        for tool in ("bash", "dirname", "awk"):
            (mocks / tool).symlink_to(str(shutil.which(tool)))
        self.mock("python3", f'exec "{sys.executable}" "$@"')
        self.environment["PATH"] = str(mocks)
        self.check_without_root()

    def test_so_it_does_where_sudo_refuses(self) -> None:
        self.mock("sudo", "exit 1")
        self.check_without_root()

    def test_the_scripts_use_nothing_that_came_after_bash_3(self) -> None:
        later = r"mapfile|readarray|coproc|(declare|local) -[Agn]|\$\{\w+(,,|\^\^)|\|&|&>>|;;&"
        for script in ("run", "src/packaging/install.sh", "tests/project/lint.sh"):
            self.assertNotRegex((SOURCE / script).read_text("utf-8"), later)


if __name__ == "__main__":
    unittest.main()
