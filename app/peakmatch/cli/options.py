"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

QUESTION_PANEL = "Asking about peak files"
WHY_PANEL = "Why, and what the model learned"
STORE_PANEL = "Your own collections"

Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="Peak files, or folders of them; - is standard input."),
]
Genome = Annotated[str | None, typer.Option(metavar="G", help="The assembly. Left out, it is inferred.")]
Strict = Annotated[bool, typer.Option("--strict", help="Refuse a file that has bad rows.")]
Model = Annotated[
    Literal["region-set2vec", "re-vae"] | None, typer.Option(help="By default, region-set2vec.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Keep sets with this label; != leaves them out. Repeatable."),
]
Collections = Annotated[
    list[str] | None,
    typer.Option("--collection", metavar="C", help="Only this one; the atlas is `reference`. Repeatable."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, as the HTTP API gives it.")]
Tsv = Annotated[bool, typer.Option("--tsv", help="Print a table with one row for each file.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Ask this server. Its key is read from PEAKMATCH_API_KEY."),
]
Threads = Annotated[
    int | None, typer.Option(min=1, max=256, metavar="N", help="Files at once; by default one per core.")
]
Page = Annotated[Path | None, typer.Option("--report", metavar="HTML", help="Write a page with pictures.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the outputs of an earlier run.")]


def one_format(json: bool, tsv: bool) -> None:
    if json and tsv:
        raise typer.BadParameter("Give --json or --tsv, not both.")
