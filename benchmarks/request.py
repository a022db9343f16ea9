"""One search, from the file to predictions and neighbours"""

import os
from functools import partial
from pathlib import Path

import peakmatch
from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, times
from peakmatch_client import Client
from tests.servers import Server, serving


def run(inputs: Inputs) -> None:
    os.environ["PEAKMATCH_HOME"] = str(inputs.scratch / "no-store")
    igd = peers.igd([one.path for one in inputs.rows])
    heading("File", "In process", "`POST /v1/search`", "SDK", "IGD", "HTTP beside IGD")
    with serving(inputs.scratch / "home") as server, Client(server.url) as client:
        for path in inputs.sizes():
            ways = {
                "process": peakmatch.search,
                "http": partial(_post, server),
                "sdk": client.search,
                "igd": igd,
            }
            seconds = medians({name: partial(search, path) for name, search in ways.items()}, warm_up=True)
            row(path.name, *map(ms, seconds.values()), times(seconds["igd"] / seconds["http"]))


def _post(server: Server, path: Path) -> None:
    server.http.post("/v1/search", content=path.read_bytes()).raise_for_status()
