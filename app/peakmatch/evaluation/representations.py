"""The region-set2vec paper's three ways to turn a file into a vector, fitted on one fold's training files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from peakmatch.evaluation.fold import Fold
from peakmatch.evaluation.tfidf import tfidf_regions
from peakmatch.models.encoder import Model
from peakmatch.models.universe import Universe, count
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.region_set2vec import union_universe

UNION, EMBEDDING, MIDDLE_TFIDF = "union", "region-set2vec", "tf-idf 500 kb"
_TFIDF_BUDGETS = {"tf-idf 100 kb": 100_000, MIDDLE_TFIDF: 500_000, "tf-idf 1,000 kb": 1_000_000}

Vectors = dict[str, np.ndarray]
"""By representation, a row for each file: floats, or a profile's bits."""


@dataclass(frozen=True, eq=False)
class Representations:
    assembly: Assembly
    tiles: Universe
    universes: dict[str, Universe]
    model: Model

    def encode(self, files: Iterable[RegionSet]) -> Vectors:
        rows = []
        for regions in files:
            moved = move_to(self.assembly, regions, self.tiles)
            profiles = {name: universe.profile(moved) for name, universe in self.universes.items()}
            rows.append(profiles | {EMBEDDING: self.model.embed(regions)})
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}


@lru_cache(maxsize=1)
def represent(fold: Fold) -> tuple[Representations, Vectors]:
    """The fold's representations, and every file of the sheet in each."""
    assembly, (corpus, reference) = commonest_assembly(fold), on_one_assembly(fold)
    universes = {UNION: union_universe(corpus, reference, np.random.default_rng(fold.setup.settings.seed))}
    budgets = tfidf_regions([sample.regions() for sample in corpus.samples], list(_TFIDF_BUDGETS.values()))
    for name, chosen in zip(_TFIDF_BUDGETS, budgets, strict=True):
        universes[name] = Universe.of({assembly.name: (chosen.start, chosen.end)})
    fitted = Representations(assembly, reference.tiles, universes, fold.bundle.model(EMBEDDING))
    return fitted, fitted.encode(map(fold.regions, range(len(fold.corpus))))


def commonest_assembly(fold: Fold) -> Assembly:
    return Counter(fold.corpus.samples[row].assembly for row in fold.training).most_common(1)[0][0]


def on_one_assembly(fold: Fold) -> tuple[Corpus, ReferenceGenome]:
    """The training files on their commonest assembly, where the papers' methods live."""
    assembly, reference = commonest_assembly(fold), fold.setup.reference
    samples = [
        replace(sample, assembly=assembly, kept=move_to(assembly, sample.regions(), reference.tiles))
        for sample in fold.corpus.take(fold.training).samples
    ]
    return Corpus(samples), replace(reference, assemblies={assembly.name: assembly}, liftovers={})


def move_to(assembly: Assembly, regions: RegionSet, tiles: Universe) -> RegionSet:
    """Move each peak as far as its tile moves between the assemblies, so that no chain is needed.

    A peak between two tiles is kept if both move alike.
    """
    if regions.assembly.name == assembly.name:
        return regions
    start, end, step = _steps(tiles, regions.assembly.name, assembly.name)
    tile = (np.searchsorted(start, regions.middle, side="right") - 1).clip(0)
    steady = step[tile] == step[np.minimum(tile + 1, len(step) - 1)]
    kept = (regions.middle >= start[tile]) & ((regions.middle < end[tile]) | steady)
    return RegionSet.sorting(assembly, (regions.start + step[tile])[kept], (regions.end + step[tile])[kept])


@lru_cache(maxsize=1)
def _steps(tiles: Universe, source: str, target: str) -> tuple[NDArray[np.int64], ...]:
    start, end = tiles.intervals(source)
    placed = np.flatnonzero((tiles.widths[source] > 0) & (tiles.widths[target] > 0))
    order = placed[np.argsort(start[placed])]
    return start[order], end[order], (tiles.intervals(target)[0] - start)[order]


def gram(first: np.ndarray, second: np.ndarray) -> NDArray[np.float64]:
    """All dot products of two sets of vectors."""
    if first.dtype == np.uint64:
        return np.array([count(row & second) for row in first], dtype=np.float64)
    return first.astype(np.float64) @ second.T


def cosines(first: np.ndarray, second: np.ndarray) -> NDArray[np.float64]:
    """The cosine of each pair of rows; 0 for an empty vector."""

    def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return count(left & right) if left.dtype == np.uint64 else np.sum(left * right, axis=-1, dtype=float)

    return dots(first, second) / np.sqrt(dots(first, first) * dots(second, second)).clip(1e-30)
