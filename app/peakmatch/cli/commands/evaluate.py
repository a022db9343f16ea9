"""`peakmatch evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from peakmatch.cli import training_options as options

app = typer.Typer()


@app.command()
def evaluate(
    sheet: options.Sheet,
    out: Annotated[Path, typer.Option(help="The folder for report.html, report.json and predictions.tsv.")],
    label: Annotated[list[str] | None, typer.Option(help="A column to predict. Repeatable.")] = None,
    group: Annotated[
        str | None,
        typer.Option(help="Files that share a value here stay in one fold.", show_default="experiment"),
    ] = None,
    fold_column: Annotated[str | None, typer.Option(help="A column that gives each file's fold.")] = None,
    folds: Annotated[
        int, typer.Option(min=2, max=1000, help="How many folds to draw, if none are given.")
    ] = 5,
    task: Annotated[list[str] | None, typer.Option(help="Score only this task. Repeatable.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="Run only these parts: scores, search, robustness, open-set, nonsense, assembly, swaps, "
            "paper-re-vae, baselines, perturbation, maps."
        ),
    ] = None,
    paper_word2vec: Annotated[
        bool, typer.Option("--paper-word2vec", help="Also train word2vec as published, which is very slow.")
    ] = False,
    paper_shuffles: Annotated[
        int | None, typer.Option(min=1, help="Like --paper-word2vec, with this many shuffles instead of 20.")
    ] = None,
    preset: Annotated[str, typer.Option(help="The training preset, as for `train`.")] = "default",
    seed: options.Seed = 0,
    genome: options.Genome = None,
    chrom_sizes: options.ChromSizes = None,
    chain: options.Chain = None,
    catalogue: options.CatalogueFile = None,
    gaps: options.Gaps = None,
    exclusion: options.Exclusion = None,
    genes: options.Genes = None,
) -> None:
    """Cross-validate training on labelled peak files, beside the papers' methods."""
    try:
        from peakmatch.evaluation import plan, run
        from peakmatch.training import settings
    except ModuleNotFoundError as error:
        raise options.missing_training_extra(error) from error

    from peakmatch_client.report import printable

    paper = replace(settings.PAPER_WORD2VEC, shuffles=paper_shuffles or settings.PAPER_WORD2VEC.shuffles)
    result = run.evaluate(
        sheet,
        out,
        replace(settings.preset(preset), seed=seed, labels=tuple(label or ())),
        options.genome_files(genome, chrom_sizes, chain, catalogue, gaps, exclusion, genes),
        plan.SplitOptions(group, fold_column, folds, tuple(task or ())),
        only=only or (),
        paper_word2vec=paper if paper_word2vec or paper_shuffles else None,
        progress=options.progress_bars,
        warn=lambda text: typer.echo(f"Warning: {printable(text)}", err=True),
    )
    for row in (row for row in result["scores"] if row["method"] == "peakmatch"):
        typer.echo(
            f"{printable(row['task'])}: micro-F1 {row['micro_f1']:.3f} ({row['low']:.2f} to "
            f"{row['high']:.2f}) on {row['files']:,} files; {row['all_labels']:.3f} with every label a "
            "candidate"
        )
    typer.echo(f"The report is in {out / 'report.html'}")
