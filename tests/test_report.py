"""The page itself, as text and in a real browser."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import regreport
from regreport.report import formats

AWKWARD = ["<b>", "$5_$", "東京", "_x"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Chromium on PATH, or its path in $CHROMIUM"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def awkward(frame, rng):
    data = frame.rename(columns={"a": "<b>", "b": "$5_$", "y": "東京"}).assign(g=rng.choice(AWKWARD, 300))
    return regreport.fit("東京 ~ `<b>` * g + `$5_$`", data.set_index(data.index.map("<i>{}".format)))


@pytest.fixture
def pages(awkward, frame, tmp_path):
    awkward.save(baseline := tmp_path / "base.json")
    return {
        "report": lambda: awkward.report(
            title="<script>alert(1)</script>", tests=["`<b>` = 0"], simplify=True
        ),
        "penalised": lambda: regreport.fit("y", frame, penalty="lasso").report(predict=frame),
        "comparison": lambda: regreport.compare(["y ~ a", "y ~ a * g"], frame).report(),
        "gate": lambda: regreport.check("y ~ a", frame, baseline=baseline).to_html(),
    }


@pytest.mark.parametrize("kind", ["report", "penalised", "comparison", "gate"])
def test_in_a_browser(browser, pages, tmp_path, kind):
    from axe_playwright_python.sync_playwright import Axe

    (path := tmp_path / "page.html").write_text(pages[kind](), encoding="utf-8")
    for width, scheme in ((400, "dark"), (1280, "light")):
        page, requests, errors = (
            browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme),
            [],
            [],
        )
        page.on("request", lambda request, seen=requests: seen.append(request.url))
        page.on("console", lambda message, seen=errors: seen.append(message.text))
        page.goto(path.as_uri())
        assert (requests, errors) == ([path.as_uri()], [])
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("script, i:text-matches('^\\d+$')").count() == 0
        if kind == "report":
            assert set(AWKWARD) <= set(page.locator("svg text").all_text_contents())
            assert all(name in page.locator(".lead").inner_text() for name in AWKWARD[:3])
        violations = Axe().run(page).response["violations"]
        assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []


def test_same_input_same_bytes_and_nothing_private(tmp_path, frame):
    frame.assign(secret="salary").to_csv(path := tmp_path / "data.csv", index=False)
    first, second = (regreport.fit("y ~ a * g", path).report(date="1 May") for _ in range(2))
    assert first == second
    assert str(tmp_path) not in first and "secret" not in first


def test_a_million_rows_make_a_small_report_that_still_shows_its_outlier(rng):
    x = rng.normal(size=(1_000_000, 6))
    y = x @ np.arange(6) + rng.normal(size=len(x))
    y[777_776] += 40
    page = regreport.fit_arrays(x, y).report()
    assert len(page.encode()) < 1.5e6
    assert ">777777</text>" in page
    assert "seeded sample" in page


@pytest.mark.parametrize(
    ("formula", "change", "words"),
    [
        ("y ~ a + b + g", lambda d: d.assign(y=2 * d.a + 1), "The fit is perfect"),
        ("y ~ a + g", lambda d: d.assign(g=d.g.mask(d.index == 0, "odd")), "leverage 1"),
        ("y ~ a + c", lambda d: d.assign(c=d.index == 0), "cannot be tested"),
        ("y ~ 1", lambda d: d, "no predictors"),
        ("y ~ a", lambda d: d[:3], "3 rows"),
        ("y ~ a + c", lambda d: d.assign(c=1.0), "does not vary"),
        ("y ~ 0 + a", lambda d: d, "about zero"),
        ("y ~ 0 + g", lambda d: d, "matters"),
        ("y ~ g * h", lambda d: d[(d.g != "top") | (d.h != "yes")], "Redundant"),
        ("y ~ log(a - b) + I(a > 10)", lambda d: d, "matter"),
        ("y ~ h", lambda d: d.assign(y=(d.h == "yes") | (d.a > 12)), "matters"),
    ],
)
def test_odd_fits_give_a_sound_report(frame, tmp_path, formula, change, words):
    model = regreport.fit(formula, change(frame), family="gaussian")
    page = model.report(simplify=True)
    assert words in page
    assert " nan" not in page and ">nan" not in page
    assert model.crosscheck().passed
    model.save(baseline := tmp_path / "model.json")
    for mode in ("exact", "drift"):
        assert regreport.check(formula, change(frame)[::-1], baseline=baseline, mode=mode).passed


def test_eighty_predictors_keep_the_first_screen_short(rng):
    x = rng.normal(size=(1000, 80))
    page = regreport.fit(
        "y", pd.DataFrame(x).add_prefix("x").assign(y=x[:, :30].sum(axis=1) + rng.normal(size=1000))
    ).report()
    assert page.split("<nav")[0].count('class="why"') == 10
    assert page.count('class="why"') == 80


def test_title_author_colours_and_templates_can_be_replaced(tmp_path, frame):
    (tmp_path / "theme.css").write_text(":root { --accent: hotpink; }")
    (tmp_path / "fit.html").write_text("<p>Our R² is {{ result.stats.r_squared|fixed(2) }}.</p>")
    model = regreport.fit("y ~ a", frame)
    page = model.report(title="Yields & more", author="Field team", templates=tmp_path)
    for words in (
        "<h1>Yields &amp; more",
        "Field team",
        "hotpink",
        "var(--accent)",
        f"Our R² is {model.stats.r_squared:.2f}.",
    ):
        assert words in page
    (tmp_path / "fit.html").write_text("{{ no_such_value }}")
    with pytest.raises(regreport.RegreportError, match="no_such_value"):
        model.report(templates=tmp_path)


def test_figures_are_matplotlib_figures_of_the_models_values(frame):
    model = regreport.fit("y ~ a * g", frame)
    assert all(isinstance(model.figure(name), Figure) for name in model.figure_names)
    grid, curve = model.figure("effect:a").axes[0].lines[0].get_data()
    assert curve[7] == pytest.approx(model.predict(frame.assign(a=grid[7])).prediction.mean())
    dots = np.vstack([patch.get_path().vertices[::2] for patch in model.figure("residuals").axes[0].patches])
    np.testing.assert_allclose(
        np.sort(dots, axis=0), np.sort(model.observations[["fitted", "residual"]], axis=0)
    )


def test_numbers_as_read():
    assert list(map(formats.number, [0.045764, -1234567.8, 99.96, 2.5e-9, 0, np.nan])) == [
        "0.0458",
        "−1,234,568",
        "100",
        "2.50e−9",
        "0",
        "–",
    ]
    assert list(map(formats.percent, [0.0001, 0.0234, 0.897, 0.996, 0.99999, 1])) == [
        "<0.1%",
        "2.3%",
        "90%",
        "99.6%",
        ">99.9%",
        "100%",
    ]
    assert (formats.p_value(0.0), formats.p_clause(0.0)) == ("<0.001", "p < 0.001")


def test_typical_cases_respect_redundant_columns(frame):
    html = regreport.fit("y ~ a + b + total + c + g", frame.assign(total=frame.a + frame.b)).report()
    assert "The most central row" in html
    assert '<span class="badge note">extrapolated' not in html


def test_a_plot_of_many_levels_shows_the_two_that_its_effect_compares(make_frame):
    data = make_frame(3000).assign(town=[f"Borough {i % 20:02}" for i in range(3000)])
    data["y"] += 9 * (data.town == "Borough 19")
    model = regreport.fit("y ~ town", data)
    (axes,) = model.figure("effect:town").axes
    assert set(model.predictors.effect_unit["town"].split(" vs ")) <= {
        t.get_text() for t in axes.get_xticklabels()
    }
    assert axes.get_xlabel() == "town (12 of 20 levels)"


def test_every_kind_of_model_tells_a_logged_miss_in_percent(frame):
    plain, ridge = (regreport.fit("log(y) ~ a + b", frame, penalty=penalty) for penalty in (None, "ridge"))
    assert f"misses by {formats.number(100 * np.expm1(plain.stats.loo_rmse))}%" in plain.answer[-1]
    assert f"misses by {formats.number(100 * np.expm1(ridge.stats.cv_rmse))}%" in ridge.answer[-1]
    comparison = regreport.compare(["log(y) ~ a", "log(y) ~ a + b"], frame)
    assert f"misses by {formats.number(100 * np.expm1(plain.stats.loo_rmse))}%" in repr(comparison)
