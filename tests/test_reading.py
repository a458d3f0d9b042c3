"""Files as people save and type them."""

import gzip
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import regreport
from regreport import RegreportError

FORMULA = "price ~ area + région + day + share"


@pytest.fixture
def houses(rng):
    area = rng.integers(40, 3000, 60)
    columns = {
        "area": area,
        "région": rng.choice(["Nörd", "Süd", "West"], 60),
        "share": rng.uniform(1, 99, 60).round(1),
    }
    columns["day"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 300, 60), "D")
    return pd.DataFrame(columns | {"price": (3.5 * area + rng.normal(2000, 400, 60)).round(2)})


def csv(data, **options):
    return data.to_csv(index=False, lineterminator="\n", **options)


def spelt(column, pattern, swap=False, **options):
    def write(data):
        text = data[column].map(pattern.format)
        return csv(
            data.assign(**{column: text.str.translate(str.maketrans(".,", ",.")) if swap else text}),
            **options,
        )

    return write


TEXT_FORMS = {
    "semicolons": lambda d: csv(d, sep=";"),
    "tabs": lambda d: csv(d, sep="\t"),
    "pipes": lambda d: csv(d, sep="|"),
    "spaces": lambda d: csv(d, sep=" "),
    "aligned columns": lambda d: d.to_string(index=False),
    "aligned, with row names and CRLF": lambda d: "Sales\r\n" + d.to_string().replace("\n", "  \r\n"),
    "aligned UTF-16": lambda d: d.to_string(index=False).encode("utf-16"),
    "CRLF": lambda d: csv(d).replace("\n", "\r\n"),
    "CR": lambda d: csv(d).replace("\n", "\r"),
    "byte-order mark": lambda d: csv(d).encode("utf-8-sig"),
    "UTF-16": lambda d: csv(d, sep="\t").encode("utf-16"),
    "Windows-1252": lambda d: csv(d).encode("cp1252"),
    "decimal commas": lambda d: csv(d, sep=";", decimal=","),
    "quoted decimal commas": lambda d: csv(d, decimal=","),
    "thousands": spelt("price", "{:,.2f}"),
    "whole thousands": spelt("area", "{:,}"),
    "European thousands": spelt("area", "{:,}", swap=True, sep=";", decimal=","),
    "dollars": spelt("price", "${:,.2f}"),
    "euros": spelt("price", "{:,.2f}\xa0€", swap=True, sep=";", decimal=","),
    "percent": spelt("share", "{}%"),
    "units": spelt("area", "{} m²"),
    "units and decimal commas": spelt("share", "{} kg", swap=True, sep=";", decimal=","),
    "levels in other cases": lambda d: (
        csv(d).replace("West", "WEST", 2).replace("West", "West.", 1).replace("West", "Ｗｅｓｔ", 1)
    ),
    "title rows": lambda d: "House sales, by area\nExported: 2024-01-05\n\n" + csv(d),
    "title and decimal commas": lambda d: "Sales\n" + csv(d, sep=";", decimal=","),
    "padded title": lambda d: "Sales,,,,\n,,,,\n" + csv(d),
    "sep line": lambda d: "sep=;\n" + csv(d, sep=";"),
    "footnote": lambda d: csv(d) + "\nSource: land registry\n",
    "padded footnote": lambda d: csv(d) + "Source: land registry,,,,\n",
    "empty rows": lambda d: csv(d).replace("\n", "\n,,,,\n\n", 5) + ",,,,\n  \n",
    "empty columns": lambda d: "".join(f",{line},,\n" for line in csv(d).splitlines()),
    "spaces around": lambda d: csv(d).replace(",", " , "),
    "upper-case names": lambda d: csv(d.rename(columns=str.upper)),
    "decomposed accents": lambda d: unicodedata.normalize("NFD", csv(d)),
    "comments": lambda d: "# a, b, c, d, e\n# made by hand\n" + csv(d),
    "R's row names": lambda d: d.to_csv(index_label=False),
    **{
        form: lambda d, form=form: csv(d, date_format=form)
        for form in (
            "%d/%m/%Y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%d-%b-%Y",
            "%B %d, %Y",
            "%Y/%m/%d",
            "%Y%m%d",
            "%Y-%m-%d 00:00:00 UTC",
            "%Y-%m-%dT00:00:00Z",
            "%Y-%m-%dT00:00:00+01:00",
            "%Y/%m/%d 12:00:00 AM GMT+1",
        )
    },
}


