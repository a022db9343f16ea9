"""RE-VAE's latent dimensions, one by one: which of them go with a label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.fitting.classes import independent_groups, label_columns
from peakmatch.labels import LabelFilter, hierarchy_of
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.training.whitening import group_means
from peakmatch_client.biology import Dimension, Unit

MIN_UNITS = 3


@dataclass(frozen=True, eq=False)
class Contrast:
    """The latent vectors, (units, dimensions), of the references with a label's value and with another."""

    inside: NDArray[np.float64]
    outside: NDArray[np.float64]

    @classmethod
    def of(cls, bundle: SpeciesBundle, key: str, value: str, unit: Unit, filters: list[LabelFilter]) -> Self:
        atlas, has_value = bundle.atlas, having(bundle, key, value)
        usable = labelled(atlas, key, filters)
        groups = groups_of(atlas, key) if unit == "group" else np.arange(len(usable))
        inside, outside = (
            group_means(atlas.vectors["re-vae"][rows], groups[rows])
            for rows in (usable & has_value, usable & ~has_value)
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

        sides = [
            (rows.mean(axis=0), rows.std(axis=0, ddof=1), len(rows)) for rows in (self.inside, self.outside)
        ]
        with np.errstate(all="ignore"):
            t, p = ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False)
        varies = sides[0][1] + sides[1][1] > 0
        t, p = np.where(varies, t, 0), np.where(varies, p, 1)
        adjusted = false_discovery_control(p)
        return [
            Dimension(dimension=at, t=round(t[at], 4), p=p[at], adjusted_p=adjusted[at])
            for at in np.lexsort((-abs(t), p)).tolist()
        ]


def having(bundle: SpeciesBundle, key: str, term: str) -> NDArray[np.bool_]:
    """The references that have this term, or a narrower one."""
    return bundle.atlas.references.labels[key].among({term, *hierarchy_of(bundle.schema, key).narrower(term)})


def labelled(atlas: Atlas, key: str, filters: list[LabelFilter]) -> NDArray[np.bool_]:
    """The references that have a value for `key` and pass the filters."""
    return (atlas.column(key) != "") & atlas.references.passing(filters)


def groups_of(atlas: Atlas, key: str) -> NDArray[np.int64]:
    """One biosample's files are one observation, unless biosamples are compared: then one experiment's."""
    grouped_as = "biosample" if key in ("biosample", "experiment") else "tissue"
    return independent_groups(grouped_as, label_columns(atlas.references, [key]))
