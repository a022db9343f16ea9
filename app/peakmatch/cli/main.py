"""The `peakmatch` command."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from peakmatch import features
from peakmatch.cli import commands
from peakmatch.errors import PeakmatchError
from peakmatch_client.report import printable

app = typer.Typer(
    help="Say what a peak file is, and which known experiments it resembles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in sorted(pkgutil.iter_modules(commands.__path__), key=lambda module: module.name != "search"):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
for feature in features.modules("command"):
    app.add_typer(feature.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"peakmatch {version('peakmatch')}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except PeakmatchError as error:
        hint = " Put the key in PEAKMATCH_API_KEY." if error.status == 401 else ""
        sys.exit("\n".join(map(printable, f"peakmatch: {error.message}{hint}".split("\n"))))
