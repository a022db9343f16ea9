"""`peakmatch bundle`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from peakmatch.service.bundles import BundleStatus

app = typer.Typer()
bundle = typer.Typer(no_args_is_help=True, help="See or change the bundle that the store uses.")
app.add_typer(bundle, name="bundle", rich_help_panel="Running a service")


@bundle.command()
def use(
    folder: Annotated[Path | None, typer.Argument(help="By default, the bundle of this package.")] = None,
    wait: Annotated[bool, typer.Option(help="Help with the work until it is done.")] = True,
) -> None:
    """Switch to a bundle, embedding again where an encoder is new. Naming the active one retries failures."""
    from peakmatch.service import bundles
    from peakmatch.service.core import Service

    with Service() as service:
        bundles.use_bundle(service, folder)
        if wait:
            typer.echo("Switching. If you interrupt this, servers and workers carry on.", err=True)
            bundles.finish_switch(service)
        _show(bundles.bundle_status(service))


@bundle.command()
def status() -> None:
    """Show the active bundle, the progress of a switch, and the sets that could not be embedded."""
    from peakmatch.service.bundles import bundle_status
    from peakmatch.service.core import Service

    with Service() as service:
        _show(bundle_status(service))


def _show(found: BundleStatus) -> None:
    typer.echo(f"Active bundle: {found.active or 'none yet'}")
    if found.next:
        typer.echo(f"Next bundle: {found.next}, with {found.waiting:,} region sets to go")
    typer.echo(f"Could not be embedded: {len(found.failed):,}")
    for failed in found.failed:
        typer.echo(
            f"{failed.id}\t{failed.collection!r}\t{failed.name!r}\t{failed.error and failed.error.message!r}"
        )
