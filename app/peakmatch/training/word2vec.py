"""word2vec over documents whose words are numbered regions, in no order."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec_inner import MAX_WORDS_IN_BATCH
from numpy.typing import NDArray

from peakmatch.progress import Progress
from peakmatch.training.settings import Word2VecSettings


def fit_word2vec(
    document: Callable[[int], NDArray[np.int64]],
    lengths: NDArray[np.int64],
    frequency: NDArray[np.integer],
    start: NDArray[np.float32] | None,
    settings: Word2VecSettings,
    rng: np.random.Generator,
    seed: int,
    progress: Progress,
) -> NDArray[np.float32]:
    """Each region's vector, given each document's length and in how many documents each region is."""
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
    if start is not None:
        model.wv.vectors[:] = start
    budget = settings.tokens_per_shuffle // len(lengths) if settings.tokens_per_shuffle else len(frequency)
    words = settings.shuffles * int(lengths.clip(max=budget).sum())
    order = np.concatenate([rng.permutation(len(lengths)) for _ in range(settings.shuffles)]).tolist()
    documents = map(document, progress(order, "Training region-set2vec"))
    model.train(_Sentences(documents, budget, rng), total_words=max(1, words), epochs=1)
    return model.wv.vectors


class _Sentences:
    """Each document shuffled, then cut up: gensim silently ignores all past a sentence's first 10,000."""

    def __init__(self, documents: Iterable[NDArray[np.int64]], budget: int, rng: np.random.Generator) -> None:
        self._documents, self._budget, self._rng = documents, budget, rng

    def __iter__(self) -> Iterator[list[int]]:
        for document in self._documents:
            tokens = self._rng.permutation(document)[: self._budget].tolist()
            for first in range(0, len(tokens), MAX_WORDS_IN_BATCH):
                yield tokens[first : first + MAX_WORDS_IN_BATCH]
