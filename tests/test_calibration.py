"""Quick, seeded runs of benchmarks/simulation.py. Bounds allow for the fewer repeats."""

from functools import partial

import numpy as np
import pytest
from scorecard import checks, drift, intervals, robust_tests
from scorecard.trials import allowing_for, rate

from regreport.diagnostics.residuals import normal_quantiles


@pytest.mark.parametrize("name", robust_tests.DESIGNS)
def test_false_positives_and_power(name):
    """So few repeats catch only a collapse, in either direction."""
    design, repeats = robust_tests.DESIGNS[name], 30
    false, power, _ = robust_tests.measure(name, repeats)
    assert false[2] <= allowing_for(repeats, design.most) + 0.05
    assert power[2] >= max(0.5 * power[:2].min(), 0.2)  # either of the others may be invalid here


def test_noise_predictors_rarely_matter():
    assert rate(robust_tests.anything_matters, 40) <= allowing_for(40, 0.07)


@pytest.mark.parametrize(("n", "repeats"), [(50, 100), (1000, 40), (100_000, 3)])
def test_sound_models_rarely_show_a_problem(n, repeats):
    assert rate(partial(checks.any_problem, n), repeats) <= 0.05


@pytest.mark.parametrize("fault", checks.FAULTS)
def test_planted_faults_are_found_and_named(fault):
    assert rate(partial(checks.fault_found, fault), 5) >= 0.8


@pytest.mark.parametrize("noise", intervals.NOISES)
def test_prediction_intervals_cover(noise):
    overall, noisiest = rate(partial(intervals.coverage, noise), 40)
    assert 0.93 <= overall <= 0.97
    assert noisiest >= 0.90


def test_drift_is_quiet_on_an_unchanged_process():
    assert rate(partial(drift.alarm, 300, {}), 40) <= allowing_for(40, 0.02)


@pytest.mark.parametrize("change", drift.CHANGES)
def test_drift_catches_changes(change):
    assert rate(partial(drift.alarm, 1500, drift.CHANGES[change]), 5) == 1


@pytest.mark.parametrize("n", [30, 250])
def test_the_quantile_band_holds_a_whole_normal_sample(rng, n):
    band, samples = normal_quantiles(np.zeros(n)), np.sort(rng.normal(size=(4000, n)))
    assert 0.93 <= ((band.low < samples) & (samples < band.high)).all(axis=1).mean() <= 0.97
