"""Printing. Names and labels are only ever text: no markup is read and no control character passes."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from peakmatch_client.frames import Record, tsv
from peakmatch_client.records import Refusal
from peakmatch_client.report import Cell, Column, Report, Section, Tone, printable

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "good": "green",
    "warning": "yellow",
    "bad": "bold red",
    "quiet": "dim",
}
_BAR = 10
_GAP = 2
_UNBOUNDED = 10_000


def print_json(record: Record) -> None:
    """In ASCII, so that it is the same JSON whatever the terminal's encoding."""
    print(json.dumps(record.model_dump(mode="json")), flush=True)


def print_tsv(rows: Iterable[Mapping[str, Any]]) -> None:
    """In UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(tsv(rows).encode())
    sys.stdout.buffer.flush()


def print_refusal(refusal: Refusal) -> None:
    print_note(f"peakmatch: {refusal.file}: {refusal.error.message}")


def print_note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_report(report: Report, *, follows: bool = False) -> None:
    with _Screen() as screen:
        if follows:
            screen.console.line(2)
        screen.lines([Cell(report.title, "strong"), *report.lines])
        for section in report.sections:
            screen.console.line()
            screen.section(section)


def print_section(section: Section) -> None:
    with _Screen() as screen:
        screen.section(section)


class _Screen:
    """Draws for standard output. Into a pipe, nothing is wrapped unless COLUMNS asks for it."""

    def __init__(self) -> None:
        from rich.console import Console

        wraps = sys.stdout.isatty() or "COLUMNS" in os.environ
        self.console = Console(width=None if wraps else _UNBOUNDED)

    def __enter__(self) -> Self:
        self.console.begin_capture()
        return self

    def __exit__(self, *_: object) -> None:
        drawn = self.console.end_capture().split("\n")
        print("\n".join(line.rstrip(" ") for line in drawn), end="", flush=True)

    def lines(self, cells: list[Cell]) -> None:
        for cell in cells:
            self.console.print(self._text(cell))

    def section(self, section: Section) -> None:
        """Optional columns go, from the right, until the table fits; then the bars; then cells are folded."""
        columns = [
            [Cell(column.title), *(row[at] for row in section.rows)]
            for at, column in enumerate(section.columns)
        ]
        shown = {at: [self._text(cell) for cell in cells] for at, cells in enumerate(columns)}
        for at in reversed(range(len(columns))):
            if section.columns[at].optional and not self._fits(shown.values()):
                del shown[at]
        if not self._fits(shown.values()):
            shown = {at: [self._text(replace(cell, bar=None)) for cell in columns[at]] for at in shown}
        self.console.print(_table([section.columns[at] for at in shown], list(shown.values())))
        self.lines(section.notes)

    def _fits(self, columns: Iterable[list[Text]]) -> bool:
        return (
            sum(max(text.cell_len for text in texts) + _GAP for texts in columns) - _GAP <= self.console.width
        )

    def _text(self, cell: Cell) -> Text:
        from rich.text import Text

        encoding = self.console.encoding
        text = printable(cell.text).encode(encoding, "backslashreplace").decode(encoding)
        if cell.bar is not None:
            full, empty = "█░" if encoding.startswith("utf") else "#."
            text = f"{(full * round(cell.bar * _BAR)).ljust(_BAR, empty)} {text}"
        return Text(text, _STYLES[cell.tone])


def _table(columns: list[Column], texts: list[list[Text]]) -> Table:
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold cyan")
    titles, *rows = zip(*texts, strict=True)
    for column, title in zip(columns, titles, strict=True):
        table.add_column(
            title, justify="right" if column.numeric else "left", overflow="fold", no_wrap=column.whole
        )
    for row in rows:
        table.add_row(*row)
    return table
