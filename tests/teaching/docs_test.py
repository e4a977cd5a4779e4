"""The course and the reference pages say what the program does."""

import html
import json
import re
import unittest
from pathlib import Path

import lessons
from harness import GRADUS, ProgramTest


class Docs(ProgramTest):
    def test_every_command_runs_and_prints_what_is_shown(self) -> None:
        self.assertEqual(len(lessons.PAGES), 7)
        for page in lessons.PAGES:
            found = list(lessons.commands(page))
            self.assertTrue(found, page)
            for command, printed in found:
                with self.subTest(command):
                    result = lessons.run(command, Path(GRADUS).parent, self.folder)
                    complains = any(line.startswith("gradus: ") for line in printed)
                    self.assertEqual(result.returncode != 0, complains, result.stdout)
                    for line in printed:
                        self.assertIn(line, result.stdout)

    def test_all_code_comes_from_examples_that_the_build_compiles(self) -> None:
        examples = [path.read_text("utf-8") for path in lessons.ROOT.glob("examples/*.[ch]pp")]
        shown = [block for page in lessons.PAGES for block in lessons.blocks(page, "cpp")]
        self.assertTrue(shown)
        for block in shown:
            self.assertTrue(any(block in example for example in examples), block)

    def test_every_page_has_a_picture(self) -> None:
        for page in lessons.PAGES:
            self.assertIn(".png)", page.read_text("utf-8"), page)

    def test_the_picture_of_a_history_is_the_one_that_the_example_draws(self) -> None:
        drawn = lessons.run("build/examples/history", Path(GRADUS).parent, self.folder).stdout
        picture = html.unescape((lessons.ROOT / "docs/pictures/history.svg").read_text("utf-8"))
        figures = re.compile(r">((?:value|gradient) \S+?)<")
        self.assertIn("gradient -16", figures.findall(drawn))
        self.assertCountEqual(figures.findall(picture), figures.findall(drawn))
        self.assertCountEqual(re.findall(r"<title>(\w+)->(\w+)", picture),
                              re.findall(r"(\w+) -> (\w+)", drawn))

    def test_the_reference_has_each_rules_options_and_update(self) -> None:
        reference = (lessons.ROOT / "docs/optimizers.md").read_text("utf-8")
        entries = re.findall(r"^  (\S+): .*\n((?: {6}.*\n)+)", self.call("list optimizers").stdout,
                             re.M)
        self.assertEqual(len(entries), reference.count("\n### "))
        for name, options in entries:
            section = reference.split(f"### `{name}`\n")[1].split("\n#")[0]
            for option in options.splitlines():
                self.assertIn("| `{}` | {} | {} |".format(*re.split(" {2,}", option.strip())),
                              section)
            if name not in ("lbfgs", "newton"):  # the page has their ideas, not each line
                step = json.loads(self.call(f"explain {name} --json").stdout)["steps"][0]
                for line in step["lines"]:
                    if line["name"] in ("x", *step["state"]):
                        self.assertIn(f"{line['name']} = {line['symbols']}\n", section)


if __name__ == "__main__":
    unittest.main()
