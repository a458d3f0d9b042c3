"""What separates the fields of delimited text."""

import csv
import re

from regreport.data.sources.grid import usual_width
from regreport.options import Options

JUDGED_LINES = 60
_PADDING = re.compile(r"""("[^"\r\n]*")|(?<![^\r\n\ufeff]) +| +(?![^ \r\n])""")


def choose_separator(lines: list[str], options: Options) -> str:
    """The separator under which most lines have one width. A comma may be a decimal mark, so it yields."""
    if options.sep:
        return "\t" if options.sep in ("tab", "\\t") else options.sep
    judged = lines[:JUDGED_LINES]
    counts = {sep: _regular_lines(judged, sep) for sep in "\t;|,"}
    enough, most_lines = 0.8 * max(counts.values()), 0.8 * len(judged) - 1
    spaced = max(_regular_lines(judged, " "), _regular_lines(list(map(squeeze, judged)), " "))
    has_numbers = any(word.lstrip("-")[:1].isdigit() for line in judged[1:] for word in line.split())
    if 2 * enough < most_lines and spaced > max(most_lines, 1) and has_numbers:
        return " "
    only_commas = counts[","] > 2 * max(counts[sep] for sep in "\t;|")
    if options.decimal == "," and only_commas and not any('"' in line for line in lines):
        return ";"  # its commas are decimal marks, so it has one column
    return next(sep for sep, count in counts.items() if count >= enough)


def is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces line the columns up. Otherwise two spaces enclose an empty field."""
    judged = lines[:JUDGED_LINES]
    squeezed = list(map(squeeze, judged))
    padded = sum(line != tight for line, tight in zip(judged, squeezed))
    gain = _regular_lines(squeezed, " ") - _regular_lines(judged, " ")
    return gain > 0 if 2 * padded <= len(judged) else gain >= 0


def squeeze(text: str) -> str:
    """One space between fields and none at the ends of a line. Quoted text is left alone."""
    return _PADDING.sub(r"\1", text)


def _regular_lines(lines: list[str], sep: str) -> int:
    rows = [row for row in csv.reader(lines, delimiter=sep) if row]
    width = usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows)