def write(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_same(data, houses, **options):
    model, clean = regreport.fit(FORMULA, data, **options), regreport.fit(FORMULA, houses)
    assert_frame_equal(model.coefficients, clean.coefficients, rtol=1e-12)
    assert model.stats.n_dropped == 0
    assert model.analysis.sketch.digest == clean.analysis.sketch.digest


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_forms_give_the_clean_result(tmp_path, houses, form):
    assert_same(write(tmp_path, TEXT_FORMS[form](houses)), houses)


WRITERS = {
    "csv.gz": lambda d, path: path.write_bytes(gzip.compress(csv(d).encode())),
    "parquet": lambda d, path: d.to_parquet(path),
    "feather": lambda d, path: d.to_feather(path),
    "jsonl": lambda d, path: d.to_json(path, orient="records", lines=True, date_format="iso"),
    "xlsx": lambda d, path: d.to_excel(path, index=False, startrow=3, startcol=1),
    "dta": lambda d, path: d.to_stata(path, write_index=False, version=118, convert_dates={"day": "td"}),
    "sav": lambda d, path: pyreadstat.write_sav(d, path),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_file_formats(tmp_path, houses, extension):
    WRITERS[extension](houses, path := tmp_path / f"data.{extension}")
    assert_same(path, houses)
    write(tmp_path, path.read_bytes()[:-40][:1500], path.name)
    with pytest.raises(RegreportError, match=f"Cannot read data.{extension}"):
        regreport.fit(FORMULA, path)


def test_sas_transport_files(tmp_path, frame):
    pyreadstat.write_xport(frame, tmp_path / "data.xpt")
    assert_frame_equal(
        *(regreport.fit("y ~ a + g", data).coefficients for data in (tmp_path / "data.xpt", frame))
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda d: d.convert_dtypes(),
        lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
        lambda d: d.astype({"région": "category", "area": "float32"}),
        lambda d: d.astype(object),
        lambda d: d.astype(str),
        lambda d: d.assign(day=d.day.dt.tz_localize("UTC")).set_index(
            [d.région.rename("i"), d.area.rename("j")]
        ),
        pa.Table.from_pandas,
        lambda d: pl.from_pandas(d).with_columns(pl.col("day").cast(pl.Date)),
    ],
)
def test_frames(houses, convert):
    assert_same(convert(houses), houses)


def test_standard_input(run, houses):
    assert "60 rows" in run("fit", "-", FORMULA, stdin=csv(houses, sep=";")).output


def test_a_date_is_a_number_of_days_and_the_report_says_so(houses):
    days = houses.assign(day=(houses.day - pd.Timestamp("1970-01-01")).dt.days)
    model = regreport.fit("price ~ day", houses)
    assert_frame_equal(model.coefficients, regreport.fit("price ~ day", days).coefficients)
    assert model.predictors.effect_unit["day"] == "per day"
    assert "Date, as a number of days" in model.report()


def test_sheets_and_titles_in_a_workbook(tmp_path, houses):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Prices"]}).to_excel(book, sheet_name="Cover", index=False)
        houses.to_excel(book, sheet_name="All", index=False, startrow=2)
        houses[:40].to_excel(book, sheet_name="Some", index=False)
    book = openpyxl.load_workbook(path)
    book["All"]["A1"] = "House sales in 2023"
    book.save(path)
    assert_same(path, houses)
    assert [regreport.fit(FORMULA, path, sheet=sheet).stats.n for sheet in ("some", 3)] == [40, 40]
    with pytest.raises(RegreportError, match="Did you mean `Some`"):
        regreport.fit(FORMULA, path, sheet="Somme")


def test_value_labels_and_declared_missing_codes(tmp_path, frame):
    data = frame.assign(k=frame.k * 1.0, a=frame.a.mask(frame.index < 7, 0.0))[["k", "a", "y"]]
    labels = {"k": {1: "poor", 2: "fair", 3: "good", 4: "best"}, "a": {0: "not asked"}}
    pyreadstat.write_sav(
        data, path := tmp_path / "data.sav", variable_value_labels=labels, missing_ranges={"a": [0.0]}
    )
    model = regreport.fit("y ~ k + a", path)
    assert model.coefficients.index.tolist() == ["Intercept", "k[T.fair]", "k[T.good]", "k[T.best]", "a"]
    assert_allclose(model.coefficients, regreport.fit("y ~ C(k) + a", data[7:]).coefficients)
    assert_allclose(regreport.fit("k ~ y", path).coefficients, regreport.fit("k ~ y", data).coefficients)


def test_missing_words_are_missing_among_numbers_and_levels_among_text(tmp_path, houses):
    data = houses.astype({"share": object})
    data.loc[:6, "share"] = ["", "n/a", "?", "#N/A", "NA", "-", " null "]
    data.loc[10:19, "région"] = ["NA", "None"] * 5
    model = regreport.fit("price ~ share + région", write(tmp_path, csv(data)))
    assert model.stats.n_dropped == 7
    assert {"NA", "None"} <= set(model.problem.design.recipe.category("région").levels)
    assert regreport.fit("price ~ région", write(tmp_path, csv(data)), na="région=NA").stats.n_dropped == 5


def cell(row, column, value):
    def change(data):
        data = data.astype({column: object})
        data.loc[row, column] = value
        return csv(data)

    return change


def with_total(label):
    return lambda d: csv(d) + f"{d.area.sum()},{label},{d.share.sum():.1f},,{d.price.sum():.2f}\n"


# name: (file, message, options that settle it, rows then used)
AMBIGUOUS = {
    "stray word": (
        cell(41, "share", "tbd"),
        "`share` is read as numbers, but has `tbd` in row 42",
        {"na": "tbd"},
        59,
    ),
    "stray date": (
        cell(5, "day", "soon"),
        "`day` is read as dates, but has `soon` in row 6",
        {"exclude_rows": 6},
        59,
    ),
    "two units": (
        lambda d: spelt("area", "{} m²")(d).replace("m²", "ft²", 1),
        "`area` is read as numbers, but has `\\d+ ft²` in row 1",
        None,
        0,
    ),
    "1,234": (
        lambda d: spelt("area", "{:,}")(d.astype({"share": int, "price": int})),
        "`\\d,\\d{3}` in column `area` is ambiguous",
        {"decimal": "."},
        60,
    ),
    "03/04/2024": (
        lambda d: csv(d.assign(day=[f"0{1 + i % 9}/0{1 + i % 7}/2024" for i in range(60)])),
        "day or the month first",
        {"date_order": "mdy"},
        60,
    ),
    "labelled total": (
        with_total("Total"),
        "Row 61 is labelled `Total`.*--exclude-rows 61",
        {"exclude_rows": 61},
        60,
    ),
    "unlabelled total": (with_total(""), "Row 61 is the sum of the rows above", {"exclude_rows": 61}, 60),
    "subtotals": (
        lambda d: csv(d).replace("\n", "\n1,Subtotal,1,,1\n", 2),
        "Rows 1 and 3 are labelled `Subtotal`",
        {"exclude_rows": [1, 3]},
        60,
    ),
    "closing statistics": (
        lambda d: csv(d) + "9,Mean,9,,9\n2,SD,2,,2\n",
        "--exclude-rows 61,62",
        {"exclude_rows": [61, 62]},
        60,
    ),
    "percent beside fractions": (cell(4, "share", "12%"), "`share` mixes units", None, 0),
    "two currencies": (
        lambda d: spelt("price", "${}")(d).replace("$", "¥", 1),
        "`price` mixes units",
        None,
        0,
    ),
    "century": (
        lambda d: csv(d.assign(day=d.day - pd.DateOffset(years=70)), date_format="%d-%b-%y"),
        "either century",
        None,
        0,
    ),
    "row of units": (
        lambda d: csv(d).replace("\n", "\nm2,,%,,EUR\n", 1),
        "row of units.*--exclude-rows 1",
        {"exclude_rows": 1},
        60,
    ),
    "short codes": (
        lambda d: csv(d).replace("Süd", "Aa").replace("West", "AA"),
        "differ only in letter case, width or a full stop: `AA` and `Aa`",
        {"keep": "AA"},
        60,
    ),
    "duplicate names": (
        lambda d: csv(pd.concat([d, d.area], axis=1)),
        "`area` is a duplicate name, shared by columns 1 and 6",
        None,
        0,
    ),
    "missing code": (
        cell([2, 9, 30], "share", -999),
        "`share` has -999 in 3 rows.*--na -999.*--keep -999",
        {"na": -999},
        57,
    ),
    "high missing code": (cell([2, 9], "share", 9999), "`share` has 9999 in 2 rows", {"keep": 9999}, 60),
    "no header": (lambda d: csv(d, header=False), "no header", None, 0),
    "cut short": (lambda d: csv(d)[:-22], "cut short", None, 0),
    "open quote": (
        lambda d: csv(d.assign(note="ok")).replace(",ok", ',"ok', 1),
        "quote.*never closed",
        None,
        0,
    ),
    "empty": (lambda d: "", "is empty", None, 0),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_what_is_ambiguous_is_named_with_a_way_on(tmp_path, houses, case):
    make, message, options, rows = AMBIGUOUS[case]
    path = write(tmp_path, make(houses))
    with pytest.raises(RegreportError, match=message):
        regreport.fit(FORMULA, path)
    if options:
        assert regreport.fit(FORMULA, path, **options).stats.n == rows


@pytest.mark.parametrize("start", ['"y" "x"', "Station,Oslo\nUnit,mm\n\ny,x"])
def test_the_header_of_a_narrow_table(tmp_path, start):
    rows = [f'"{i}" {i * i}.5 {i}' if start[0] == '"' else f"{i * i}.5,{i}" for i in range(1, 10)]
    model = regreport.fit("y ~ x", write(tmp_path, "\n".join([start, *rows])))
    assert model.coefficients.estimate["x"] == pytest.approx(10)


def test_new_rows_in_a_file_of_one_column(tmp_path, houses):
    model = regreport.fit("price ~ `floor area`", houses.rename(columns={"area": "floor area"}))
    expected = model.predict({"floor area": [1.5, np.nan, 3]})
    assert_frame_equal(model.predict(write(tmp_path, 'floor area\n1.5\n""\n3\n')), expected)
    assert_allclose(
        model.predict(write(tmp_path, "floor area\n1,5\n3,0\n"), decimal=",").prediction,
        expected.prediction[::2],
    )
    with pytest.raises(RegreportError, match="factor of 100"):
        model.predict(write(tmp_path, "floor area\n25%\n"))


def test_binned_and_period_columns(houses):
    data = houses.assign(band=pd.cut(houses.share, [0, 50, 100]), month=houses.day.dt.to_period("M"))
    model = regreport.fit("price ~ band + month", data)
    assert model.coefficients.index[1] == "band[T.(50, 100]]"
    assert model.predictors.effect_unit["month"] == "per day"


def test_an_unused_column_of_ambiguous_dates_is_only_a_note(houses):
    data = houses.assign(day=[f"0{1 + i % 9}/0{1 + i % 7}/2024" for i in range(60)])
    assert "Correlation along <b>day</b> was not checked" in regreport.fit("price ~ area", data).report()


def test_honest_extremes_are_not_missing_codes(frame, rng):
    frame["amount"] = np.where(rng.random(300) < 0.6, 0, rng.lognormal(9, 0.2, 300))
    frame["age"] = np.minimum(rng.integers(18, 104, 300), 99)
    frame["coded"] = rng.choice([-1, 0, 1], 300)
    assert regreport.fit("y ~ amount + age + coded", frame).stats.n == 300


def test_unusable_columns_are_set_aside_with_reasons(frame, rng):
    data = frame[["y", "a", "g"]].assign(
        n=rng.permutation(300) + 1,
        customer_id=rng.choice(10**6, 300, replace=False),
        email=[f"user{i}@example.org" for i in range(300)],
        comment=[f"this is remark number {i}" for i in range(300)],
        country="NZ",
        rare=frame.b.mask(frame.index >= 30),
        zone=frame.k * 10,
    )
    model = regreport.fit("y ~ .", data)
    reasons = {name: reason.split(":")[0] for name, reason in model.set_aside.items()}
    assert reasons == {
        "n": "row numbers",
        "customer_id": "an identifier",
        "email": "an identifier",
        "comment": "free text",
        "country": "constant",
        "rare": "mostly empty",
    }
    assert model.stats.n == 300
    assert "<b>zone</b> may hold category codes" in model.report()
    assert "n" in regreport.fit("y ~ . + n", data).coefficients.index


def test_categories_by_request(tmp_path, frame):
    path = write(tmp_path, csv(frame))
    assert_allclose(
        regreport.fit("y ~ k", path, categorical="k").coefficients,
        regreport.fit("y ~ C(k)", path).coefficients,
    )
    assert regreport.fit("y ~ k", frame.astype({"k": str})).stats.rank == 4
    assert regreport.fit("y ~ k", write(tmp_path, csv(frame.replace({"k": {4: "4+"}})))).stats.rank == 4


def read_air(path):
    data = (
        pd.read_csv(path, sep=";", decimal=",", na_values=["-200", "-200,0"]).iloc[:, :-2].dropna(how="all")
    )
    return data.assign(Date=pd.to_datetime(data.Date, format="%d/%m/%Y")).drop(columns="NMHC(GT)")


def read_seoul(path):
    data = pd.read_csv(path, encoding="cp1252")
    return data.assign(Date=pd.to_datetime(data.Date, format="%d/%m/%Y"))


def read_employees(path):
    data, meta = pyreadstat.read_sav(path)
    for name in ("gender", "educ", "jobcat", "minority"):
        data[name] = data[name].astype("category").cat.rename_categories(meta.variable_value_labels[name])
    return data.assign(bdate=pd.to_datetime(data.bdate)).drop(columns="id")


def read_ames(path):
    data = pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""]).drop(columns=["Order", "PID"])
    return data.apply(lambda column: column.str.strip() if column.dtype == "str" else column)


