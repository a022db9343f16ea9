"""`peakmatch serve` and `peakmatch worker`."""

import os
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command(rich_help_panel="Running a service")
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs API keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve the HTTP API and the web page."""
    _one_thread_each()
    from peakmatch.api import server

    server.serve(host, port)


@app.command(rich_help_panel="Running a service")
def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, help="Analyses at once; by default one per core. Uploads get one slot more."),
    ] = None,
    heartbeat: Annotated[
        Path | None, typer.Option(help="A file to touch every second while healthy.")
    ] = None,
) -> None:
    """Run a cluster's jobs, with Celery on PEAKMATCH_BROKER_URL."""
    _one_thread_each()
    from peakmatch.errors import InputError
    from peakmatch.settings import Settings

    if Settings.load().broker_url is None:
        message = "Set PEAKMATCH_BROKER_URL, as for the servers. Without it they run their jobs themselves."
        raise InputError("bad_setting", message)
    from peakmatch_workers.worker import run_worker

    run_worker(concurrency, heartbeat)


def _one_thread_each() -> None:
    """Requests and jobs already run side by side. This works only before numpy is imported."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
