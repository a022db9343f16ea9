"""Print the figures of docs/enrichment.md for the configured bundle, in about a minute.

    python scripts/measure_enrichment.py SHEET [LIST...]

SHEET lists the files of the human atlas. Each LIST holds variants on hg19.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from peakmatch.features.enrichment import backgrounds
from peakmatch.features.enrichment.service import enrich
from peakmatch.features.enrichment.statistics import Tests
from peakmatch.regions.overlap import RegionIndex
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch.service.queries import Queries, local_queries
from peakmatch.sheets.reading import read_sheet
from peakmatch_client.enrichment import SIGNIFICANT, EnrichOptions, EnrichResult

DRAWS, PAIRS = 100, 20
rng, queries = np.random.default_rng(0), Queries(local_queries().bundle)
human = queries.bundle.first
hg19 = human.assemblies["hg19"]
paths = {row.labels["sample"]: row.path for row in read_sheet(Path(sys.argv[1]))}
references = [found for found in human.atlas.references if found.genome == "hg19"]


def peaks_of(name: str) -> RegionSet:
    return clean(read_peaks(paths[name].read_bytes()), hg19)[0]


def drawn(regions: RegionSet, size: int, weights: np.ndarray | None = None) -> RegionSet:
    chances = None if weights is None else weights / weights.sum()
    return regions.take(np.sort(rng.choice(len(regions), min(size, len(regions)), replace=False, p=chances)))


def ask(listed: RegionSet, background: RegionSet | None = None, k: int = 1) -> EnrichResult:
    return enrich(
        queries, listed.to_bed(), background and background.to_bed(), EnrichOptions(genome="hg19", k=k)
    )


def false_discoveries(title: str, draw: Callable[[int], EnrichResult]) -> None:
    """Every discovery is false here, so the false discovery rate is the share of draws with any."""
    found = [draw(size) for size in np.geomspace(50, 10_000, DRAWS).astype(int)]
    terms = sum(any(term.q <= SIGNIFICANT for term in answer.terms) for answer in found)
    print(
        f"{title}: of {DRAWS} draws, {sum(a.significant > 0 for a in found)} find a reference, {terms} a term"
    )


def differential() -> tuple[set[str], RegionSet, RegionSet]:
    """Two biosamples' files of one target: a list of the peaks that only one has, and both files' peaks."""
    first, others = references[0], []
    while not others:
        first = references[rng.integers(len(references))]
        alike = (other for other in references if other.labels["target"] == first.labels["target"])
        others = [other for other in alike if other.labels.get("tissue") != first.labels.get("tissue")]
    names = first.name, others[rng.integers(len(others))].name
    own, other = map(peaks_of, names)
    alone = np.flatnonzero(~RegionIndex(own.start, own.end).covered(other))
    listed = drawn(own.take(alone), 2000)
    return set(names), RegionSet(hg19, listed.start, listed.end), drawn(other, 10_000)


def agreement() -> None:
    """The exact test counts each region that shares a base with a reference's peaks, as LOLA does."""
    pairs = [differential() for _ in range(PAIRS)]
    indexes = [RegionIndex(part.start, part.end) for _, *parts in pairs for part in parts]
    exact = np.array(
        [[i.covered(peaks).sum() for i in indexes] for peaks in (peaks_of(r.name) for r in references)]
    )
    figures = []
    for at, (names, listed, background) in enumerate(pairs):
        others = [row for row, reference in enumerate(references) if reference.name not in names]
        tests = Tests.of(
            [(*exact[row, 2 * at : 2 * at + 2], 1) for row in others], (len(listed), len(background))
        )
        place = {found.name: rank for rank, found in enumerate(ask(listed, background, 10_000).references)}
        ours = np.array([place[references[others[row]].name] for row in tests.order()]).argsort().argsort()
        figures.append((spearmanr(ours, np.arange(len(ours)))[0], (ours[:10] < 10).sum(), ours[0] < 10))
    rho, shared, first = np.array(figures).T
    print(
        f"Beside exact overlaps, {PAIRS} lists, {len(references):,} references: Spearman {np.median(rho):.2f}"
    )
    print(f"  (lowest {rho.min():.2f}); {np.median(shared):.0f} of the top 10 shared (medians); ", end="")
    print(f"the exact first is in the top 10 for {first.sum():.0f}")


start, end = human.universe.intervals("hg19")
order = np.argsort(start)[(end == start).sum() :]
tiles, strata = RegionSet(hg19, start[order], end[order]), backgrounds.coverage_strata(human)[order]
pool = peaks_of(next(found.name for found in references if found.labels["target"] == "open chromatin"))
pool = drawn(RegionSet(hg19, pool.start, pool.end), 30_000)
false_discoveries("The model's regions", lambda size: ask(drawn(tiles, size)))
false_discoveries("Mostly much-covered regions", lambda size: ask(drawn(tiles, size, np.exp(strata / 40))))
false_discoveries("A file's peaks as background", lambda size: ask(drawn(pool, size), pool))
false_discoveries(
    "Runs of five neighbouring regions",
    lambda size: ask(tiles.take(np.unique(rng.integers(len(tiles) - 5, size=(size // 5, 1)) + np.arange(5)))),
)
agreement()
for path in map(Path, sys.argv[2:]):
    best = enrich(queries, path.read_bytes(), None, EnrichOptions(genome="hg19", k=10))
    blood = sum(found.labels.get("tissue") == "blood" for found in best.references)
    print(f"{path.name}: {blood} of the top 10 are blood:", *(found.name for found in best.references))
    print(
        "  ",
        {key: [term.label for term in best.terms if term.key == key][:3] for key in ("tissue", "biosample")},
    )
