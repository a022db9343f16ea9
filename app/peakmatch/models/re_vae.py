"""RE-VAE (Hu et al. 2021): a file is the latent mean of its signal over enhancers and promoters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Universe
from peakmatch.models.weights import RegionWeights
from peakmatch.regions.region_set import RegionSet


def feature_signal(
    features: Universe, peaks: RegionSet, *, ranked: bool
) -> tuple[NDArray[np.int64], NDArray[np.float32] | None]:
    """The features that a file has peaks on, and log2(1 + signal) of each one's best peak.

    `ranked` first replaces the signal by 1 + 2 x its quantile, which no caller's scale can change.
    The values are None for a file without signal.
    """
    best = features.index(peaks.assembly.name).best_peaks(peaks)
    active = np.flatnonzero(best >= 0)
    if peaks.signal is None:
        return active, None
    signal = peaks.signal[best[active]]
    if ranked:
        _, level, ties = np.unique(signal, return_inverse=True, return_counts=True)
        signal = (1 + (2 * np.cumsum(ties) - ties) / max(1, len(signal))).astype(np.float32)[level]
    return active, np.log2(1 + signal.clip(0), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class FeatureScaling:
    """From a file to inputs in [0, 1], as fitted in training. A feature with no peak is 0."""

    ranked: bool
    typical: NDArray[np.float32]
    """Each feature's mean value where it is active: it stands in for a signal that a file lacks."""
    offset: NDArray[np.float32]
    scale: NDArray[np.float32]
    """The z-score followed by min-max, as the one affine map that they amount to."""

    def inputs(self, features: Universe, peaks: RegionSet) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        active, values = feature_signal(features, peaks, ranked=self.ranked)
        values = self.typical[active] if values is None else values
        return active, ((values - self.offset[active]) * self.scale[active]).clip(0, 1)


@dataclass(frozen=True, eq=False)
class ReVae:
    """The encoder's mean, with batch normalisation folded in, and the decoder's weights."""

    regions: Universe
    elements: NDArray[np.int64]
    """Each feature's number in the bundle's catalogue."""
    scaling: FeatureScaling
    unit_inputs: bool
    """Whether inputs are scaled to unit length, so that the number of peaks does not set the vector."""
    encoder: RegionWeights
    bias: NDArray[np.float32]
    rectified: bool
    decoder: RegionWeights

    @property
    def label_free_dimensions(self) -> int:
        return self.dimensions

    @property
    def dimensions(self) -> int:
        return len(self.bias)

    def embed(self, peaks: RegionSet) -> NDArray[np.float32]:
        active, values = self.scaling.inputs(self.regions, peaks)
        if self.unit_inputs:
            values /= max(float(np.square(values).sum()) ** 0.5, 1e-6)
        latent = self.encoder.combine(active, values) + self.bias
        return latent.clip(0) if self.rectified else latent
