import json
import os
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regreport


@pytest.fixture
def data(run, frame):
    frame.to_csv("data.csv", index=False)
    return "data.csv"


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "regreport", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "report" in result.stdout
    assert not {"pandas", "scipy", "matplotlib", "numpy"} & {
        line.split("|")[-1].strip() for line in result.stderr.splitlines()
    }


def test_json_is_strict_alone_and_the_same_as_python(run, data):
    arguments = ("fit", data, "y ~ a + I(2 * a) + g", "--robust", "none", "--level", "0.9", "--json")
    result = json.loads(run(*arguments).stdout, parse_constant=pytest.fail)
    assert result == regreport.fit("y ~ a + I(2 * a) + g", data, robust=None, level=0.9).to_dict()
    assert result["coefficients"][2] | {"name": None} == dict.fromkeys(result["coefficients"][2])


def test_terminal_notebook_and_page_say_the_same(run, data):
    model = regreport.fit("y ~ a + b + g", data)
    sentence = " ".join(model.answer).replace("`", "")
    assert sentence in " ".join(run("fit", data, "y ~ a + b + g").stdout.split())
    assert sentence in " ".join(repr(model).split())
    for html in (model._repr_html_(), model.report()):
        assert sentence in html.replace("<b>", "").replace("</b>", "")


def test_save_predict_and_observations(run, data, frame):
    run("fit", data, "y ~ a + g", "--save", "model.json", "--observations", "rows.parquet")
    frame[:5].assign(note=["=1+1", "+x", "@x", "-x", "007"]).rename(columns={"c": "=c"}).to_csv(
        "new.csv", index=False
    )
    run("predict", "model.json", "new.csv", "-o", "out.csv")
    written, model = pd.read_csv("out.csv"), regreport.fit("y ~ a + g", data)
    assert_allclose(written.prediction, model.observations.fitted[:5])
    assert_allclose(written["'=c"], frame.c[:5])
    assert written.note.tolist() == ["'=1+1", "'+x", "'@x", "'-x", "007"]
    assert run("predict", "model.json", "new.csv").stdout == Path("out.csv").read_text()
    assert_allclose(pd.read_parquet("rows.parquet").drop(columns="row"), model.observations)


def test_compare_test_and_simplify(run, data):
    result = json.loads(run("compare", data, "y ~ a", "y ~ a + g", "--json", "-o", "both.html").stdout)
    assert [model["against"] for model in result["models"]] == [None, 1]
    assert "2 models compared" in Path("both.html").read_text()
    printed = run("compare", data, "y ~ a", "y ~ a + g").stdout
    assert "y ~ a + g" in printed
    assert "Model 2 predicts left-out rows best" in printed
    extras = (data, "y ~ a + b + c", "--test", "a = b", "--simplify")
    assert all(words in run("fit", *extras).stdout for words in ("a = b", "chosen"))
    run("report", *extras, "--predict", data)
    assert all(
        words in Path("report.html").read_text()
        for words in ("a = b", "Can it be simpler?", "first 50 rows given")
    )


@pytest.mark.parametrize(
    "options",
    [
        "--penalty lasso --predict data.csv",
        "--solver gradient-descent --cluster firm",
        "--group both=a,b --na -200 --exclude-rows 3,4 --no-auto-time",
    ],
)
def test_the_report_holds_the_command_that_reproduces_it(run, data, options):
    run("report", data, "y ~ a + b + g", *shlex.split(options))
    first = Path("report.html").read_text()
    command = unescape(first.split("<pre>")[1].split("</pre>")[0])
    run(*shlex.split(command)[1:], *["--predict", data] * ("predict" in options))
    assert Path("report.html").read_text() == first


def test_bad_input_is_a_message_and_status_two(run, data):
    assert (
        run("report", data, "y ~ frim", status=2).stderr
        == "Error: Column `frim` is not in the data. Did you mean `firm`?\n"
    )
    assert "Did you mean `data.csv`" in run("fit", "dtaa.csv", "y", status=2).stderr
    run("fit", data, "y", "--no-such-option", status=2)


def test_an_output_never_replaces_an_input(run, data):
    before = Path(data).read_bytes()
    Path("link.html").symlink_to(data)
    run("fit", data, "y ~ a", "--save", "model.json")
    for arguments in [
        ("report", data, "y ~ a", "-o", data),
        ("report", data, "y ~ a", "-o", "link.html"),
        ("fit", data, "y ~ a", "--save", f"./{data}"),
        ("predict", "model.json", data, "-o", data),
        ("predict", "model.json", data, "-o", "model.json"),
        ("check", data, "y ~ a", "--baseline", data, "--update"),
    ]:
        assert "overwrite an input" in run(*arguments, status=2).stderr
    with pytest.raises(regreport.RegreportError, match="overwrite an input"):
        regreport.fit("y ~ a", data).report(data)
    assert Path(data).read_bytes() == before


def test_a_failed_run_leaves_an_earlier_output_whole(run, data, frame, small_blocks):
    run("fit", data, "y ~ g", "--save", "model.json")
    Path("out.csv").write_text("earlier")
    frame.assign(g=frame.g.mask(frame.index == 290, "new")).to_parquet("new.parquet")
    small_blocks(10)
    assert "row 291" in run("predict", "model.json", "new.parquet", "-o", "out.csv", status=2).stderr
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["data.csv", "model.json", "new.parquet", "out.csv"]  # noqa: PTH208


@pytest.mark.parametrize("command", ["fit", "report"])
def test_a_penalised_run_refuses_what_it_lacks_before_writing(run, frame, command):
    frame.to_csv("data.csv", index=False)
    result = run(command, "data.csv", "y", "--penalty", "ridge", "--observations", "rows.csv", status=2)
    assert "or `--observations`" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_a_model_saved_to_standard_output_is_alone_there(run, frame):
    frame.to_csv("data.csv", index=False)
    assert json.loads(run("report", "data.csv", "y ~ a", "--save", "-").stdout)["formula"] == "y ~ a"
