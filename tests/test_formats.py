"""Each format is read as its author meant it, and written back unharmed."""

import gzip
import json
import os
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from openpyxl.chart import BarChart, Reference
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import regreport
from regreport import RegreportError
from regreport.options import Options
from regreport.sources.opening import open_source
from regreport.writing import write_text

N = 120
LONG_ID = 1234567890123456789
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def xy(rng):
    x = rng.normal(size=N)
    return pd.DataFrame({"x": x, "y": 2 * x + rng.normal(size=N)})


def assert_reads_as(path, frame, formula="y ~ x", **options):
    model, clean = regreport.fit(formula, path, **options), regreport.fit(formula, frame)
    assert_frame_equal(model.coefficients, clean.coefficients, rtol=1e-7)
    assert model.stats.n == clean.stats.n


def test_the_label_of_a_code_does_not_make_it_missing(xy):
    data = xy.assign(g=np.resize([1.0, 2, 3, 4], N))
    labels = {"g": {1: "None", 2: "Mild", 3: "Moderate", 4: "Severe"}}
    pyreadstat.write_sav(data, "a.sav", variable_value_labels=labels)
    assert_reads_as("a.sav", data, "g ~ x")


@pytest.mark.parametrize("labels", [["Salem", "Dover", "Salem", "SALEM"], ["Disagree", "", "", "Agree"]])
def test_codes_with_shared_or_blank_labels_are_levels_of_their_own(xy, labels):
    data = xy.assign(g=np.resize([1.0, 2, 3, 4], N))
    pyreadstat.write_sav(data, "a.sav", variable_value_labels={"g": dict(enumerate(labels, 1))})
    assert_allclose(
        regreport.fit("y ~ g", "a.sav").coefficients, regreport.fit("y ~ C(g)", data).coefficients
    )


@pytest.mark.parametrize("labelled", [(1, 5), (1, 2, 3, 4, 5)])
def test_a_code_labelled_dont_know_is_no_amount(xy, labelled):
    data = xy.assign(g=np.resize([1.0, 2, 3, 4, 5, 6], N))
    labels = {code: f"point {code}" for code in labelled} | {6: "Don't know"}
    pyreadstat.write_sav(data, "a.sav", variable_value_labels={"g": labels})
    assert_reads_as("a.sav", data[data.g < 6], "g ~ x")


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_variable_labels(xy, kind):
    path = f"a.{kind.replace('xport', 'xpt')}"
    getattr(pyreadstat, f"write_{kind}")(xy, path, column_labels={"y": "Yield, in tonnes"})
    assert open_source(path, Options()).first.labels == {"y": "Yield, in tonnes"}
    assert open_source(xy, Options()).first.labels == {}


def test_stata_integers_with_gaps_and_labels(xy):
    data = xy.assign(k=pd.array(np.resize([1, 2, 3, None], N), "Int32"))
    data.assign(g=data.k).to_stata("a.dta", write_index=False, value_labels={"g": {1: "c", 2: "b", 3: "a"}})
    assert_reads_as("a.dta", data, "y ~ k")
    assert regreport.fit("y ~ g", "a.dta").coefficients.index[1:].tolist() == ["g[T.b]", "g[T.a]"]


def test_the_visible_sheet_with_the_most_cells_is_read(xy):
    with pd.ExcelWriter("a.xlsx", engine="openpyxl") as writer:
        pd.concat([xy, xy]).assign(y=lambda d: -d.y).to_excel(writer, sheet_name="old", index=False)
        xy.to_excel(writer, sheet_name="Data", index=False)
        writer.book.active, writer.book["old"].sheet_state = 1, "hidden"
        notes = writer.book.create_sheet("Notes")
        notes["A1"], notes["M40"] = "Notes", "checked"
        chart = BarChart()
        chart.add_data(Reference(writer.book["Data"], 1, 1, 1, 5))
        writer.book.create_chartsheet("Chart").add_chart(chart)
    assert_reads_as("a.xlsx", xy)
    assert regreport.fit("y ~ x", "a.xlsx", sheet="old").stats.n == 2 * N


def test_a_merged_cell_fills_its_range_but_a_title_or_a_note_does_not(xy):
    data = xy.assign(g=np.resize(np.repeat(list("abc"), 4), N))
    with pd.ExcelWriter("a.xlsx", engine="openpyxl") as writer:
        data.to_excel(writer, index=False, startrow=1)
        sheet = writer.book.active
        sheet["A1"], sheet[f"A{N + 3}"] = "Trial", "Source: field book"
        for cells in ["A1:C1", f"A{N + 3}:C{N + 3}", *(f"C{row}:C{row + 3}" for row in range(3, N, 4))]:
            sheet.merge_cells(cells)
    assert_reads_as("a.xlsx", data, "y ~ x + g")


