"""One HTML file with its styles and figures inside, and no scripts. Every text given to it stays text."""

import base64
import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any

COLOURS = (
    *("#1f5fa8", "#e08a00", "#1b9e77", "#d1495b", "#7b52ab", "#56b4e9"),
    *("#8c613c", "#e377c2", "#9aa61e", "#1c2430"),
)
_LONG_CELL = 45  # Longer texts may wrap.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_DRAWING = threading.RLock()  # matplotlib's settings are global
_PLOT_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.edgecolor": "#8a94a1",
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
        self._sections: list[str] = []
        self._body: list[str] = []

    def section(self, title: str) -> None:
        """A heading that the table of contents links to."""
        self._body.append(f'<h2 id="section-{len(self._sections)}">{escape(title)}</h2>')
        self._sections.append(title)

    def heading(self, title: str) -> None:
        self._body.append(f"<h3>{escape(title)}</h3>")

    def text(self, text: str) -> None:
        self._body.append(f"<p>{escape(text)}</p>")

    def warning(self, text: str) -> None:
        self._body.append(f'<p class="warning">{escape(text)}</p>')

    def tiles(self, tiles: Sequence[tuple[str, object, str]]) -> None:
        """Headline figures, each a name, a value and a remark."""
        inner = "".join(
            f'<div class="tile">{escape(name)}<b>{_shown(value)}</b><span>{escape(remark)}</span></div>'
            for name, value, remark in tiles
        )
        self._body.append(f'<div class="tiles">{inner}</div>')

    def table(self, rows: Sequence[Mapping[str, object]], *, folded: str | None = None) -> None:
        """The rows' keys are the columns. With `folded`, the table opens from a line of that text."""
        if not rows:
            return
        columns = list(dict.fromkeys(key for row in rows for key in row))
        numeric = {key for row in rows for key, value in row.items() if _is_number(value)}
        style = {key: ' class="number"' if key in numeric else "" for key in columns}
        head = "".join(f"<th{style[key]}>{escape(key)}</th>" for key in columns)
        cells = ("".join(_cell(row.get(key), numeric=key in numeric) for key in columns) for row in rows)
        body = "".join(f"<tr>{line}</tr>\n" for line in cells)
        table = (
            f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
        )
        self._body.append(
            f"<details><summary>{escape(folded)}</summary>{table}</details>" if folded else table
        )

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
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
        caption = escape(caption)
        self._body.append(
            f'<figure><img alt="{caption}" src="{source}"><figcaption>{caption}</figcaption></figure>'
        )

    def html(self) -> str:
        style = (files("peakmatch.reports") / "report.css").read_text(encoding="utf-8")
        links = "".join(
            f'<a href="#section-{i}">{escape(title)}</a>' for i, title in enumerate(self._sections)
        )
        return "\n".join(
            [
                '<!doctype html><html lang="en"><head><meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                f"<title>{escape(self._title)}</title><style>{style}</style></head><body>",
                f'<h1>{escape(self._title)}</h1><p class="subtitle">{escape(self._subtitle)}</p>',
                f"<nav>{links}</nav><main>",
                *self._body,
                "</main></body></html>\n",
            ]
        )

    def write(self, path: Path) -> None:
        path.write_text(self.html(), encoding="utf-8")


def _cell(value: object, *, numeric: bool) -> str:
    kind = "long" if len(str(value)) > _LONG_CELL else "number" if numeric else ""
    return f'<td class="{kind}">{_shown(value)}</td>'


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real) and not math.isnan(number := float(value)):
        return f"{number:.1e}" if 0 < abs(number) < 0.0005 else f"{number:,.{3 if abs(number) < 100 else 0}f}"
    return "&ndash;" if value is None or isinstance(value, Real) else escape(str(value))