def read_gdp(path):
    data = pd.read_csv(path, skiprows=4).iloc[:, 4:-1]
    return data.loc[:, data.isna().mean() <= 0.5]


REAL = {
    "textbook/Advertising.csv": ("Sales", lambda p: pd.read_csv(p, index_col=0)),
    "textbook/Credit.csv": ("Balance", lambda p: pd.read_csv(p, index_col=0).replace(" Male", "Male")),
    "textbook/Auto.csv": ("mpg", lambda p: pd.read_csv(p, na_values="?").drop(columns="name")),
    "textbook/prostate.data": ("lpsa", lambda p: pd.read_csv(p, sep="\t", index_col=0)),
    "textbook/lasrosas.corn.txt": ("yield", lambda p: pd.read_csv(p, sep="\t")),
    "textbook/heady.fertilizer.txt": ("yield", lambda p: pd.read_csv(p, sep="\t")),
    "wild/winequality-red.csv": ("quality", lambda p: pd.read_csv(p, sep=";")),
    "wild/AirQualityUCI.csv": ("C6H6(GT)", read_air),
    "wild/AmesHousing.tsv": ("SalePrice", read_ames),
    "wild/API_NY.GDP.PCAP.CD_DS2_en_csv_v2_4770417.csv": ("2021", read_gdp),
    "wild/SeoulBikeData.csv": ("Rented Bike Count", read_seoul),
    "wild/Concrete_Data.xls": (
        "Concrete compressive strength(MPa, megapascals)",
        lambda p: pd.read_excel(p, engine="calamine").rename(columns=str.strip),
    ),
    "wild/auto.dta": ("price", lambda p: pd.read_stata(p).drop(columns="make")),
    "wild/Employee data.sav": ("salary", read_employees),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files_from_the_responses_name_alone(shared, name):
    response, clean = REAL[name]
    path = shared / "data" / name
    model = regreport.fit(f"`{response}` ~ .", path, na=[-200] * ("Air" in name))
    data = clean(path).dropna()
    columns = [pd.Series(1.0, data.index)]
    for _, column in data.drop(columns=response).items():
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp("1970-01-01")).dt.days
        columns.append(
            column
            if column.dtype.kind in "fiu"
            else pd.get_dummies(column.astype("category").cat.remove_unused_categories(), drop_first=True)
        )
    x, ours = pd.concat(columns, axis=1).to_numpy(float), model.coefficients.dropna(subset="estimate")
    x = x[:, model.coefficients.estimate.notna()]
    means, scales = np.append(0, x.mean(axis=0)[1:]), np.append(1, x.std(axis=0)[1:])
    theirs = sm.OLS(data[response].to_numpy(float), (x - means) / scales).fit().params / scales
    theirs[0] -= theirs @ means
    assert model.stats.n == len(data)
    assert_allclose((ours.estimate - theirs) / np.maximum(ours.std_error, np.abs(theirs)), 0, atol=1e-8)
    assert model.crosscheck().passed
    built = regreport.fit(response, path, na=[-200] * ("Air" in name))
    assert built.crosscheck().passed
    assert len(built.report().encode()) < 1.5e6


