"""Remakes docs/pictures from the docs' own commands. Usage: pictures.py BUILD_DIR

It needs Chromium, Graphviz, and pngquant to make the files small.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import lessons
from browser import Browser


def photograph(browser: Browser, folder: Path, name: str) -> bytes:
    if (folder / name).is_dir():
        browser.open(folder / name / "report.html", 1200, 700)
        return browser.screenshot("main > label, .panels")
    browser.open(folder / f"{name}.html", 1280, 700 if name == "race" else 600)
    return browser.screenshot("header, .race")


def main(build: Path, folder: Path) -> None:
    browser = Browser()
    for page in lessons.PAGES:
        for command, _ in lessons.commands(page):
            lessons.run(command, build, folder)
        for name in re.findall(r"pictures/([\w-]+)\.png", page.read_text("utf-8")):
            picture = lessons.ROOT / f"docs/pictures/{name}.png"
            subprocess.run(["pngquant", "--nofs", "--force", "--output", picture, "128", "-"],
                           input=photograph(browser, folder, name), check=True)
    browser.close()
    subprocess.run(["dot", "-Tsvg", "-o", lessons.ROOT / "docs/pictures/history.svg"], check=True,
                   input=subprocess.check_output(build / "examples/history"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
