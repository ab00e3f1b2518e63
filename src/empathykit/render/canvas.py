"""What all figures share: their style, and how they are saved."""

import io
import warnings
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from empathykit.render import fonts

WIDTH = 6.8
GREY = "#666666"
DIVERGING = mpl.colormaps["RdBu"]
_OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_STYLE = {
    "text.parse_math": False,  # names are text, dollar signs and all
    "font.sans-serif": [fonts.LATIN, "DejaVu Sans", "Verdana"],  # the others are for browsers
    "text.hinting": "none",
    "svg.fonttype": "none",  # the browser has glyphs that matplotlib's font lacks
    "svg.hashsalt": "empathykit",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
# Without dates, so that a rerun writes the same bytes.
_FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 200, "pil_kwargs": {"compress_level": 1}},
}


def saved(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """The figure in each format, by suffix."""
    files = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw()
        words = "".join(text.get_text() for text in figure.findobj(Text))
        if (families := fonts.families_for(words)) != [fonts.LATIN]:
            mpl.rcParams["font.family"] = [*families, "sans-serif"]
            figure = draw()
        ConstrainedLayoutEngine().execute(figure)  # once, for every format
        figure.set_layout_engine(None)
        for suffix, options in _FORMATS.items():
            figure.savefig(out := io.BytesIO(), format=suffix, **options)
            files[suffix] = out.getvalue()
    return files


def canvas(height: float, width: float = WIDTH) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots()


def marks() -> Iterable[dict[str, Any]]:
    """A colour and a marker for each series."""
    return (
        {"color": c, "marker": m} for c, m in zip(cycle(_OKABE_ITO), cycle("os^Dv"), strict=True)
    )


def short(names: Iterable[str]) -> list[str]:
    plain = (" ".join("".join(c if c.isprintable() else " " for c in n).split()) for n in names)
    return [name if len(name) <= 28 else f"{name[:10]}…{name[-17:]}" for name in plain]


def ink(shade: float) -> str:
    """Text that can be read on this shade of the diverging colours, from 0 to 1."""
    return "white" if abs(shade - 0.5) > 0.29 else "black"
