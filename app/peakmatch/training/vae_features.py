"""Choosing RE-VAE's features among the catalogue's elements, and fitting their scaling."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.models.re_vae import FeatureScaling, feature_signal
from peakmatch.models.universe import Universe
from peakmatch.progress import Progress
from peakmatch.training.corpus import Corpus
from peakmatch.training.examples import label_columns
from peakmatch.training.settings import VaeSettings

MAX_FILES = 10_000  # About 1 GB of inputs. All files choose the features; a sample trains the network.
_MIDDLING = float(np.log2(3))  # The value of a peak of median rank.


@dataclass(frozen=True, eq=False)
class Features:
    regions: Universe
    elements: NDArray[np.int64]
    scaling: FeatureScaling
    inputs: NDArray[np.float32]
    """The training files, scaled: (files, features)."""


def fit_features(
    corpus: Corpus, catalogue: Universe, settings: VaeSettings, *, progress: Progress
) -> Features:
    elements = _choose(corpus, catalogue, settings, progress)
    regions = catalogue.take(elements)
    corpus = corpus.take(np.sort(np.random.default_rng(0).permutation(len(corpus))[:MAX_FILES]))
    values = np.zeros((len(corpus), len(elements)), dtype=np.float32)
    measure = partial(feature_signal, regions, ranked=settings.ranked_signal)
    for row, (active, signal) in enumerate(corpus.map(measure, progress, "Scaling features")):
        values[row, active] = np.nan if signal is None else signal
    measured = (values > 0).sum(axis=0)
    typical = np.where(measured, np.nansum(values, axis=0) / measured.clip(1), _MIDDLING).astype(np.float32)
    np.copyto(values, typical, where=np.isnan(values))
    # Min-max undoes whatever shift and scale a z-score applied before it, so the two are this one map.
    offset, spread = values.min(axis=0), np.ptp(values, axis=0)
    scale = (1 / np.where(spread > 0, spread, 1)).astype(np.float32)
    values -= offset
    values *= scale
    return Features(regions, elements, FeatureScaling(settings.ranked_signal, typical, offset, scale), values)


def _choose(
    corpus: Corpus, catalogue: Universe, settings: VaeSettings, progress: Progress
) -> NDArray[np.int64]:
    """The elements of highest variance among those that enough files have a peak on.

    Variance within a target ranks cell-specific enhancers above the promoters that merely tell marks apart.
    """
    targets = label_columns(corpus.labels)[0] if settings.variance_within_target else np.zeros(len(corpus))
    order = np.argsort(targets, kind="stable")
    ends = np.r_[targets[order][1:] != targets[order][:-1], True]
    files, squares, between, group_sum = (np.zeros(len(catalogue)) for _ in range(4))
    group_size = 0
    measure = partial(feature_signal, catalogue, ranked=settings.ranked_signal)
    signals = corpus.take(order).map(measure, progress, "Choosing features")
    for (active, signal), group_ends in zip(signals, ends, strict=True):
        values = _MIDDLING if signal is None else signal if settings.ranked_signal else np.exp2(signal) - 1
        files[active] += 1
        squares[active] += np.square(values, dtype=np.float64)
        group_sum[active] += values
        group_size += 1
        if group_ends:
            between += group_sum**2 / group_size
            group_sum[:], group_size = 0, 0
    common = np.flatnonzero(files >= max(1, settings.min_active_share * len(corpus)))
    if not len(common):
        raise InputError("no_features", "No catalogue element has a peak in enough of the files.")
    return np.sort(common[np.argsort((between - squares)[common], kind="stable")[: settings.features]])
