"""Which checks each family gets."""

from collections.abc import Callable, Mapping

from regreport.diagnostics import of_noise, of_rows, of_terms
from regreport.diagnostics.grading import Examined
from regreport.results import checks
from regreport.results.checks import Check

CHECKS: dict[str, Mapping[type[Check], Callable[[Examined], Check]]] = {
    "gaussian": {
        checks.Curvature: of_terms.curvature,
        checks.Interactions: of_terms.interactions,
        checks.UnequalVariance: of_noise.unequal_variance,
        checks.HeavyTails: of_noise.heavy_tails,
        checks.SerialCorrelation: of_noise.serial_correlation,
        checks.Outliers: of_rows.outliers,
        checks.InfluentialRows: of_rows.influential_rows,
        checks.Collinearity: of_terms.collinearity,
        checks.Overfitting: of_terms.overfitting,
        checks.DroppedRows: of_rows.dropped_rows,
        checks.Leakage: of_terms.leakage,
    }
}


def run_checks(case: Examined) -> list[Check]:
    return [
        kind() if kind.needs_residuals and (case.fit.solution.is_exact or case.computed) else run(case)
        for kind, run in CHECKS[case.fit.family.name].items()
    ]
