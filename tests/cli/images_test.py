"""Training on folders of pictures, and predicting from them."""

import json
import unittest

from harness import FAILURE, Page, ProgramTest
from pictures import bmp, flat, jpeg, png

QUICK = "--model softmax --optimizer adam:lr=0.01 --epochs 30"


class Images(ProgramTest):
    def write(self, name: str, contents: bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(contents)

    def make_classes(self, folder: str, count: int, size: tuple[int, int] = (6, 4)) -> None:
        for i in range(count):
            self.write(f"{folder}/red/{i}.png", png(flat([200 + i, 9, 9], *size)))
            self.write(f"{folder}/blue/{i}.BMP", bmp(flat([9, 9, 200 + i], *size)))

    def test_a_folder_as_people_keep_it(self) -> None:
        self.make_classes("pets", 9, (100, 70))
        self.write("pets/red/more/grey.png", png(flat([99], 5, 9)))
        self.write("pets/blue/photo.jpg", jpeg([[30] * 40] * 30))
        for stray in ("pets/red/._0.png", "pets/.cache/0.png", "pets/red/notes.txt"):
            self.write(stray, b"no image")
        self.write("pets/red/cut.png", png(flat([1, 2, 3], 9, 9))[:-30])
        self.write("pets/red/cut.bmp", bmp(flat([1, 2, 3], 9, 9))[:-30])
        self.write("pets/red/liar.png", png(flat([0], 1, 1), claimed_side=15000))
        notes = self.call("train --data pets --epochs 1 --out run").stderr
        self.assertIn("16 training, 4 test samples of [3, 64, 64], 2 classes", notes)
        self.assertIn("1 stray file: 'red/notes.txt'", notes)
        self.assertIn("unreadable: 3 images", notes)
        for named in ("cut.png' (it is damaged", "cut.bmp' (it is too short",
                      "liar.png' (it is too short for its 15000x15000"):
            self.assertIn(named, notes)
        self.assertIn("[3, 9, 9]", self.call("train --data pets --size 9 --epochs 1").stderr)

    def test_given_splits_are_used_and_predictions_come_sorted(self) -> None:
        for part, count in (("Train", 5), ("val", 2), ("test", 3)):
            self.make_classes(f"pets/{part}", count)
        self.write("pets/test/red/odd.png", png(flat([9, 9, 250], 6, 4)))
        notes = self.call(f"train --data pets {QUICK} --out run").stderr
        self.assertIn("10 training, 4 validation, 7 test samples of [3, 4, 6]", notes)
        [mistakes] = Page(self.folder / "run/report.html").sections("mistakes")
        self.assertEqual(mistakes["rows"][1][:2], ["test/red/odd.png", "red"])
        self.assertEqual(mistakes["pictures"], [{"width": 6, "bytes": [9, 9, 250] * 24}])

        self.assertEqual([(row["file"], row["prediction"]) for row in self.predict("pets/val")],
                         [("pets/val/blue/0.BMP", "blue"), ("pets/val/blue/1.BMP", "blue"),
                          ("pets/val/red/0.png", "red"), ("pets/val/red/1.png", "red")])
        self.write("one.png", png(flat([255, 0, 0, 255], 50, 90)))
        self.assertEqual([row["prediction"] for row in self.predict("one.png")], ["red"])

    def test_pictures_are_turned_upright_cropped_and_laid_on_white(self) -> None:
        for i in range(5):
            self.write(f"pets/a/{i}.jpg", jpeg([[i, 60], [120, 180]]))
            self.write(f"pets/b/{i}.jpg", jpeg([[i, 90], [110, 100]]))
        self.call("train --data pets --model softmax --max-steps 0 --out run")
        a, b, c, d = 0, 80, 160, 255
        stored = {1: [[a, b], [c, d]], 2: [[b, a], [d, c]], 3: [[d, c], [b, a]],
                  4: [[c, d], [a, b]], 5: [[a, c], [b, d]], 6: [[b, d], [a, c]],
                  7: [[d, b], [c, a]], 8: [[c, a], [d, b]]}
        for orientation, blocks in stored.items():
            self.write(f"new/{orientation}.jpg", jpeg(blocks, orientation))
        self.write("new/wide.jpg", jpeg([[7, a, b, 7], [7, c, d, 7]]))
        rows = [[bytes([a, 255])] * 16 + [bytes([b, 255])] * 16] * 16
        rows += [[bytes([c, 255])] * 16 + [bytes([0, 0])] * 16] * 16
        self.write("new/large and clear.png", png(rows))
        self.write("new/z.jpg", jpeg(stored[6]))
        *same, other = [row["probability_a"] for row in self.predict("new")]
        self.assertEqual(same, [same[0]] * 10)
        self.assertNotEqual(other, same[0])

    def test_a_flat_or_one_class_folder_is_shown_the_layout(self) -> None:
        self.write("pets/cat/0.png", png(flat([0], 2, 2)))
        for data in ("pets", "pets/cat", "pets/cat/0.png"):
            self.refused(f"train --data {data}", FAILURE, "pets/dog/2.jpg")

    def test_init_keeps_the_size_and_the_class_order(self) -> None:
        self.make_classes("first", 5)
        self.call(f"train --data first {QUICK} --out run")
        self.make_classes("second", 5, (30, 30))
        (self.folder / "second/red").rename(self.folder / "second/Red")  # which sorts first
        self.call("train --data second --init run/model.safetensors --max-steps 0 --out next")
        self.assertEqual(json.loads(self.weights("next").metadata["gradus.classes"]),
                         ["blue", "red"])
        self.assertEqual(self.column("next/metrics.csv", "test_accuracy"), [1])


if __name__ == "__main__":
    unittest.main()
