"""Which checks each family gets."""

from collections.abc import Callable, Mapping

from regreport.diagnostics import of_family, of_noise, of_rows, of_terms
from regreport.diagnostics.grading import Examined
from regreport.results import checks
from regreport.results.checks import Check

Checks = Mapping[type[Check], Callable[[Examined], Check | None]]  # None where the check does not apply

_OF_TERMS: Checks = {checks.Curvature: of_terms.curvature, checks.Interactions: of_terms.interactions}
_OF_EVENTS: Checks = {
    checks.Calibration: of_family.calibration,
    checks.FewEvents: of_family.few_events,
    checks.Separation: of_family.separation,
    checks.SerialCorrelation: of_noise.serial_correlation,
}
_OF_ANY_FIT: Checks = {
    checks.InfluentialRows: of_rows.influential_rows,
    checks.Collinearity: of_terms.collinearity,
    checks.SharedTime: of_terms.shared_time,
    checks.Overfitting: of_terms.overfitting,
    checks.DroppedRows: of_rows.dropped_rows,
    checks.Leakage: of_terms.leakage,
}
CHECKS: dict[str, Checks] = {
    "gaussian": {
        **_OF_TERMS,
        checks.UnequalVariance: of_noise.unequal_variance,
        checks.HeavyTails: of_noise.heavy_tails,
        checks.SerialCorrelation: of_noise.serial_correlation,
        checks.Outliers: of_rows.outliers,
        **_OF_ANY_FIT,
        checks.CountResponse: of_family.count_response,
    },
    "binomial": {**_OF_TERMS, **_OF_EVENTS, **_OF_ANY_FIT},
    "poisson": {**_OF_TERMS, checks.Overdispersion: of_family.overdispersion, **_OF_EVENTS, **_OF_ANY_FIT},
}


def run_checks(case: Examined) -> list[Check]:
    found = (
        kind() if kind.needs_residuals and (case.fit.solution.is_exact or case.computed) else run(case)
        for kind, run in CHECKS[case.fit.family.name].items()
    )
    return [check for check in found if check]
