"""Usage: kernel_symbols_test.py LIBRARY...

Of the copies of an inline function, the linker keeps any one. If it kept a copy compiled for AVX,
baseline code would call that and crash on an older processor. So in the AVX builds, a function
that other code may share must have the instruction set in its name, or use no such instruction.
"""

import re
import subprocess
import sys
import unittest

LIBRARIES = {isa: path for path in sys.argv[1:] for isa in re.findall(r"kernels-(\w+)\.a$", path)}
ISA_NUMBERS = {"avx2": 1, "avx512": 2}  # in the enum Isa

# Vector instructions since AVX all begin with v, and those on AVX-512's masks with k.
WIDE_INSTRUCTION = re.compile(r"^ *[0-9a-f]+:\s+[vk]", re.MULTILINE)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def shareable_functions(library: str) -> set[str]:
    symbols = output_of("nm", "--defined-only", "--demangle", library)
    return set(re.findall(r"^[0-9a-f]+ [WT] (.+)$", symbols, re.MULTILINE))


def wide_functions(library: str) -> set[str]:
    listing = output_of("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", library)
    _, *pieces = re.split(r"^[0-9a-f]+ <(.+)>:$", listing, flags=re.MULTILINE)
    return {name for name, code in zip(pieces[::2], pieces[1::2]) if WIDE_INSTRUCTION.search(code)}


class KernelSymbols(unittest.TestCase):
    def test_code_for_avx_has_names_of_its_own(self) -> None:
        for isa in ("avx2", "avx512"):
            with self.subTest(isa):
                wide = wide_functions(LIBRARIES[isa])
                self.assertTrue(wide)
                own = re.compile(rf"GradusEigen_{isa}::|::{isa}::|::Isa\){ISA_NUMBERS[isa]}")
                shared = wide & shareable_functions(LIBRARIES[isa])
                self.assertEqual([name for name in shared if not own.search(name)], [])

    def test_no_code_for_avx_runs_before_the_choice_is_made(self) -> None:
        for isa in ("avx2", "avx512"):
            self.assertNotIn("_GLOBAL__sub_I_", output_of("nm", LIBRARIES[isa]), isa)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