@pytest.mark.parametrize("form", ["[h]:mm:ss", "h:mm", "sav"])
def test_durations_are_days_and_do_not_wrap(xy, form):
    hours = np.arange(N) % 70 + 1
    if form == "sav":
        pyreadstat.write_sav(xy.assign(t=3600.0 * hours), path := "a.sav", variable_format={"t": "TIME8"})
    else:
        xy.assign(t=hours / 24).to_excel(path := "a.xlsx", index=False)
        book = openpyxl.load_workbook(path)
        for cell in book.active["C"][1:]:
            cell.number_format = form
        book.save(path)
    assert_reads_as(path, xy.assign(t=hours / 24), "y ~ t")


def test_a_stata_date_is_one_in_any_display_format(xy):
    pyreadstat.write_dta(xy.assign(t=22000.0 + np.arange(N)), "a.dta", variable_format={"t": "%tdDD/NN/CCYY"})
    assert_reads_as("a.dta", xy.assign(t=pd.date_range("2020-03-26", periods=N)), "y ~ t")


@pytest.mark.parametrize("gap", [True, False])
@pytest.mark.parametrize("form", ["parquet", "decimal", "frame", "csv", "jsonl"])
def test_long_ids_stay_apart(xy, form, gap):
    firm = [None if gap and not row else row % 30 for row in range(N)]
    ids = [None if k is None else LONG_ID + k for k in firm]
    data = xy.assign(id=pd.array(ids, "Int64"))
    if form == "decimal":
        data = xy.assign(id=[k and Decimal(k) for k in ids])
    elif form == "jsonl":
        rows = (json.dumps({"x": x, "y": y, "id": k}) for x, y, k in zip(xy.x, xy.y, ids))
        Path(data := "a.jsonl").write_text("\n".join(rows))
    elif form != "frame":
        getattr(data, f"to_{form}")(data := f"a.{form}", index=False)
    model, clean = (regreport.fit("y ~ x", d, cluster="id") for d in (data, xy.assign(id=firm)))
    assert_frame_equal(model.coefficients, clean.coefficients, rtol=1e-9)


def test_a_stored_index_is_no_column_unless_it_has_a_name(xy):
    ranked = xy.sort_values("y").reset_index(drop=True).sample(frac=0.5, random_state=0)
    ranked.to_feather("a.feather")
    ranked.rename_axis("__null_dask_index__").to_parquet("a.parquet")
    for data in ("a.feather", "a.parquet", pa.table(ranked)):
        assert_reads_as(data, ranked, "y ~ .")
    ranked.rename_axis("rank").to_parquet("b.parquet")
    assert_reads_as("b.parquet", ranked.reset_index(names="rank"), "y ~ rank")


@pytest.mark.parametrize("pattern", ["table", "table/*.parquet", "."])
def test_a_delta_table_is_refused_by_name(xy, pattern):
    Path("table/_delta_log").mkdir(parents=True)
    xy.to_parquet("table/part-0.parquet")
    with pytest.raises(RegreportError, match="Delta"):
        regreport.fit("y ~ x", pattern)


def test_a_workbook_in_a_folder_is_never_skipped_in_silence(xy):
    xy[:60].to_csv("a.csv", index=False)
    xy[60:].to_excel("b.xlsx", index=False)
    with pytest.raises(RegreportError, match=r"`a.csv` and `b.xlsx`.*'\*' for them all"):
        regreport.fit("y ~ x", ".")
    assert_reads_as("*", xy)


def test_a_glob_passes_over_sparks_markers(xy):
    Path("spark/_temporary").mkdir(parents=True)
    for name in ("part-0.parquet", "_temporary/part-1.parquet"):
        xy.to_parquet(f"spark/{name}")
    Path("spark/_SUCCESS").touch()
    for pattern in ("spark/*", "spark/**/*.parquet", "spa*"):
        assert_reads_as(pattern, xy)


def test_categories_are_sorted_unless_someone_ordered_them(xy):
    levels = ["mid", "top", "low"]
    data = xy.assign(g=np.resize(levels, N))
    chosen = data.assign(g=pd.Categorical(data.g, levels))
    for kind, expected in ((pl.Categorical, data), (pl.Enum(levels), chosen)):
        frame = pl.from_pandas(data).cast({"g": kind})
        frame.write_parquet("a.parquet")
        for source in (frame, "a.parquet"):
            assert_reads_as(source, expected, "y ~ g")
    for frame in (chosen, xy.assign(g=pd.Categorical(np.resize([20, 100, 10], N)))):
        frame.to_parquet("a.parquet")
        assert_reads_as("a.parquet", frame, "y ~ g")


