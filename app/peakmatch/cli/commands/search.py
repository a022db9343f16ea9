"""`peakmatch search`, `predict` and `embed`."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from peakmatch.cli import options

if TYPE_CHECKING:
    from peakmatch.cli.batch import Source

app = typer.Typer()

Method = Annotated[
    Literal["head", "pcc"] | None,
    typer.Option(help="Trained classifiers (the default), or the best reference's Pearson correlation."),
]
Target = Annotated[
    str | None, typer.Option(metavar="MARK", help="The known mark or factor, to rank tissues within.")
]
LabelsFrom = Annotated[
    str | None, typer.Option(metavar="C", help="Predict this collection's labels; see `peakmatch fit`.")
]


@app.command(rich_help_panel=options.QUESTION_PANEL)
def search(
    files: options.Files,
    k: Annotated[int, typer.Option("-k", min=1, max=1000, metavar="N", help="How many neighbours.")] = 10,
    where: options.Where = None,
    by: Annotated[
        Literal["experiment", "origin"],
        typer.Option(help="Look for the same kind of experiment, or for the same cell type."),
    ] = "experiment",
    species: Annotated[
        str | None, typer.Option(metavar="S", help="With `human`, a mouse file's nearest human experiments.")
    ] = None,
    collection: options.Collections = None,
    model: options.Model = None,
    method: Method = None,
    target: Target = None,
    labels_from: LabelsFrom = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Say what each file is, and which experiments it resembles."""
    _ask("search", **locals())


@app.command(rich_help_panel=options.QUESTION_PANEL)
def predict(
    files: options.Files,
    method: Method = None,
    target: Target = None,
    labels_from: LabelsFrom = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Say what each file is: its mark or factor, biosample and tissue."""
    _ask("predict", **locals())


@app.command(rich_help_panel=options.QUESTION_PANEL)
def embed(
    files: options.Files,
    model: options.Model = None,
    genome: options.Genome = None,
    strict: options.Strict = False,
    json: options.Json = False,
    tsv: options.Tsv = False,
    server: options.Server = None,
    threads: options.Threads = None,
) -> None:
    """Turn each file into a vector, which --json prints whole."""
    _ask("embed", **locals())


def _ask(
    call: str, files: list[str], json: bool, tsv: bool, server: str | None, threads: int | None, **chosen: Any
) -> None:
    from peakmatch.cli import batch

    options.one_format(json, tsv)
    sources = batch.sources(batch.expanded(files))
    answers = _answers(call, sources, chosen, server, threads)
    if tsv:
        batch.print_table(answers)
    else:
        batch.print_each(answers, json)


def _answers(
    call: str, files: Sequence[Source], chosen: dict[str, Any], server: str | None, threads: int | None
) -> Generator[Any]:
    from peakmatch.cli import backends, batch, processes

    if server is None and (count := processes.worth_starting(call, files, threads)) > 1:
        yield from processes.asked(call, files, chosen, count)
    else:
        with backends.connect(server) as client:
            yield from batch.asked(getattr(client, call), files, chosen, threads)
