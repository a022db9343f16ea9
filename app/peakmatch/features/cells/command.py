"""`peakmatch cells`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from peakmatch.cli import options, training_options

app = typer.Typer()


@app.command(rich_help_panel=options.QUESTION_PANEL)
def cells(
    matrix: Annotated[
        Path, typer.Argument(help="An .h5ad, .h5mu or 10x .h5, or an .mtx (or its folder or archive).")
    ],
    out: Annotated[Path, typer.Option(help="A new folder for cells.h5ad, report.html and umap.png.")],
    train: Annotated[
        bool, typer.Option(help="Train on these cells. The bundle's vectors separate them far less well.")
    ] = True,
    peaks: Annotated[Path | None, typer.Option(help="An .mtx's peaks, if not beside it.")] = None,
    barcodes: Annotated[Path | None, typer.Option(help="An .mtx's barcodes, with any annotations.")] = None,
    layer: Annotated[
        str | None, typer.Option(help="The layer of an .h5ad that holds the counts, or raw.")
    ] = None,
    clusters: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Your own clusters. Left out, they are found.")
    ] = None,
    resolution: Annotated[float, typer.Option(help="Leiden's. More gives more clusters.")] = 1.0,
    umap: Annotated[bool, typer.Option(help="Draw the UMAP.")] = True,
    k: Annotated[int, typer.Option("-k", metavar="N", help="How many references for each cluster.")] = 5,
    where: options.Where = None,
    genome: options.Genome = None,
    seed: training_options.Seed = 0,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Embed single cells, map and cluster them, and find each cluster's nearest references."""
    _run(**locals())


def _run(
    matrix: Path,
    out: Path,
    peaks: Path | None,
    barcodes: Path | None,
    json: bool,
    server: str | None,
    **chosen: Any,
) -> None:
    from peakmatch.cli import terminal
    from peakmatch.errors import InputError
    from peakmatch.features.cells import running as single_cells

    if server and (peaks or barcodes):
        raise InputError("bad_option", "--peaks and --barcodes work only without --server.")
    with single_cells.new_folder(out) as folder:
        if server:
            result = single_cells.on_server(server, matrix, folder, chosen)
        else:
            result = single_cells.locally(matrix, peaks, barcodes, folder, chosen)
    if json:
        terminal.print_json(result)
    else:
        terminal.print_report(result.report())
    terminal.print_note(f'Wrote {out}. In cells.h5ad, the vectors are obsm["X_peakmatch"].')
