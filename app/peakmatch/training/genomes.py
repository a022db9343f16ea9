"""Choosing the universe, and mapping where peaks are dense in each assembly."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from peakmatch.models.bundle import Genomes
from peakmatch.progress import Progress
from peakmatch.regions.inference import BIN, GAP, AssemblyMap
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.groundwork import Groundwork

_NEIGHBOURHOOD = 128  # Bins; about 260 kb.


def survey(corpus: Corpus, groundwork: Groundwork, *, universe_size: int, progress: Progress) -> Genomes:
    """The universe is the tiles that the most files cover."""
    if groundwork.maps and len(groundwork.tiles) <= universe_size:
        return Genomes(groundwork.maps, groundwork.tiles)
    files = np.zeros(len(groundwork.tiles), dtype=np.int32)
    for covered in corpus.map(groundwork.tiles.covered, progress, "Choosing regions"):
        files += covered
    commonest = np.sort(np.argsort(-files, kind="stable")[:universe_size])
    universe = groundwork.tiles.take(commonest[files[commonest] > 0])
    return Genomes(groundwork.maps or _maps(corpus, groundwork, progress), universe)


def _maps(corpus: Corpus, groundwork: Groundwork, progress: Progress) -> dict[str, AssemblyMap]:
    density = {name: np.zeros(one.span // BIN + 1) for name, one in groundwork.assemblies.items()}
    liftovers = [groundwork.liftover, groundwork.liftover.inverse()] if groundwork.liftover else []
    for regions in corpus.map(lambda regions: regions, progress, "Mapping assemblies"):
        middle = regions.middle
        weight = len(regions) ** -0.5
        density[regions.assembly.name][middle // BIN] += weight
        for liftover in (one for one in liftovers if one.source is regions.assembly):
            lifted, _, whole = liftover.lift(RegionSet(regions.assembly, middle, middle + 1))
            density[liftover.target.name][lifted[whole] // BIN] += weight
    return {
        name: AssemblyMap(assembly, _contrast(density[name], groundwork.gaps.get(name)))
        for name, assembly in groundwork.assemblies.items()
    }


def _contrast(density: NDArray[np.float64], gaps: RegionSet | None) -> NDArray[np.int8]:
    """Log density less its local mean, so that intervals placed at random score zero on average."""
    level = 2 * np.log(density / density.mean() + 0.1)
    usable = np.ones(len(level))
    if gaps is not None:
        for start, end in zip(-(-gaps.start // BIN), gaps.end // BIN, strict=True):
            usable[start:end] = 0
    around = uniform_filter1d(level * usable, _NEIGHBOURHOOD) / uniform_filter1d(usable, _NEIGHBOURHOOD).clip(
        1e-3
    )
    return np.where(usable, np.rint(level - around), GAP).astype(np.int8)
