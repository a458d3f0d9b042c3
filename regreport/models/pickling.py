"""A fitted model for another process: its solution, and the typed rows and columns that it uses.

The caller's frame, open files, Dask's workers and cached results stay behind.
"""

from dataclasses import replace

from regreport.analysis.base import BaseAnalysis
from regreport.analysis.inferential import Analysis
from regreport.analysis.penalised import PenalisedAnalysis
from regreport.design.labelling import labels_given
from regreport.design.preparation import Problem
from regreport.engine.stream import Stream
from regreport.errors import RegreportError
from regreport.gaps.imputation import is_as_read
from regreport.reading.rows import Rows
from regreport.results.structure import Structure
from regreport.sources.opening import Source


def detached(analysis: BaseAnalysis) -> BaseAnalysis:
    if isinstance(analysis, PenalisedAnalysis):
        return replace(analysis, given=_on(analysis.problem, _used(analysis.problem, Structure())))
    assert isinstance(analysis, Analysis)
    fit = analysis.fit
    rows = _used(fit.problem, fit.structure)
    solved = fit.solved._replace(design=replace(fit.design, rows=rows))
    problem = replace(_on(fit.problem, rows), keeping_rows=fit.problem.keeping_rows and _left_behind)
    copy = replace(analysis, fit=replace(fit, problem=problem, solved=solved, told=fit.structure))
    vars(copy)["if_kept"] = analysis.if_kept  # the one result that needs the source
    return copy


def _left_behind() -> Problem:
    raise RegreportError("A pickled model does not hold the rows that it dropped.")


def _on(problem: Problem, rows: Rows) -> Problem:
    return replace(problem, design=replace(problem.design, rows=rows), labels=labels_given(problem))


def _used(problem: Problem, structure: Structure) -> Rows:
    """Of the spare columns that were searched for units and time, only those that were found to be such."""
    rows = problem.design.rows
    groupings = [g for g in rows.groupings if g.name in (structure.unit, structure.also_by)]
    calendars = [calendar for calendar in rows.calendars if calendar.time == structure.time]
    times = (name for calendar in calendars for name in (calendar.time.name, *calendar.time.columns))
    names = list(dict.fromkeys([*rows.readings, *(g.name for g in groupings), *times]))
    chunks = rows.stream.map(lambda chunk: chunk.select([*names, *filter(is_as_read, chunk.columns)]))
    return replace(
        rows,
        stream=Stream.of(list(chunks), rows.stream.index),
        undropped=None,
        pilot=rows.pilot.select(name for name in names if name in rows.pilot.columns),
        groupings=groupings,
        calendars=calendars,
        source=rows.source and Source([], problem.options, rows.source.name, rows.source.paths),
    )
