"""File to vector, warm, with validation and the assembly inferred (region-set2vec; RE-VAE)"""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from isal import igzip

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, times
from peakmatch.analysis.fingerprint import embed
from tests.servers import Server, serving

PEERS = {"gtars with numpy": peers.gtars_with_numpy} | (
    {"geniml": peers.geniml} if find_spec("geniml") else {}
)


def run(inputs: Inputs) -> None:
    @cache
    def peers_on(genome: str) -> dict[str, peers.Embedder]:
        folder = peers.export(inputs.bundle.bundle.on(genome), genome, inputs.scratch)
        return {name: peer(folder) for name, peer in PEERS.items()}

    beside = (f"Beside {name}" for name in PEERS)
    heading("File", "Peaks", "In process", *beside, "Cost beside inflating", "Over HTTP", "HTTP beside gtars")
    with serving(inputs.scratch / "home") as server:
        for path in inputs.sizes():
            _compare(inputs, path, server, peers_on)


def _compare(
    inputs: Inputs, path: Path, server: Server, peers_on: Callable[[str], dict[str, peers.Embedder]]
) -> None:
    bundle, models = inputs.bundle.bundle, list(inputs.bundle.models)
    report, _ = embed(bundle, path.read_bytes(), model=models[0])
    contenders = {
        **{model: lambda model=model: embed(bundle, path.read_bytes(), model=model) for model in models},
        **{name: partial(peer, path) for name, peer in peers_on(report.genome).items()},
        "inflate": lambda: igzip.decompress(path.read_bytes()),
        "http": lambda: server.http.post("/v1/embed", content=path.read_bytes()).raise_for_status(),
    }
    contenders["http"]()
    seconds = medians(contenders, rounds=3 if report.regions > 500_000 else 5)
    ours = [seconds[model] for model in models]
    row(
        path.name,
        f"{report.regions:,}",
        "; ".join(map(ms, ours)),
        *("; ".join(times(seconds[peer] / spent) for spent in ours) for peer in PEERS),
        "; ".join(times(spent / seconds["inflate"]) for spent in ours),
        ms(seconds["http"]),
        times(seconds["gtars with numpy"] / seconds["http"]),
    )