def test_air_quality_stops_at_its_missing_code(shared):
    with pytest.raises(RegreportError, match=r"--na -200.*--keep -200"):
        regreport.fit("C6H6(GT)", shared / "data/wild/AirQualityUCI.csv")


def test_compact_dates_are_dates_even_where_the_first_chunk_has_none():
    days = pd.date_range("2020-01-01", periods=400)
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=200_000)})
    frame["day"] = np.resize(days.strftime("%Y%m%d").astype(float), len(frame))
    frame.loc[:70_000, "day"] = np.nan
    as_dates = frame.assign(day=pd.to_datetime(frame.day.astype("Int64").astype("string")))
    pd.testing.assert_frame_equal(
        *(regreport.fit("y ~ day", data).coefficients for data in (frame, as_dates))
    )


@pytest.mark.parametrize("gaps", [[3], range(0, 60, 2), range(5, 60)])
def test_two_spaces_in_single_spaced_text_are_an_empty_field(tmp_path, houses, gaps):
    houses.loc[gaps, "share"] = np.nan
    model = regreport.fit("price ~ share", write(tmp_path, csv(houses, sep=" ")))
    assert_frame_equal(model.coefficients, regreport.fit("price ~ share", houses).coefficients, rtol=1e-12)


def test_a_blank_cell_in_aligned_text_does_not_shift_its_row(tmp_path, houses):
    houses.loc[7, "share"] = np.nan
    with pytest.raises(RegreportError, match="has 4 fields where the others have 5"):
        regreport.fit(FORMULA, write(tmp_path, houses.to_string(index=False, na_rep="")))


