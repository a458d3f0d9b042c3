"""A formula in the making."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from regreport.design.preparation import Problem
from regreport.formula.expressions import quote
from regreport.inference.fit import Fit
from regreport.reading.readings import Reading
from regreport.reading.survey import FIRST_DAYS
from regreport.results.choices import Choice


@dataclass
class Plan:
    """The terms that stand for each column, and why."""

    problem: Problem  # of the response against every usable column
    terms: dict[str, tuple[str, ...]]
    choices: list[Choice] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem) -> "Plan":
        readings = problem.design.rows.readings
        return cls(problem, {name: (_spelt(readings[name]),) for name in problem.design.recipe.variables})

    @property
    def formula(self) -> str:
        return self.problem.formula.written([term] for terms in self.terms.values() for term in terms)

    @property
    def is_plain(self) -> bool:
        """Whether `y ~ .` is the same model."""
        return not self.choices and all(terms == (quote(name),) for name, terms in self.terms.items())

    def as_problem(self) -> Problem:
        """The plan so far, on the rows that have been read already."""
        return self.problem.rewritten(self.formula)

    def trial(self) -> Fit:
        return Fit.of(self.as_problem()).unpooled

    def amounts(self) -> list[str]:
        """The numeric columns that still enter as they are."""
        readings = self.problem.design.rows.readings
        return [
            name
            for name, terms in self.terms.items()
            if terms == (quote(name),) and readings[name].kind == "number"
        ]

    def enter(self, choice: Choice, terms: Iterable[str] | None = None) -> None:
        self.terms[choice.variable] = tuple(dict.fromkeys(choice.terms if terms is None else terms))
        self.choices.append(choice)

    def leave_out(self, names: Iterable[str], reason: str, choice: Choice) -> bool:
        """Unless the user asked about one of them, or nothing would be left."""
        names, options = set(names), self.problem.options
        asked = {
            *options.focus,
            *options.categorical,
            *(name for members in options.groups.values() for name in members),
        }
        if names & asked or not names < self.terms.keys():
            return False
        self.terms = {name: terms for name, terms in self.terms.items() if name not in names}
        self.left_out |= dict.fromkeys(sorted(names), reason)
        self.choices.append(choice)
        return True


def _spelt(reading: Reading) -> str:
    """So that a written formula reads the column as the bare response did."""
    name = quote(reading.name)
    if reading.places or FIRST_DAYS in reading.notes:
        return f"I({name})"
    has_numbers = any(level[:1].isdigit() for level in reading.levels) and not reading.declared
    return (
        f"C({name})"
        if reading.tick or (has_numbers and not all(level[:1].isdigit() for level in reading.levels))
        else name
    )
