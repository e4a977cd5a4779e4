"""A model never holds two objects for one part: a program that would make them does not compile."""

import subprocess
import unittest

from scratch import COMPILER, SOURCE

PROGRAM = """
#include "gradus/nn/sequential.hpp"
using namespace gradus;
struct Cell : nn::Module { int state = 0; %s };
struct Net : nn::Module { %s };
Net net;  // Clang looks into an initialiser only once it is used
"""


def errors_in(cell: str, net: str) -> str:
    return subprocess.run([*COMPILER, "-std=c++20", "-fsyntax-only", "-I", SOURCE / "include",
                           "-x", "c++", "-"], input=PROGRAM % (cell, net), capture_output=True,
                          text=True).stderr


class Copies(unittest.TestCase):
    def test_a_module_with_fields_is_not_kept_by_value(self) -> None:
        for cell, net in (
            ("", 'Cell cell = register_module("cell", Cell());'),
            ("~Cell() override {}", 'Cell cell; Net() : cell(register_module("cell", Cell())) {}'),
            ("", 'std::vector<Cell> all; Net() { all.push_back(register_module("0", Cell())); }'),
            ("", 'Cell cell; Net() { register_module("cell", cell); }'),
        ):
            with self.subTest(net):
                self.assertIn("not share this module's own fields", errors_in(cell, net))

    def test_both_ways_out_compile(self) -> None:
        self.assertEqual(errors_in("", 'Cell& cell = register_module("cell", Cell());'), "")
        self.assertEqual(
            errors_in("using Handle = Cell;", 'Cell cell = register_module("cell", Cell());'), "")


if __name__ == "__main__":
    unittest.main()
