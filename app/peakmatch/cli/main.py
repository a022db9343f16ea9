"""The `peakmatch` command."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from peakmatch import features
from peakmatch.cli import commands
from peakmatch.errors import PeakmatchError
from peakmatch_client.report import printable


def command_line(command: str = "") -> typer.Typer:
    """Every command or, since building them all takes long, only those of the module that has `command`."""
    app = typer.Typer(
        help="Say what a peak file is, and which known experiments it resembles.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_top,
    )
    own = next((group for group in _groups() if command in _names(group)), None)
    for group in [own] if own else _groups():
        app.add_typer(group)
    return app


def _names(group: typer.Typer) -> list[str]:
    return [entry.name or getattr(entry.callback, "__name__", "") for entry in group.registered_commands]


def _groups() -> Iterator[typer.Typer]:
    for module in sorted(pkgutil.iter_modules(commands.__path__), key=lambda module: module.name != "search"):
        yield importlib.import_module(f"{commands.__name__}.{module.name}").app
    yield from (feature.app for feature in features.modules("command"))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"peakmatch {version('peakmatch')}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        command_line(sys.argv[1] if sys.argv[1:] else "")()
    except PeakmatchError as error:
        hint = " Put the key in PEAKMATCH_API_KEY." if error.status == 401 else ""
        sys.exit("\n".join(map(printable, f"peakmatch: {error.message}{hint}".split("\n"))))
