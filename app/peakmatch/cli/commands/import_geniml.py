"""`peakmatch import-geniml`."""

from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import training_options as options

app = typer.Typer()


@app.command()
def import_geniml(
    model: Annotated[str, typer.Argument(help="A folder, or a name on Hugging Face.")],
    out: Annotated[Path, typer.Option(help="The folder to write the bundle to.")],
    sheet: Annotated[
        Path | None, typer.Option(help="Labelled references to search, on the model's assembly.")
    ] = None,
    universe: Annotated[Path | None, typer.Option(help="The tokenizer's BED, if the model has none.")] = None,
    genome: Annotated[
        str | None, typer.Option(metavar="G", help="The model's assembly. hg19 and hg38 can be inferred.")
    ] = None,
    chrom_sizes: options.ChromSizes = None,
    seed: options.Seed = 0,
) -> None:
    """Build a bundle around a geniml Region2Vec model. Its vectors equal geniml's."""
    try:
        from peakmatch.training import geniml_import, genome_files, settings

        bundle = geniml_import.import_geniml(
            model,
            out,
            genome_files.GenomeFiles(genome, chrom_sizes),
            settings.TrainingSettings(seed=seed),
            universe=universe,
            sheet=sheet,
            progress=options.progress_bars,
        )
    except ModuleNotFoundError as error:
        raise options.missing_training_extra(error) from error
    if sheet is None:
        typer.echo("With no --sheet, it has no atlas: it embeds, and searches the files that you add.")
    typer.echo(
        f"Bundle {bundle.version} serves {', '.join(bundle.assemblies)}. "
        f"Use it by setting PEAKMATCH_BUNDLE={out.resolve()}"
    )
