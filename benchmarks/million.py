"""A million stored sets, in SQLite. Their vectors are made up: noisy mixtures of the atlas's"""

import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, seconds_of, times
from peakmatch.labels import LabelFilter, passes
from peakmatch.service import bundles, collections
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.settings import Settings
from peakmatch.store.index import IndexKey
from peakmatch_client import Client
from tests.servers import Server, environment
from tests.service.filling import BY, MODEL, fill, made_up_points

SETS, BATCH, QUERIES, CLIENTS = 1_000_000, 20_000, 100, 32
FILTERS = ("", "biosample!=K562", "biosample=K562", "target=CTCF", "batch=7")


def run(inputs: Inputs) -> None:
    rng, home = np.random.default_rng(0), inputs.scratch / "home"
    points, like = made_up_points(inputs.bundle, SETS, rng)
    kinds = [
        {key: one.labels[key] for key in ("target", "biosample") if key in one.labels}
        for one in inputs.bundle.atlas.references
    ]
    labels = [kinds[kind] | {"batch": str(number % 2000)} for number, kind in enumerate(like)]
    with Service(Settings(home=home)) as service:
        bundles.offer_configured_bundle(service)
        for at in range(0, SETS, BATCH):
            fill(service, "million", points[at : at + BATCH], labels[at : at + BATCH])
        searches(service, points, labels, made_up_points(inputs.bundle, QUERIES, rng)[0])
    serving(inputs, home)


def searches(
    service: Service, points: NDArray[np.float32], labels: list[dict[str, str]], queries: NDArray[np.float32]
) -> None:
    flat = faiss.IndexFlatIP(points.shape[1])
    flat.add(points)
    with service.database.read() as session:
        collection = collections.find(session, LOCAL, "million")
        key = IndexKey(collection.id, service.bundle().first.encoder_version, MODEL, BY)
        index = partial(service.indexes.current, session, key, points.shape[1], collection.revision)
        loading, building = seconds_of(index), seconds_of(lambda: service.indexes.maintain(session))
        print(f"Loading from SQL: {loading:.0f} s. Partitioning and saving: {building:.0f} s.\n")
        heading("Filter", "Sets that pass", "Index search", "Beside exact FAISS flat", "Recall at 10")
        for text in FILTERS:
            filters = [LabelFilter.parse(text)] if text else []
            failing = np.array([not passes(one, filters) for one in labels])

            def ours(query: NDArray[np.float32], filters: list[LabelFilter] = filters) -> set[int]:
                allowed = service.masks.passing(session, filters) if filters else None
                return {pk - 1 for _, pk in index().search(query, 10, allowed)}

            truth = [np.argpartition(2 * failing - points @ query, 10)[:10] for query in queries]
            recall = np.mean(
                [len(ours(query) & set(best)) for query, best in zip(queries, truth, strict=True)]
            )
            ways = {"ours": ours, "flat": lambda query: flat.search(query[None], 10)}
            seconds = medians({name: _each(way, queries) for name, way in ways.items()}, rounds=2)
            ratio, passing = times(seconds["flat"] / seconds["ours"]), f"{(~failing).sum():,}"
            row(text or "None", passing, ms(seconds["ours"] / QUERIES), ratio, f"{recall / 10:.3f}")


def _each(
    search: Callable[[NDArray[np.float32]], object], queries: NDArray[np.float32]
) -> Callable[[], object]:
    return lambda: [search(query) for query in queries]


def serving(inputs: Inputs, home: Path) -> None:
    small, usual, large = inputs.resized(1000), inputs.files[0], inputs.resized(2_000_000)
    server = Server(environment(home, rate_limit="1000000/minute"))
    began = time.perf_counter()
    with server, Client(server.url) as client:
        client.search(small)
        print(f"\nFrom starting the server to its first search: {time.perf_counter() - began:.1f} s.\n")
        calls = {
            "Search, 1,000 peaks": lambda: client.search(small),
            f"Search, {usual.name}": lambda: client.search(usual),
            "Search, 1,000 peaks, `biosample!=K562`": lambda: client.search(small, where="biosample!=K562"),
            "A page of sets": lambda: client.list_region_sets().total,
            "A page of sets, `batch=7`": lambda: client.list_region_sets(where="batch=7").total,
            "A page of sets, text search": lambda: client.list_region_sets(q="987654").total,
            "A page of jobs": lambda: client.list_jobs().total,
            "Collections": lambda: list(client.list_collections()),
            "Metrics": client.metrics,
        }
        heading("Through the SDK", "Median")
        for name, spent in medians(calls, rounds=3).items():
            row(name, ms(spent))
        row("Export as Parquet", ms(seconds_of(lambda: client.export_vectors("million", home / "out"))))
        crowd(client, small, large)


def crowd(client: Client, small: Path, large: Path) -> None:
    done, lookups, uploads = threading.Event(), [], []

    def upload() -> None:
        while not done.is_set():
            uploads.append(client.upload(large, name=str(len(uploads)), collection="large"))

    def look() -> None:
        while not done.wait(0.05):
            lookups.append(seconds_of(lambda: client.get_region_set(first.id)))

    first = next(iter(client.list_region_sets(where="batch=7")))
    print()
    heading(f"{CLIENTS} clients searching", "Searches a second", "Median search", "Median, slowest lookup")
    for name, beside in (("Alone", [look]), ("Beside uploads of 2 million peaks", [look, upload])):
        done.clear(), lookups.clear()
        with ThreadPoolExecutor(CLIENTS) as clients, ThreadPoolExecutor() as others:
            running, waits = [others.submit(one) for one in beside], []
            work = clients.map(lambda _: seconds_of(lambda: client.search(small)), range(20 * CLIENTS))
            spent = seconds_of(partial(waits.extend, work))
            done.set()
            for one in running:
                one.result()
        lookup = f"{ms(statistics.median(lookups))}, {ms(max(lookups))}"
        row(name, f"{len(waits) / spent:.0f}", ms(statistics.median(waits)), lookup)
