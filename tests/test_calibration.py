"""Quick, seeded runs of benchmarks/simulation.py. Bounds allow for the fewer repeats."""

from functools import partial

import numpy as np
import pytest
import simulation
from simulation import rate

from regreport.diagnostics.residuals import normal_quantiles


def allowing_for(repeats, bound):
    return bound + 1.5 * np.sqrt(bound * (1 - bound) / repeats)


@pytest.mark.parametrize("design", simulation.NULL_DESIGNS)
def test_false_positives(design):
    assert rate(partial(simulation.false_positive, design), 200)[1] <= allowing_for(
        200, simulation.NULL_DESIGNS[design][2]
    )


def test_power():
    classical, robust = rate(simulation.detection, 300)
    assert robust >= 0.9 * classical > 0.4


def test_noise_predictors_rarely_matter():
    assert rate(simulation.anything_matters, 40) <= allowing_for(40, 0.07)


@pytest.mark.parametrize(("n", "repeats"), [(50, 100), (1000, 40), (100_000, 3)])
def test_sound_models_rarely_show_a_problem(n, repeats):
    assert rate(partial(simulation.any_problem, n), repeats) <= 0.05


@pytest.mark.parametrize("fault", simulation.FAULTS)
def test_planted_faults_are_found_and_named(fault):
    assert rate(partial(simulation.fault_found, fault), 5) >= 0.8


@pytest.mark.parametrize("noise", simulation.NOISES)
def test_prediction_intervals_cover(noise):
    overall, noisiest = rate(partial(simulation.coverage, noise), 40)
    assert 0.93 <= overall <= 0.97
    assert noisiest >= 0.90


def test_drift_is_quiet_on_an_unchanged_process():
    assert rate(partial(simulation.alarm, 300, {}), 40) <= allowing_for(40, 0.02)


@pytest.mark.parametrize("change", simulation.CHANGES)
def test_drift_catches_changes(change):
    assert rate(partial(simulation.alarm, 1500, simulation.CHANGES[change]), 5) == 1


@pytest.mark.parametrize("n", [30, 250])
def test_the_quantile_band_holds_a_whole_normal_sample(rng, n):
    band, samples = normal_quantiles(np.zeros(n)), np.sort(rng.normal(size=(4000, n)))
    assert 0.93 <= ((band.low < samples) & (samples < band.high)).all(axis=1).mean() <= 0.97
