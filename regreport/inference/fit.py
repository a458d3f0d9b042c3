"""A solved problem, with the shared results that several analyses need, each computed on first use."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from regreport.absorption.fitting import fit_within
from regreport.covariance.kinds import make_sandwich
from regreport.covariance.pooled import Pooled
from regreport.covariance.sandwich import Sandwich
from regreport.dependence.choice import asked_errors, choose_errors
from regreport.dependence.finding import find_structure
from regreport.design.blocks import Design
from regreport.design.preparation import Problem
from regreport.design.recipe import Recipe
from regreport.engine.threads import between_passes
from regreport.errors import RegreportError, listing
from regreport.fitting.aliasing import Aliasing
from regreport.fitting.families import FAMILIES, Family
from regreport.fitting.quality import Quality, Solved
from regreport.fitting.solution import Solution
from regreport.gaps.imputation import Imputation
from regreport.gaps.pooling import Pool, pool
from regreport.inference.influence import Diagnostics, diagnose
from regreport.inference.sample import Sample, draw_sample
from regreport.options import Options
from regreport.results.errors import Errors
from regreport.results.structure import Structure


@dataclass(frozen=True)
class Fit:
    problem: Problem
    family: Family
    solved: Solved
    told: Structure | None = None  # an earlier fit's, to replay in place of choosing again
    imputation: Imputation | None = None  # `solved` is then of its first draw, and `solution` is pooled

    @classmethod
    def of(cls, problem: Problem, family: Family | None = None, told: Structure | None = None) -> "Fit":
        family = family or FAMILIES[problem.design.recipe.family]
        if problem.design.rows.gaps:
            return cls._imputed(problem, family, told)
        with between_passes(len(problem.design.encode.shift)):
            solved = fit_within(problem.design, problem.formula.absorbed, family, problem.options)
        fit = cls(problem, family, solved, told)
        if problem.options.aliased == "raise" and fit.redundant:
            name, others = next(iter(fit.redundant.items()))
            raise RegreportError(
                f"`{name}` is redundant: it is "
                f"{f'a combination of {listing(others)}' if others else 'always zero'}. "
                "Leave it out, or set `aliased` to drop or pinv."
            )
        return fit

    @classmethod
    def _imputed(cls, problem: Problem, family: Family, told: Structure | None) -> "Fit":
        """Units show only in a fit's residuals, so a table that has them is completed twice."""

        def completed(unit: tuple[str, int] | None, told: Structure | None) -> "Fit":
            imputation = Imputation(problem.design, unit)
            fit = cls.of(replace(problem, design=imputation.completed(problem.design)), family, told)
            return replace(fit, imputation=imputation)

        fit = completed(None, told)
        found = fit.structure
        if found.clustered and found.unit and found.unit not in problem.design.recipe.variables:
            return completed((found.unit, found.units or 0), found)
        return fit

    @cached_property
    def pool(self) -> Pool | None:
        return pool(self.solved, self.imputation) if self.imputation else None

    @property
    def unpooled(self) -> "Fit":
        """Of the first completed table alone."""
        return replace(self, imputation=None, told=self.structure) if self.imputation else self

    @property
    def stacked(self) -> "Fit":
        """Of all the completed tables together. It has shares of the fit, but no tests."""
        if not (self.pool and self.pool.stacked):
            return self.unpooled
        return Fit(self.problem, self.family, self.pool.stacked)

    @property
    def design(self) -> Design:
        return self.solved.design

    @property
    def solution(self) -> Solution:
        return self.pool.solution if self.pool else self.solved.solution

    @property
    def quality(self) -> Quality:
        return ((self.pool and self.pool.stacked) or self.solved).quality

    @property
    def response_sd(self) -> float:
        """In the units of effects, as `noise_sd` is: the response's, or its logarithm's for a count."""
        return self._slope * float((self.quality.null_deviance / self.solution.total_weight) ** 0.5)

    @property
    def noise_sd(self) -> float:
        return self._slope * float((self.quality.noise * self.solution.n / self.solution.total_weight) ** 0.5)

    @property
    def typical_response(self) -> float:
        """The mean or, if the response is logged, the geometric mean of what is inside the logarithm."""
        if likelihood := self.quality.likelihood:
            return likelihood.mean
        mean, scale = float(self.solution.means[-1]), self.recipe.scale
        return math.exp(scale.log_base * mean) if scale.in_percent else mean

    @property
    def _slope(self) -> float:
        """How far a chance moves with the linear predictor, on average."""
        likelihood = self.quality.likelihood
        return (
            self.solution.total_weight / likelihood.weight
            if likelihood and self.recipe.scale.in_points
            else 1.0
        )

    @property
    def recipe(self) -> Recipe:
        return self.problem.design.recipe

    @property
    def options(self) -> Options:
        return self.problem.options

    @cached_property
    def aliasing(self) -> Aliasing:
        return Aliasing.of(self.solved.solution, self.recipe.columns)

    @cached_property
    def redundant(self) -> dict[str, list[str]]:
        """Each redundant column, with the columns that it duplicates."""
        names = self.recipe.names
        found = {names[j]: [names[k] for k in others] for j, others in self.aliasing.duplicated().items()}
        if absorbed := self.solution.absorbed:
            found |= {name: absorbed.names for name, is_gone in zip(names, absorbed.swallowed) if is_gone}
        return found

    @cached_property
    def structure(self) -> Structure:
        return find_structure(self.solved, self.options, self.told)

    @cached_property
    def sandwich(self) -> Sandwich:
        return self.errors_of(asked_errors(self.options) or choose_errors(self.structure))

    @cached_property
    def classical(self) -> Sandwich:
        return self.errors_of(Errors("classical"))

    def errors_of(self, errors: Errors) -> Sandwich:
        within = make_sandwich(self.solved, errors)
        if not self.pool:
            return within
        pooled = Solved(self.design, self.solution, self.quality)
        return Pooled(pooled, within, self.pool.between, self.pool.draws)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.solved)

    @cached_property
    def sample(self) -> Sample:
        return draw_sample(self.solved)
