"""Training region vectors with word2vec, each file being a document of the regions that it covers."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.universe import Universe, count, unpack
from peakmatch.models.weights import RegionWeights
from peakmatch.progress import Progress
from peakmatch.training.corpus import Corpus
from peakmatch.training.intervals import union
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.region_svd import svd_vectors
from peakmatch.training.settings import Word2VecSettings
from peakmatch.training.word2vec import fit_word2vec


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
    profiles = np.array(list(corpus.map(universe.profile, progress, "Tokenising")))
    frequency = sum(unpack(profile, len(universe)).astype(np.int32) for profile in profiles)
    start = (
        svd_vectors(profiles, len(universe), settings.dimensions, rng) if settings.start_from_svd else None
    )

    def document(row: int) -> NDArray[np.int64]:
        return np.flatnonzero(unpack(profiles[row]))

    vectors = fit_word2vec(
        document, count(profiles), np.asarray(frequency), start, settings, rng, seed, progress
    )
    return RegionSet2Vec(universe, RegionWeights.quantise(vectors, steps_per_deviation=2))


def union_universe(corpus: Corpus, reference: ReferenceGenome, rng: np.random.Generator) -> Universe:
    """The paper's universe: the peaks of 100 random files, merged where closer than 1,000 bp."""
    rows = rng.permutation(len(corpus))[:100]
    files = [reference.on_primary(corpus.samples[row].regions()) for row in rows]
    return reference.universe_of(union(files, distance=999))
