"""File to vector, warm, with validation and the assembly inferred (region-set2vec; RE-VAE)"""

from pathlib import Path

from isal import igzip

from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, times
from peakmatch.analysis.fingerprint import embed


def run(inputs: Inputs) -> None:
    heading("File", "Peaks", "peakmatch", "Beside gtars with numpy", "Beside geniml", "Cost beside inflating")
    for path in [*inputs.sizes(), *map(inputs.plain, inputs.files)]:
        _compare(inputs, path)


def _compare(inputs: Inputs, path: Path) -> None:
    bundle, gzipped = inputs.bundle, path.suffix == ".gz"
    report, _ = embed(bundle, path.read_bytes(), model="re-vae")
    folder = peers.export(bundle, report.genome, inputs.scratch)
    gtars, geniml = peers.gtars_with_numpy(folder), peers.geniml(folder)
    contenders = {
        "region-set2vec": lambda: embed(bundle, path.read_bytes(), model="region-set2vec"),
        "re-vae": lambda: embed(bundle, path.read_bytes(), model="re-vae"),
        "gtars": lambda: gtars(path),
        "geniml": lambda: geniml(path),
    }
    if gzipped:
        contenders["inflate"] = lambda: igzip.decompress(path.read_bytes())
    seconds = medians(contenders, rounds=3 if report.regions > 1e6 else 5)
    ours = [seconds[model] for model in bundle.models]
    row(
        path.name,
        f"{report.regions:,}",
        "; ".join(map(ms, ours)),
        *("; ".join(times(seconds[peer] / one) for one in ours) for peer in ("gtars", "geniml")),
        "; ".join(times(one / seconds["inflate"]) for one in ours) if gzipped else "",
    )
