"""`peakmatch train`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import training_options as options

app = typer.Typer()


@app.command()
def train(
    sheet: options.Sheet,
    out: Annotated[Path, typer.Option(help="The folder to write the bundle to.")],
    beside: Annotated[
        Path | None, typer.Option("--with", metavar="BUNDLE", help="Keep this bundle's other species.")
    ] = None,
    preset: Annotated[
        str, typer.Option(help="default, paper, paper-region-set2vec or paper-re-vae.")
    ] = "default",
    seed: options.Seed = 0,
    label: Annotated[list[str] | None, typer.Option(help="A column to predict. Repeatable.")] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(help="A column to keep out of the bundle. Repeatable.")
    ] = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Choose RE-VAE's settings on the paper's grid, which is slow.")
    ] = False,
    sweep_over: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B",
            help="Sweep only these values of dimensions, batch_size, epochs or learning_rate. Repeatable.",
        ),
    ] = None,
    genome: options.Genome = None,
    chrom_sizes: options.ChromSizes = None,
    chain: options.Chain = None,
    catalogue: options.CatalogueFile = None,
    gaps: options.Gaps = None,
    exclusion: options.Exclusion = None,
    genes: options.Genes = None,
) -> None:
    """Build a bundle (models, label heads and atlas) from labelled peak files."""
    from peakmatch.models.bundle import Bundle

    try:
        from peakmatch.training import pipeline, settings
        from peakmatch.training import sweep as sweeping
    except ModuleNotFoundError as error:
        raise options.missing_training_extra(error) from error

    chosen = replace(settings.preset(preset), seed=seed, labels=tuple(label or ()))
    files = options.genome_files(genome, chrom_sizes, chain, catalogue, gaps, exclusion, genes)
    grid = sweeping.parse_grid(sweep_over) if sweep_over else sweeping.PAPER_GRID
    build = partial(sweeping.train_with_sweep, grid) if sweep or sweep_over else pipeline.train
    others = Bundle.load(beside) if beside else None
    bundle = build(
        sheet, out, chosen, files, ignore=ignore or (), beside=others, progress=options.progress_bars
    )
    kept = others.encoders if others else []
    new = (species for species in bundle.species.values() if species.encoder_version not in kept)
    for trials in filter(None, (species.training.get("sweep") for species in new)):
        best = ", ".join(f"{name} {value:g}" for name, value in trials[0].items())
        typer.echo(f"The best of {len(trials)} settings for RE-VAE: {best}. The manifest lists them all.")
    typer.echo(f"Bundle {bundle.version} is in {out}. Use it by setting PEAKMATCH_BUNDLE={out.resolve()}")
