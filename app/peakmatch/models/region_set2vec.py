"""region-set2vec (Gharavi et al. 2021): a file is the mean of the vectors of the regions that it covers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmatch.models.universe import Profile, Universe, members
from peakmatch.models.weights import RegionWeights
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class RegionSet2Vec:
    regions: Universe
    vectors: RegionWeights
    target_dimensions: int = 0
    origin_dimensions: int = 0
    """The last dimensions were fitted to labels: first to targets, then to biosamples and tissues."""

    @property
    def label_free_dimensions(self) -> int:
        return self.dimensions - self.target_dimensions - self.origin_dimensions

    @property
    def dimensions(self) -> int:
        return self.vectors.columns

    def embed(self, peaks: RegionSet) -> NDArray[np.float32]:
        return self.mean(self.regions.profile(peaks))

    def mean(self, profile: Profile) -> NDArray[np.float32]:
        """The vector of a profile over the model's own regions."""
        tokens = members(profile)
        total = self.vectors.combine(tokens, np.ones(len(tokens), dtype=np.float32))
        return total / np.float32(max(1, len(tokens)))
