"""One HTML file with its styles and figures inside, and no scripts. Every text given to it stays text."""

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from peakmatch_client.report import Cell, Column, Section, render

COLOURS = (
    *("#0f766e", "#e08a00", "#1f5fa8", "#d1495b", "#7b52ab", "#56b4e9"),
    *("#8c613c", "#e377c2", "#9aa61e", "#1c2430"),
)
_DRAWING = threading.RLock()  # matplotlib's settings are global
_PLOT_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.edgecolor": "#8a94a1",
    "axes.formatter.limits": (-3, 7),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "peakmatch",
    "text.parse_math": False,  # A `$` in a user's label is no formula.
}


class Report:
    """Call the methods in reading order, then `write`. Only `figure` needs matplotlib."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[tuple[str, object]] = []

    def section(self, title: str) -> None:
        """A heading that the table of contents links to."""
        self._blocks.append(("section", title))

    def heading(self, title: str) -> None:
        self._blocks.append(("heading", title))

    def text(self, text: str) -> None:
        self._blocks.append(("text", text))

    def warning(self, text: str) -> None:
        self._blocks.append(("warning", text))

    def tiles(self, tiles: Sequence[tuple[str, object, str]]) -> None:
        """Headline figures, each a name, a value and a remark."""
        self._blocks.append(("tiles", [(name, _shown(value), remark) for name, value, remark in tiles]))

    def table(self, rows: Sequence[Mapping[str, object]] | Section, *, folded: str | None = None) -> None:
        """Rows, whose keys are the columns, or a report's table. It opens from the text `folded`."""
        if rows:
            section = rows if isinstance(rows, Section) else _section(rows)
            self._blocks.append(("table", {"section": section, "folded": folded}))

    @contextmanager
    def figure(
        self, caption: str, *, panels: int = 1, columns: int = 3, size: tuple[float, float] = (3.8, 3.0)
    ) -> Iterator[list[Any]]:
        """Yields one matplotlib Axes for each panel, to draw on. `size` is a panel's, in inches."""
        import matplotlib
        from matplotlib.figure import Figure

        columns = min(columns, panels)
        rows, svg = math.ceil(panels / columns), io.BytesIO()
        with _DRAWING, matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():
            # The browser draws the text, so a glyph that matplotlib's font lacks still shows.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
            yield [figure.add_subplot(rows, columns, panel + 1) for panel in range(panels)]
            figure.savefig(svg, format="svg", metadata={"Date": None})
        self._blocks.append(
            ("figure", {"caption": caption, "svg": base64.b64encode(svg.getvalue()).decode()})
        )

    def html(self) -> str:
        return render(
            "page.html", "peakmatch.reports", title=self._title, subtitle=self._subtitle, blocks=self._blocks
        )

    def write(self, path: Path) -> None:
        path.write_text(self.html(), encoding="utf-8")


def _section(rows: Sequence[Mapping[str, object]]) -> Section:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    columns = [Column(key, numeric=any(_is_number(row.get(key)) for row in rows)) for key in keys]
    return Section(columns, [[Cell(_shown(row.get(key))) for key in keys] for row in rows])


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real) and not math.isnan(number := float(value)):
        return f"{number:.1e}" if 0 < abs(number) < 0.0005 else f"{number:,.{3 if abs(number) < 100 else 0}f}"
    return "\u2013" if value is None or isinstance(value, Real) else str(value)
