"""`peakmatch list`, `collections`, `jobs`, `fit`, `export` and `delete`: looking after what was added."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from peakmatch.cli import options
from peakmatch.errors import InputError

app = typer.Typer()

Collection = Annotated[str, typer.Argument(metavar="COLLECTION", help="Its name or id.")]


@app.command("list", rich_help_panel=options.STORE_PANEL)
def list_sets(
    words: Annotated[
        list[str] | None, typer.Argument(help="Words that the name or labels must hold.")
    ] = None,
    collection: options.Collections = None,
    where: options.Where = None,
    status: Annotated[Literal["pending", "ready", "failed"] | None, typer.Option()] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List the stored files, with their ids and labels."""
    from peakmatch.cli import backends, listings

    with backends.connect_to_store(server, *collection or []) as store:
        found = store.list_region_sets(
            q=" ".join(words or []) or None, collection=collection, where=where, status=status, limit=1000
        )
        listings.print_sets(found, json)


@app.command(rich_help_panel=options.STORE_PANEL)
def collections(json: options.Json = False, server: options.Server = None) -> None:
    """List the collections, and how many files each holds."""
    from peakmatch.cli import backends, listings

    with backends.connect_to_store(server) as store:
        listings.print_collections(store.list_collections(), json)


@app.command(rich_help_panel=options.STORE_PANEL)
def jobs(
    status: Annotated[Literal["queued", "running", "succeeded", "failed"] | None, typer.Option()] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """List the jobs: uploads, fits, audits and single-cell analyses."""
    from peakmatch.cli import backends, listings

    with backends.connect_to_store(server) as store:
        listings.print_jobs(store.list_jobs(status=status, limit=1000), json)


@app.command(rich_help_panel=options.STORE_PANEL)
def fit(collection: Collection, json: options.Json = False, server: options.Server = None) -> None:
    """Learn a collection's own labels, for `predict --labels-from`."""
    from peakmatch.cli import backends, listings, terminal
    from peakmatch_client.records import FittedLabel

    with backends.connect_to_store(server) as store:
        job = store.fit_head(collection)
    listings.print_fitted(collection, [FittedLabel(**label) for label in (job.result or {})["labels"]], json)
    terminal.print_note(f"Learned the labels of {collection}. Predict them with --labels-from.")


@app.command(rich_help_panel=options.STORE_PANEL)
def export(
    collection: Collection,
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH", help="A new folder for the files and a sheet; or X.parquet for vectors."
        ),
    ],
    model: options.Model = None,
    species: Annotated[str | None, typer.Option(help="Whose vectors, in a collection of several.")] = None,
    server: options.Server = None,
) -> None:
    """Save a collection's original files and labels, or its vectors."""
    from peakmatch.cli import backends, exporting, saving, terminal

    vectors = out.suffix.lower() == ".parquet"
    if (model or species) and not vectors:
        raise InputError("bad_option", "--model and --species choose vectors, so --out must end in .parquet.")
    with saving.saving(out), backends.connect_to_store(server, collection) as store:
        if vectors:
            store.export_vectors(collection, out, model=model, species=species)
        else:
            exporting.export_files(store, collection, out)
    terminal.print_note(f"Wrote {out}.")


@app.command(rich_help_panel=options.STORE_PANEL)
def delete(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `list` shows them.")] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="C", help="Delete this whole collection instead.")
    ] = None,
    job: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Delete this analysis and its results instead.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before deleting a collection.")] = False,
    server: options.Server = None,
) -> None:
    """Delete stored files, a collection or a job for good. The files that you added from are not touched."""
    from peakmatch.cli import backends, terminal
    from peakmatch_client.wording import counted

    if [bool(ids), collection is not None, bool(job)].count(True) != 1:
        raise InputError("bad_option", "Give either the ids of region sets, --collection or --job.")
    with backends.connect_to_store(server) as store:
        # All are looked up first, so that one mistyped id deletes nothing.
        for found in [store.get_region_set(set_id) for set_id in dict.fromkeys(ids or [])]:
            store.delete_region_set(found.id)
            terminal.print_note(f"Deleted {found.name} from {found.collection}.")
        for asked in [store.get_job(job_id) for job_id in dict.fromkeys(job or [])]:
            store.delete_job(asked.id)
            terminal.print_note(f"Deleted the {asked.kind} job {asked.id}.")
        if collection is not None:
            whole = store.get_collection(collection)
            what = f"the collection {whole.name!r} and its {counted(whole.region_sets, 'file')}"
            if whole.writable and not yes:
                typer.confirm(f"Delete {what}?", abort=True, err=True)
            store.delete_collection(whole.id)
            terminal.print_note(f"Deleted {what}.")
