"""How a report's cost grows with the model's width, and what it is at each limit in docs/formulas.md.

python benchmarks/growth.py [ratios] [limits]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measure import call, in_turns, process
from workloads import formula, numeric, with_levels

import regreport
from regreport.formula import limits as most

FOLDER = tempfile.TemporaryDirectory()
REPORT = Path(FOLDER.name, "report.html")


def command(name, data, text, *options):
    data.to_parquet(file := Path(FOLDER.name, f"{name}.parquet"))
    return process("-m", "regreport", "report", file, text, "-o", REPORT, *options)


def report(data):
    regreport.fit(formula(data), data).report(REPORT)


def ratios():
    print("| A report on | Through | Narrow | Wide | Times as long (target 6) |\n|---|---|---|---|---|")
    pairs = {
        "5,000 rows: 50 and 500 predictors": [numeric(5000, count) for count in (50, 500)],
        "20,000 rows: 100 and 2,000 levels": [with_levels(numeric(20_000, 5), a=k) for k in (100, 2000)],
    }
    for name, tables in pairs.items():
        ways = {
            "the command line": [command(i, data, formula(data)) for i, data in enumerate(tables)],
            "Python, after imports": [call(partial(report, data)) for data in tables],
        }
        for way, contenders in ways.items():
            narrow, wide = in_turns(*contenders)
            costs = " | ".join(f"{seconds:.2f} s, {memory:,.0f} MB" for seconds, memory in (narrow, wide))
            print(f"| {name} | {way} | {costs} | {wide[0] / narrow[0]:.1f} |", flush=True)


def as_answers(data):
    noise = np.random.default_rng(3).logistic(size=len(data))
    return data.assign(y=(data.y - data.y.mean()) / data.y.std() > noise)


def limits():
    base, levels = numeric(20_000, 10), most.REPORTED_COLUMNS - 11
    one, names = with_levels(base, a=levels), base.columns[:-1]
    two = with_levels(base, a=levels // 2, b=levels // 2)
    ranks = np.random.default_rng(0).permutation(levels)[np.arange(len(base)) ** 3 * levels // len(base) ** 3]
    uneven = base.assign(a=np.char.add("a", ranks.astype(str)))
    yes = most.REPORTED_COSTLY_COLUMNS - 11
    answers, amounts = as_answers(with_levels(base, a=yes)), numeric(20_000, most.REPORTED_COSTLY_COLUMNS - 1)
    cases = {
        f"{levels:,} levels": (one, formula(one)),
        "The same, very uneven": (uneven, formula(uneven)),
        "The same, in two categories": (two, formula(two)),
        f"{yes:,} levels, a yes/no response": (answers, formula(answers)),
        f"{len(amounts.columns) - 1:,} amounts": (amounts, "y ~ ."),
        "The same, a yes/no response": (as_answers(amounts), "y ~ ."),
        f"Seven splines of {most.SPLINE_COLUMNS} columns": (
            base,
            "y ~ " + " + ".join(f"bs({name}, df={most.SPLINE_COLUMNS})" for name in names[:7]),
        ),
        f"Ten polynomials of degree {most.DEGREE}": (
            base,
            "y ~ " + " + ".join(f"poly({name}, {most.DEGREE})" for name in names),
        ),
        f"Every interaction of {most.INTERACTION_ORDER} factors": (base, "y ~ " + " * ".join(names)),
        f"Ridge, 200 rows and {most.PENALISED_COLUMNS - 1:,} columns": (
            numeric(200, most.PENALISED_COLUMNS - 1),
            "y ~ .",
            "--penalty=ridge",
        ),
    }
    print("\n| A report on 20,000 rows, with | Seconds (target 60) | MB |\n|---|---|---|")
    for name, case in cases.items():
        seconds, memory = command("limit", *case)()
        print(f"| {name} | {seconds:.0f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    for section in sys.argv[1:] or ("ratios", "limits"):
        {"ratios": ratios, "limits": limits}[section]()