def test_sparks_timestamps_reach_the_year_9999(xy):
    table = pa.table(xy).append_column("t", pa.array([datetime(9999, 12, 31), datetime(2024, 1, 1)] * 60))
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert_reads_as("a.parquet", table, "y ~ t")


def test_a_moment_falls_on_the_day_of_its_own_zone(xy):
    days = pd.date_range("2024-02-01", periods=N)
    berlin = xy.assign(day=days.tz_localize("Europe/Berlin"))
    berlin.to_csv("a.csv", index=False)
    for data in (berlin, "a.csv"):
        assert_reads_as(data, xy.assign(day=days), "y ~ day + I(day >= '2024-03-01')")


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("closing", [11, 50, None])
def test_a_stray_quote_takes_no_rows(xy, place, closing):
    notes = ['"Best of' if row == 10 else '12" pipe' if row == closing else "ok" for row in range(N)]
    data = xy.copy()
    data.insert(place, "note", notes)
    text = "\n".join("\t".join(map(str, row)) for row in [data.columns, *data.to_numpy()])
    Path("a.tsv").write_text(text)
    Path("a.csv").write_text(text.replace("\t", ","))
    assert_reads_as("a.tsv", xy)
    with pytest.raises(RegreportError, match=r"quote.*never closed"):
        regreport.fit("y ~ x", "a.csv")


@pytest.mark.parametrize("note", ["1 High St\nLeeds, Yorks, UK", "long, " * 30_000], ids=["address", "long"])
def test_quoted_text_may_be_long_or_hold_lines(xy, note):
    xy.assign(note=[note] + ["ok"] * (N - 1)).to_csv("a.csv", index=False)
    assert_reads_as("a.csv", xy)


def test_compressed_files_and_arrow_streams(xy):
    xy.to_stata("z.dta.gz", write_index=False)
    Path("A.CSV.GZ").write_bytes(gzip.compress(xy.to_csv(index=False).encode()))
    pl.from_pandas(xy).write_ipc_stream("stream.arrow")
    for path in ("z.dta.gz", "A.CSV.GZ", "stream.arrow"):
        assert_reads_as(path, xy)


def test_the_advice_on_encodings_works(xy):
    data = xy.assign(город=np.resize(["Москва", "Уфа", "Ярославль", "Сургут"], N))
    data.to_csv("a.csv", index=False, encoding="cp1251")
    with pytest.raises(RegreportError, match="cp1251 for Cyrillic"):
        regreport.fit("y", "a.csv")
    assert_reads_as("a.csv", data, "y", encoding="cp1251")
    data.to_json("a.jsonl", orient="records", lines=True, force_ascii=False, double_precision=15)
    Path("a.jsonl").write_bytes(Path("a.jsonl").read_text("utf-8").encode("cp1251"))
    assert_reads_as("a.jsonl", data, "y", encoding="cp1251")


@pytest.mark.parametrize("encoding", ["cp1252", "latin_1"])
def test_an_encoding_reaches_the_statistical_packages(xy, encoding):
    pyreadstat.write_xport(xy.assign(g=["caf#e", "tea"] * 60), "a.xpt")
    Path("a.xpt").write_bytes(Path("a.xpt").read_bytes().replace(b"caf#e", b"caf\xe9e"))
    with pytest.raises(RegreportError, match="--encoding cp1252"):
        regreport.fit("y ~ g", "a.xpt")
    assert_reads_as("a.xpt", xy.assign(g=["cafée", "tea"] * 60), "y ~ g", encoding=encoding)


def test_months_as_a_spreadsheet_shows_them(xy):
    months = pd.date_range("1995-01-01", periods=N, freq="MS")
    for form in ("%b-%y", "%Y %b"):
        assert_reads_as(xy.assign(t=months.strftime(form)), xy.assign(t=months), "y ~ t")
    with pytest.raises(RegreportError, match="a day or a year"):
        regreport.fit("y ~ t", xy.assign(t=pd.date_range("2023-01-01", periods=N).strftime("%b-%d")))


@pytest.mark.parametrize("wrap", [pl.DataFrame, pa.table])
def test_a_model_does_not_follow_edits_to_the_array_under_a_frame(xy, wrap):
    x, y = xy.x.to_numpy(copy=True), xy.y.to_numpy(copy=True)
    model = regreport.fit("y ~ x", wrap({"x": x, "y": y}))
    y[:60] = 0
    assert_frame_equal(model.observations, regreport.fit("y ~ x", xy).observations)


