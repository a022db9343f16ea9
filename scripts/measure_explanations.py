"""The removal test of docs/explanations.md. Usage: python scripts/measure_explanations.py FILE...

The peaks on each answer's driving regions are deleted from the file, which is then read and scored afresh.
The control deletes the peaks on as many of the file's regions, drawn at random.
"""

import sys
from pathlib import Path

import numpy as np

from peakmatch.features.explanations.service import explain_file
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.placement import place
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch.service.queries import Queries, local_queries
from peakmatch_client.explanations import ExplainOptions

SHARE = 0.05
QUESTIONS = {
    **{label: {"label": label} for label in ("target", "biosample", "tissue")},
    **{model: {"neighbor": "1", "model": model} for model in ("region-set2vec", "re-vae")},
}


def scores(queries: Queries, peaks: RegionSet, question: dict[str, str]) -> list[float]:
    """With all peaks, without the driving ones, and without random ones."""
    bundle, assembly = queries.bundle.first, peaks.assembly
    options = ExplainOptions.of(**question, genome=assembly.name, top=20_000)
    found = explain_file(queries, peaks.to_bed(), options)
    what, size = found.explained, round(SHARE * found.covered)
    same = {"neighbor": what.id} if what.id else {"label": f"{what.key}={what.value}"}
    again = options.model_copy(update=same | {"top": 1})

    def without(start: np.ndarray, end: np.ndarray) -> float:
        hit = RegionIndex(peaks.start, peaks.end).covered(RegionSet.sorting(assembly, start, end))
        return explain_file(queries, peaks.take(~hit).to_bed(), again).outcome.score

    origin = assembly.offsets[assembly.find(region.chrom for region in found.regions[:size])]
    driving = origin + np.array([(region.start, region.end) for region in found.regions[:size]]).T
    universe = bundle.model(found.model).regions if what.id else bundle.universe
    drawn = np.random.default_rng(0).choice(np.flatnonzero(universe.covered(peaks)), size, replace=False)
    random = [edge[drawn] for edge in universe.intervals(assembly.name)]
    return [found.outcome.score, without(*driving), without(*random)]


def main(paths: list[str]) -> None:
    queries = local_queries()
    maps = queries.bundle.maps
    files = [place(read_peaks(Path(path).read_bytes()), maps).regions for path in paths]
    print("question\tscore\twithout driving\twithout random\tworst ratio of the losses")
    for name, question in QUESTIONS.items():
        found = np.array([scores(queries, peaks, question) for peaks in files])
        losses = found[:, :1] - found
        figures = [*np.median(found, axis=0), (losses[:, 2] / losses[:, 1]).max()]
        print(name, *(f"{figure:.3f}" for figure in figures), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1:])
