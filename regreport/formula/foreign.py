"""Spellings from R, Stata and patsy that a formula does not take, and what to write in their place."""

import re

_SPLINE = "For a smooth curve, write `ns(x, df=4)`."
_GROUPS = "For an effect of each group, write `y ~ x | g`; for errors by group, pass `cluster`."
_FUNCTIONS = {
    **dict.fromkeys(("s", "te", "ti", "lo", "rcs", "pspline", "nsk", "mkspline"), _SPLINE),
    **dict.fromkeys(("Error", "strata", "absorb", "fe"), _GROUPS),
    **dict.fromkeys(("pol", "polym"), "Write `poly(x, 2)` for each variable."),
    **dict.fromkeys(("L", "l", "Lag", "shift"), "Write `lag(x)`, or `lag(x, 2)`."),
    **dict.fromkeys(("lead", "F", "f"), "For the next period's value, write `lag(x, -1)`."),
    **dict.fromkeys(("D", "d"), "Write `diff(x)`."),
    **dict.fromkeys(("cond", "case_when", "fifelse"), "Write `ifelse(test, yes, no)`."),
    **dict.fromkeys(("inrange", "between"), "Write `x >= low & x <= high`."),
    **dict.fromkeys(("logit", "qlogis"), "Write `log(p / (1 - p))`."),
    **dict.fromkeys(("std", "zscore"), "Write `scale(x)`."),
    **dict.fromkeys(("wday", "weekdays", "dow"), "Write `weekday(d)`."),
    **dict.fromkeys(("months", "format", "strftime"), "Write `year(d)`, `month(d)` or `weekday(d)`."),
    **dict.fromkeys(("missing", "mi", "isna", "isnull"), "In `where`, write `is.na(x)`."),
    **dict.fromkeys(("fct_relevel", "reorder"), "Write `relevel(g, ref='level')`."),
    **dict.fromkeys(("ntile", "qcut", "xtile", "quantile"), "Give the breaks, as in `cut(x, c(0, 5, 10))`."),
    "i": "Write `C(g)` for categories, and `C(g):x` for a slope in each.",
    "c": "It lists values after `%in%` or in an option. For categories, write a capital: `C(g)`.",
    "inlist": "Write `x %in% c(1, 2)`.",
    "mod": "Write `x %% 2`.",
    "quarter": "Write `C(ceiling(month(d) / 3))`.",
    "cbind": "Fit one response at a time, and join predictors with `+`.",
    "cluster": "Pass the option `cluster`.",
    "offset": "An offset is a term of its own, as in `y ~ x + offset(log(years))`.",
}
_SYMBOLS = {
    "#": "For Stata's `a#b` write `a:b`, and for `a##b` write `a * b`, with `C(a)` for `i.a`.",
    "$": "Name the column alone: `x`, not `df$x`.",
    "[": "Name the column alone, in backticks if it has spaces. To choose rows, pass `where`.",
    "=": "To compare, write `==`.",
    "~": "For `not`, write `!`.",
    "|": f"There are no random effects. {_GROUPS} Put a logical `|` inside `I(...)`.",
    **dict.fromkeys(("<", ">", "!", "&", "%"), "Put comparisons and arithmetic inside `I(...)`."),
}
_PREFIXES = {
    "i": "C({name})",
    "c": "{name}",
    r"i?b(\d+)": "C({name}, contr.treatment({number}))",
    r"l(\d*)": "lag({name}, {number})",
    r"f(\d*)": "lag({name}, -{number})",
    r"d(\d*)": "diff({name}, differences={number})",
    r"s(\d*)": "diff({name}, {number})",
    "df|data": "{name}",
}


def advice_on_function(name: str) -> str:
    return _FUNCTIONS.get(name, "")


def advice_on_symbol(symbol: str) -> str:
    return _SYMBOLS.get(symbol, "")


def our_spelling(name: str) -> str | None:
    """For a column behind one of Stata's operators, as in `i.firm` or `L2.sales`."""
    prefix, _, column = name.partition(".")
    for pattern, ours in _PREFIXES.items():
        if column and (match := re.fullmatch(pattern, prefix, re.IGNORECASE)):
            spelt = ours.format(name=column, number="".join(match.groups()) or 1)
            return re.sub(r", (differences=)?1\)", ")", spelt)
    return None
