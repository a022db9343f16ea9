"""region-set2vec on single cells: each cell is a document, and the matrix's own peaks are its words."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, svds

from peakmatch.features.cells.matrix import CellMatrix, as_levels, bad_matrix
from peakmatch.progress import Progress
from peakmatch.training.settings import Word2VecSettings
from peakmatch.training.word2vec import fit_word2vec

DIMENSIONS = 30
WORD2VEC = Word2VecSettings(window=5, shuffles=5, tokens_per_shuffle=4_000_000, learning_rate=0.025)
_NOISE_AXES = 21
"""The last of this many further axes is taken for noise."""
_WEIGHTS = np.log1p(np.arange(256, dtype=np.float32))
"""Of a peak in a cell, by its count."""
_PSEUDO_WEIGHT = 3 * np.log(2)
"""Three cells' worth is added to each peak, so that one seen once or twice does not stand out."""
_CELLS_PER_STEP = 2000


def train_on_cells(
    matrix: CellMatrix, *, seed: int, progress: Progress
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The cells' vectors, and the peaks' vectors of which each is the mean, weighted by log(1 + count)."""
    rng, depth, everyone = np.random.default_rng(seed), matrix.depth, np.ones(len(matrix.obs))
    frequency = matrix.per_peak(everyone).astype(np.int64)
    if min(matrix.counts.shape) < 4 or (frequency[frequency > 0] == np.count_nonzero(depth)).all():
        raise bad_matrix("The cells have too few peaks, or all the same ones, so there is nothing to learn")
    of_cells, of_peaks = (
        matrix.per_cell(np.ones(len(frequency)), _WEIGHTS),
        matrix.per_peak(everyone, _WEIGHTS),
    )
    [start] = [_svd_vectors(matrix, of_cells, of_peaks, rng) for _ in progress([0], "Finding the main axes")]
    settings = replace(WORD2VEC, dimensions=start.shape[1])
    peak_vectors = fit_word2vec(matrix.open_peaks, depth, frequency, start, settings, rng, seed, progress)
    peak_vectors -= (of_peaks / of_peaks.sum()).astype(np.float32) @ peak_vectors
    sums = []
    for first in progress(range(0, len(depth), _CELLS_PER_STEP), "Embedding cells"):
        block = matrix.counts[first : first + _CELLS_PER_STEP]
        block.data = _WEIGHTS[as_levels(block.data)]
        sums.append(block @ peak_vectors)
    cell_vectors = (np.concatenate(sums) / of_cells.clip(1e-9)[:, None]).astype(np.float32)
    axes = _evened_axes(cell_vectors)
    return cell_vectors @ axes, peak_vectors @ axes


def _evened_axes(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """The cells' principal axes, halfway to whitened: the largest differences must not drown the finer."""
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    variances, axes = np.linalg.eigh(directions.T @ directions)
    return (axes * (variances / variances[-1]).clip(1e-3) ** -0.25)[:, ::-1].astype(np.float32)


def _svd_vectors(
    matrix: CellMatrix, of_cells: NDArray[np.float64], of_peaks: NDArray[np.float64], rng: np.random.Generator
) -> NDArray[np.float32]:
    """From the SVD of what the cells' and the peaks' totals leave unexplained, which is never held whole.

    Each peak is divided by its Poisson spread, and each cell brought to unit length so that the deep ones
    do not rule. Each axis is then shrunk by how little it rises above the noise.
    """
    share, by_peak = of_peaks / of_peaks.sum(), (of_peaks + _PSEUDO_WEIGHT) ** -0.5
    squares = (
        matrix.per_cell(by_peak**2, _WEIGHTS**2)
        - 2 * of_cells * matrix.per_cell(share * by_peak**2, _WEIGHTS)
        + of_cells**2 * np.square(share * by_peak).sum()
    )
    by_cell = squares.clip(1e-9) ** -0.5

    def to_cells(peaks: NDArray[np.float64]) -> NDArray[np.float64]:
        scaled = by_peak * peaks.ravel()
        return by_cell * (matrix.per_cell(scaled, _WEIGHTS) - of_cells * (share @ scaled))

    def to_peaks(cells: NDArray[np.float64]) -> NDArray[np.float64]:
        scaled = np.where(of_cells > 0, by_cell * cells.ravel(), 0)
        return by_peak * (matrix.per_peak(scaled, _WEIGHTS) - share * (of_cells @ scaled))

    axes = min(DIMENSIONS + _NOISE_AXES, min(matrix.counts.shape) - 1)
    residuals = LinearOperator(matrix.counts.shape, to_cells, to_peaks, dtype=np.float64)
    _, values, directions = svds(residuals, axes, tol=0.1, return_singular_vectors="vh", rng=rng)
    kept = np.argsort(-values)[:-1][:DIMENSIONS]
    signal = (1 - (values.min() / values[kept].clip(1e-9)) ** 2).clip(0) ** 0.25
    vectors = directions[kept].T * signal * by_peak[:, None]
    return (vectors * (0.1 / max(vectors.std(), 1e-30))).astype(np.float32)
