"""Time gzipped file to vector, warm, beside gtars with numpy, geniml, and merely inflating the file.

Usage: python benchmarks/file_to_vector.py FILE.gz...      (docs/speed.md says how to install the peers)

peakmatch's time includes reading the file from disk, validating it and inferring its assembly.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import peers
from isal import igzip

from peakmatch.analysis.fingerprint import embed
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle

ROUNDS = 5
SECONDS_PER_TURN = 0.3


def medians(contenders: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The contenders take turns, so that a busy machine slows them all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            until = time.perf_counter() + SECONDS_PER_TURN
            while (began := time.perf_counter()) < until:
                run()
                times[name].append(time.perf_counter() - began)
    return {name: statistics.median(values) for name, values in times.items()}


def compare(bundle: Bundle, path: Path, scratch: Path) -> None:
    report, _ = embed(bundle, path.read_bytes(), model="region-set2vec")
    embed(bundle, path.read_bytes(), model="re-vae")
    universe = scratch / "universe.bed"
    vectors = peers.write_universe(bundle, report.genome, universe)
    gtars, geniml = peers.gtars_with_numpy(universe, vectors), peers.geniml(universe, vectors)
    seconds = medians(
        {
            "region-set2vec": lambda: embed(bundle, path.read_bytes(), model="region-set2vec"),
            "re-vae": lambda: embed(bundle, path.read_bytes(), model="re-vae"),
            "inflate": lambda: igzip.decompress(path.read_bytes()),
            "gtars": lambda: gtars(path),
            "geniml": lambda: geniml(path),
        }
    )
    print(f"{path.name}: {report.regions:,} peaks")
    print("  " + ", ".join(f"{name} {1000 * value:.1f} ms" for name, value in seconds.items()))
    for model in bundle.models:
        ours = seconds[model]
        print(
            f"  {model}: {seconds['gtars'] / ours:.1f}x as fast as gtars, {seconds['geniml'] / ours:.0f}x as "
            f"fast as geniml, {ours / seconds['inflate']:.1f}x the cost of inflating"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    shipped = Bundle.load(SHIPPED_BUNDLE)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:]:
            compare(shipped, Path(name), Path(folder))
