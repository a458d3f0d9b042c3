"""Running inside other people's programs and pipelines."""

import multiprocessing
import os
import pickle
import shlex
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from html import unescape
from operator import attrgetter
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import regreport
from regreport.cli import commands


@pytest.fixture
def models(tmp_path, frame):
    frame.assign(b=frame.b.mask(frame.index < 5)).to_csv(path := tmp_path / "data.csv", index=False)
    regreport.fit("y ~ twice(a)", frame, functions={"twice": np.exp}).save(tmp_path / "own.json")
    regreport.fit("y ~ a * g", frame).save(tmp_path / "model.json")
    return [
        regreport.fit("y ~ bs(a, df=4) + b + C(g, Sum)", path, memory=0.001, where="k > 1", weights="1 / w"),
        regreport.fit("y ~ a + g", frame, penalty="lasso"),
        regreport.load(tmp_path / "model.json"),
    ]


def test_models_pickle(tmp_path, models, frame):
    for model in models:
        joblib.dump(model, tmp_path / "model.joblib")
        for copy in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model.joblib")):
            assert copy.answer == model.answer and copy.inputs == model.inputs
            pd.testing.assert_frame_equal(copy.predictors, model.predictors, rtol=1e-9)
            pd.testing.assert_frame_equal(copy.predict(frame), model.predict(frame))
    assert pickle.loads(pickle.dumps(regreport.load(tmp_path / "own.json"))).formula == "y ~ twice(a)"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(attrgetter("answer"), models)) == [model.answer for model in models]


def test_a_pickle_holds_only_what_the_model_uses(frame, rng):
    frame = frame.assign(
        y=frame.y + 3 * rng.normal(size=15)[frame.firm],
        email=[f"person{row}@example.com" for row in frame.index],
        store=987654321.0 + rng.integers(0, 20, 300),
        day=pd.date_range("2020-01-01", periods=300),
    )
    model = regreport.fit("y ~ a", frame, where="k > 1")
    page, stored = model.report(), pickle.dumps(model)
    assert model.summary().errors.by == "firm"
    assert b"example.com" not in stored
    for unused in (frame.c[frame.k > 1], frame.store[frame.k > 1], frame.a[frame.k == 1]):
        assert unused.to_numpy()[:1].tobytes() not in stored
    assert pickle.loads(stored).report() == page


def test_the_callers_warning_settings_change_nothing_and_stay(frame):
    def work(penalty):
        model = regreport.fit("y ~ I(exp(-80 * a) + a) + b + g", frame, penalty=penalty)
        return model.to_dict(), model.crosscheck().passed

    penalties = [None, "lasso"] * 2
    expected = list(map(work, penalties))
    with warnings.catch_warnings(), np.errstate(all="raise"):
        warnings.simplefilter("error")
        filters = list(warnings.filters)
        assert list(map(work, penalties[:2])) == expected[:2]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, penalties)) == expected
        assert warnings.filters == filters and set(np.geterr().values()) == {"raise"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_failed_write_gives_blas_its_threads_back(frame, small_blocks):
    small_blocks(20)
    model = regreport.fit("y ~ a", frame)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        for write in (model.write_observations, lambda path: model.write_predictions(frame, path)):
            with pytest.raises(regreport.RegreportError, match="Cannot write") as kept:  # as a notebook does
                write("/dev/full")
            assert kept.tb and threadpool_info() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["fit", "examples/crops.csv", "yield ~ rain"], ["--help"]])
def test_a_full_disk_or_a_closed_pipe_is_a_message_and_status_two(examples, arguments):
    reader, pipe = os.pipe()
    os.close(reader)
    for output in (pipe, os.open("/dev/full", os.O_WRONLY)):
        command = [sys.executable, "-m", "regreport", *arguments]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, cwd=examples.parent)
        os.close(output)
        assert result.returncode == 2
        assert result.stderr.startswith(b"Error: Cannot") and result.stderr.count(b"\n") == 1


@pytest.mark.parametrize("error", [PermissionError(13, "Permission denied", "parts"), KeyError("odd")])
def test_no_error_ends_with_status_one(run, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(regreport, "fit", fail)
    assert run("fit", "data.csv", "y", status=2).stderr.startswith("Error: ")


def test_a_series_is_refused(frame):
    polars = pytest.importorskip("polars")
    with pytest.raises(regreport.RegreportError, match="one column"):
        regreport.fit("y ~ a", polars.Series("y", frame.y.to_numpy()))


def test_the_job_summary_is_added_to(run, frame, monkeypatch):
    frame.to_csv("data.csv", index=False)
    Path("summary.md").write_text("An earlier step\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", f"{Path.cwd()}/./summary.md")
    run("check", "data.csv", "y ~ a", "--baseline", "base.json", "--update", "--markdown", "summary.md")
    text = Path("summary.md").read_text()
    assert text.startswith("An earlier step\n") and "Model check passed" in text


def test_a_report_replaces_no_template(run, frame):
    frame.to_csv("data.csv", index=False)
    Path("report.html").write_text("{{ page.title }}")
    assert "overwrite an input" in run("report", "data.csv", "y ~ a", "--templates", ".", status=2).stderr


def test_click_is_told_to_leave_globs_alone(monkeypatch):
    asked = {}
    monkeypatch.setattr(commands, "app", asked.update)
    for name in ("gc.set_threshold", "gc.freeze", "signal.signal"):
        monkeypatch.setattr(name, lambda *_: None)
    commands.main()
    assert asked == {"windows_expand_args": False}


def test_the_command_for_a_glob_fits_the_same_files(run, frame):
    Path("parts").mkdir()
    for path, rows in {"parts/1.csv": frame[:100], "parts/2.csv": frame[100:], "x.csv": frame[:50]}.items():
        rows.to_csv(path, index=False)
    page = regreport.fit("y ~ a", Path.cwd() / "parts/*.csv").report()
    run(*shlex.split(unescape(page.split("<pre>")[1].split("</pre>")[0]))[1:])
    assert Path("report.html").read_text() == page


def test_the_first_import_of_statsmodels_lets_none_of_its_warnings_out():
    program = (
        "import regreport; table = {'x': [0, 1] * 6, 'y': [0, 1] * 6}; "
        "assert regreport.fit('y ~ x', table).crosscheck().passed"
    )
    assert not subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stderr