def test_misnamed_files_are_read_or_say_what_they_are(tmp_path, houses):
    houses.to_excel(tmp_path / "real.xlsx", index=False)
    workbook = (tmp_path / "real.xlsx").read_bytes()
    assert_same(write(tmp_path, workbook, "old.xls"), houses)
    for content, name, message in (
        (csv(houses, sep="\t"), "export.xls", "text or HTML under another name"),
        (houses.to_html(), "export.csv", "is HTML or XML"),
        (workbook, "book.csv", "If it is a workbook"),
    ):
        with pytest.raises(RegreportError, match=message):
            regreport.fit(FORMULA, write(tmp_path, content, name))


@pytest.mark.parametrize("spell", [lambda x: f"{x / 10:.1f}K", lambda x: f"{x // 60}:{x % 60:02}"])
def test_amounts_that_are_not_plain_numbers_do_not_pass_for_categories(frame, rng, spell):
    frame["size"] = [spell(x) for x in rng.integers(100, 140, len(frame))]
    with pytest.raises(RegreportError, match=r"`size` has values such as .*--categorical size"):
        regreport.fit("y ~ size", frame)
    assert regreport.fit("y ~ C(size)", frame).stats.rank == frame["size"].nunique()
    assert regreport.fit("y ~ size", frame.astype({"size": "category"})).stats.rank == frame["size"].nunique()


