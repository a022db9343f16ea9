"""Training region vectors with word2vec, each file being a document of the regions that it covers."""

from collections.abc import Iterator

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec_inner import MAX_WORDS_IN_BATCH
from numpy.typing import NDArray

from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.universe import Profile, Universe, count, unpack
from peakmatch.models.weights import RegionWeights
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.groundwork import Groundwork, in_all_assemblies
from peakmatch.training.progress import Progress
from peakmatch.training.region_svd import svd_vectors
from peakmatch.training.settings import Word2VecSettings


def train_region_set2vec(
    corpus: Corpus,
    groundwork: Groundwork,
    tiles: Universe,
    settings: Word2VecSettings,
    *,
    seed: int,
    progress: Progress,
) -> RegionSet2Vec:
    rng = np.random.default_rng(seed)
    universe = tiles if settings.universe == "tiles" else union_universe(corpus, groundwork, rng)
    profiles = np.array([universe.profile(regions) for regions in corpus.each(progress, "Tokenising")])
    frequency = sum(unpack(profile, len(universe)).astype(np.int32) for profile in profiles)
    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        alpha=settings.learning_rate,
        min_count=0,
        sorted_vocab=0,
        workers=settings.workers,
        seed=seed,
    )
    model.build_vocab_from_freq(dict(enumerate(np.maximum(frequency, 1).tolist())))
    if settings.start_from_svd:
        model.wv.vectors[:] = svd_vectors(profiles, len(universe), settings.dimensions, rng)
    budget = settings.tokens_per_shuffle // len(corpus) if settings.tokens_per_shuffle else len(universe)
    words = settings.shuffles * int(count(profiles).clip(max=budget).sum())
    order = np.concatenate([rng.permutation(len(corpus)) for _ in range(settings.shuffles)]).tolist()
    documents = (profiles[row] for row in progress(order, "Training region-set2vec"))
    model.train(_Sentences(documents, budget, rng), total_words=max(1, words), epochs=1)
    return RegionSet2Vec(universe, RegionWeights.quantise(model.wv.vectors, steps_per_deviation=2))


class _Sentences:
    """Each document shuffled, then cut up: gensim silently ignores all past a sentence's first 10,000."""

    def __init__(self, documents: Iterator[Profile], budget: int, rng: np.random.Generator) -> None:
        self._documents, self._budget, self._rng = documents, budget, rng

    def __iter__(self) -> Iterator[list[int]]:
        for profile in self._documents:
            tokens = self._rng.permutation(np.flatnonzero(unpack(profile)))[: self._budget].tolist()
            for first in range(0, len(tokens), MAX_WORDS_IN_BATCH):
                yield tokens[first : first + MAX_WORDS_IN_BATCH]


def union_universe(corpus: Corpus, groundwork: Groundwork, rng: np.random.Generator) -> Universe:
    """The paper's universe: the peaks of 100 random files, merged where closer than 1,000 bp."""
    starts: list[NDArray[np.int64]] = []
    ends: list[NDArray[np.int64]] = []
    for row in rng.permutation(len(corpus))[:100]:
        regions = groundwork.on_primary(corpus.samples[row].regions())
        starts.append(regions.start)
        ends.append(regions.end)
    union = RegionSet.sorting(groundwork.primary, np.concatenate(starts), np.concatenate(ends)).merged(999)
    return in_all_assemblies(union, groundwork.liftover)[0]
