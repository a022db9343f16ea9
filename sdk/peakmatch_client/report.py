"""An answer laid out for people. A notebook shows it as HTML; the command line draws the same in text."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

Tone = Literal["plain", "strong", "good", "warning", "bad", "quiet"]


def printable(text: str) -> str:
    """Control characters, such as a terminal's escape, spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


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
        return render("notebook.html", report=self)


def render(template: str, package: str = "peakmatch_client", **values: object) -> str:
    """Fill a file of the package's `templates`. Every value is escaped."""
    return _templates(package).get_template(template).render(values)


@cache
def _templates(package: str) -> Any:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    loader = ChoiceLoader([PackageLoader(package), PackageLoader("peakmatch_client")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["printable"] = printable
    return templates