def test_slots_in_a_day_are_categories(frame, rng):
    frame["slot"] = [f"{x // 4}:{15 * (x % 4):02}" for x in rng.integers(32, 72, len(frame))]
    assert regreport.fit("y ~ slot", frame).stats.rank == frame.slot.nunique()


def test_json_lines_may_mix_types_in_a_column_and_keep_their_spelling(tmp_path, houses):
    houses["shift"] = ["2024-01-05T10:00:00+02:00", "2024-01-05T18:00:00+02:00"] * 30
    mixed = houses.assign(share=[str(x) if i % 7 else x for i, x in enumerate(houses.share)])
    for data in (houses, mixed):
        data.to_json(tmp_path / "data.jsonl", orient="records", lines=True, date_format="iso")
        assert_same(tmp_path / "data.jsonl", houses)
        model = regreport.fit("price ~ shift", tmp_path / "data.jsonl", categorical="shift")
        assert model.coefficients.index[1] == "shift[T.2024-01-05T18:00:00+02:00]"


def test_numbers_of_any_size_name_the_same_levels_in_a_workbook(tmp_path, houses):
    houses["dose"] = [1e-7, 1e-5, 0, 2.5, 123456789012, np.nan] * 10
    houses.to_excel(tmp_path / "data.xlsx", index=False)
    models = (regreport.fit("price ~ dose", d, categorical="dose") for d in (houses, tmp_path / "data.xlsx"))
    assert_frame_equal(*(model.coefficients for model in models), rtol=1e-10)


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
@pytest.mark.parametrize("typed_in", [{}, {7: "n/a"}, {7: "2,5"}])
@pytest.mark.parametrize("form", ["frame", "xlsx", "jsonl"])
def test_stored_numbers_keep_their_value_beside_decimal_commas(tmp_path, houses, form, typed_in, options):
    houses["share"] = np.resize([1.125, 2.375, 4.625, 3.0], len(houses))  # each could pass for thousands
    data = houses.astype({"share": object}).assign(price=houses.price.astype(str).str.replace(".", ","))
    for row, text in typed_in.items():
        data.loc[row, "share"], houses.loc[row, "share"] = text, {"n/a": np.nan, "2,5": 2.5}[text]
    data.to_excel(tmp_path / "xlsx.xlsx", index=False)
    data.to_json(tmp_path / "jsonl.jsonl", orient="records", lines=True, date_format="iso")
    model = regreport.fit(
        "price ~ share", data if form == "frame" else tmp_path / f"{form}.{form}", **options
    )
    assert_allclose(
        model.coefficients.iloc[:, 0], sm.formula.ols("price ~ share", houses).fit().params, rtol=1e-10
    )


