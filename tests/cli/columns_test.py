"""What the columns of a table are taken for: codes, dates, sentences, constants."""

import json
import random
import statistics
import subprocess
import sys
import unittest
from datetime import datetime, timedelta

from harness import FAILURE, GRADUS
from table_harness import QUICK, Table, TableTest, score, table, text_of

PREDICT = "predict --weights run/model.safetensors --data"


def labelled(labels: list[str], count: int = 120) -> Table:
    """x tells the label."""
    return table("x,y", ([i % len(labels) + i / 1000, labels[i % len(labels)]]
                         for i in range(count)))


class Codes(TableTest):
    def test_codes_that_look_like_one_number_stay_apart(self) -> None:
        for codes in (["250.1", "250.10", "E11", "V58"], ["001", "01"], ["01", "1", "2"],
                      ["12345678901234567890", "12345678901234567891"]):
            with self.subTest(codes):
                self.train(labelled(codes), "--test t.csv", codes[0])
                self.assertEqual(self.classes(codes[0]), codes)

    def test_they_are_inputs_of_their_own_in_training_and_in_predicting(self) -> None:
        codes = ["9007199254740992", "9007199254740993"]
        rows = table("code,z,y", ([codes[i % 2], i / 7, "pq"[i % 2]] for i in range(120)))
        self.assertEqual(score(self.train(rows, "--categorical code")), 1)
        self.write(f"code,z\n{codes[1]},1\n{codes[0]},1\n", "new.csv")
        self.assertEqual([row["prediction"] for row in self.predict("new.csv")], ["q", "p"])

    def test_plain_numbers_are_one_however_they_are_written(self) -> None:
        self.train(labelled(["1", "1.0", "2", "2.00"]))
        self.assertEqual(self.classes(), ["1", "2"])

    def test_one_number_typed_in_two_ways_leaves_its_column_numbers(self) -> None:
        rows = table("x,y", ([3 * i, i + 0.5] for i in range(100)))
        self.train([*rows, ["00", "0.5"], ["000", "0.5"]])
        self.assertEqual(self.features()["x"]["categories"], [])

    def test_whole_codes_may_come_back_with_a_point(self) -> None:
        self.write("x,y\n0,1.0\n1,2.0\n", "test.csv")
        self.assertEqual(score(self.train(labelled(["1", "2", "3+"]), "--test test.csv")), 1)

    def test_na_is_a_class_among_codes_and_missing_among_words(self) -> None:
        self.train(labelled(["EU", "NA", "SA", "AS"]), "--test t.csv")
        self.assertEqual(self.classes(), ["AS", "EU", "NA", "SA"])
        self.train(labelled(["EMEA", "NA", "APAC"]), out="business")
        self.assertIn("NA", self.classes("business"))
        self.assertIn("dropped: 40 rows", self.train(labelled(["cat", "NA", "dog"]), out="words"))
        self.train(labelled(["EU", "NA", "SA"]), "--missing NA", "told")
        self.assertEqual(self.classes("told"), ["EU", "SA"])

    def test_the_missing_words_can_be_set_and_the_model_keeps_them(self) -> None:
        rows = labelled(["null", "set"])
        rows[5][0] = "-999.0"
        self.assertIn("imputed: 1 in 'x'", self.train(rows, "--missing -999 unknown"))
        self.assertEqual(self.classes(), ["null", "set"])
        self.write("x,note\n-999,a\nunknown,a\n,a\n", "new.csv")
        self.assertEqual(len({row["probability_set"] for row in self.predict("new.csv")}), 1)


class Constants(TableTest):
    def test_a_column_that_never_varied_has_no_effect(self) -> None:
        rng = random.Random(0)
        xs = [rng.uniform(-2, 2) for _ in range(200)]
        spellings = [[0.3, 0.1 + 0.2], [0, 0.1 + 0.2 - 0.3], [0.1, 0.10000000149], [1000], ["here"]]
        rows = table("x,k,zero,f32,c,place,y",
                     ([x, *map(rng.choice, spellings), 2 * x] for x in xs))
        self.write("x,k,zero,f32,c,place\n1,0.3,0,0.1,1000,here\n1,0.30001,1,0.2,2000,there\n",
                   "n.csv")
        for number, options in enumerate(("", "--model mlp", "--model mlp --normalize")):
            self.by_default(rows, options, str(number))
            output = self.call(f"predict --weights {number}/model.safetensors --data n.csv").stdout
            [value] = {line.split(",")[1] for line in output.splitlines()[1:]}
            self.assertAlmostEqual(float(value), 2, delta=0.15)

    def test_one_wild_value_makes_no_wild_prediction(self) -> None:
        self.by_default(table("x,k,y", ([i / 50, 5 + (i % 50 == 0) / 1e6, i / 25]
                                        for i in range(200))))
        self.write("x,k\n1,6\n", "new.csv")
        self.assertAlmostEqual(float(self.predict("new.csv")[0]["prediction"]), 2, delta=8)


