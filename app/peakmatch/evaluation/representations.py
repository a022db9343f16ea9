"""The region-set2vec paper's three ways to turn a file into a vector, fitted on one fold's training files."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from peakmatch.evaluation.fold import Fold
from peakmatch.evaluation.tfidf import tfidf_regions
from peakmatch.models.universe import Universe, count
from peakmatch.progress import silently
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.region_set2vec import train_region_set2vec, union_universe

UNION, EMBEDDING, MIDDLE_TFIDF = "union", "region-set2vec", "tf-idf 500 kb"
_TFIDF_BUDGETS = {"tf-idf 100 kb": 100_000, MIDDLE_TFIDF: 500_000, "tf-idf 1,000 kb": 1_000_000}

Vectors = dict[str, np.ndarray]
"""By representation, a row for each file: floats, or a profile's bits."""


@dataclass(frozen=True, eq=False)
class Representations:
    """The baselines live on the training files' commonest assembly; the bundle's model takes any."""

    assembly: Assembly
    tiles: Universe
    on_assembly: dict[str, Callable[[RegionSet], np.ndarray]]
    embed: Callable[[RegionSet], np.ndarray]
    features: dict[str, int]

    def encode(self, files: Iterable[RegionSet]) -> Vectors:
        rows = []
        for regions in files:
            moved = move_to(self.assembly, regions, self.tiles)
            encoded = {name: encode(moved) for name, encode in self.on_assembly.items()}
            rows.append(encoded | {EMBEDDING: self.embed(regions)})
        return {name: np.array([row[name] for row in rows]) for name in self.features}


@lru_cache(maxsize=1)
def represent(fold: Fold) -> tuple[Representations, Vectors]:
    """The fold's representations, and every file of the sheet in each."""
    study, training = fold.study, fold.corpus.take(fold.training)
    assembly = Counter(one.assembly for one in training.samples).most_common(1)[0][0]
    tiles, seed = study.reference.tiles, study.settings.seed
    moved = [move_to(assembly, one.regions(), tiles) for one in training.samples]
    corpus = Corpus(
        [
            replace(one, assembly=assembly, kept=kept)
            for one, kept in zip(training.samples, moved, strict=True)
        ]
    )
    reference = replace(study.reference, assemblies={assembly.name: assembly}, liftovers={})
    universes = {UNION: union_universe(corpus, reference, np.random.default_rng(seed))}
    for name, chosen in zip(_TFIDF_BUDGETS, tfidf_regions(moved, list(_TFIDF_BUDGETS.values())), strict=True):
        universes[name] = Universe.of({assembly.name: (chosen.start, chosen.end)})
    encoders: dict[str, Callable[[RegionSet], np.ndarray]] = {
        name: universe.profile for name, universe in universes.items()
    }
    features = {name: len(universe) for name, universe in universes.items()}
    if settings := study.paper_word2vec:
        paper = train_region_set2vec(corpus, reference, tiles, settings, seed=seed, progress=silently)
        name = f"{EMBEDDING} (paper preset, {settings.shuffles} shuffles)"
        encoders[name], features[name] = paper.embed, paper.dimensions
    model = fold.bundle.model(EMBEDDING)
    fitted = Representations(assembly, tiles, encoders, model.embed, features | {EMBEDDING: model.dimensions})
    return fitted, fitted.encode(map(fold.regions, range(len(fold.corpus))))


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

    def dots(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return count(one & other) if one.dtype == np.uint64 else (one.astype(np.float64) * other).sum(axis=-1)

    return dots(first, second) / np.sqrt(dots(first, first) * dots(second, second)).clip(1e-30)
