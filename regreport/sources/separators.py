"""What separates the fields of delimited text."""

import csv
import re

import numpy as np

from regreport.errors import RegreportError
from regreport.options import Options
from regreport.sources.grid import usual_width

JUDGED_LINES = 60
_FIELD = re.compile(r'"[^"]*"|\S+')
_PADDING = re.compile(r"""("[^"\r\n]*")|(?<![^\r\n\ufeff]) +| +(?![^ \r\n])""")


def choose_separator(lines: list[str], title: str, options: Options) -> str:
    """The separator under which most lines have one width. A comma may be a decimal mark, so it yields."""
    if options.sep:
        return "\t" if options.sep in ("tab", "\\t") else options.sep
    judged = lines[:JUDGED_LINES]
    counts = {sep: _regular_lines(judged, sep) for sep in "\t;|,"}
    enough, most_lines = 0.8 * max(counts.values()), 0.8 * len(judged) - 1
    if 2 * enough < most_lines and any(map(_has_number, judged[1:])):
        if is_aligned(lines) or _regular_lines(judged, " ") > max(most_lines, 1):
            return " "
        if _regular_lines(list(map(squeeze, judged)), " ") > max(most_lines, 1):
            raise RegreportError(
                f"The fields of {title} are set apart by runs of spaces, "
                "but do not line up under one name each. "
                "Put quotes around names and values that hold a space, fill blank cells, or save it as CSV."
            )
    only_commas = counts[","] > 2 * max(counts[sep] for sep in "\t;|")
    if options.decimal == "," and only_commas and not any('"' in line for line in lines):
        return ";"  # its commas are decimal marks, so it has one column
    return next(sep for sep, count in counts.items() if count >= enough)


def is_aligned(lines: list[str]) -> bool:
    """Whether spaces line each column up under its name. Otherwise two spaces enclose an empty field."""
    judged = [line for line in lines[:JUDGED_LINES] if line.strip()]
    fields = [[field.span() for field in _FIELD.finditer(line)] for line in judged]
    width = usual_width(fields)
    body = [i for i, spans in enumerate(fields) if i and len(spans) == width and _has_number(judged[i])]
    if width < 2 or len(body) < len(judged) / 2 or all(line == squeeze(line) for line in judged):
        return False
    header, cells = np.array(fields[body[0] - 1]), np.array([fields[i] for i in body])
    starts, ends = cells[:, :, 0].min(axis=0), cells[:, :, 1].max(axis=0)
    if not (ends[:-1] < starts[1:]).all() or len(header) not in (width, width - 1):
        return False
    named = slice(width - len(header), None)  # row labels have no name
    return bool(((header[:, 0] < ends[named]) & (starts[named] < header[:, 1])).all())


def squeeze(text: str) -> str:
    """One space between fields and none at the ends of a line. Quoted text is left alone."""
    return _PADDING.sub(r"\1", text)


def _has_number(line: str) -> bool:
    return any(word.lstrip("-")[:1].isdigit() for word in line.split())


def _regular_lines(lines: list[str], sep: str) -> int:
    rows = [row for row in csv.reader(lines, delimiter=sep) if row]
    width = usual_width([row for row in rows if len(row) > 1])
    return sum(len(row) == width for row in rows)