class Dates(TableTest):
    MOMENTS = [datetime(2023, 12, 25) + timedelta(hours=29 * i) for i in range(400)]

    def rentals(self, form: str) -> Table:
        return table("when,rentals", ([f'"{when:{form}}"', 100 * (8 <= when.hour < 18)
                                       + 50.5 * (when.weekday() >= 5) + i / 10]
                                      for i, when in enumerate(self.MOMENTS)))

    def test_the_hour_the_weekday_and_the_trend_are_learnt(self) -> None:
        self.assertGreater(score(self.by_default(self.rentals("%Y-%m-%d %H:%M:%S"))), 0.9)

    def test_the_parts_are_those_of_the_calendar(self) -> None:
        self.train(self.rentals("%Y-%m-%d %H:%M"), "--test t.csv")
        features = json.loads(self.weights("run").metadata["gradus.preprocessing"])["features"]
        parts = {"trend": lambda when: (when - datetime(1970, 1, 1)) / timedelta(days=1),
                 "season": lambda when: when.timetuple().tm_yday - 1,
                 "weekday": datetime.isoweekday, "hour": lambda when: when.hour}
        self.assertEqual([feature["date_part"] for feature in features], list(parts))
        for feature, part in zip(features, parts.values()):
            self.assertAlmostEqual(feature["scale"]["mean"],
                                   statistics.fmean(map(part, self.MOMENTS)))

    def test_each_way_to_write_them_gives_the_same_model(self) -> None:
        self.train(self.rentals("%Y-%m-%d %H:%M:%S"))
        for number, form in enumerate((
                "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %H:%M+01:00", "%d/%m/%Y %H:%M",
                "%d.%m.%y, %H:%M EST", "%-m/%-d/%y %-I:%M %p", "%d-%b-%y %H:%M",
                "%B %-d, %Y %H:%M:%S UTC")):
            with self.subTest(form):
                self.train(self.rentals(form), out=str(number))
                self.assertEqual(self.weights(str(number)).data, self.weights("run").data)

    def test_an_order_of_day_and_month_that_no_cell_shows_must_be_given(self) -> None:
        def months(form: str) -> Table:
            return table("when,y", ([f"{datetime(2020 + i // 12, 1 + i % 12, 2):{form}}", i / 7]
                                    for i in range(48)))

        self.train(months("%Y-%m-%d"), out="iso")
        self.write(months("%d/%m/%Y"))
        self.refused("train --data t.csv", FAILURE,
                     "row 2, column 'when': '02/01/2020' may have the day or the month first")
        self.train(months("%d/%m/%Y"), "--dates day-first")
        self.assertEqual(self.weights("run").data, self.weights("iso").data)
        self.write("when\n02/03/2021\n2021-03-02\n", "new.csv")  # the model knows the order
        self.assertEqual(len({row["prediction"] for row in self.predict("new.csv")}), 1)
        self.write("when\n02/03/2021\n03/13/2021\n", "new.csv")
        self.refused(f"{PREDICT} new.csv", FAILURE, "'03/13/2021' is not a date like the others")

    def test_text_that_only_resembles_dates_is_text(self) -> None:
        for number, names in enumerate((
                ["09:00-17:00", "09:00-13:00"], ["1.2.3", "1.2.10"], ["2024-01-05", "unknown"],
                [f"{year}-{(year + 1) % 100:02}" for year in range(2000, 2013)])):
            self.train([row[::-1] for row in labelled(names)], "--target x", str(number))
            self.assertCountEqual(self.features(str(number))["y"]["categories"], names)

    def test_a_century_that_is_in_doubt_is_refused(self) -> None:
        self.write(table("born,y", ([f"25/12/{year}", year / 7] for year in range(40, 99))))
        self.refused("train --data t.csv", FAILURE, "leave the century in doubt")

    def test_a_cell_that_is_no_date_is_named(self) -> None:
        rows = self.rentals("%Y-%m-%d")
        rows[9][0] = "2024-02-30"
        self.write(rows)
        self.refused("train --data t.csv", FAILURE, "row 10, column 'when': '2024-02-30' is not")


