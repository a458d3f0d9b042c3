"""All that prediction needs, to and from plain values."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from regreport.design.blocks import Encoder
from regreport.design.evaluation import Evaluator
from regreport.design.factors import Category, Factor, Numeric
from regreport.design.recipe import Event, Recipe, Term
from regreport.errors import RegreportError
from regreport.formula.checking import parse_expression
from regreport.formula.expressions import Expression
from regreport.formula.functions import Functions
from regreport.prediction.counts import Variance
from regreport.prediction.noise import Driver, Noise
from regreport.prediction.rule import PredictionRule, Uncertainty
from regreport.reading.readings import Reading
from regreport.saved.absorbed import restore_absorbed, store_absorbed
from regreport.saved.gaps import restore_completer, store_completer
from regreport.saved.values import Document


def restore(stored: Document, formula: str, functions: Functions) -> PredictionRule:
    """Expressions go through the same allow-list as a formula that is typed."""

    def expression(text: str) -> Expression:
        return parse_expression(text, lambda name: name, {*functions, *stored["functions"]})

    def factor(entry: Document) -> Factor:
        parsed = expression(entry["expression"])
        if "levels" not in entry:
            return Numeric(parsed, entry["fields"])
        labels = readings[parsed.columns[0]].levels if entry["text"] else ()
        return Category(
            parsed, np.array(entry["values"], float), entry["levels"], np.array(entry["counts"]), labels
        )

    readings = {entry["name"]: _reading(entry) for entry in stored["columns"]}
    available = {name: functions.get(name) or partial(_unavailable, name) for name in stored["functions"]}
    terms = [
        Term(
            tuple(term["factors"]), tuple(tuple((i, omits) for i, omits in piece) for piece in term["pieces"])
        )
        for term in stored["terms"]
    ]
    recipe = Recipe(
        formula,
        expression(stored["response"]),
        stored["intercept"],
        list(map(factor, stored["factors"])),
        terms,
        Evaluator(readings, stored["transforms"], available),
        tuple(map(expression, stored.get("offset", ()))),
        stored.get("family", "gaussian"),
        Event(*stored["event"]) if stored.get("event") else None,
    )
    drivers = [Driver(**_arrays(driver)) for driver in stored["noise"]["drivers"]]
    noise = Noise(**_arrays(stored["noise"] | {"drivers": tuple(drivers)}))
    uncertainty = None
    if known := stored["uncertainty"]:
        relations = np.array(known["relations"], float).reshape(-1, len(recipe.names))
        uncertainty = Uncertainty(**_arrays(known | {"relations": relations}))
    absorbed = restore_absorbed(stored["absorbed"], _reading) if "absorbed" in stored else None
    encode = Encoder(recipe, np.array(stored["shift"], float), stored["weights"])
    numbers = _arrays({key: stored[key] for key in ("slopes", "level", "typical_weight", "reach", "spreads")})
    variance = Variance(**stored["variance"]) if "variance" in stored else None
    completer = restore_completer(stored["gaps"], recipe) if "gaps" in stored else None
    return PredictionRule(
        encode,
        noise=noise,
        uncertainty=uncertainty,
        variance=variance,
        absorbed=absorbed,
        completer=completer,
        **numbers,
    )


def store(rule: PredictionRule) -> Document:
    recipe = rule.encode.recipe
    used = dict.fromkeys([*recipe.response.columns, *recipe.variables])
    called = {
        node.operation
        for e in (recipe.response, *recipe.offset, *(f.expression for f in recipe.factors))
        for node in e.walk()
    }

    def factor(item: Factor) -> Document:
        if isinstance(item, Numeric):
            return {"expression": item.expression.text, "fields": item.fields}
        levels = {"levels": item.levels, "values": item.values, "counts": item.counts}
        return {"expression": item.expression.text, "text": bool(item.labels)} | levels

    def column(reading: Reading) -> Document:
        always = ("name", "kind", "levels", "percent", "date_order", "missing")
        if_set = [key for key in ("ordered", "places", "tick", "unit", "none_with") if getattr(reading, key)]
        return {key: getattr(reading, key) for key in (*always, *if_set)}

    of_family = rule.variance and {
        "family": recipe.family,
        "event": recipe.event,
        "offset": [part.text for part in recipe.offset],
        "variance": asdict(rule.variance),
    }
    return {
        "response": recipe.response.text,
        **(of_family or {}),
        "intercept": recipe.intercept,
        "weights": rule.encode.weights,
        "functions": sorted(called & recipe.evaluate.functions.keys()),
        "columns": [column(recipe.evaluate.readings[name]) for name in used],
        "transforms": recipe.evaluate.states,
        "factors": list(map(factor, recipe.factors)),
        "terms": list(map(asdict, recipe.terms)),
        "shift": rule.encode.shift,
        **{key: getattr(rule, key) for key in ("slopes", "level", "typical_weight", "reach", "spreads")},
        "noise": asdict(rule.noise),
        "uncertainty": rule.uncertainty and asdict(rule.uncertainty),
        **({"absorbed": store_absorbed(rule.absorbed, column)} if rule.absorbed else {}),
        **({"gaps": store_completer(rule.completer)} if rule.completer else {}),
    }


def _unavailable(name: str, *_: Any) -> Any:
    raise RegreportError(f"The model calls `{name}`. Pass it to `load`, as `functions={{'{name}': ...}}`.")


def _reading(entry: Document) -> Reading:
    lists: Document = {key: tuple(entry[key]) for key in ("levels", "missing")}
    lists["places"] = tuple(map(tuple, entry.get("places", ())))
    return Reading(**entry | lists)


def _arrays(entries: Document) -> Document:
    return {
        key: np.array(value, float) if isinstance(value, list) else value for key, value in entries.items()
    }
