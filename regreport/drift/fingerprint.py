"""What a baseline records about its data: a digest that ignores row order, and a sketch of each column."""

import hashlib
import math
from dataclasses import replace
from typing import Any

import numpy as np

from regreport.design.preparation import Problem
from regreport.engine.chunks import Typed
from regreport.engine.stream import mix
from regreport.engine.summaries import Moments, Totals
from regreport.inference.fit import Fit
from regreport.results.sketch import ColumnSketch, NoiseSketch, Sketch


def sketch_rows(problem: Problem) -> Sketch:
    """Each row is hashed and the hashes are added, which no order or split of the rows can change."""
    rows, recipe, options = problem.design.rows, problem.design.recipe, problem.options
    used = {*recipe.response.columns, *recipe.variables, options.weights, *options.cluster, options.time}
    names, readings = sorted(name for name in used if name), rows.readings
    salts = {name: _hash(name) for name in names}
    labels = {name: np.array(list(map(_hash, readings[name].levels)), np.uint64) for name in names}
    numeric = [name for name in names if readings[name].kind != "category"]
    centres = {name: float(rows.pilot.columns[name].mean()) for name in numeric}

    def of(chunk: Typed) -> tuple[int, dict[str, tuple[Moments, Any]]]:
        hashes = np.zeros(len(chunk), np.uint64)
        for name in names:
            values = chunk.columns[name]
            bits = labels[name][values.astype(int)] if len(labels[name]) else (values + 0.0).view(np.uint64)
            hashes = mix(hashes + (bits ^ salts[name]))
        moments = {}
        for name in numeric:
            gaps = np.clip(chunk.columns[name] - centres[name], -1e70, 1e70)
            squares = gaps * gaps
            moments[name] = Moments.of(chunk.columns[name]), np.array([squares @ gaps, squares @ squares])
        return int(hashes.sum()), moments

    total, moments = rows.stream.fold(of)
    columns = {name: ColumnSketch(readings[name].kind) for name in names}
    for name, (summary, (cubes, fourths)) in moments.items():
        gap, variance = summary.mean - centres[name], summary.squares / rows.n
        central = fourths / rows.n - 4 * gap * cubes / rows.n + 6 * gap**2 * variance + 3 * gap**4
        kurtosis = float(central / variance / variance) if variance else 0.0
        columns[name] = ColumnSketch(readings[name].kind, summary.mean, summary.sd, kurtosis)
    for name in recipe.variables:
        if category := recipe.category(name):
            columns[name] = replace(
                columns[name], levels=dict(zip(category.levels, category.counts.tolist()))
            )
    return Sketch(f"{total % 2**64:016x}", columns)


def _hash(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()))


def sketch_noise(fit: Fit) -> NoiseSketch:
    """The noise's standard deviation at the mean weight, and how uncertain the log of its variance is."""
    solution = fit.solution
    group_of = fit.sandwich.grouping()
    mean_square = fit.quality.deviance / fit.solution.n
    spread = max(fit.diagnostics.fourths - solution.n * mean_square**2, 2 * solution.n * mean_square**2)
    df = solution.df_resid
    if group_of:
        totals = fit.design.fold(
            lambda block: Totals.of(group_of(block), solution.residuals(block)[None] ** 2 - mean_square)
        )
        sums = totals.compact()[1][0]
        spread = max(spread, float(sums @ sums) * len(sums) / max(len(sums) - 1, 1))
        df = max(len(sums) - 1, 1)
    error = (
        math.sqrt(spread * solution.n / solution.df_resid) / fit.quality.deviance
        if fit.quality.deviance
        else 0.0
    )
    return NoiseSketch(math.sqrt(fit.quality.dispersion * solution.n / solution.total_weight), error, df)
