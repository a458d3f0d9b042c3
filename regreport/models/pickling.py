"""A fitted model for another process: its solution, and the typed rows and columns that it uses.

The caller's frame, open files, Dask's workers and every cached result stay behind.
"""

from dataclasses import replace
from functools import partial

from regreport.analysis.base import BaseAnalysis
from regreport.analysis.inferential import Analysis
from regreport.analysis.penalised import PenalisedAnalysis
from regreport.design.preparation import Problem
from regreport.engine.stream import Stream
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
    return replace(
        analysis, fit=replace(fit, problem=_on(fit.problem, rows), solved=solved, told=fit.structure)
    )


def _on(problem: Problem, rows: Rows) -> Problem:
    return replace(problem, design=replace(problem.design, rows=rows))


def _used(problem: Problem, structure: Structure) -> Rows:
    """Of the spare columns that were searched for units and time, only those that were found to be such."""
    rows = problem.design.rows
    groupings = [g for g in rows.groupings if g.name in (structure.unit, structure.also_by)]
    calendars = [calendar for calendar in rows.calendars if calendar.time == structure.time]
    times = (name for calendar in calendars for name in (calendar.time.name, *calendar.time.columns))
    names = list(dict.fromkeys([*rows.readings, *(g.name for g in groupings), *times]))
    chunks = rows.stream.map(lambda chunk: chunk.select(names))
    return replace(
        rows,
        stream=Stream([(partial(list, [chunk]), 0) for chunk in chunks], index=rows.stream.index),
        pilot=rows.pilot.select(name for name in names if name in rows.pilot.columns),
        groupings=groupings,
        calendars=calendars,
        source=rows.source and Source([], problem.options, rows.source.name, rows.source.paths),
    )
