"""The usual rating scales of questionnaires, and the place of each answer on its scale."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from regreport.spelling.labels import fold

MOST_POINTS = 11  # from 0 to 10
_NUMBERED = re.compile(r"(\d\d?)(?:[-–=:.() ]+(\D+?)\)?)?|(\D+?)[-–=:( ]+(\d\d?)\)?")


@dataclass(frozen=True)
class Ladder:
    """Every wording of one kind of scale, from its low end. A questionnaire uses only some of the rungs."""

    rungs: Sequence[str]  # each with its synonyms, between bars
    usual: Sequence[Sequence[int]]  # the common choices of rungs, shortest first
    two_sided: bool = False

    @cached_property
    def heights(self) -> dict[str, int]:
        return {word: height for height, rung in enumerate(self.rungs) for word in rung.split("|")}

    @cached_property
    def _joined(self) -> dict[str, int]:
        return {_run_together(word): height for word, height in self.heights.items()}

    def places(self, words: Collection[str]) -> dict[str, float] | None:
        """From 1 up. An answer that nobody gave still has its place, so that the steps stay even."""
        if not all(_run_together(word) in self._joined for word in words):
            return None
        heights = self.heights | {word: self._joined[_run_together(word)] for word in words}
        used = {heights[word] for word in words}
        if len(used) < max(len(words), 2 if self.two_sided else 3):  # synonyms side by side have no order
            return None
        if self.two_sided:
            used |= {len(self.rungs) - 1 - height for height in used}
        scale = next((list(form) for form in self.usual if used <= set(form)), sorted(used))
        return {word: scale.index(height) + 1.0 for word, height in heights.items() if height in scale}


def _run_together(words: str) -> str:
    """Programs write `Very good` as `Very_good` or `VeryGood`."""
    return re.sub("[ _.-]", "", words)


def _two_sided(low: str, high: str, usual: Sequence[Sequence[int]]) -> Ladder:
    """`low` and `high` hold the words for each side, between bars."""
    degrees = ["extremely|completely|totally", "strongly|very|highly", "mostly|quite", ""]
    degrees += ["moderately|fairly", "somewhat|tend to", "slightly|mildly"]

    def side(words: str) -> list[str]:
        rungs = ([(d, word) for d in degree.split("|") for word in words.split("|")] for degree in degrees)
        return ["|".join(f"{d} {word}|{word} {d}" if d else word for d, word in rung) for rung in rungs]

    pairs = [pair for word in low.split("|") for pair in ((word, high), (high, word))]
    middle = [f"neither {one} {nor} {other}" for one, other in pairs for nor in ("nor", "or")]
    middle += ["neutral", "neither", "undecided"]
    return Ladder([*side(low), "|".join(middle), *reversed(side(high))], usual, two_sided=True)


def _one_sided(word: str) -> Ladder:
    rungs = ["not at all {0}|not {0} at all|not {0}", "not very {0}|not so {0}|not too {0}"]
    rungs += ["slightly {0}|a little {0}", "somewhat {0}", "moderately {0}|fairly {0}", "{0}|quite {0}"]
    rungs += ["very {0}", "extremely {0}|completely {0}"]
    usual = [(0, 2, 4, 6, 7), (0, 1, 3, 6, 7), (0, 2, 4, 5, 6)]
    return Ladder([rung.format(word) for rung in rungs], [(0, 1, 3, 6), *usual])


_SIDES = {
    "agree": "disagree",
    "satisfied": "dissatisfied|unsatisfied",
    "likely": "unlikely",
    "important": "unimportant",
}
_FOUR_AND_FIVE = [(1, 3, 11, 13), (1, 3, 7, 11, 13), (1, 5, 7, 9, 13), (0, 5, 7, 9, 14)]
_LADDERS = [
    *(_two_sided(low, high, _FOUR_AND_FIVE) for high, low in _SIDES.items()),
    *map(_one_sided, ("satisfied", "likely", "important")),
    Ladder(
        [
            *("never", "almost never|hardly ever|very rarely", "rarely|seldom", "occasionally", "sometimes"),
            *("about half the time", "often|frequently|fairly often", "very often|very frequently"),
            *("usually|most of the time", "almost always", "always|all the time|all of the time"),
        ],
        [(0, 2, 4, 6, 10), (0, 4, 5, 8, 10)],
    ),
    Ladder(
        [
            *("never", "less than once a month|less than monthly", "monthly|once a month"),
            *("a few times a month|several times a month", "weekly|once a week"),
            *("a few times a week|several times a week", "daily|every day|once a day"),
        ],
        [],
    ),
    Ladder(
        [
            *("terrible|awful", "very poor|very bad", "poor|bad", "below average", "fair"),
            "average|typical|ok|okay|acceptable|adequate|satisfactory|neutral|neither good nor bad",
            *("above average", "good", "very good", "excellent", "outstanding"),
        ],
        [
            *((2, 5, 9), (2, 4, 7, 9), (2, 4, 7, 8, 9), (1, 2, 4, 7, 8)),
            *((1, 2, 5, 7, 8), (0, 2, 5, 7, 9), (2, 4, 5, 7, 9)),
        ],
    ),
]


def places(labels: Collection[str]) -> dict[str, float] | None:
    """If these are answers on one scale, the place of each of its answers, under its folded wording."""
    if len(labels) > 4 * MOST_POINTS:  # even with several spellings of each
        return None
    words = set(map(fold, labels))
    return next(filter(None, (ladder.places(words) for ladder in _LADDERS)), None) or _numbered(words)


def _numbered(words: Collection[str]) -> dict[str, float] | None:
    """Such as `1 - Poor`, `2`, `3`, `4`, `5 - Excellent`: the numbers give the places."""
    matches = [match for word in words if (match := _NUMBERED.fullmatch(word))]
    anchors = [anchor for match in matches if (anchor := match[2] or match[3])]
    is_scale = any(all(anchor in ladder.heights for anchor in anchors) for ladder in _LADDERS)
    if len(matches) < len(words) or not anchors or not is_scale:
        return None
    return {match[0]: float(match[1] or match[4]) for match in matches}
