"""One search, from the file to predictions and neighbours"""

import os
from functools import partial
from pathlib import Path

import peakmatch
from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row
from peakmatch_client import Client
from tests.servers import Server, serving


def run(inputs: Inputs) -> None:
    os.environ["PEAKMATCH_HOME"] = str(inputs.scratch / "no-store")
    igd = peers.igd([reference.path for reference in inputs.rows])
    print(f"IGD holds {len(inputs.rows):,} files, and the atlas {len(inputs.bundle.atlas.references):,}.\n")
    heading("File", "In process", "`POST /v1/search`", "SDK", "IGD", "Share of IGD's time: in process; HTTP")
    with serving(inputs.scratch / "home") as server, Client(server.url) as client:
        for path in [inputs.resized(1000), *inputs.files]:
            ways = {
                "process": peakmatch.search,
                "http": partial(_post, server),
                "sdk": client.search,
                "igd": igd,
            }
            runs = {name: partial(search, path) for name, search in ways.items()}
            seconds = medians(runs, rounds=3, warm_up=True)
            shares = "; ".join(f"{seconds[way] / seconds['igd']:.2f}" for way in ("process", "http"))
            row(path.name, *map(ms, seconds.values()), shares)


def _post(server: Server, path: Path) -> None:
    server.http.post("/v1/search", content=path.read_bytes()).raise_for_status()
