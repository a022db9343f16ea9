"""The `peakmatch` command."""

import importlib
import pkgutil
import sys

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
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
for feature in features.modules("command"):
    app.add_typer(feature.app)


def main() -> None:
    try:
        app()
    except PeakmatchError as error:
        hint = " Put the key in PEAKMATCH_API_KEY." if error.status == 401 else ""
        sys.exit("\n".join(map(printable, f"peakmatch: {error.message}{hint}".split("\n"))))
