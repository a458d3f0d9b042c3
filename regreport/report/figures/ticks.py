"""Where an axis has its ticks, and how their numbers are written."""

from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, Formatter, MaxNLocator

from regreport.tolerances import ROUNDING


class _Compact(Formatter):
    """Short tick labels that still tell the ticks apart."""

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        scale, suffix = next(
            (pair for pair in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if 10 * pair[0] <= largest < 1e13), (1, "")
        )
        labels = [
            f"{value / scale:.10g}{suffix}" if abs(value) > ROUNDING * largest else "0" for value in values
        ]
        return [label.replace("-", "−") for label in labels]

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"


def round_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(_Compact())


def fixed_ticks(axis: Axis, values: list[float]) -> None:
    """Each is written on its own scale, as they can be far apart."""
    axis.set_major_locator(FixedLocator(values))
    axis.set_major_formatter(lambda value, _: _Compact().format_ticks([value])[0])