class Sentences(TableTest):
    def test_their_words_are_inputs(self) -> None:
        rng = random.Random(0)
        fillers = "see you at the station later today we are on our way home".split()
        rows = [[" ".join([*rng.sample(fillers, 5), ["Thanks.", "PRIZE!"][i % 2]]), "pq"[i % 2]]
                for i in range(150)]
        self.assertEqual(score(self.by_default(table("text,kind", rows))), 1)
        self.assertEqual(set(self.features()["text"]["words"]), {*fillers, "thanks", "prize"})
        self.write('text\nA prize, for you\n"thanks, at home"\n', "new.csv")
        self.assertEqual([row["prediction"] for row in self.predict("new.csv")], ["q", "p"])

    def test_a_file_of_bare_sentences_has_a_row_for_each_line(self) -> None:
        rng = random.Random(0)
        self.train(text_of([["pq"[i % 2], f"see {rng.random()} {['home', 'prize'][i % 2]} now"]
                            for i in range(100)], "\t"), "--target 1")
        self.write("prize now\nhome, now\nprize see\n", "new.csv")
        self.assertEqual([row["prediction"] for row in self.predict("new.csv")], ["q", "p", "q"])

    def test_many_choices_that_recur_are_categories(self) -> None:
        routes = [f"Town {a} to Town {b}" for a in range(12) for b in range(12)]
        self.train(table("route,y", ([route, "pq"[len(route) % 2]] for route in routes * 6)))
        self.assertIn(self.features()["route"]["categories"][0], routes)

    def test_a_few_long_choices_are_categories(self) -> None:
        choices = ["Bank transfer by standing order", "Cheque in the post"]
        self.train(table("payment,y", ([choices[i % 2], "pq"[i % 2]] for i in range(100))))
        self.assertEqual(self.features()["payment"]["categories"], choices)


class Files(TableTest):
    def test_cells_may_be_separated_by_spaces_or_by_tabs_with_no_quoting(self) -> None:
        notes = ["model one", '6" pipe', '"Soon" is what it says', '"open']
        rows = table("x,note,y", ([i * 1.25, notes[i % 4], "pq"[i % 2]] for i in range(60)))
        quoted = [[x, '"' + note.replace('"', '""') + '"', y] for x, note, y in rows]
        self.train(quoted)
        for number, text in enumerate((
                text_of(rows, "\t"), text_of(quoted, "\t"), text_of(quoted, " "),
                "".join(f"  {x:>8}   {note:30}\t{y} \n" for x, note, y in quoted))):
            with self.subTest(text[:80]):
                self.train(text, out=str(number))
                self.assertEqual(self.features(str(number)), self.features())
                self.assertEqual(self.weights(str(number)).data, self.weights("run").data)

    def test_spaces_within_cells_separate_nothing(self) -> None:
        rows = table("postcode,y", ([f"M{i % 2}  1AA", "pq"[i % 2]] for i in range(300)))
        self.assertEqual(score(self.train(text_of(rows, "\t"))), 1)

    def test_a_quoted_cell_between_tabs_may_still_hold_a_line_end(self) -> None:
        rows = table("x,note,y", ([i / 7, '"two\nlines"', "pq"[i % 2]] for i in range(60)))
        self.assertIn("48 training, 12 test", self.train(text_of(rows, "\t")))

    def test_the_last_letter_survives_an_encoding_that_holds_it_back(self) -> None:
        self.train(text_of(labelled(["ab", "ae"])).rstrip(), "--encoding windows-1258")
        self.assertEqual(self.classes(), ["ab", "ae"])

    def test_a_name_in_brackets_is_a_name(self) -> None:
        rows = table("kg,[kg],z,y", ([i / 7, i / 9, i / 3, "pq"[i % 2]] for i in range(60)))
        self.train(rows, "--ignore '[kg]' --ignore z")
        self.assertEqual(list(self.features()), ["kg"])

    def test_a_last_row_that_says_total_is_predicted_if_the_model_knows_that_value(self) -> None:
        self.train(table("line,x,y", ([["Total", "Tax"][i % 2], i / 7, "pq"[i % 2]]
                                      for i in range(60))))
        self.write("line,x\nTax,1\nTotal,2\n", "new.csv")
        self.assertEqual([row["prediction"] for row in self.predict("new.csv")], ["q", "p"])
        self.write("name,line,x\nfirst,Tax,1\nTotal,,1\n", "new.csv")
        self.assertEqual(len(self.predict("new.csv")), 1)


class Predicting(TableTest):
    def peak_kilobytes(self, rows: int) -> int:
        self.write(table("x", ([i / 7] for i in range(rows))), "new.csv")
        measure = ("import resource, subprocess, sys;"
                   "subprocess.run(sys.argv[1:], stdout=open('out.csv', 'w'), check=True);"
                   "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        peak = subprocess.check_output([sys.executable, "-c", measure, GRADUS, *PREDICT.split(),
                                        "new.csv"], cwd=self.folder)
        with open(self.folder / "out.csv", encoding="utf-8") as output:
            self.assertEqual([line.partition(",")[0] for line in output],
                             ["row", *map(str, range(2, rows + 2))])
        return int(peak)

    def test_memory_does_not_grow_with_rows_times_classes(self) -> None:
        self.write(labelled([f"c{i}" for i in range(1000)], 2000))
        self.call(f"train --data t.csv {QUICK} --max-steps 1 --out run")
        self.assertLess(self.peak_kilobytes(12_000), 1.5 * self.peak_kilobytes(4000))


if __name__ == "__main__":
    unittest.main()
