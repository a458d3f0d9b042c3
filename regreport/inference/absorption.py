"""The account of what a fit absorbed."""

import numpy as np
import pandas as pd

from regreport.errors import RegreportError
from regreport.inference.fit import Fit
from regreport.results.absorption import Absorption


def absorption_of(fit: Fit) -> Absorption | None:
    if not (absorbed := fit.solution.absorbed):
        return None
    recipe = fit.recipe
    terms = zip(recipe.term_variables, recipe.term_columns)
    alone = (names for names, own in terms if len(names) == 1 and absorbed.swallowed[list(own)].all())
    return Absorption(
        {factor.levels.name: len(factor.levels) for factor in absorbed.factors},
        fit.design.rows.account.singletons,
        tuple(dict.fromkeys(name for names in alone for name in names)),
    )


def absorbed_effects(fit: Fit) -> pd.DataFrame:
    if not (absorbed := fit.solution.absorbed):
        raise RegreportError("The model absorbs no effects. Name them after `|`, as in `y ~ x | firm`.")
    tables = {
        factor.levels.name: pd.DataFrame(
            {
                "effect": np.append(-fit.solution.slopes[:-1], 1.0) @ factor.effects,
                "rows": factor.levels.counts.astype(int),
            },
            list(map(factor.reading.spell, factor.levels.keys.tolist())),
        )
        for factor in absorbed.factors
    }
    return pd.concat(tables, names=["factor", "level"])
