"""Survey tools' exports, rating scales, tick boxes, units and odd columns."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import regreport
from regreport import RegreportError
from regreport.options import Options
from regreport.reading.deciding import decide_all
from regreport.reading.replay import replay
from regreport.reading.rows import read_rows
from regreport.reading.survey import tally
from regreport.sources.opening import open_source

N = 200
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SCALES = [
    AGREEMENT,
    ["Strongly Disagree", "Disagree", "Agree", "Strongly Agree"],
    [*AGREEMENT[:2], "Somewhat disagree", "Neither agree nor disagree", "Somewhat agree", *AGREEMENT[3:]],
    [
        "Very dissatisfied",
        "Dissatisfied",
        "Neither satisfied nor dissatisfied",
        "Satisfied",
        "Very satisfied",
    ],
    ["Extremely unlikely", "Somewhat unlikely", "Neutral", "Somewhat likely", "Extremely likely"],
    [f"{degree} important" for degree in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")],
    ["StronglyDisagree", "Disagree", "Agree", "Strongly_Agree"],
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    ["Never", "Sometimes", "About half the time", "Most of the time", "Always"],
    ["Poor", "Fair", "Good", "Very good", "Excellent"],
    ["Terrible", "Poor", "Average", "Good", "Excellent"],
    ["1 - Very poor", "2", "3", "4", "Excellent (5)"],
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def people(rng):
    data = pd.DataFrame({"age": rng.integers(18, 70, N), "q": rng.integers(1, 6, N)})
    data["car"] = rng.random(N) < 0.4
    return data.assign(score=(data.q + 3 * data.car + rng.normal(size=N)).round(1))


def worded(places):
    return [AGREEMENT[place - 1] for place in places]


def read(cells, role="auto", **options):
    """The reading of one column, and its values in the rows that are kept."""
    rows = read_rows(open_source({"q": cells}, Options(**options)), {"q": role})
    return rows.readings["q"], rows.gather().columns["q"]


def replayed(reading, cells):
    source = open_source({"q": cells}, Options())
    raw, _ = source.stream(["q"], [])
    return next(raw.map(replay(source, raw, {"q": reading}))).columns["q"]


def decided(data, role, optional=()):
    source, roles = (
        open_source(data, Options()),
        dict.fromkeys(open_source(data, Options()).first.names.all, role),
    )
    raw, _ = source.stream(list(roles), [])
    return decide_all(source, raw, roles, raw.fold(lambda chunk: tally(roles, chunk)), optional or roles)


@given(st.sampled_from(SCALES), st.randoms(), st.sampled_from(["Don't know", "Don’t Know", "N/A", "Refused"]))
def test_a_scale_is_amounts_or_levels_in_its_order(scale, random, unanswered):
    places = random.sample(list(range(len(scale))) * 3, 3 * len(scale))
    cells = [scale[place] for place in places] + [unanswered]
    (amounts, values), (levels, codes) = read(cells), read(cells, "any")
    assert (amounts.kind, amounts.ordered, levels.ordered) == ("number", True, True)
    assert levels.levels == tuple(scale)
    assert_array_equal(values - 1, places)
    assert_array_equal(codes, places)


def test_an_answer_that_nobody_gave_keeps_its_place():
    reading, values = read(worded([1, 3, 4, 5]))
    assert values.tolist() == [1, 3, 4, 5]
    assert_array_equal(replayed(reading, ["DISAGREE", "Not sure", None, "4"]), [2, np.nan, np.nan, 4])
    with pytest.raises(RegreportError, match=r"`Agre` in row 1.*Did you mean `agree`"):
        replayed(reading, ["Agre"])


@pytest.mark.parametrize(
    "levels",
    [["Fair", "Good", "Ideal"], ["Yes", "No", "Don't know"], ["Good", "Never", "Agree"], ["Bad", "Good"]],
)
def test_other_words_are_no_scale(levels):
    reading, _ = read(levels * 5)
    assert (reading.levels, reading.ordered) == (tuple(sorted(levels)), False)


def test_dont_know_can_be_kept_as_a_level():
    assert len(read([*AGREEMENT, "Don't know"], keep=("Don't know",))[0].levels) == 6


def test_a_written_formula_takes_a_scale_in_order_and_a_response_as_amounts(people):
    people.assign(q=worded(people.q)).to_excel("a.xlsx", index=False)
    for ours, theirs in (("score ~ q", "score ~ C(q)"), ("q ~ age", "q ~ age")):
        assert_allclose(
            regreport.fit(ours, "a.xlsx").coefficients, regreport.fit(theirs, people).coefficients
        )


def test_scales_ticks_and_units_replay_from_a_saved_model(people):
    data = people.assign(q=worded(people.q), car=np.where(people.car, "Car", None))
    data["age"] = people.age.map("{} years".format)
    regreport.fit("score ~ I(q) + C(car) + age", data).save("model.json")
    columns = json.dumps(json.loads(Path("model.json").read_text()))
    assert all(f'"{key}"' in columns for key in ("places", "tick", "unit"))
    model, expected = (
        regreport.load("model.json"),
        regreport.fit("score ~ q + car + age", people).predict(people),
    )
    for rows in (data, people):
        assert_allclose(model.predict(rows).prediction, expected.prediction)
    with pytest.raises(RegreportError, match="is in `months`, but was in `years`"):
        model.predict(data.assign(age="3 months"))


@pytest.mark.parametrize("tick", ["Car", 1.0])
def test_a_blank_in_a_tick_box_is_no(people, small_blocks, tick):
    small_blocks(3)
    reading, values = read([tick if car else None for car in people.car])
    assert reading.levels == ("no", "yes")
    assert_array_equal(values, people.car)
    assert replayed(reading, [np.nan, np.nan]).tolist() == [0, 0]
    assert replayed(reading, [tick, None]).tolist() == [1, 0]


def test_a_run_of_ones_among_other_numbers_is_no_tick_box(small_blocks):
    small_blocks(8)
    reading, values = read([1.0, np.nan] * 4 + [2.5, 1] * 4)
    assert (reading.kind, values.sum()) == ("number", 18)


def test_dont_know_among_numbers_is_missing(people):
    people.assign(q=people.q.astype(object).mask(people.index < 9, "Don't know")).to_csv("a.csv", index=False)
    assert_allclose(*(regreport.fit("score ~ q", data).coefficients for data in ("a.csv", people[9:])))


def test_a_nine_beyond_a_scale_stops_with_advice_that_spares_other_columns(people):
    data = people.assign(q=people.q.mask(people.index < 6, 9), r=people.q[::-1].to_numpy(), y=people.age // 7)
    data.loc[50, "r"] = 9
    with pytest.raises(RegreportError, match=r"`q` has 9 in 6 rows.*`r`.*--na q=9 --na r=9"):
        regreport.fit("y ~ q + r", data)
    assert regreport.fit("y ~ q + r", data, na=["q=9", "r=9"]).stats.n == N - 7
    assert regreport.fit("y ~ q + r", data, keep=9).stats.n == N


@pytest.mark.parametrize("values", [[1, 3, 5, 9], [1, 2, 3, 4, 5, 6, 8, 9], [1, 1.5, 2, 9]])
def test_other_nines_are_amounts(people, values):
    assert regreport.fit("score ~ q", people.assign(q=np.resize(values, N))).stats.n == N


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("kind", ["csv", "excel"])
def test_qualtrics(people, kind, ids):
    names, questions = ["Progress", "Q1", "Q2"], ["Progress", "Your score,\nout of 10", "Your age"]
    rows = [questions] + [[json.dumps({"ImportId": name}) for name in names]] * ids
    data = pd.DataFrame(rows + [[100 - a % 3, s, a] for s, a in zip(people.score, people.age)], columns=names)
    getattr(data, f"to_{kind}")(path := f"a.{kind.replace('excel', 'xlsx')}", index=False)
    assert_allclose(
        regreport.fit("Q1 ~ Q2", path).coefficients, regreport.fit("score ~ age", people).coefficients
    )
    assert open_source(path, Options()).first.labels == {"Q1": "Your score, out of 10", "Q2": "Your age"}
    assert decided(path, "auto")[1] == {"Progress": "the survey tool's own record"}


def test_survey_monkey(people):
    lines = ["Respondent ID,Score,Which do you use?,", ",Open-Ended Response,Bus,Car"]
    lines += [
        f"{row.Index + 900},{row.score},{'Bus' * (row.age > 40)},{'Car' * row.car}"
        for row in people.itertuples()
    ]
    Path("a.csv").write_text("\n".join(lines))
    readings, set_aside = decided("a.csv", "auto")
    assert [*set_aside, *readings] == [
        "Respondent ID",
        "Score",
        "Which do you use? [Bus]",
        "Which do you use? [Car]",
    ]
    model = regreport.fit("Score ~ C(`Which do you use? [Car]`)", "a.csv")
    assert_allclose(model.coefficients, regreport.fit("score ~ car", people).coefficients)


def test_a_heading_over_several_columns(people):
    body = people[["score", "age", "q", "car"]].to_csv(index=False, header=False)
    Path("a.csv").write_text("score,About you,,\n,age,q,car\n" + body)
    assert_allclose(*(regreport.fit("score ~ age + q", data).coefficients for data in ("a.csv", people)))


def test_a_first_row_of_data_is_no_second_header(people):
    data = people.assign(outcome=["Response"] + ["No change"] * (N - 1))[["outcome", "score", "age"]]
    data.assign(note=[None] + ["ok"] * (N - 1)).to_csv("a.csv", index=False)
    assert regreport.fit("score ~ age", "a.csv").stats.n == N


def test_odd_columns_are_categories_or_set_aside(people):
    cylinders = np.resize(["4", "6", "8"], N).astype(object)
    family = (np.arange(N) // 4).astype(str).astype(object)
    cylinders[7], family[7] = "rotary", "136A"
    readings, set_aside = decided({"cylinders": cylinders, "family": family}, "auto")
    assert readings["cylinders"].levels == ("4", "6", "8", "rotary")
    assert set_aside["family"].startswith("`136A` among its numbers")
    with pytest.raises(RegreportError, match="--na q=136A"):
        read(family)
    assert len(read(family, na=("q=136A",))[1]) == N - 1


def test_one_refusal_names_every_column_at_fault(people):
    data = people.astype(object).assign(gene=["Aa", "AA"] * (N // 2))
    data.loc[3, "age"], data.loc[[5, 9], "score"] = "old", ["tbd", "lost"]
    with pytest.raises(RegreportError) as caught:
        decided(data, "any")
    for words in ("3 columns", "`old` in row 4", "`tbd` in row 6", "`tbd` and `lost`", "`AA` and `Aa`"):
        assert words in str(caught.value)


def test_spellings_of_a_word_are_one_level_with_a_note():
    reading, codes = read(["Male", "MALE", "Male.", "Male", "female"], "any")
    assert (reading.levels, codes.tolist()) == (("Male", "female"), [0, 0, 0, 0, 1])
    assert reading.notes == ("`MALE` is read as `Male` and `Male.` is read as `Male`",)
    assert len(read(["Polish", "polish"], "any", keep=("polish",))[0].levels) == 2


@pytest.mark.parametrize("codes", [["Aa", "AA"], ["AaBb", "AABB"], ["x7Qab", "x7qab"]])
def test_codes_that_differ_in_case_stay_ambiguous(codes):
    with pytest.raises(RegreportError, match="differ only in letter case"):
        read(codes)


def test_numbers_with_one_unit():
    reading, values = read([f"{power}.5 hp" for power in range(100, 120)] + ["n/a"], "any")
    assert (reading.unit, values.tolist()) == ("hp", [power + 0.5 for power in range(100, 120)])
    assert read(["1 year", "2 years", "10 years"])[1].tolist() == [1, 2, 10]
    assert read(["10 mg", "20 mg"], "any")[0].kind == "category"
    with pytest.raises(RegreportError, match="has `500 g`"):
        read([*map(str, range(30)), "500 g"], "any")
