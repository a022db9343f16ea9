"""Choosing the universe, and mapping where peaks are dense in each assembly."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from peakmatch.models.encoder import Genomes
from peakmatch.progress import Progress
from peakmatch.regions.inference import BIN, GAP, AssemblyMap
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus
from peakmatch.training.reference_genome import ReferenceGenome

_NEIGHBOURHOOD = 128  # Bins; about 260 kb.


def survey(corpus: Corpus, reference: ReferenceGenome, *, universe_size: int, progress: Progress) -> Genomes:
    """The universe is the tiles that the most files cover."""
    if reference.maps and len(reference.tiles) <= universe_size:
        return Genomes(reference.maps, reference.tiles)
    files = np.zeros(len(reference.tiles), dtype=np.int32)
    for covered in corpus.map(reference.tiles.covered, progress, "Choosing regions"):
        files += covered
    commonest = np.sort(np.argsort(-files, kind="stable")[:universe_size])
    universe = reference.tiles.take(commonest[files[commonest] > 0])
    return Genomes(reference.maps or _maps(corpus, reference, progress), universe)


def _maps(corpus: Corpus, reference: ReferenceGenome, progress: Progress) -> dict[str, AssemblyMap]:
    density = {name: np.zeros(assembly.span // BIN + 1) for name, assembly in reference.assemblies.items()}
    for regions in corpus.map(lambda regions: regions, progress, "Mapping assemblies"):
        middles = RegionSet(regions.assembly, regions.middle, regions.middle + 1)
        primary = reference.on_primary(middles)
        lifted = [
            to.lifted(primary) for to in reference.liftovers.values() if to.target is not regions.assembly
        ]
        for placed in {middles, primary, *lifted}:
            density[placed.assembly.name][placed.start // BIN] += len(regions) ** -0.5
    return {
        name: AssemblyMap(assembly, _contrast(density[name], reference.gaps.get(name)))
        for name, assembly in reference.assemblies.items()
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
