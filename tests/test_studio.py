"""Figures that a second process draws."""

import subprocess
import sys
from pathlib import Path

import pytest

import regreport
from regreport.report.figures import export, studio

CROPS = str(Path(__file__).parents[1] / "examples" / "crops.csv")


@pytest.mark.parametrize("options", [{}, {"penalty": "ridge"}])
def test_the_page_is_the_same_and_none_is_drawn_here(options, monkeypatch):
    model = regreport.fit("yield ~ .", CROPS, **options)
    alone = model.report()
    monkeypatch.setattr(export, "to_svg", lambda *_: pytest.fail("drawn in the first process"))
    with studio.studio():
        assert model.report() == alone


def test_a_studio_that_fails_costs_no_figure(monkeypatch):
    model = regreport.fit("yield ~ .", CROPS)
    monkeypatch.setattr(studio, "_START", "raise SystemExit(3)")
    with studio.studio():
        assert model.report() == model.report()


def test_a_studio_does_not_outlive_an_error(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[0])
    with pytest.raises(regreport.RegreportError), studio.studio():
        regreport.fit("yield ~ nothing", CROPS)
    assert started[0].returncode is not None


def test_a_module_in_the_working_folder_is_not_run(tmp_path):
    (tmp_path / "matplotlib.py").write_text("open('ran', 'w')")
    command = [sys.executable, "-P", "-m", "regreport", "report", CROPS, "yield", "-o", "crops.html"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "crops.html").read_text() == regreport.fit("yield", CROPS).report(shell=True)
    assert not (tmp_path / "ran").exists()
