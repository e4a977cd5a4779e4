"""The pages, in headless Chromium with no network."""

import json
import re
import unittest

from browser import CHROMIUM, Browser
from harness import Page, ProgramTest

NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
MARKUP = "<img src=x onerror=console.error(1)><!--<script>"


def numbers_in(text: str) -> list[float]:
    return [float(number) for number in re.findall(NUMBER, text)]


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class Pages(ProgramTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open_race(self, arguments: str) -> None:
        self.call(f"surface {arguments} --out race.html")
        self.browser.open(self.folder / "race.html")

    def check_health(self) -> None:
        """No console output, no request but the page's own, and nothing cut off at any width."""
        fits = "document.documentElement.scrollWidth <= innerWidth"
        for width in (1280, 400):
            self.browser.resize(width, 720)
            # Chart.js takes a few frames to follow.
            self.assertTrue(any(self.browser.next_frame(fits) for _ in range(200)), width)
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(len(self.browser.requests()), 1)

    def test_the_browser_does_hear_errors(self) -> None:
        (self.folder / "bad.html").write_text("<script>absent()</script>")
        self.browser.open(self.folder / "bad.html")
        self.assertEqual(len(self.browser.complaints()), 1)

    def test_the_controls_of_a_race(self) -> None:
        browser = self.browser
        self.open_race("rosenbrock --steps 40")

        def paths() -> list[int]:
            return [d.count("L") for d in browser.each("#map .curve", "node.getAttribute('d')")]

        self.assertEqual(paths(), [40] * 9)
        self.assertEqual(len(set(browser.each("#map .curve", "node.getAttribute('stroke')"))), 9)
        self.assertEqual(browser.each(".rate small"), ["best"] * 9)

        browser.set("#scrubber", 7)
        self.assertEqual(paths(), [7] * 9)
        self.assertEqual(browser.each("#step"), ["step 7 of 40"])

        browser.set("#racers tr:first-child [type=range]", 12)
        self.assertEqual(browser.each(".rate")[0], "10 ")
        self.assertEqual(browser.each(".loss")[0], "diverged at 2")
        self.assertIn("\u2715", browser.each("#map text"))

        browser.click("#racers tr:first-child [type=checkbox]")
        self.assertEqual(paths(), [7] * 8)

        browser.set("#scrubber", 36)
        browser.click("#play")
        browser.value("""new Promise((done) => setInterval(
            () => document.getElementById("play").textContent === "Play" && done(), 20))""")
        self.assertEqual(paths(), [40] * 8)

        for position in range(17):
            browser.set("#racers [type=range]", position)
        browser.set("#scrubber", 0)
        browser.click("#racers [type=checkbox]:checked")
        self.assertEqual(paths(), [])
        self.check_health()

    def test_a_long_race_draws_every_step_and_explains_some(self) -> None:
        self.open_race("ill-conditioned --steps 1000 --optimizers sgd:0.01")
        self.browser.set("#scrubber", 101)
        self.assertEqual(self.browser.each("#step"), ["step 106 of 1000"])
        self.assertEqual(self.browser.each("#arithmetic h3")[0], "Step 106, along x")
        [path] = self.browser.each("#map .curve", "node.getAttribute('d')")
        self.assertEqual(path.count("L"), 106)
        self.check_health()

    def test_the_arithmetic_is_that_of_explain(self) -> None:
        # On a plane, the gradient along x is -2 at every step.
        for rule in ("adam:0.1,weight_decay=0.5", "lpsgdm:0.1", "sgd:0.1,momentum=0.5", "nadam:1"):
            self.open_race(f"'y - 2*x' --start 1,0 --steps 3 --optimizers signsgd {rule}")
            self.browser.set("#explained", rule)
            self.browser.set("#scrubber", 2)
            result = self.call(f"explain {rule} --gradients -2,-2,-2 --json")
            lines = json.loads(result.stdout)["steps"][1]["lines"]
            shown = self.browser.each("#arithmetic > :first-child dd",
                                      "[...node.children].map((part) => part.textContent)")
            self.assertEqual([symbols for symbols, _ in shown],
                             ["= " + line["symbols"] for line in lines])
            for (_, numbers), line in zip(shown, lines):
                put_in = numbers_in(line["numbers"]) if " " in line["symbols"] else []
                self.assertEqual(numbers_in(numbers), [*put_in, float(f"{line['value']:.6g}")])

    def test_awkward_functions_still_draw(self) -> None:
        for arguments in ("'x^2 - y^2'", "'sqrt(y) + x^2'", "'0*x'", "'exp(x^2 * y^2)'",
                          "'log(y)' --view 0,1,-2,-1", "'1e300*x*y'", "beale --start 3,0.5",
                          "saddle --start 1e9,1e9", "himmelblau --steps 400 --noise 5"):
            with self.subTest(arguments):
                self.open_race(f"{arguments} --optimizers sgd adam:1000")
                self.assertEqual(len(self.browser.each("#losses .curve")), 2)
                self.browser.set("#racers [type=range]", 16)
                self.check_health()

    def test_the_inspector_shows_the_chosen_parameter(self) -> None:
        self.call("train --data spirals --epochs 3 --optimizer lpsgdm --inspect --out run")
        self.browser.open(self.folder / "run/report.html")
        titles = [title.split(" (")[0] for title in self.browser.each(".panels h3")]
        self.assertEqual(titles, ["Gradient norm", "Update-to-weight ratio", "Effective rate",
                                  "State m", "The norm p", "The exponent rho"])
        for name in ("1.weight", "5.bias"):
            self.browser.set("select", name)
            bins = [row for row in self.rows("run/histograms.csv")
                    if row["parameter"] == name and row["high"] != "0"]
            self.assertEqual(len(self.browser.each(".panels rect[fill]")), len(bins))
        self.check_health()

    def test_names_arrive_as_text(self) -> None:
        self.make_images(MARKUP)
        self.call(f"train --data '{MARKUP}' --epochs 1 --inspect --out '{MARKUP}-run'")
        self.call(f"compare --data '{MARKUP}' --epochs 1 --optimizers sgd --out '{MARKUP}-all'")
        for folder in ("run", "all"):
            path = self.folder / f"{MARKUP}-{folder}/report.html"
            self.browser.open(path)
            self.assertIn(MARKUP, self.browser.each("h1")[0])
            self.assertEqual(self.browser.each("img"), [])
            self.assertEqual(Page(path).addresses, ["data:,"])
            self.check_health()

    def test_class_names_arrive_as_text(self) -> None:
        rows = "".join(f"{i % 7},{MARKUP if i % 2 else 'even'}\n" for i in range(60))
        (self.folder / "table.csv").write_text("number,kind\n" + rows)
        self.call("train --data table.csv --target kind --epochs 1 --inspect --out run")
        self.browser.open(self.folder / "run/report.html")
        self.assertIn(MARKUP, self.browser.each("main")[0])
        self.assertEqual(self.browser.each("img"), [])
        self.check_health()


if __name__ == "__main__":
    unittest.main()
