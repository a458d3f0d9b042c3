"""The textbook results: fit statistics, coefficients and terms."""

import numpy as np
import pandas as pd

from regreport.algebra import triangular
from regreport.arrays import Floats, ratio
from regreport.covariance.significance import estimate, intervals, test_spaces
from regreport.distributions import KNOWN_VARIANCE_DF, f_p_value
from regreport.fitting.spaces import orthogonal_part, unique_space, unit
from regreport.inference import scoring
from regreport.inference.fit import Fit
from regreport.results.records import Coefficient, columns_of
from regreport.results.statistics import Stats

COEFFICIENT_COLUMNS = pd.Index(columns_of(Coefficient)[1:])


def stats(fit: Fit) -> Stats:
    if fit.quality.likelihood:
        return scoring.stats(fit)
    solution, diagnostics = fit.solution, fit.diagnostics
    n, rank, rss, tss = solution.n, solution.rank, fit.quality.deviance, fit.quality.null_deviance
    df_model = rank - solution.spans_constant
    f = float(ratio(max(tss - rss, 0.0), df_model * fit.quality.dispersion))
    if solution.absorbed:  # F is of the predictors alone, and R² of the whole model
        tss = solution.absorbed.total_squares
    p_value = float(f_p_value(f, df_model, solution.df_resid))
    if fit.pool:
        slopes = orthogonal_part(np.eye(rank), unit(solution.coordinates[:, solution.constant_columns].T))
        (overall,) = test_spaces(fit.classical, [slopes])
        f, p_value = overall.f, overall.p_value
    # A lone row cannot be predicted from the others. A few are passed over; many are charged the variance.
    press, lone = diagnostics.press, diagnostics.lone
    press += lone * (tss / n if lone > max(1, n / 20) else press / (n - lone))
    if not solution.absorbed and (by_cluster := fit.sandwich.left_out_press()) is not None:
        press = by_cluster
    if fit.pool and rss:
        press *= rss / fit.solved.quality.deviance
    return Stats(
        n=n,
        n_dropped=fit.design.rows.account.total - n,
        rank=rank,
        df_resid=solution.df_resid,
        rss=rss,
        sigma2=fit.quality.dispersion,
        sigma2_mle=(fit.quality.deviance / solution.n),
        sigma=fit.quality.dispersion**0.5,
        r_squared=max(1 - rss / tss, 0.0),
        adj_r_squared=1 - fit.quality.dispersion / (tss / (n - solution.spans_constant)),
        predicted_r_squared=float(1 - press / tss),
        loo_rmse=float(press / solution.total_weight) ** 0.5,
        f=f,
        f_p_value=p_value,
        log_likelihood=fit.quality.log_likelihood,
        aic=2 * solution.parameters - 2 * fit.quality.log_likelihood,
        bic=float(np.log(n)) * solution.parameters - 2 * fit.quality.log_likelihood,
        within_r_squared=fit.quality.explained,
    )


def classical_df(fit: Fit) -> float:
    """A family that fixes the variance has normal and chi-squared tests."""
    return KNOWN_VARIANCE_DF if fit.quality.likelihood else float(fit.solution.df_resid)


def coefficients(fit: Fit) -> pd.DataFrame:
    solution, level = fit.solution, fit.options.level
    columns = list(fit.recipe.columns)
    values = np.where(solution.is_kept, solution.estimates, np.nan)
    identified = solution.is_kept
    if fit.options.aliased == "pinv" and fit.aliasing.columns:
        values = fit.aliasing.minimum_norm(solution.estimates)
        identified = fit.aliasing.uninvolved
    values = values[columns]
    directions = (solution.directions * identified[:, None])[columns]
    std_error = np.where(
        identified[columns], np.linalg.norm(directions, axis=1) * fit.quality.dispersion**0.5, np.nan
    )
    classical = intervals(values, std_error, np.full(len(values), classical_df(fit)), level)
    if fit.pool:
        classical = estimate(fit.classical, values, directions, level)
        std_error = classical.std_error
    robust = estimate(fit.sandwich, values, directions, level)
    table = np.array([values, std_error, ratio(values, std_error), *classical[3:], *robust[1:]])
    index = pd.Index([fit.recipe.names[column] for column in columns], name="name")
    return pd.DataFrame(table.T, index, COEFFICIENT_COLUMNS, copy=False)


def terms(fit: Fit) -> pd.DataFrame:
    solution, spaces = fit.solution, _type_two_spaces(fit)
    df = np.array([len(space) for space in spaces], int)
    sum_sq = np.array([np.square(space @ solution.projection).sum() for space in spaces], float)
    f = ratio(sum_sq, df * fit.quality.dispersion)
    inflation = [
        _gvif(fit, columns) if size else np.inf for columns, size in zip(fit.recipe.term_columns, df)
    ]
    p_value = f_p_value(f, df, classical_df(fit))
    if fit.pool:
        f, p_value = np.array([(t.f, t.p_value) for t in test_spaces(fit.classical, spaces)]).reshape(-1, 2).T
    table = {
        "sum_sq": sum_sq,
        "df": df,
        "f": f,
        "p_value": p_value,
        "robust_p_value": np.array([test.p_value for test in test_spaces(fit.sandwich, spaces)], float),
        "gvif": np.array(inflation, float),
    }
    return pd.DataFrame(table, pd.Index(fit.recipe.term_names, name="name"))


def _type_two_spaces(fit: Fit) -> list[Floats]:
    """Each term after all the others, except those that contain it."""
    recipe, redundant = fit.recipe, fit.aliasing.columns
    interactions = [
        (set(t.factors), c) for t, c in zip(recipe.terms, recipe.term_columns) if len(t.factors) > 1
    ]
    spaces = []
    for term, own in zip(recipe.terms, recipe.term_columns):
        above = [
            column for factors, columns in interactions if factors > set(term.factors) for column in columns
        ]
        together = unique_space(fit.solution, [*own, *above], redundant)
        spaces.append(orthogonal_part(together, unique_space(fit.solution, above, redundant), 0.5))
    return spaces


def _gvif(fit: Fit, columns: range) -> float:
    """Fox and Monette (1992): the volume of the term's confidence region, against an orthogonal design's."""
    solution = fit.solution
    kept = [column for column in columns if solution.is_kept[column]]
    if not kept:
        return np.inf
    if 2 * len(kept) > solution.rank:  # the rest of the model has the same, and is less work
        kept = sorted(set(solution.kept.tolist()) - {0, *kept})
    centred = solution.coordinates[int(fit.recipe.intercept) :, kept]
    diagonals = [triangular(root).diagonal() for root in (centred, solution.basis[:, kept])]
    return float(np.exp(min(2 * np.log(np.abs(diagonals)).sum(), 700)))
