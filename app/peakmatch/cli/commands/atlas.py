"""`peakmatch atlas`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peakmatch.cli import training_options as options

if TYPE_CHECKING:
    from peakmatch.training.new_files import LeftOut

app = typer.Typer()
atlas = typer.Typer(no_args_is_help=True, help="Extend the reference atlas with labelled files.")
app.add_typer(atlas, name="atlas")


@atlas.command()
def add(
    sheet: options.Sheet,
    out: Annotated[Path, typer.Option(help="The folder to write to. A bundle that is there is extended.")],
    label: Annotated[list[str] | None, typer.Option(help="A further column to predict. Repeatable.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column to keep out of the bundle. Repeatable.")
    ] = None,
    genome: Annotated[str | None, typer.Option(help="The assembly of rows that name none.")] = None,
) -> None:
    """Add files or URLs to the shipped atlas, or PEAKMATCH_BUNDLE's, and refit the label heads."""
    from peakmatch.cli.terminal import print_note
    from peakmatch.models.bundle import MANIFEST, SHIPPED_BUNDLE, Bundle
    from peakmatch.settings import Settings
    from peakmatch.training.extending import extend_bundle
    from peakmatch_client.wording import counted

    failed: list[bool] = []

    def leave_out(left: LeftOut) -> None:
        failed.append(left.failed)
        print_note(f"Left out {left.row.shown} (line {left.row.line}): {left.reason}")

    base = Bundle.load(out if (out / MANIFEST).is_file() else Settings.load().bundle or SHIPPED_BUNDLE)
    print_note(f"Extending {'the shipped bundle' if base.path == SHIPPED_BUNDLE else base.path}.")
    done = extend_bundle(
        base,
        sheet,
        out,
        labels=label or (),
        ignore=ignore or (),
        genome=genome,
        progress=options.progress_bars,
        leave_out=leave_out,
    )
    added = " and ".join(counted(files, f"{species} file") for species, files in done.added.items())
    left = f"; left out {len(failed):,}, of which {sum(failed):,} could not be used" if failed else ""
    typer.echo(f"Added {added or 'no file'}{left}.")
    typer.echo(
        f"Bundle {done.bundle.version} is in {out}. Use it by setting PEAKMATCH_BUNDLE={out.resolve()}"
    )
    if any(failed) and not added:
        raise typer.Exit(1)
