"""Printing. Names and labels are only ever text: no markup is read and no control character passes."""

import json
import os
import sys
from functools import cache
from typing import TYPE_CHECKING

from peakmatch_client.frames import Record
from peakmatch_client.records import Refusal
from peakmatch_client.report import Cell, Report, Section, Tone, printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table
    from rich.text import Text

_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "good": "green",
    "warning": "yellow",
    "quiet": "dim",
}
_BAR = 10
_UNBOUNDED = 10_000


def print_json(record: Record) -> None:
    """In ASCII, so that it is the same JSON whatever the terminal's encoding."""
    print(json.dumps(record.model_dump(mode="json")), flush=True)


def print_refusal(refusal: Refusal) -> None:
    print_note(f"peakmatch: {refusal.file}: {refusal.error.message}")


def print_note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_report(report: Report, *, follows: bool = False) -> None:
    if follows:
        _print("\n")
    _print(_text(Cell(report.title, "strong")))
    for line in report.lines:
        _print(_text(line))
    for section in report.sections:
        _print("")
        print_section(section)


def print_section(section: Section) -> None:
    """Optional columns go, from the right, until the table fits; what is still too wide is folded."""
    console, shown = _console(), list(range(len(section.columns)))
    spare = [at for at in shown if section.columns[at].optional]
    room = console.options.update_width(_UNBOUNDED)
    table = _table(section, shown, bars=True)
    while console.measure(table, options=room).maximum > console.width:
        if not spare:
            table = _table(section, shown, bars=False)
            break
        shown.remove(spare.pop())
        table = _table(section, shown, bars=True)
    _print(table)
    for note in section.notes:
        _print(_text(note))


@cache
def _console() -> "Console":
    """Into a pipe, nothing is wrapped unless COLUMNS asks for it."""
    from rich.console import Console

    wraps = sys.stdout.isatty() or "COLUMNS" in os.environ
    return Console(width=None if wraps else _UNBOUNDED, markup=False, emoji=False, highlight=False)


def _print(content: "RenderableType") -> None:
    with _console().capture() as captured:
        _console().print(content)
    print("\n".join(line.rstrip(" ") for line in captured.get().split("\n")), end="", flush=True)


def _text(cell: Cell, *, bars: bool = True) -> "Text":
    from rich.text import Text

    encoding = _console().encoding
    text = printable(cell.text).encode(encoding, "backslashreplace").decode(encoding)
    if cell.bar is None or not bars:
        return Text(text, _STYLES[cell.tone])
    full, empty = "#." if _console().options.ascii_only else "█░"
    return Text(f"{(full * round(cell.bar * _BAR)).ljust(_BAR, empty)} {text}", _STYLES[cell.tone])


def _table(section: Section, shown: list[int], *, bars: bool) -> "Table":
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold cyan")
    for column in (section.columns[at] for at in shown):
        table.add_column(
            _text(Cell(column.title)), justify="right" if column.numeric else "left", overflow="fold"
        )
    for row in section.rows:
        table.add_row(*(_text(row[at], bars=bars) for at in shown))
    return table
