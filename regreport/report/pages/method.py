"""The account of the data and the method."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from regreport.errors import sentence_case
from regreport.report.document import (
    Alert,
    Block,
    Code,
    Heading,
    Paragraph,
    Section,
)
from regreport.report.formats import (
    agree,
    count,
    names,
    number,
    short,
)
from regreport.report.pages.gaps import gaps_in_full
from regreport.report.table import Cell, Column, Table, column, words
from regreport.report.words.choices import tell_choice
from regreport.report.words.commands import as_flags, command, python_call
from regreport.results.crosscheck import CrossCheck
from regreport.results.gaps import Imputed
from regreport.results.setting import Setting, Variable
from regreport.tolerances import ROUNDING
from regreport.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "formulaic", "statsmodels")


def method(
    setting: Setting,
    conventions: str,
    crosscheck: CrossCheck,
    redundant: Mapping[str, Sequence[str]],
    imputed: Imputed | None = None,
) -> Section:
    libraries = (f"{library} {version(library)}" for library in LIBRARIES)
    blocks = [
        *_data(setting),
        *gaps_in_full(imputed),
        *_redundant(redundant),
        Heading("Conventions"),
        Paragraph(conventions),
        *_crosscheck(crosscheck),
        Heading("To reproduce"),
        Code(command(setting)),
        Code(python_call(setting)),
        Paragraph(", ".join([f"regreport {__version__}", *libraries]), "quiet"),
    ]
    return Section("method", "Data and method", blocks)


def _data(setting: Setting) -> Iterator[Block]:
    options = setting.options
    used = f"{setting.n:,} of {count(setting.total, 'row')} were used"
    if setting.n < setting.total:
        used += "; the rest lack a value" + " or a weight above zero" * bool(options.weights)
    if options.exclude_rows:
        used += f". {count(len(options.exclude_rows), 'more row')} had been excluded by request"
    named = "named by the frame's index" if options.row_labels else "numbered from 1, below the header"
    yield Paragraph(" ".join([f"{used}. Rows are {named}.", *setting.notes]))
    shown = [
        words("Column", "name", "words"),
        *[Column[Variable]("Shown as", lambda variable: Cell(variable.name), "name")] * bool(setting.labels),
        Column("Read as", lambda variable: Cell(_read_as(variable)), "prose"),
        column("Missing", "missing", number, 1),
        column("Rows it alone costs", "costs", number, 1),
    ]
    yield Table.of("Columns", list(setting.variables.values()), shown)
    if setting.choices:
        yield Heading("How the model was built")
        yield from (Paragraph(tell_choice(choice)) for choice in setting.choices)
    if coded := setting.code_like:
        text = (
            f"{names(coded, 10)} may hold category codes, but {agree(coded, 'was', 'were')} taken as "
            "amounts. If so:"
        )
        yield Alert(text, paste=as_flags({"categorical": coded}))
    if setting.set_aside:
        yield Heading("Columns set aside")
        yield Paragraph("To use one anyway, name it in the formula.", "quiet")
        reasons = {name: sentence_case(reason) for name, reason in setting.set_aside.items()}
        yield _by_column("Columns set aside", "Reason", reasons)


def _read_as(variable: Variable) -> str:
    span = f"{short(variable.low)} to {short(variable.high)}"
    if variable.is_coded or variable.kind == "category":
        text = f"Category with {count(len(variable.levels), 'level')}"
        text += f": {names(variable.levels, 4)}" * variable.is_coded
    else:
        text = f"Date, as a number of days: {span}" if variable.kind == "date" else f"Number: {span}"
    declared = (
        [f"{names(variable.missing_codes)} as missing"] if variable.missing_codes and variable.missing else []
    )
    return "; ".join([text, *variable.notes, *declared])


def _redundant(redundant: Mapping[str, Sequence[str]]) -> Iterator[Block]:
    if redundant:
        yield Heading("Redundant columns")
        made_of = {
            name: names(others, 8) or "Nothing: it is always zero" for name, others in redundant.items()
        }
        yield _by_column("Redundant columns", "Is a combination of", made_of)


def _by_column(title: str, heading: str, texts: Mapping[str, str]) -> Table:
    shown: list[Column[str]] = [
        Column("Column", Cell, "name"),
        Column(heading, lambda name: Cell(texts[name]), "prose"),
    ]
    return Table.of(title, list(texts), shown, layout="narrow")


def _crosscheck(crosscheck: CrossCheck) -> Iterator[Block]:
    def difference(quantity: str) -> Cell:
        value = crosscheck.differences[quantity]
        return Cell(f"below {ROUNDING:.0e}" if value < ROUNDING else f"{value:.0e}", value)

    shown: list[Column[str]] = [
        Column("Quantity", Cell, "words"),
        Column("Largest relative difference", difference),
        Column(
            "Result", lambda quantity: Cell("fail" if quantity in crosscheck.failures else "pass"), "status"
        ),
    ]
    yield Heading("Cross-check")
    yield Paragraph(f"{crosscheck.summary} The tolerance is {crosscheck.tolerance:.0e}.")
    yield Paragraph(crosscheck.coverage, "quiet")
    yield Table.of("Cross-check", list(crosscheck.differences), shown, layout="narrow")
    for quantity, reason in crosscheck.skipped.items():
        yield Paragraph(f"Not compared: {quantity}. {reason}", "quiet")
