"""Sizes past which a model is refused, before anything is allocated for it."""

from regreport.errors import RegreportError

FORMULA_LENGTH = 50_000
EXPRESSION_LENGTH = 1_000
NESTING = 20
DEGREE = 20
SPLINE_COLUMNS = 200
INTERACTION_ORDER = 10
EXPANSION = 100_000  # products formed while `*` and `**` are multiplied out
COLUMNS = 6_000
# A report's time grows with the cube of its columns. benchmarks/growth.py times one at each limit.
REPORTED_COLUMNS = 2_500
REPORTED_COSTLY_COLUMNS = 1_500  # any but the dummies of large categories in least squares
PENALISED_COLUMNS = 100_000
PENALISED_CELLS = 250_000_000  # where there are more than COLUMNS columns, the design is held in memory
SPLINE_VALUES = 10_000_000  # distinct values, for the knots of `cr` and `cc`
RANGE = 1_000  # values in `1:n`
DIGITS = 15  # that `round` can keep of a double
LAG = 1_000_000  # periods
LAG_CELLS = 250_000_000  # rows times the columns that lags use and make, which are held in memory


def require(size: float, limit: int, what: str, way_out: str) -> None:
    if size > limit:
        raise RegreportError(f"{what} is over the limit of {limit:,}. {way_out}")
