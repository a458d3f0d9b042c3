"""The same kind of fit, with the same kind of errors, to fewer rows or fewer terms."""

from dataclasses import replace

from regreport.design.preparation import Problem
from regreport.inference.fit import Fit

SPARE_PERIODS = 6  # the rows removed may take as many periods with them


def refit(fit: Fit, problem: Problem) -> Fit:
    options = replace(problem.options, solver="direct", aliased="drop")
    if options.lags:
        options = replace(
            options, lags=min(options.lags, max((fit.sandwich.errors.groups or 0) - SPARE_PERIODS, 0))
        )
    again = Fit.of(replace(problem, options=options), fit.family, told=fit.structure)
    return replace(again, imputation=fit.imputation)