def test_predict_passes_a_typed_files_columns_through(xy):
    columns = {
        "id": [None, LONG_ID, LONG_ID + 1],
        "x": pa.array([-1, None, 2], pa.int32()),
        "amount": [Decimal("-1.10"), Decimal("2.25"), None],
        "when": pa.array([datetime(2024, 1, 1)] * 3, pa.timestamp("us", "Europe/Berlin")),
        "flag": [True, None, False],
        "took": [timedelta(hours=30), None, timedelta(0)],
        "day": [date(2024, 1, 1)] * 3,
        "tags": [["a"], [], None],
        "note": ["=1+1", "-1.2", None],
    }
    pq.write_table(table := pa.table(columns), "new.parquet")
    model = regreport.fit("y ~ x", xy)
    for path in ("out.parquet", "out.csv"):
        model.write_predictions("new.parquet", path)
    assert pq.read_table("out.parquet").select(table.column_names).equals(pq.read_table("new.parquet"))
    text = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert text.id.tolist() == ["", str(LONG_ID), str(LONG_ID + 1)]
    assert text.note.tolist() == ["'=1+1", "-1.2", ""]
    assert pd.Timestamp(text.when[0]) == table["when"][0].as_py()
    assert (text.amount[0], text.flag[0], pd.Timedelta(text.took[0])) == (
        "-1.10",
        "true",
        timedelta(hours=30),
    )
    assert "&lt;NA" not in model.report(predict="new.parquet")


def test_predict_passes_text_files_and_polars_frames_through(xy, small_blocks):
    data = xy.assign(x=xy.x.astype(object).mask(xy.index == 100, "tbd"), note="-2+3", g="a")
    data.to_csv("new.csv", index=False)
    small_blocks(10)
    model = regreport.fit("y ~ x", xy)
    model.write_predictions("new.csv", "out.csv", na="tbd")
    model.write_predictions("new.csv", "out.parquet", na="tbd")
    for written in (pd.read_csv("out.csv", dtype=str), pd.read_parquet("out.parquet")):
        assert_frame_equal(written[["x", "y"]], pd.read_csv("new.csv", dtype=str)[["x", "y"]])
    frame = pl.from_pandas(data.assign(x=xy.x)).cast({"g": pl.Categorical})
    model.write_predictions(frame, "out.csv", exclude_rows=1)
    assert pd.read_csv("out.csv")[["note", "g"]].to_numpy().tolist() == [["'-2+3", "a"]] * (N - 1)


@pytest.mark.parametrize("data", [pl.Series("y", [1.0, 2]), pa.chunked_array([[1.0]]), pa.array([1.0])])
def test_one_column_is_no_table(data):
    with pytest.raises(RegreportError, match="frame"):
        regreport.fit("y", data)


def test_an_unreadable_folder_is_not_skipped(xy, monkeypatch):
    Path("parts/locked").mkdir(parents=True)
    xy.to_csv("parts/a.csv", index=False)
    scan = os.scandir

    def guarded(path):
        if Path(path).name == "locked":  # permissions would not stop root
            raise PermissionError(13, "Permission denied", path)
        return scan(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(RegreportError, match="locked: Permission denied"):
        regreport.fit("y ~ x", "parts")


def test_text_can_be_appended():
    for line in ("one\n", "two\n"):
        write_text("summary.md", line, append=True)
    assert Path("summary.md").read_text() == "one\ntwo\n"


@posix
def test_redirected_output_is_added_to_and_a_closed_pipe_is_a_message():
    code = """
import os, sys
from regreport import RegreportError
from regreport.writing import write_text
print("two"); write_text("/dev/stdout", "three\\n"); print("four", flush=True)
read, write = os.pipe(); os.close(read); os.dup2(write, 1)
try:
    write_text("-", "five")
except RegreportError as error:
    print(error, file=sys.stderr)
"""
    Path("log").write_text("one\n")
    with Path("log").open("a") as log:
        done = subprocess.run([sys.executable, "-c", code], stdout=log, stderr=subprocess.PIPE, text=True)
    assert Path("log").read_text() == "one\ntwo\nthree\nfour\n"
    assert (done.returncode, done.stderr) == (0, "Cannot write to standard output: Broken pipe.\n")


@posix
@pytest.mark.parametrize("name", ["full.csv", "full.parquet"])
def test_a_full_disk_is_a_message_and_leaves_blas_as_it_was(xy, small_blocks, name):
    Path(name).symlink_to("/dev/full")
    model = regreport.fit("y ~ x", xy)
    small_blocks(200)
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with pytest.raises(RegreportError, match="No space left") as caught:
            model.write_predictions(pd.concat([xy] * 50), name)
        assert threadpool_info() == before, caught  # with the traceback still alive, as in a notebook
