"""Which rows of a grid name its columns: one as a rule, and two or three in a survey tool's export."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from regreport.errors import RegreportError, flag
from regreport.spelling import numerals
from regreport.spelling.names import tidy

Grid = Sequence[Sequence[str]]

NUMBER = re.compile(r"\s*[-+(]?[$€£]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s*[%€)]?\s*$")
_YEAR = re.compile(r"\s*(1[89]|2[01])\d\d\s*$")
_ONE_ANSWER = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a question that has one column
_BOOKKEEPING = re.compile(
    r"(Start|End|Recorded) ?Date|Status|IP ?Address|Progress|Duration \(in seconds\)|Finished|ResponseI[dD]"
    r"|Recipient\w+|External\w*Reference|Location(Latitude|Longitude)|DistributionChannel|UserLanguage"
    r"|Respondent( ID)?|Collector ID|Email Address|(First|Last) Name|Timestamp"
)


class Header(NamedTuple):
    first: int
    last: int  # the data begin below this row
    names: Sequence[str]
    questions: Sequence[str] = ()

    @property
    def bookkeeping(self) -> Collection[str]:
        """The columns that a survey tool puts before the answers."""
        names = list(map(tidy, self.names))
        is_form = names[:1] == ["Timestamp"] and any(name.endswith(("?", "]")) for name in names)
        if not (self.questions or is_form):
            return ()
        answers = (place for place, name in enumerate(names) if not _BOOKKEEPING.fullmatch(name))
        return names[: next(answers, 0)]


def find_header(head: Grid, title: str) -> Header:
    if export := _qualtrics(head) or _survey_monkey(head):
        return export
    place = _fullest_row(head, title)
    if _holds_questions(head[place:]):
        return Header(place, place + 1, head[place], head[place + 1])
    above, names = head[max(place - 1, 0)], head[place]
    used = set().union(*map(filled, head[place:]))
    # Beside a heading over several columns, the other names stand a row higher.
    unnamed = used - filled(names)
    if unnamed and unnamed < filled(above) and len(above) == len(names):
        return Header(place - 1, place, [low.strip() or high for high, low in zip(above, names)])
    return Header(place, place, head[place])


def filled(row: Sequence[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if cell.strip()}


def _qualtrics(head: Grid) -> Header | None:
    """Names, questions, and then a row of `{"ImportId": ...}`."""
    for place, row in enumerate(head[2:], 2):
        if any(cell.lstrip().startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return Header(place - 2, place, head[place - 2], head[place - 1])
    return None


def _survey_monkey(head: Grid) -> Header | None:
    """Each question once, over a row that names its choices or its items."""
    top = next((place for place, row in enumerate(head[:-1]) if len(filled(row)) > 1), None)
    if top is None:
        return None
    upper, lower = head[top : top + 2]
    if upper[0] == "Respondent ID":
        has_two_rows = bool(filled(lower)) and 0 not in filled(lower)
    else:
        marked = (cell in _ONE_ANSWER and not _recurs(head[top + 1 :], i) for i, cell in enumerate(lower))
        has_two_rows = any(marked) and not any(map(NUMBER.match, lower))
    if not has_two_rows:
        return None
    names, question = [], ""
    for high, low in zip_longest(upper, lower, fillvalue=""):
        question = high.strip() or question
        names.append(high if low.strip() in ("", *_ONE_ANSWER) else f"{question} [{low.strip()}]")
    return Header(top, top + 1, names, names)


def _holds_questions(rows: Grid) -> bool:
    """Whether the row under the names is wording: phrases unlike anything below, even over numbers."""
    if len(rows) < 4 or not filled(rows[0]) <= (places := filled(rows[1])):
        return False
    cells = [rows[1][place].strip() for place in places]
    if any(
        cell[0].isdigit() or NUMBER.match(cell) or cell.casefold() in numerals.MAYBE_LEVELS for cell in cells
    ):
        return False
    over_numbers = any(NUMBER.match(cell) for cell in rows[2])
    numbered = any(re.match(r"Q\d", name) for name in rows[0])
    wordy = 2 * sum(" " in cell for cell in cells) >= len(cells)
    return (over_numbers or numbered) and wordy and not any(_recurs(rows[1:], place) for place in places)


def _recurs(rows: Grid, place: int) -> bool:
    return any(place < len(row) and row[place] == rows[0][place] for row in rows[1:])


def _fullest_row(head: Grid, title: str) -> int:
    """The fullest row of words above the first full row that holds a number. Years count as words."""
    rows = [(place, row) for place, row in enumerate(head) if filled(row)]
    used = set().union(*(filled(row) for _, row in rows[len(rows) // 2 :]))
    named = used - {min(used)} or used  # a first column of row labels often has no name
    header, fullest = None, 0.5
    for place, row in rows:
        coverage = len(filled(row) & named) / len(named)
        if len(filled(row)) == len(row) == len(used) - 1 > 1:  # as R writes it, with no field for the labels
            coverage = 0.9
        if row[0].startswith("# "):  # a comment, unless nothing better follows
            coverage *= 0.7
        numbers = {i for i, cell in enumerate(row) if NUMBER.match(cell) and not _YEAR.match(cell)}
        if numbers and coverage >= 0.8:
            if header is not None:
                break
            below = [later for position, later in rows if position > place][:1]
            words = {i for i in filled(row) if not NUMBER.match(row[i])}
            words = {i for i in words if row[i].strip().casefold() not in numerals.MAYBE_LEVELS}
            if any(NUMBER.match(later[i]) for later in below for i in words if i < len(later)):
                return place
            raise RegreportError(
                f"{title} seems to have no header: row {place + 1} holds numbers. Add a row of column "
                f"names or, if these are the names, pass {flag('header_row', place + 1)}."
            )
        set_apart = header is not None and not all(map(filled, head[header:place]))
        if not numbers and (coverage > fullest or (coverage == fullest and set_apart)):
            header, fullest = place, coverage
    return rows[0][0] if header is None else header
