"""Each component and each section on its own, so that a visual change makes a small diff.

Accept a change with `pytest tests/test_snapshots.py --snapshot-update`.
"""

import re

import pytest

import regreport
from regreport.report import document as blocks
from regreport.report.formats import interval, number
from regreport.report.table import Cell, Column, Table, column, words
from regreport.report.writers.html import Page
from regreport.report.writers.markdown import as_markdown
from regreport.report.writers.terminal import as_text
from regreport.results.records import Contrast

CONTRASTS = [
    Contrast("<b>", "a|b", "c", 1234.5, 1000.0, 1500.0, 0.01),
    Contrast("soil", "loam", "clay", 0.25, -0.5, 1.0, 0.5),
    Contrast("soil", "sand", "clay", 1.0, 0.5, 1.5, 0.01),
]
TABLE = Table.of(
    "Contrasts",
    CONTRASTS,
    [
        words("Name", "name"),
        words("Level", "level", "code"),
        column("Effect", "effect", number, style="bar"),
        column("Interval", "effect_low effect_high", interval),
        Column("Result", lambda _: Cell("pass"), "status"),
        Column("Advice", lambda row: Cell(f"Look at `{row.name}`.", paste="--na 0"), "prose"),
    ],
    most=2,
    chosen=1,
)
COMPONENTS = [
    blocks.Heading("Terms & more", "terms"),
    blocks.Paragraph("`<b>` matters.", "lead"),
    blocks.Alert("`x` bends.", "Curvature.", "y ~ x + I(x ** 2)", severe=True, link="problems"),
    blocks.Code("regreport fit a.csv 'y ~ I(x < 1)'"),
    blocks.Glance([blocks.Fact("R²", "87%"), blocks.Fact("Cross-check", "✓ passed", "agrees")]),
    blocks.RankedList("Predictors", [blocks.Ranked("1–2", "<b>", "matters", "40%", 0.5, "`y` is higher.")]),
    blocks.Gallery([blocks.Picture("observed", "Observed", "Near is good.", "`x` bends.")], in_pairs=True),
    TABLE,
]


@pytest.mark.parametrize("block", COMPONENTS, ids=lambda block: block.kind)
def test_component(snapshot, block):
    values = {
        "block": block,
        "section": blocks.Section("fit", "Fit", []),
        "figures": {"observed": "(figure)"},
    }
    assert Page().render(f"blocks/{block.kind}.html", **values) == snapshot


@pytest.mark.parametrize("write", [as_text, as_markdown])
def test_table_as_text(snapshot, write):
    assert write(blocks.Document("Title", [blocks.Section("one", "y ~ a*b", [TABLE], "pass")])) == snapshot


@pytest.fixture(scope="module")
def page(examples):
    html = regreport.fit("yield ~ nitrogen * soil + log(rain) + slope", examples / "crops.csv").report()
    return re.sub("<svg.*?</svg>", "(figure)", html, flags=re.S)


@pytest.mark.parametrize("name", ["answer", "effects", "fit", "predictions", "checks", "tables"])
def test_section(snapshot, page, name):
    assert re.search(f'<section id="{name}".*?</section>', page, re.S)[0] == snapshot
