"""Spellings of one level that differ only in letter case, width or a closing full stop."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from regreport.spelling.labels import fold

# Case can be the whole meaning of a short code, a genotype or an id: `Aa`, `AaBb`, `x7Q2`.
_CODE = re.compile(r"(?!(yes|no|low)$)([ -~]{0,3}|((.)\4)+|\S*\d\S*)")


def is_code(label: str) -> bool:
    return bool(_CODE.fullmatch(fold(label)))


def twins(levels: Iterable[str]) -> list[list[str]]:
    spellings = defaultdict(list)
    for level in levels:
        spellings[fold(level)].append(level)
    return [group for group in spellings.values() if len(group) > 1]


def respellings(counts: Mapping[str, int], keep: Collection[str]) -> dict[str, str]:
    """Each rarer spelling of a word, with the commonest."""
    respelt: dict[str, str] = {}
    for group in twins(counts):
        if not is_code(group[0]) and not set(group) & set(keep):
            usual = max(sorted(group), key=counts.__getitem__)
            respelt |= {spelling: usual for spelling in sorted(group) if spelling != usual}
    return respelt
