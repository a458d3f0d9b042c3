from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from typer.testing import CliRunner

from regreport.cli import app

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Public data and R's answers, which are kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public test data is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(scope="session")
def make_frame():
    def make(n=300, seed=0):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "a": rng.normal(10, 2, n),
                "b": rng.lognormal(0, 0.5, n),
                "c": rng.normal(size=n),
                "g": rng.choice(["low", "mid", "top"], n),
                "h": rng.choice(["no", "yes"], n),
                "k": rng.integers(1, 5, n),
                "w": rng.uniform(0.5, 3, n),
                "firm": rng.integers(0, 15, n),
            }
        )
        frame["c"] += 0.3 * frame.a
        frame["y"] = (
            20
            + 0.8 * frame.a
            - 2 * frame.b
            + 2 * (frame.g == "top")
            + rng.normal(size=n) * (0.5 + frame.b / 2)
        )
        return frame

    return make


@pytest.fixture
def frame(make_frame):
    return make_frame()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command line, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def small_blocks(monkeypatch):
    """Make even a small table many chunks, to exercise every merge."""

    def use(rows):
        for module in ("frames", "parquet", "grid"):
            monkeypatch.setattr(f"regreport.sources.{module}.rows_per_chunk", lambda columns: rows)
        monkeypatch.setattr("regreport.sources.delimited.BLOCK_BYTES", 1)

    return use
