"""`peakmatch example`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import options

app = typer.Typer()


@app.command(rich_help_panel=options.QUESTION_PANEL)
def example(
    genome: Annotated[str, typer.Option(metavar="G", help="hg19, hg38, mm9, mm10 or mm39.")] = "hg38",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it; by default standard output.")
    ] = None,
) -> None:
    """Write a synthetic peak file to try: peakmatch example | peakmatch search -"""
    from peakmatch.cli.backends import tune_process
    from peakmatch.cli.saving import saving

    tune_process()
    from peakmatch.examples import example_peaks
    from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle

    data = example_peaks(Bundle.load(SHIPPED_BUNDLE), genome=genome)
    if out is None or str(out) == "-":
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        with saving(out), out.open("xb") as file:
            file.write(data)
    typer.echo("These peaks are synthetic: drawn from the atlas as an example, not an experiment.", err=True)
