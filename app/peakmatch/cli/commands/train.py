"""`peakmatch train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import training_options as options

app = typer.Typer()


@app.command()
def train(
    sheet: options.Sheet,
    out: Annotated[Path, typer.Option(help="The folder to write the bundle to.")],
    preset: Annotated[
        str, typer.Option(help="default, paper, paper-region-set2vec or paper-re-vae.")
    ] = "default",
    seed: options.Seed = 0,
    label: Annotated[list[str] | None, typer.Option(help="A column to predict. Repeatable.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column to keep out of the bundle. Repeatable.")
    ] = None,
    genome: options.Genome = None,
    chrom_sizes: options.ChromSizes = None,
    chain: options.Chain = None,
    catalogue: options.CatalogueFile = None,
    gaps: options.Gaps = None,
    exclusion: options.Exclusion = None,
) -> None:
    """Build a bundle (models, label heads and atlas) from labelled peak files."""
    try:
        from peakmatch.training import groundwork, pipeline, settings
    except ModuleNotFoundError as error:
        raise options.missing_training_extra(error) from error

    chosen = replace(settings.preset(preset), seed=seed, labels=tuple(label or ()))
    files = groundwork.GenomeFiles(
        genome, chrom_sizes, chain, catalogue, options.by_genome(gaps), options.by_genome(exclusion)
    )
    bundle = pipeline.train(sheet, out, chosen, files, ignore=ignore or (), progress=options.progress_bars)
    typer.echo(f"Bundle {bundle.version} is in {out}. Use it by setting PEAKMATCH_BUNDLE={out.resolve()}")
