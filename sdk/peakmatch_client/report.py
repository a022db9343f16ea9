"""An answer laid out for people. A notebook shows it as HTML; the command line draws the same in text."""

from dataclasses import dataclass, field
from html import escape
from typing import Literal

Tone = Literal["plain", "strong", "good", "warning", "bad", "quiet"]

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "font-weight:600",
    "good": "color:#1f8a5b",
    "warning": "color:#b8690a",
    "bad": "color:#c0392b;font-weight:600",
    "quiet": "opacity:.7",
}


def printable(text: str) -> str:
    """Control characters, such as a terminal's escape, spelt out."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"
    bar: float | None = None
    """A share from 0 to 1, drawn before the text."""


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False
    optional: bool = False
    """It may be left out where there is no room."""
    whole: bool = False
    """Its cells are meant to be copied, so they are never broken."""


@dataclass(frozen=True)
class Section:
    columns: list[Column]
    rows: list[list[Cell]]
    notes: list[Cell] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    title: str
    lines: list[Cell]
    sections: list[Section] = field(default_factory=list)

    def html(self) -> str:
        top = _paragraphs([Cell(self.title, "strong"), *self.lines])
        return f"<div>{top}{''.join(map(_table, self.sections))}</div>"


def _paragraphs(cells: list[Cell]) -> str:
    return "".join(f"<div>{_span(cell)}</div>" for cell in cells)


def _span(cell: Cell) -> str:
    bar = "" if cell.bar is None else f'<meter value="{cell.bar:.3f}"></meter> '
    return f'<span style="{_STYLES[cell.tone]}">{bar}{escape(printable(cell.text))}</span>'


def _table(section: Section) -> str:
    sides = ["right" if column.numeric else "left" for column in section.columns]

    def row(tag: str, cells: list[Cell]) -> str:
        pairs = zip(sides, cells, strict=True)
        return "".join(f'<{tag} style="text-align:{side}">{_span(cell)}</{tag}>' for side, cell in pairs)

    head = row("th", [Cell(column.title) for column in section.columns])
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in section.rows)
    table = f'<table style="margin:1em 0 .3em"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
    return table + _paragraphs(section.notes)
