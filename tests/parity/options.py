"""Reads a layer, a rule or a schedule as Gradus's users write it."""

from collections.abc import Sequence


def parse(text: str, positional: Sequence[str] = ()) -> tuple[str, dict[str, float]]:
    """Splits `name:value,key=value,...` into the name and the options."""
    name, _, rest = text.partition(":")
    options = {}
    for place, argument in enumerate(rest.split(",") if rest else []):
        key, _, value = argument.rpartition("=")
        options[key or positional[place]] = float(value)
    return name, options
