"""Training on folders of pictures, and predicting from them."""

import json
import random
import struct
import unittest

from harness import FAILURE, Page, ProgramTest
from pictures import Pixels, bmp, deep, flat, jpeg, png, segment

QUICK = "--model softmax --optimizer adam:lr=0.01 --epochs 30"


def enlarged(blocks: list[list[int]]) -> Pixels:
    return [[bytes([level]) for level in row for _ in range(8)] for row in blocks for _ in range(8)]


class FolderTest(ProgramTest):
    def write(self, name: str, contents: bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(contents)

    def train_a_probe(self, across: int, down: int) -> None:
        """An untrained model for so many blocks of 8x8, whose answer tells any two apart."""
        for i in range(10):
            self.write(f"probe/{'ab'[i % 2]}/{i}.jpg", jpeg([[i] * across] * down))
        self.call("train --data probe --model softmax --max-steps 0 --out run")

    def answers(self, data: str) -> dict[str, str]:
        return {row["file"].removeprefix(data + "/"): row["probability_a"]
                for row in self.predict(data)}


class Images(FolderTest):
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
        self.train_a_probe(2, 2)
        a, b, c, d = 0, 80, 160, 255
        stored = {1: [[a, b], [c, d]], 2: [[b, a], [d, c]], 3: [[d, c], [b, a]],
                  4: [[c, d], [a, b]], 5: [[a, c], [b, d]], 6: [[b, d], [a, c]],
                  7: [[d, b], [c, a]], 8: [[c, a], [d, b]]}
        for orientation, blocks in stored.items():
            self.write(f"new/{orientation}.jpg", jpeg(blocks, orientation))
            self.write(f"new/{orientation}.png", png(enlarged(blocks), orientation=orientation))
        for name, first in (("comment", segment(0xFE, b"holiday")),
                            ("xmp", segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0"))):
            self.write(f"new/after {name}.jpg", jpeg(stored[6], 6, first))
        self.write("new/wide.jpg", jpeg([[7, a, b, 7], [7, c, d, 7]]))
        rows = [[bytes([a, 255])] * 16 + [bytes([b, 255])] * 16] * 16
        rows += [[bytes([c, 255])] * 16 + [bytes([0, 0])] * 16] * 16
        self.write("new/large and clear.png", png(rows))
        self.write("new/z.jpg", jpeg(stored[6]))
        *same, other = [row["probability_a"] for row in self.predict("new")]
        self.assertEqual(same, [same[0]] * 20)
        self.assertNotEqual(other, same[0])

    def test_turned_pictures_have_their_upright_shape(self) -> None:
        for i in range(5):
            self.write(f"pets/a/{i}.jpg", jpeg([[i, 60]], orientation=6))
            self.write(f"pets/b/{i}.png", png(enlarged([[i, 90]]), orientation=8))
        self.assertIn("samples of [1, 16, 8]", self.call("train --data pets --max-steps 0").stderr)

    def test_a_picture_cut_anywhere_is_refused(self) -> None:
        blocks = [[10, 200, 30], [250, 0, 99]]
        self.train_a_probe(3, 2)
        wholes = {"plain.jpg": jpeg(blocks), "progressive.jpg": jpeg(blocks, progressive=True),
                  "grey.png": png(enlarged(blocks)), "small.bmp": bmp(flat([1, 2, 3], 4, 2))}
        for name, whole in wholes.items():
            self.write(f"new/{name}", whole)
            # The last bytes of a PNG or a JPEG only mark its end. Some tools put them back.
            ending = {"png": whole[-4:], "jpg": whole[-2:], "bmp": b""}[name[-3:]]
            for size in range(len(whole) - len(ending)):
                self.write(f"new/{size} of {name}", whole[:size])
                if name.endswith("jpg"):
                    self.write(f"new/{size} and the end of {name}", whole[:size] + ending)
        answers = self.answers("new")
        self.assertEqual(set(answers), set(wholes))
        self.assertEqual(answers["plain.jpg"], answers["grey.png"])

    def test_a_png_with_any_bit_of_its_pixels_flipped_is_refused(self) -> None:
        self.train_a_probe(1, 1)
        whole = png([[bytes([37 * x * y % 256]) for x in range(8)] for y in range(8)])
        self.write("new/whole.png", whole)
        for at in range(whole.index(b"IDAT") + 4, whole.index(b"IEND") - 8):
            self.write(f"new/{at}.png", whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1:])
        self.assertEqual(list(self.answers("new")), ["whole.png"])

    def test_a_jpeg_of_four_inks_is_the_light_that_they_leave(self) -> None:
        self.train_a_probe(2, 1)
        adobe = segment(0xEE, b"Adobe" + struct.pack(">HHHB", 100, 0, 0, 0))
        self.write("new/inks.jpg", jpeg([[255, 102]], first=adobe, channels=4))
        self.write("new/grey.jpg", jpeg([[255, round(0.4 * 0.4 * 255)]]))
        answers = self.answers("new")
        self.assertEqual(answers["inks.jpg"], answers["grey.jpg"])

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


class SixteenBits(FolderTest):
    def make_scans(self, folder: str, low: int, high: int) -> None:
        """Only their brightness tells the classes apart, so none may be scaled on its own."""
        rng = random.Random(1)
        third = (high - low) // 3
        for i in range(20):
            for name, least in (("a", low), ("b", high - third)):
                levels = [least, *(least + rng.randrange(third) for _ in range(2)), least + third]
                self.write(f"{folder}/{name}/{i}.png", png(deep([levels]), bits=16))

    def test_one_range_serves_the_set_and_later_pictures(self) -> None:
        for low, high in ((0, 255), (0, 4095), (30000, 30255)):
            with self.subTest(high):
                self.setUp()
                self.make_scans("scans", low, high)
                notes = self.call("train --data scans --model softmax --optimizer adam:0.1 "
                                  "--epochs 60 --out run").stderr
                self.assertIn(f"{low} is taken as black, and {high} as white", notes)
                self.assertEqual(self.column("run/metrics.csv", "test_accuracy")[-1], 1)
                fifth = (high - low) // 5
                levels = [[0, low + fifth, low + 3 * fifth, 65535]]
                self.write("new/deep.png", png(deep(levels), bits=16))
                self.write("new/opaque.png", png(deep(levels, b"\xff\xff"), bits=16))
                self.write("new/plain.png", png([[bytes([v]) for v in (0, 51, 153, 255)]]))
                answers = self.answers("new")
                self.assertEqual(list(answers.values()), 3 * [answers["plain.png"]])

    def test_a_model_with_no_range_takes_the_high_byte_and_so_does_init(self) -> None:
        self.train_a_probe(1, 1)
        self.assertNotIn("pixel_range", self.weights("run").metadata["gradus.preprocessing"])
        self.write("new/deep.png", png(deep([[0x0FFF] * 8] * 8), bits=16))
        self.write("new/plain.png", png(flat([0x0F], 8, 8)))
        answers = self.answers("new")
        self.assertEqual(answers["deep.png"], answers["plain.png"])
        self.make_scans("scans", 0, 16000)
        self.call("train --data scans --init run/model.safetensors --max-steps 0 --out next")
        self.assertNotIn("pixel_range", self.weights("next").metadata["gradus.preprocessing"])

    def test_a_set_that_spans_the_sixteen_bits_is_left_alone(self) -> None:
        self.make_scans("scans", 900, 60000)
        self.assertNotIn("16-bit", self.call("train --data scans --max-steps 0").stderr)


class TruthValues(FolderTest):
    MASKS = [[(i + 2) >> bit & 1 for bit in range(6)] for i in range(60)]

    def write_array(self, name: str, code: str, rows: list[list[int]]) -> None:
        header = str({"descr": code, "fortran_order": False, "shape": (len(rows), len(rows[0]))})
        values = sum(rows, [])
        self.write(name, b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
                   + struct.pack(f"<{len(values)}{'f' if code == '<f4' else 'B'}", *values))

    def train_on(self, folder: str, code: str, out: str, brightest: int = 1) -> None:
        for part in ("train", "test"):
            self.write_array(f"{folder}/x_{part}.npy", code,
                             [[brightest * value for value in mask] for mask in self.MASKS])
            self.write_array(f"{folder}/y_{part}.npy", "|u1", [mask[:1] for mask in self.MASKS])
        self.call(f"train --data {folder} {QUICK} --batch-size 6 --out {out}")

    def test_they_are_zero_and_one_in_any_type(self) -> None:
        self.train_on("floats", "<f4", "run")
        self.assertEqual(self.column("run/metrics.csv", "test_accuracy")[-1], 1)
        for name, code in (("booleans", "|b1"), ("bytes", "|u1")):
            self.train_on(name, code, f"of-{name}")
            self.assertEqual(self.weights(f"of-{name}").data, self.weights("run").data)
            for data in (name, f"{name}/x_test.npy"):
                self.assertEqual(self.predict(data), self.predict("floats"))

    def test_a_model_of_pixels_still_takes_them_as_pixels(self) -> None:
        self.train_on("pixels", "|u1", "run", brightest=255)
        self.write_array("booleans.npy", "|b1", self.MASKS)
        self.write_array("dark.npy", "|u1", [*self.MASKS, [255] * 6])
        for truth, pixel in zip(self.predict("booleans.npy"), self.predict("dark.npy")):
            self.assertAlmostEqual(float(truth["probability_0"]), float(pixel["probability_0"]), 6)


if __name__ == "__main__":
    unittest.main()
