"""Writes the C++ source of web_file(). Usage: embed.py OUTPUT CHART_JS FILE..."""

import sys
from pathlib import Path

LINE_BYTES = 64


def literal(contents: bytes) -> str:
    """The bytes as adjacent string literals, in octal so that nothing needs more care."""
    lines = (contents[at:at + LINE_BYTES] for at in range(0, len(contents), LINE_BYTES))
    return "\n".join('"' + "".join(f"\\{byte:o}" for byte in line) + '"' for line in lines)


def main(output: str, chart_js: str, *paths: str) -> None:
    files = {"chart.js": Path(chart_js)} | {Path(path).name: Path(path) for path in paths}
    source = [
        '#include "lab/web_files.hpp"',
        '#include "gradus/runtime/error.hpp"',
        "std::string_view gradus::lab::web_file(std::string_view name) {",
    ]
    for name, path in files.items():
        contents = path.read_bytes()
        source.append(f'if (name == "{name}") return {{{literal(contents)}, {len(contents)}}};')
    source.append('throw_error("no web file is named ", name); }\n')
    Path(output).write_text("\n".join(source), encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
