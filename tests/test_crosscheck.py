from dataclasses import replace

import numpy as np
import pytest

import regreport
from regreport.analysis.penalised import PenalisedAnalysis
from regreport.effects import differences
from regreport.fitting.penalties import fit_path


@pytest.mark.parametrize("penalty", ["ridge", "lasso", "elastic-net"])
def test_an_empty_cell_or_column_gets_a_coefficient_of_zero(frame, penalty):
    frame = frame[(frame.g != "mid") | (frame.h != "yes")].assign(zero=0.0)
    model = regreport.fit("y ~ a + zero + g * h", frame, penalty=penalty)
    assert model.coefficients.estimate[["zero", "g[T.mid]:h[T.yes]"]].tolist() == [0, 0]
    assert model.crosscheck().passed
    assert penalty != "lasso" or "It does not cover" in model.report()


@pytest.mark.parametrize(("column", "scale"), [(0, 5.0), (1, 1e-9)])
def test_a_wrong_scale_fails(frame, column, scale):
    analysis = regreport.fit("y ~ a + zero", frame.assign(zero=0.0), penalty="ridge", strength=0.5).analysis
    x, scales = analysis.data.x.copy(), analysis.data.scales.copy()
    x[:, column] = x[:, 0] * scales[0] / scale if column == 0 else np.sin(np.arange(len(x)))
    scales[column] = scale
    data = replace(analysis.data, x=x, scales=scales)
    wrong = regreport.PenalisedModel(PenalisedAnalysis(analysis.problem, data, fit_path(data, 0.0, 0.5)))
    assert ("optimality", "constant columns")[column] in wrong.crosscheck().failures


@pytest.mark.parametrize(
    "formula",
    ["y ~ a + scale(same)", "y ~ 0 + a + b:scale(same)", "y ~ poly(epoch, 2)", "far ~ 0 + g", "far ~ 0 + a"],
)
def test_right_fits_pass_whatever_their_offsets(frame, formula):
    frame = frame.assign(same=0.1, epoch=1.7e9 + frame.c, far=frame.y + 1e8)
    assert regreport.fit(formula, frame).crosscheck().passed


@pytest.mark.parametrize(
    "options", [{}, {"robust": "HC0"}, {"robust": "HC1"}, {"robust": "CR1", "cluster": "firm"}, {"lags": 3}]
)
def test_wrong_robust_p_values_fail(frame, options):
    right, wrong = (regreport.fit("y ~ a + c + h", frame, **options) for _ in range(2))
    assert right.crosscheck().passed
    wrong.analysis.coefficients["robust_p_value"] *= 1.001
    assert wrong.crosscheck().failures == ["robust p"]


def test_wrong_average_effects_fail(frame, monkeypatch):
    formula = "y ~ poly(a, 2) * g + bs(b, df=4)"
    assert regreport.fit(formula, frame).crosscheck().differences["average effects"] < 1e-10
    right = differences.average_rows
    monkeypatch.setattr(differences, "average_rows", lambda *a: {k: 1.001 * v for k, v in right(*a).items()})
    assert regreport.fit(formula, frame).crosscheck().failures == ["average effects"]
