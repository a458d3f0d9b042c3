"""Figures as files, and as SVG in the page's colours."""

import io
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from regreport.report.figures.canvas import INK, MUTED, RULE, SERIES, WARNING
from regreport.settings import silenced

_VARIABLES = dict(
    zip(
        (INK, MUTED, RULE, WARNING, *SERIES),
        ("ink", "muted", "rule", "problem", "accent", "second", "third", "fourth"),
    )
)
SLIDE_DPI = 300
# For the scripts that matplotlib's own font lacks. A picture uses those that are installed.
FALLBACK_FONTS = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "PingFang SC", "Yu Gothic", "Microsoft YaHei",
    "Malgun Gothic", "Arial Unicode MS", "Nirmala UI", "WenQuanYi Zen Hei", "IPAGothic",
    "Droid Sans Fallback",
)  # fmt: skip
_DRAWING = threading.RLock()  # matplotlib's settings and fonts are shared by all threads


@contextmanager
def own_settings(changes: dict[str, Any] | None = None) -> Iterator[None]:
    """Matplotlib's defaults, whatever the caller has set, for one thread at a time."""
    with _DRAWING:
        defaults, current = matplotlib.rcParamsDefault, matplotlib.rcParams
        # Reading `backend` would choose one.
        settings: Any = {k: defaults[k] for k in defaults if k != "backend" and current[k] != defaults[k]}
        with matplotlib.rc_context(settings | (changes or {})), silenced():  # of glyphs that a font lacks
            yield


def to_files(make: Callable[[], Figure], name: str, kinds: Sequence[str], dpi: int) -> list[bytes]:
    """A figure that stands alone, on white, as `svg` or `png`."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(font for font in FALLBACK_FONTS if font in installed), "sans-serif"]
    with own_settings(_svg_settings(name) | {"font.family": fonts}):
        figure = make()
        figure.set_frameon(True)
        return [_saved(figure, kind, dpi=dpi) for kind in kinds]


def _svg_settings(name: str) -> dict[str, Any]:
    """Text stays text, so the reader's fonts show any script and it can be searched."""
    return {"svg.fonttype": "none", "svg.hashsalt": name}


def _saved(figure: Figure, kind: str, **how: Any) -> bytes:
    if kind == "svg":
        how["metadata"] = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(buffer := io.BytesIO(), format=kind, **how)
    return buffer.getvalue()


def to_svg(make: Callable[[], Figure], name: str) -> str:
    """A figure to set within a page."""
    with own_settings(_svg_settings(name)):
        svg = _saved(make(), "svg").decode()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.S)
    return re.sub(r"\s*(<[^>]+>)", lambda tag: _tidy_tag(tag[1]), svg)


def _tidy_tag(tag: str) -> str:
    if tag.startswith("<svg"):
        return f'<svg {re.findall(r"viewBox=.[^a-z]+", tag)[0].strip()} aria-hidden="true">'
    if tag.startswith("<g id="):  # the same in every figure, and an id must be unique on a page
        return re.sub(r' id="[^"]*"', "", tag)
    if tag.startswith("<path"):
        tag = re.sub(r"(?<=\d\.\d)\d\d\d+|(?<=[ML]) | \n", "", tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    return re.sub(
        r"#[0-9a-f]{6}\b", lambda m: f"var(--{_VARIABLES[m[0]]})" if m[0] in _VARIABLES else m[0], tag
    )
