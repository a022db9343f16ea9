"""Training region vectors: an SVD start, word2vec, then fine-tuning on altered copies and on labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.universe import Profile, Universe
from peakmatch.models.weights import RegionWeights
from peakmatch.progress import Progress
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.examples import FORMS, choose_examples, forms, label_codes, label_columns
from peakmatch.training.intervals import union
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.region_fitting import Mix, ProfileFeatures
from peakmatch.training.settings import Word2VecSettings
from peakmatch.training.whitening import whitening
from peakmatch.training.word2vec import fit_word2vec

_BROAD: Mix = {1: 0.4, 8: 0.1, 64: 0.2, 256: 0.3}
_FINE: Mix = {1: 0.6, 8: 0.2, 64: 0.1, 256: 0.1}
_START_DEVIATION = 0.1
_STEPS = 1.2

Vectors = NDArray[np.float32]


def train_region_set2vec(
    corpus: Corpus,
    reference: ReferenceGenome,
    tiles: Universe,
    settings: Word2VecSettings,
    *,
    seed: int,
    progress: Progress,
) -> RegionSet2Vec:
    rng = np.random.default_rng(seed)
    universe = tiles if settings.universe == "tiles" else union_universe(corpus, reference, rng)
    examples = _Examples(corpus.take(choose_examples(corpus.labels, rng)), universe, settings, progress)
    vectors = examples.start() if settings.start_from_svd else None
    if settings.shuffles or vectors is None:
        vectors = _word2vec(corpus, universe, vectors, settings, seed, progress)
    if not settings.fine_tuned:
        return RegionSet2Vec(universe, RegionWeights.quantise(vectors, steps_per_deviation=_STEPS))
    steady, target, origin = examples.fine_tuned(vectors)
    weights = RegionWeights.quantise(np.hstack([steady, target, origin]), steps_per_deviation=1.1)
    return RegionSet2Vec(universe, weights, target.shape[1], origin.shape[1])


def union_universe(corpus: Corpus, reference: ReferenceGenome, rng: np.random.Generator) -> Universe:
    """The paper's universe: the peaks of 100 random files, merged where closer than 1,000 bp."""
    rows = rng.permutation(len(corpus))[:100]
    files = [reference.on_primary(corpus.samples[row].regions()) for row in rows]
    return reference.universe_of(union(files, distance=999))


def _word2vec(
    corpus: Corpus,
    universe: Universe,
    start: Vectors | None,
    settings: Word2VecSettings,
    seed: int,
    progress: Progress,
) -> Vectors:
    """Each file is a document of the regions that it covers."""
    frequency, lengths = np.zeros(len(universe), np.int64), np.zeros(len(corpus), np.int64)
    for row, covered in enumerate(corpus.map(universe.covered, progress, "Tokenising")):
        frequency += covered
        lengths[row] = np.count_nonzero(covered)

    def document(row: int) -> NDArray[np.int64]:
        return np.flatnonzero(universe.covered(corpus.samples[row].regions()))

    return fit_word2vec(
        document, lengths, frequency, start, settings, np.random.default_rng(seed), seed, progress
    )


@dataclass(eq=False)
class _Examples:
    corpus: Corpus
    universe: Universe
    settings: Word2VecSettings
    progress: Progress

    @cached_property
    def features(self) -> ProfileFeatures:
        def profiles(regions: RegionSet) -> list[Profile]:
            return [
                self.universe.profile(form)
                for form in (forms(regions) if self.settings.fine_tuned else [regions])
            ]

        by_file = np.array(list(self.corpus.map(profiles, self.progress, "Altering files")))
        by_form = np.concatenate(by_file.swapaxes(0, 1))
        return ProfileFeatures(by_form, len(self.corpus), len(self.universe), self.progress)

    def start(self) -> Vectors:
        vectors = self.features.svd(self.settings.dimensions, _BROAD)
        return vectors * np.float32(_START_DEVIATION / max(float(vectors.std()), 1e-30))

    def fine_tuned(self, vectors: Vectors) -> tuple[Vectors, Vectors, Vectors]:
        """`vectors`, moved so that copies land on their files; then columns for targets and for origins."""
        files, features = len(self.corpus), self.features
        pooled = features.pooled(vectors)
        # word2vec leaves one direction, how common a file's regions are, ten times as long as any other.
        # But with no more files than dimensions, whitening would set all files equally far apart.
        axes = whitening(
            pooled[:files], np.full(files, "all"), shrinkage=max(0, 2 * vectors.shape[1] / files - 1)
        )
        vectors, pooled = (vectors - axes.centre) @ axes.matrix, (pooled - axes.centre) @ axes.matrix
        away = (np.tile(pooled[:files], (FORMS, 1)) - pooled) / features.lengths(_BROAD)[:, None]
        steady = vectors + features.ridge(np.arange(len(away)), away, _BROAD)
        spread = float(np.sqrt(pooled[:files].var(axis=0).sum()))
        target, biosample, tissue = label_columns(self.corpus.labels)
        by_target = label_codes([target], self.settings.target_dimensions, balance=0.4)
        by_origin = label_codes([biosample, tissue], self.settings.origin_dimensions, balance=0.2)
        return steady, self._towards(by_target, _FINE, spread), self._towards(by_origin, _BROAD, spread)

    def _towards(self, codes: NDArray[np.float64], mix: Mix, spread: float) -> Vectors:
        """Vectors that take every form of a file towards its code, and set files about `spread` apart."""
        if not codes.any():
            return np.zeros((len(self.universe), 0), np.float32)
        reach = np.sqrt(np.square(codes * self.features.lengths(mix)[: len(codes), None]).sum(axis=1).mean())
        goals = np.tile(codes, (FORMS, 1)) * spread / reach
        rows = np.flatnonzero(goals.any(axis=1))
        return self.features.ridge(rows, goals[rows], mix)
