"""`peakmatch keys`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

app = typer.Typer()
keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")
app.add_typer(keys, name="keys", rich_help_panel="Running a service")


@keys.command()
def create(
    owner: Annotated[str, typer.Argument(help="Whose key it is. `local` owns what was stored without one.")],
    scope: Annotated[
        Literal["read", "write", "admin"], typer.Option(help="Each includes those before.")
    ] = "write",
    additional: Annotated[
        bool, typer.Option("--additional", help="A further key for a known owner.")
    ] = False,
) -> None:
    """Print a new key. From the first key on, every request needs one."""
    from peakmatch.service.access import LOCAL, create_key, list_keys
    from peakmatch.service.collections import owned_names
    from peakmatch.service.core import Service

    with Service() as service:
        typer.echo(create_key(service, owner, scope, additional=additional))
        typer.echo("Keep this key: only its hash is stored.", err=True)
        keyless = owned_names(service, LOCAL.owner)
        if keyless and all(key.owner != LOCAL.owner for key in list_keys(service)):
            hint = (
                f"To reach what was stored without a key {keyless}, also run `peakmatch keys create local`."
            )
            typer.echo(hint, err=True)


@keys.command("list")
def show() -> None:
    """List the keys, tab-separated."""
    from peakmatch.service.access import list_keys
    from peakmatch.service.core import Service

    with Service() as service:
        typer.echo("id\towner\tscope\tcreated\trevoked")
        for key in list_keys(service):
            typer.echo("\t".join([key.id, key.owner, key.scope, _day(key.created_at), _day(key.revoked_at)]))


@keys.command()
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID", help="As `keys list` shows it.")]) -> None:
    """Stop a key at once, on every server. Its owner's collections stay."""
    from peakmatch.service.access import revoke_key
    from peakmatch.service.core import Service

    with Service() as service:
        revoke_key(service, key_id)
    typer.echo(f"Revoked {key_id}.")


def _day(seconds: float | None) -> str:
    return "" if seconds is None else datetime.fromtimestamp(seconds, UTC).date().isoformat()
