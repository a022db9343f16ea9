"""What training knows about a species' genome before it sees an experiment."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.inference import AssemblyMap
from peakmatch.regions.liftover import Liftover
from peakmatch.regions.region_set import RegionSet


@dataclass(frozen=True, eq=False)
class ReferenceGenome:
    assemblies: dict[str, Assembly]
    """The first is the primary one: regions are numbered in its order."""
    tiles: Universe
    """The candidates for the universe."""
    catalogue: Catalogue
    liftovers: dict[str, Liftover] = field(default_factory=dict)
    """From the primary assembly to each other one, by that one's name."""
    gaps: dict[str, RegionSet] = field(default_factory=dict)
    maps: dict[str, AssemblyMap] | None = None
    """Set when the shipped bundle's maps and regions are reused."""

    @property
    def primary(self) -> Assembly:
        return next(iter(self.assemblies.values()))

    def on_primary(self, regions: RegionSet) -> RegionSet:
        """The intervals of `regions` that are on the primary assembly or lift to it."""
        if regions.assembly is self.primary:
            return regions
        if regions.assembly.name not in self.liftovers:
            raise InputError(
                "chain_needed", "Peaks must be lifted between assemblies for this: give --chain."
            )
        return self.liftovers[regions.assembly.name].inverse.lifted(regions)

    def universe_of(self, regions: RegionSet) -> Universe:
        """Regions of the primary assembly, in every assembly."""
        return in_all_assemblies(regions, self.liftovers.values())[0]


def in_all_assemblies(
    regions: RegionSet, liftovers: Iterable[Liftover]
) -> tuple[Universe, NDArray[np.bool_]]:
    """A universe of those `regions` that every chain lifts in one piece, and which of them those are.

    A region that a partial liftover cannot place is kept, and is absent from that assembly alone.
    """
    intervals = {regions.assembly.name: (regions.start, regions.end)}
    kept = np.ones(len(regions), dtype=np.bool_)
    for liftover in liftovers:
        start, end, whole = liftover.lift(regions)
        intervals[liftover.target.name] = (start * whole, end * whole)
        kept &= whole | liftover.partial
    return Universe.of(intervals).take(kept), kept
