"""`peakmatch migrate`, `backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command(rich_help_panel="Running a service")
def migrate() -> None:
    """Create or upgrade the database's tables."""
    from peakmatch.settings import Settings
    from peakmatch.store.database import Database

    database = Database(Settings.load().database)
    database.migrate()
    typer.echo(f"The database has schema {database.schema_revision()}.")


@app.command(rich_help_panel="Running a service")
def backup(folder: Annotated[Path, typer.Argument(help="A folder that does not exist yet.")]) -> None:
    """Copy the whole store into a folder. Servers may keep running."""
    from peakmatch.errors import NotFoundError
    from peakmatch.service.backups import back_up
    from peakmatch.service.core import Service
    from peakmatch.settings import Settings

    settings = Settings.load()
    if not settings.has_store:
        raise NotFoundError("no_store", f"There is no store in {settings.home}. Check PEAKMATCH_HOME.")
    with Service(settings) as service:
        typer.echo(f"Backed up {back_up(service, folder):,} region sets to {folder}.")


@app.command(rich_help_panel="Running a service")
def restore(folder: Annotated[Path, typer.Argument(help="A folder that `peakmatch backup` made.")]) -> None:
    """Fill an empty store, embedded or cluster, from a backup."""
    from peakmatch.service import backups
    from peakmatch.service.core import Service

    with Service() as service:
        typer.echo(f"Restored {backups.restore(service, folder):,} region sets.")