def test_a_workbooks_numbers_do_not_settle_the_decimal_mark_of_its_text(tmp_path, houses):
    houses.assign(area=houses.area.map("{:,}".format)).to_excel(path := tmp_path / "data.xlsx", index=False)
    with pytest.raises(RegreportError, match="column `area` is ambiguous"):
        regreport.fit(FORMULA, path)
    assert_same(path, houses, decimal=".")


def test_a_year_in_stata_is_a_number(tmp_path, houses):
    years = pd.Series(np.arange(1960, 2020))
    dated = houses.assign(year=pd.to_datetime(years.astype(str)))[["price", "year"]]
    dated.to_stata(tmp_path / "data.dta", convert_dates={"year": "ty"}, write_index=False)
    models = (regreport.fit("price ~ year", d) for d in (houses.assign(year=years), tmp_path / "data.dta"))
    assert_frame_equal(*(model.coefficients for model in models), rtol=1e-10)


def test_an_empty_last_column_does_not_shift_single_spaced_text(tmp_path, houses):
    assert_same(write(tmp_path, houses.assign(note=np.nan).to_csv(sep=" ")), houses)


@pytest.mark.parametrize(
    "change", [lambda d: d.rename(columns={"région": "sales region"}), lambda d: d.assign(région="")]
)
def test_aligned_text_whose_names_are_not_over_their_columns_is_refused(tmp_path, houses, change):
    with pytest.raises(RegreportError, match="do not line up under one name each"):
        regreport.fit("price ~ area", write(tmp_path, change(houses).to_string()))


@pytest.mark.parametrize("rows", [300, 200_000])
@pytest.mark.parametrize("stray", [0, 99991231, 20200230])
def test_a_stray_does_not_turn_compact_dates_into_numbers(rng, rows, stray):
    days = pd.Series(np.resize(pd.date_range("2020-01-01", periods=200), rows))
    data = pd.DataFrame(
        {"y": rng.normal(size=rows), "day": 10_000 * 2020 + 100 * days.dt.month + days.dt.day}
    )
    data.loc[7, "day"] = stray
    with pytest.raises(RegreportError, match=f"read as dates, but has `{stray}` in row 8"):
        regreport.fit("y ~ day", data)
    clean = regreport.fit("y ~ day", data.assign(day=days).drop(index=7))
    assert_frame_equal(regreport.fit("y ~ day", data, na=stray).coefficients, clean.coefficients)


def test_json_lines_with_a_field_that_is_null_until_late(tmp_path, rng):
    data = pd.DataFrame({"x": rng.normal(size=40_000), "y": rng.normal(size=40_000)})
    data["extra"] = [None] * 30_000 + [{"k": 1}] * 10_000
    data.to_json(tmp_path / "data.jsonl", orient="records", lines=True)
    assert regreport.fit("y ~ x", tmp_path / "data.jsonl").stats.n == 40_000
