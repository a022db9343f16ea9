"""`peakmatch migrate`, `backup`, `restore` and `sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from peakmatch.service.backups import Copied
    from peakmatch.service.core import Service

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
    from peakmatch.service.backups import back_up

    with _existing_store() as service:
        copied = back_up(service, folder)
    _report(f"Backed up {copied.region_sets:,} region sets to {folder}", copied)


@app.command(rich_help_panel="Running a service")
def restore(folder: Annotated[Path, typer.Argument(help="A folder that `peakmatch backup` made.")]) -> None:
    """Fill an empty store, embedded or cluster, from a backup."""
    from peakmatch.service import backups
    from peakmatch.service.core import Service

    with Service() as service:
        copied = backups.restore(service, folder)
    _report(f"Restored {copied.region_sets:,} region sets", copied)


@app.command(rich_help_panel="Running a service")
def sweep(yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Remove the stored files that the database does not know, as after restoring an older dump."""
    from peakmatch.service import purging

    def confirm(keys: list[str]) -> None:
        if not yes:
            question = f"{len(keys):,} files in {service.settings.storage} are unknown to this database."
            typer.confirm(f"{question} Remove them?", abort=True, err=True)

    with _existing_store() as service:
        typer.echo(f"Removed {purging.sweep(service, confirm):,} files.")


def _existing_store() -> Service:
    from peakmatch.errors import NotFoundError
    from peakmatch.service.core import Service
    from peakmatch.settings import Settings

    settings = Settings.load()
    if not settings.has_store:
        raise NotFoundError("no_store", f"There is no store in {settings.home}. Check PEAKMATCH_HOME.")
    return Service(settings)


def _report(done: str, copied: Copied) -> None:
    from peakmatch.errors import PeakmatchError

    for fault in copied.faults:
        typer.echo(fault, err=True)
    if copied.faults:
        raise PeakmatchError("files_damaged", f"{done}, but without the files named above.")
    typer.echo(f"{done}.")
