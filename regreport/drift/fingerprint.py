"""What a baseline records about its data: a digest that ignores row order, and a sketch of each column."""

import hashlib
import math
from dataclasses import replace
from typing import Any

import numpy as np

from regreport.arrays import Floats
from regreport.design.preparation import Problem
from regreport.engine.chunks import Typed
from regreport.engine.stream import mix
from regreport.engine.summaries import Moments, Totals
from regreport.gaps.imputation import observed
from regreport.inference.fit import Fit
from regreport.inference.sample import SAMPLE_ROWS
from regreport.reading.accounts import ColumnAccount
from regreport.results.sketch import ColumnSketch, NoiseSketch, Repeats, Sketch

MOST_HASHES = 100_000  # among which repeats are counted; a row and its copies are in or out together
HASH_BITS = 53  # that a double holds
TENTHS = np.arange(5, 100, 10) / 100


def sketch_rows(problem: Problem) -> Sketch:
    """Each row is hashed and the hashes are added, which no order or split of the rows can change."""
    rows, recipe, options = problem.design.rows, problem.design.recipe, problem.options
    used = {*recipe.response.columns, *recipe.variables, options.weights, *options.cluster, options.time}
    used |= set(problem.formula.absorbed)
    names, readings = sorted(name for name in used if name), rows.readings
    salts = {name: _hash(name) for name in names}
    labels = {name: np.array(list(map(_hash, readings[name].levels)), np.uint64) for name in names}
    numeric = [name for name in names if readings[name].kind != "category"]
    centres = {name: float(rows.pilot.columns[name].mean()) for name in numeric}
    share = MOST_HASHES / rows.n

    def of(chunk: Typed) -> tuple[int, dict[str, tuple[Moments, Any]], Totals]:
        hashes = np.zeros(len(chunk), np.uint64)
        for name in names:
            values = chunk.columns[name]
            bits = labels[name][values.astype(int)] if len(labels[name]) else (values + 0.0).view(np.uint64)
            if (read := observed(name, chunk)) is not values:  # a draw's last digits depend on the machine
                bits = np.where(np.isnan(read), salts[name], bits)
            hashes = mix(hashes + (bits ^ salts[name]))
        moments = {}
        for name in numeric:
            gaps = np.clip(chunk.columns[name] - centres[name], -1e70, 1e70)
            squares = gaps * gaps
            moments[name] = Moments.of(chunk.columns[name]), np.array([squares @ gaps, squares @ squares])
        keys = (hashes >> np.uint64(64 - HASH_BITS)) / 2.0**HASH_BITS
        keys = keys[keys < share]
        return int(hashes.sum()), moments, Totals.of(keys, np.ones((1, len(keys))))

    total, moments, alike = rows.stream.fold(of)
    columns = {name: ColumnSketch(readings[name].kind) for name in names}
    for name, (summary, (cubes, fourths)) in moments.items():
        gap, variance = summary.mean - centres[name], summary.squares / rows.n
        central = fourths / rows.n - 4 * gap * cubes / rows.n + 6 * gap**2 * variance + 3 * gap**4
        kurtosis = float(central / variance / variance) if variance else 0.0
        columns[name] = ColumnSketch(readings[name].kind, summary.mean, summary.sd, kurtosis)
    sample = rows.sample(SAMPLE_ROWS)
    for name in recipe.variables:
        if category := recipe.category(name):
            columns[name] = replace(
                columns[name], levels=dict(zip(category.levels, category.counts.tolist()))
            )
        elif name in numeric:
            columns[name] = _with_quantiles(columns[name], sample.columns[name], rows.account.columns[name])
    counts = alike.compact()[1][0].astype(int)
    repeats = Repeats(int(counts.sum()), len(counts), int(np.gcd.reduce(counts)))
    return Sketch(f"{total % 2**64:016x}", columns, repeats=repeats)


def _with_quantiles(sketch: ColumnSketch, values: Floats, column: ColumnAccount) -> ColumnSketch:
    """The span is the quartiles or, where most rows share one value, a wider range that does vary."""
    tenths = np.quantile(values, TENTHS, method="inverted_cdf").tolist()
    spans = [tenths[2], tenths[-3]], [tenths[0], tenths[-1]], [column.low, column.high]
    return replace(sketch, tenths=tenths, span=next((s for s in spans if s[0] < s[1]), spans[-1]))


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
    return NoiseSketch(fit.noise_sd, error, df)
