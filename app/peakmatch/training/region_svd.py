"""Starting vectors for word2vec, from a truncated SVD of the file-by-region matrix."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, unpack

_MAX_FILES = 2000
_WORDS_PER_BLOCK = 256
_SCALES = {1: 0.4, 64: 0.3, 256: 0.3}
"""The weight of runs of this many neighbouring regions. The long runs carry domains and copy number."""


def svd_vectors(
    profiles: Profile, regions: int, dimensions: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Region vectors whose mean over a file gives that file's leading singular coordinates."""
    profiles = profiles[np.sort(rng.permutation(len(profiles))[:_MAX_FILES])]
    blocks = [profiles[:, at : at + _WORDS_PER_BLOCK] for at in range(0, profiles.shape[1], _WORDS_PER_BLOCK)]
    sizes = np.bitwise_count(profiles).sum(axis=1).clip(1).astype(np.float32)[:, None]
    grams = {run: np.zeros((len(profiles), len(profiles))) for run in _SCALES}
    for block in blocks:
        for run, (features, _) in _features(block, sizes).items():
            grams[run] += features @ features.T
    lengths = {run: np.sqrt(np.diag(gram)).clip(1e-9) for run, gram in grams.items()}
    kernel = sum(_SCALES[run] * gram / np.outer(lengths[run], lengths[run]) for run, gram in grams.items())
    values, directions = np.linalg.eigh(kernel)
    kept = np.flatnonzero(values > 1e-6)[::-1][:dimensions]
    loadings = np.zeros((len(profiles), dimensions))
    loadings[:, : len(kept)] = directions[:, kept] / np.sqrt(values[kept])
    per_run = {
        run: (_SCALES[run] / np.median(length) * loadings / length[:, None]).astype(np.float32)
        for run, length in lengths.items()
    }
    vectors = np.concatenate([_block_vectors(block, sizes, per_run) for block in blocks])[:regions]
    return vectors * np.float32(0.1 / max(float(vectors.std()), 1e-9))


def _features(
    block: Profile, sizes: NDArray[np.float32]
) -> dict[int, tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """Per scale, each file's share of regions in each run, centred and weighted; and those weights."""
    shares = unpack(block) / sizes
    features = {}
    for run in _SCALES:
        summed = np.add.reduceat(shares, np.arange(0, shares.shape[1], run), axis=1) if run > 1 else shares
        usual = summed.mean(axis=0)
        # Dividing by the Poisson spread keeps promoters, which every file covers, from drowning the rest.
        weight = 1 / np.sqrt(usual + run / float(np.median(sizes)) / 50)
        features[run] = ((summed - usual) * weight, weight)
    return features


def _block_vectors(
    block: Profile, sizes: NDArray[np.float32], loadings: dict[int, NDArray[np.float32]]
) -> NDArray[np.float32]:
    parts = [
        np.repeat(weight[:, None] * (features.T @ loadings[run]), run, axis=0)[: 64 * block.shape[1]]
        for run, (features, weight) in _features(block, sizes).items()
    ]
    return np.sum(parts, axis=0, dtype=np.float32)
