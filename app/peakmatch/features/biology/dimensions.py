"""RE-VAE's latent dimensions: which go with a label, and which regions each of them decodes to."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.fitting.groups import classes_of
from peakmatch.labels import LabelFilter, passes
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.re_vae import ReVae
from peakmatch.regions.assembly import Assembly
from peakmatch_client.biology import Dimension, Unit, WeightedRegion

TOP_SHARE = 0.025
MIN_UNITS = 3


@dataclass(frozen=True, eq=False)
class Contrast:
    """The latent vectors, (units, dimensions), of the references with a label's value and with another."""

    inside: NDArray[np.float64]
    outside: NDArray[np.float64]

    @classmethod
    def of(cls, atlas: Atlas, key: str, value: str, unit: Unit, filters: list[LabelFilter]) -> Self:
        values = atlas.column(key)
        usable = (values != "") & np.array([passes(one.labels, filters) for one in atlas.references])
        groups = _groups(atlas, key) if unit == "group" else np.arange(len(values))
        inside, outside = (
            _means(atlas.vectors["re-vae"][rows], groups[rows])
            for rows in (usable & (values == value), usable & (values != value))
        )
        if min(len(inside), len(outside)) < MIN_UNITS:
            advice = " unit=file counts each file, which overstates the evidence." if unit == "group" else ""
            raise InputError(
                "too_few_references",
                f"A t-test takes {MIN_UNITS} independent references on each side; there are {len(inside)} "
                f"with {key}={value} and {len(outside)} without.{advice}",
            )
        return cls(inside, outside)

    def test(self) -> list[Dimension]:
        """Most associated first. A dimension that never varies, as a rectified one may not, has p = 1."""
        from scipy.stats import false_discovery_control, ttest_ind_from_stats

        sides = [(one.mean(axis=0), one.std(axis=0, ddof=1), len(one)) for one in (self.inside, self.outside)]
        with np.errstate(all="ignore"):
            t, p = ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False)
        varies = sides[0][1] + sides[1][1] > 0
        t, p = np.where(varies, t, 0), np.where(varies, p, 1)
        adjusted = false_discovery_control(p)
        return [
            Dimension(dimension=at, t=round(t[at], 4), p=p[at], adjusted_p=adjusted[at])
            for at in np.lexsort((-abs(t), p)).tolist()
        ]


def top_regions(bundle: SpeciesBundle, dimension: Dimension, assembly: Assembly) -> list[WeightedRegion]:
    """The regions that the decoder raises most as the dimension moves towards the label.

    The sign of an axis is arbitrary, so a label at its low end takes the lowest weights.
    """
    model = _re_vae(bundle)
    top, weights = _top_features(model, dimension.dimension, 1 if dimension.t >= 0 else -1)
    start, end = model.regions.intervals(assembly.name)
    return [
        WeightedRegion(chrom=chrom, start=left, end=right, weight=round(weight, 4), gene=gene)
        for (chrom, left, right), weight, gene in zip(
            assembly.rows(start[top], end[top]), weights.tolist(), _best_genes(bundle, top), strict=True
        )
    ]


@lru_cache(maxsize=1)
def genes_by_direction(bundle: SpeciesBundle) -> dict[tuple[int, int], frozenset[str]]:
    """The genes of the top regions at either end, 1 or -1, of every dimension."""
    model = _re_vae(bundle)
    genes = _best_genes(bundle, np.arange(len(model.elements)))
    return {
        direction: frozenset(filter(None, map(genes.__getitem__, _top_features(model, *direction)[0])))
        for direction in product(range(model.dimensions), (1, -1))
    }


def _re_vae(bundle: SpeciesBundle) -> ReVae:
    return cast(ReVae, bundle.model("re-vae"))


def _top_features(model: ReVae, dimension: int, sign: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    codes = sign * model.decoder.codes[:, dimension]
    shuffled = np.random.default_rng(0).permutation(len(codes))  # Weights tie; that must not favour chr1.
    top = shuffled[np.argsort(-codes[shuffled], kind="stable")][: max(1, round(TOP_SHARE * len(codes)))]
    return top, codes[top] * model.decoder.step[dimension]


def _best_genes(bundle: SpeciesBundle, features: NDArray[np.int64]) -> list[str | None]:
    """Each feature's best linked gene or, where the catalogue links none, its nearest."""
    catalogue, elements = bundle.catalogue, _re_vae(bundle).elements[features]
    nearest = catalogue.nearest_coding_genes(next(iter(bundle.assemblies.values())), elements)
    pairs = zip(elements.tolist(), nearest, strict=True)
    return [next(iter(catalogue.genes_of(element)), gene) for element, gene in pairs]


def _groups(atlas: Atlas, key: str) -> NDArray[np.int64]:
    """One biosample's files are one observation, unless biosamples are compared: then one experiment's."""
    grouped_as = "biosample" if key in ("biosample", "experiment") else "tissue"
    return classes_of(grouped_as, [one.labels for one in atlas.references], atlas.profiles).group


def _means(vectors: NDArray[np.float32], groups: NDArray[np.int64]) -> NDArray[np.float64]:
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(sums, member, vectors)
    return sums / sizes[:, None]
