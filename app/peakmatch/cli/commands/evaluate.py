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
    only_fold: Annotated[list[str] | None, typer.Option(help="Run only this fold. Repeatable.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            help="The parts to run beside scores: search, robustness, open-set, nonsense, assembly, swaps, "
            "inputs, ablation, paper-re-vae, baselines, perturbation, maps, or all.",
            show_default="search,nonsense,assembly",
        ),
    ] = None,
    beside: Annotated[
        Path | None,
        typer.Option("--with", metavar="BUNDLE", help="Train beside this bundle's other species."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Use what earlier runs finished in --out.")
    ] = False,
    keep_bundles: Annotated[bool, typer.Option("--keep-bundles", help="Keep each fold's bundle.")] = False,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Use kept bundles' encoders, but fit and score the heads again.")
    ] = False,
    paper_word2vec: Annotated[
        bool, typer.Option("--paper-word2vec", help="Also train word2vec as published, on one fold: slow.")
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
        from peakmatch.evaluation import page, plan, run
        from peakmatch.training import settings
    except ModuleNotFoundError as error:
        raise options.missing_training_extra(error) from error

    from peakmatch.models.bundle import Bundle
    from peakmatch_client.report import printable

    paper = replace(settings.PAPER_WORD2VEC, shuffles=paper_shuffles or settings.PAPER_WORD2VEC.shuffles)
    result = run.evaluate(
        sheet,
        out,
        replace(settings.preset(preset), seed=seed, labels=tuple(label or ())),
        options.genome_files(genome, chrom_sizes, chain, catalogue, gaps, exclusion, genes),
        plan.SplitOptions(group, fold_column, folds, tuple(task or ()), tuple(only_fold or ())),
        run.RunOptions(
            only=only or (),
            paper_word2vec=paper if paper_word2vec or paper_shuffles else None,
            beside=Bundle.load(beside) if beside else None,
            resume=resume,
            keep_bundles=keep_bundles,
            rescore=rescore,
        ),
        progress=options.progress_bars,
        warn=lambda text: typer.echo(f"Warning: {printable(text)}", err=True),
    )
    for name, figure, remark in page.headlines(result):
        typer.echo(f"{printable(name)} {figure:.3f} {remark}")
    typer.echo(f"The report is in {out / 'report.html'}")
