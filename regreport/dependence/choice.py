"""Which covariance the options, and failing them the data, call for."""

from regreport.options import Options
from regreport.results.errors import Errors
from regreport.results.structure import Structure


def asked_errors(options: Options) -> Errors | None:
    """None if the options leave the choice to the data."""
    if options.robust is None:
        return Errors("classical")
    if options.cluster:
        return Errors(
            options.robust.replace("HC", "CR"), options.cluster[0], also_by=(*options.cluster, None)[1]
        )
    if options.time or options.lags is not None:
        return Errors("Newey-West", options.time, lags=options.lags)
    return None if options.robust == "HC3" else Errors(options.robust)


def choose_errors(structure: Structure) -> Errors:
    if structure.clustered:
        is_found = (structure.unit, structure.also_by) != (next(iter(structure.absorbed), None), None)
        return Errors("CR3", structure.unit, automatic=is_found, also_by=structure.also_by)
    if structure.serial and structure.time:
        return Errors("Newey-West", structure.time.name, automatic=True)
    return Errors("HC3")
