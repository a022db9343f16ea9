"""A file's vector as a sum over its regions, so that some of them can be taken out again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.models.encoder import Model
from peakmatch.models.re_vae import ReVae
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.weights import RegionWeights
from peakmatch.regions.region_set import RegionSet

_BLOCK = 2048


@dataclass(frozen=True, eq=False)
class Pool:
    regions: NDArray[np.int64]
    """The numbers of the model's regions that the file has."""
    values: NDArray[np.float32]
    weights: RegionWeights
    finish: Callable[[Any, Any], NDArray[np.float32]]
    """From the weighted sum of the regions' rows, and the sum of the squared values, to the vector."""

    def vector(self, kept: NDArray[np.bool_]) -> NDArray[np.float32]:
        values = self.values[kept]
        return self.finish(self.weights.combine(self.regions[kept], values), values @ values)

    def whole(self) -> NDArray[np.floating]:
        """The vector of all regions, in the double precision of `without_each`."""
        return self.finish(*self._sums)

    def without_each(self) -> Iterator[NDArray[np.floating]]:
        """For each region, the vector of all the others; a block of rows at a time."""
        total, squares = self._sums
        for first in range(0, len(self.regions), _BLOCK):
            values = self.values[first : first + _BLOCK, None]
            rows = self.weights.codes[self.regions[first : first + _BLOCK]] * self.weights.step * values
            yield self.finish(total - rows, squares - values.astype(np.float64) ** 2)

    @cached_property
    def _sums(self) -> tuple[NDArray[np.float64], np.float64]:
        total = self.weights.combine(self.regions, self.values).astype(np.float64)
        return total, np.square(self.values, dtype=np.float64).sum()


def pool(model: Model, peaks: RegionSet) -> Pool:
    if isinstance(model, RegionSet2Vec):
        tokens = np.flatnonzero(model.regions.covered(peaks))
        return Pool(tokens, np.ones(len(tokens), np.float32), model.vectors, lambda sum, n: sum / n.clip(1))
    if isinstance(model, ReVae):
        return Pool(*model.scaling.inputs(model.regions, peaks), model.encoder, _latent(model))
    raise InputError("not_explainable", "This model's vectors are no sums over regions. Use model=re-vae.")


def _latent(model: ReVae) -> Callable[[Any, Any], NDArray[np.float32]]:
    def finish(total: Any, squares: Any) -> NDArray[np.float32]:
        latent = total / (np.sqrt(squares.clip(1e-12)) if model.unit_inputs else 1) + model.bias
        return latent.clip(0) if model.rectified else latent

    return finish
