"""`peakmatch sheet`."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from peakmatch.cli import options
from peakmatch.cli.saving import saving
from peakmatch.errors import InputError

if TYPE_CHECKING:
    from peakmatch.sheets.projects.entries import Entry

app = typer.Typer()
sheet = typer.Typer(no_args_is_help=True, help="Make a sample sheet of URLs from a public project's table.")
app.add_typer(sheet, name="sheet")

Table = Annotated[str | None, typer.Argument(help="A path or a URL. By default, the project's own copy.")]
Out = Annotated[Path | None, typer.Option(help="The new sheet. By default, standard output.")]
Everything = Annotated[bool, typer.Option("--all", help="Go beyond the paper's selection, as --where does.")]
Limit = Annotated[int | None, typer.Option(min=1, metavar="N", help="Keep a fixed random sample of N.")]
Fetch = Annotated[
    bool, typer.Option("--fetch", help="Download the files now, and leave out missing or unreadable ones.")
]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="A mirror of the project's data folder.")]
Genome = Annotated[str, typer.Option(metavar="G", help="Take the files on this assembly.")]


@sheet.command()
def roadmap(
    table: Table = None,
    out: Out = None,
    where: options.Where = None,
    everything: Everything = False,
    limit: Limit = None,
    fetch: Fetch = False,
    core_marks: Annotated[
        bool, typer.Option("--core-marks", help="Only the five marks that all have; needs no file listing.")
    ] = False,
    base_url: BaseUrl = None,
) -> None:
    """From EID_metadata.tab. By default RE-VAE's reference: the marks that ten or more epigenomes have."""
    from peakmatch.sheets.projects import roadmap as project
    from peakmatch.sheets.projects.entries import table_path

    def entries() -> list[Entry]:
        base = (base_url or project.BASE_URL).rstrip("/")
        found = project.entries(table_path(table or f"{base}/{project.TABLE}"), base, core_marks=core_marks)
        return found if everything or where or core_marks else project.as_in_the_paper(found)

    _write(entries, out, where, limit, fetch)


@sheet.command()
def encode(
    table: Annotated[str, typer.Argument(help="The path or URL of a portal search's metadata.tsv.")],
    out: Out = None,
    genome: Genome = "hg38",
    where: options.Where = None,
    limit: Limit = None,
    fetch: Fetch = False,
) -> None:
    """From metadata.tsv: the best released peak file of each experiment."""
    from peakmatch.regions.assembly import genome_name
    from peakmatch.sheets.projects.encode import entries
    from peakmatch.sheets.projects.entries import table_path

    _write(lambda: entries(table_path(table), genome_name(genome)), out, where, limit, fetch)


@sheet.command()
def chip_atlas(
    table: Table = None,
    out: Out = None,
    genome: Genome = "hg38",
    where: options.Where = None,
    everything: Everything = False,
    limit: Limit = None,
    fetch: Fetch = False,
    threshold: Annotated[Literal["05", "10", "20"], typer.Option(help="Peaks with q below 1e-N.")] = "05",
    min_peaks: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out smaller experiments.")] = 500,
    base_url: BaseUrl = None,
) -> None:
    """From experimentList.tab. By default the marks, cell lines and tissues of region-set2vec's paper."""
    from peakmatch.regions.assembly import genome_name
    from peakmatch.sheets.projects import chip_atlas as project
    from peakmatch.sheets.projects.entries import table_path

    def entries() -> list[Entry]:
        base = (base_url or project.BASE_URL).rstrip("/")
        path, paper = table_path(table or f"{base}/{project.TABLE}"), not (everything or where)
        return project.entries(
            path, base, genome=genome_name(genome), threshold=threshold, min_peaks=min_peaks, paper=paper
        )

    _write(entries, out, where, limit, fetch)


def _write(
    entries: Callable[[], list[Entry]],
    out: Path | None,
    where: list[str] | None,
    limit: int | None,
    fetch: bool,
) -> None:
    from peakmatch.cli.terminal import print_note
    from peakmatch.sheets.projects.entries import choose, fetch_entries, sheet_text
    from peakmatch_client.files import replacing
    from peakmatch_client.wording import counted

    with saving(out) if out else nullcontext():
        chosen = choose(entries(), where or (), limit)
        faults = fetch_entries(chosen) if fetch else {}
        for entry, fault in faults.items():
            print_note(f"Left out {entry.accession}: {fault}")
        if not (kept := [entry for entry in chosen if entry not in faults]):
            raise InputError("empty_table", "No file of the table is left. Check the assembly and filters.")
        with replacing(out) if out else nullcontext(sys.stdout.buffer) as file:
            file.write(sheet_text(kept).encode())
    targets, biosamples = {entry.target for entry in kept} - {""}, {entry.biosample for entry in kept} - {""}
    print_note(
        f"Listed {counted(len(kept), 'file')}: "
        f"{counted(len(targets), 'target')} in {counted(len(biosamples), 'biosample')}."
    )
