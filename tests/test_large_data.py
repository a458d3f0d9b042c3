"""Streaming and Dask: the same results as in memory, and clean failures."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import regreport
from regreport import RegreportError
from regreport.design.matrices import SparseBlock
from regreport.engine.threads import in_threads

FORMULA = "y ~ bs(a, df=5) + center(b) * g + k"
TINY = 0.001  # megabytes, so that everything is streamed


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def parts(tmp_path, make_frame):
    """Sorted files. The last has a new level, the first decimal in `k`, and its columns in another order."""
    data = make_frame(1200).sort_values("a", ignore_index=True).astype({"k": float})
    data.loc[1100:, "g"], data.loc[1150, "k"], data.loc[40:60, "b"] = "apex", 2.5, np.nan
    for number in range(4):
        piece = data[300 * number : 300 * (number + 1)]
        piece = piece[piece.columns[::-1]] if number == 3 else piece.astype({"k": int})
        piece.to_csv(tmp_path / f"{number}.csv", index=False)
        piece.to_parquet(tmp_path / f"{number}.parquet", row_group_size=150)
    return data


def assert_same(model, expected, tables=("coefficients", "terms", "predictors", "checks", "observations")):
    for table in tables:
        assert_frame_equal(getattr(model, table), getattr(expected, table), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("options", [{}, {"cluster": "firm"}, {"lags": 7}])
@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_streamed_files_equal_memory(tmp_path, parts, extension, options):
    model = regreport.fit(FORMULA, tmp_path / f"*.{extension}", memory=TINY, **options)
    assert not model.problem.design.rows.stream.in_memory
    assert_same(model, regreport.fit(FORMULA, parts, **options))


def test_a_folder_streams_through_predict_and_check(tmp_path, parts, run):
    for file in tmp_path.glob("*.csv"):
        file.unlink()
    (out := tmp_path / "_out").mkdir()
    run("check", tmp_path, FORMULA, "--baseline", out / "base.json", "--update", "--memory", TINY)
    assert regreport.check(FORMULA, parts, baseline=out / "base.json").outcomes[0].data_changed is False
    run("predict", out / "base.json", tmp_path, "-o", out / "all.parquet", "--memory", TINY)
    expected = regreport.fit(FORMULA, parts).predict(parts)
    assert_frame_equal(pd.read_parquet(out / "all.parquet")[expected.columns], expected, rtol=1e-9)


def test_text_is_parsed_once(tmp_path, parts):
    model = regreport.fit(FORMULA, tmp_path / "*.csv", memory=TINY)
    for file in tmp_path.glob("*.csv"):
        file.unlink()
    assert_same(model, regreport.fit(FORMULA, parts), ["coefficients"])


def test_a_file_that_changes_between_passes_is_refused(tmp_path, parts):
    model = regreport.fit(FORMULA, tmp_path / "*.parquet", memory=TINY)
    parts[:10].to_parquet(tmp_path / "1.parquet")
    with pytest.raises(RegreportError, match=r"1\.parquet changed while it was being read"):
        model.report(tmp_path / "report.html")
    assert not list(tmp_path.glob("*report*"))


def test_a_file_without_a_column_is_named(tmp_path, parts):
    parts.drop(columns="b").to_csv(tmp_path / "4.csv", index=False)
    with pytest.raises(RegreportError, match=r"`b` is not in 4\.csv"):
        regreport.fit(FORMULA, tmp_path / "*.csv")


@pytest.mark.xdist_group("dask")
class TestDask:
    @pytest.mark.parametrize("options", [{}, {"cluster": "firm"}, {"lags": 7}, {"time": "firm"}])
    def test_a_dask_frame_equals_memory(self, cluster, parts, options):
        model = regreport.fit(
            FORMULA, dd.from_pandas(parts, npartitions=3), scheduler=cluster.scheduler.address, **options
        )
        tables = ["coefficients", "terms", *["predictors", "checks", "observations"] * (not options)]
        assert_same(model, regreport.fit(FORMULA, parts, **options), tables)

    @pytest.mark.parametrize("extension", ["csv", "parquet"])
    def test_the_command_runs_on_a_scheduler(self, cluster, parts, tmp_path, run, extension):
        run(
            "report",
            f"*.{extension}",
            "y ~ a + g",
            "--scheduler",
            cluster.scheduler.address,
            "--save",
            "model.json",
        )
        assert_same(
            regreport.load("model.json"), regreport.fit("y ~ a + g", parts), ["coefficients", "predictors"]
        )

    def test_rows_stay_on_the_workers_and_killing_one_changes_no_number(self, cluster, parts, tmp_path):
        client, marker = os.getpid(), tmp_path / "killed"

        def fatal(values):
            assert os.getpid() != client or len(values) <= 256  # the client sees only the first few rows
            if os.getpid() != client and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return values

        def fit():
            data, address = tmp_path / "*.csv", cluster.scheduler.address
            return regreport.fit("y ~ f(a) + g", data, scheduler=address, functions={"f": fatal}).coefficients

        disturbed = fit()
        assert marker.exists()
        assert_frame_equal(disturbed, fit(), check_exact=True)


def test_a_full_disk_is_a_message_and_leaves_nothing(tmp_path, parts, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = regreport.fit("y ~ a", parts)
    monkeypatch.setattr("pickle.dump", full)
    with pytest.raises(RegreportError, match=r"No space left on device.*TMPDIR"):
        regreport.fit(FORMULA, tmp_path / "*.csv", memory=TINY)
    monkeypatch.setattr("pyarrow.csv.write_csv", full)
    with pytest.raises(RegreportError, match=r"Cannot write .*No space left"):
        model.write_observations(tmp_path / "rows.txt")
    assert not list(tmp_path.glob("*rows*"))


def slow_prediction(folder, parts, seconds, **streams):
    regreport.fit("y ~ a", parts).save(folder / "model.json")
    (folder / "out").mkdir()
    code = (
        "import time; from regreport.cli import main; from regreport.prediction import batches as f\n"
        f"quick = f._predict; f._predict = lambda *a: time.sleep({seconds}) or quick(*a); main()"
    )
    command = [
        sys.executable,
        "-c",
        code,
        "predict",
        "model.json",
        "*.csv",
        "-o",
        "out/all.csv",
        "--memory",
        str(TINY),
    ]
    return subprocess.Popen(
        command, cwd=folder, env=os.environ | {"TMPDIR": str(folder / "out"), "TERM": "xterm"}, **streams
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_partial_or_temporary_file(tmp_path, parts):
    process = slow_prediction(
        tmp_path,
        parts,
        1,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not list(tmp_path.glob("out/*.part")):
        time.sleep(0.05)
    time.sleep(0.8)  # long enough for a progress bar, had standard error been a terminal
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == b"Interrupted. No partial output was written.\n"
    assert (process.returncode, list(Path(tmp_path, "out").iterdir())) == (130, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal(tmp_path, parts):
    ours, theirs = os.openpty()
    assert slow_prediction(tmp_path, parts, 0.8, stderr=theirs).wait() == 0
    os.write(theirs, b".")
    assert b"Passing over the rows" in os.read(ours, 4096)


def test_blas_gets_its_threads_back_whatever_order_passes_end_in():
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = (in_threads(abs, [(1,), (2,)]) for _ in range(2))
        next(first), next(second)
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}


def test_an_ill_conditioned_model_with_many_levels_keeps_its_blocks_small(rng, monkeypatch):
    x = rng.normal(size=20_000)
    data = pd.DataFrame(
        {"x": x, "twin": x + rng.normal(0, 1e-5, len(x)), "g": rng.integers(150, size=len(x))}
    )
    model = regreport.fit("y ~ x + twin + C(g)", data.assign(y=x + rng.normal(size=len(x))))
    cells, times = [], SparseBlock.times
    monkeypatch.setattr(
        SparseBlock, "times", lambda *given: cells.append((found := times(*given)).size) or found
    )
    model.summary()
    assert max(cells) < 2_000_000  # the sample's, which is 10,000 rows
