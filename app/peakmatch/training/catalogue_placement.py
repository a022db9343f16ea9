"""Placing a catalogue's elements on every assembly that training serves."""

from pathlib import Path

import numpy as np

from peakmatch.errors import InputError
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.liftover import Liftover
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.catalogue_file import Element, read_catalogue
from peakmatch.training.genehancer import read_genehancer
from peakmatch.training.reference_genome import in_all_assemblies

_LEAST_WIDTH = 20  # As in the RE-VAE paper.


def place_catalogue(path: Path, primary: Assembly, liftovers: dict[str, Liftover]) -> Catalogue:
    """The elements in the primary assembly's order, as yet without exclusion regions or gene positions."""
    placed = read_genehancer(path) or {None: read_catalogue(path)}
    name = next((name for name in (primary.name, None, *liftovers) if name in placed), "")
    if name not in placed:
        raise InputError(
            "chain_needed",
            f"GeneHancer's elements are on hg38, and training is on {primary.name}. "
            f"Give a --chain from {primary.name} to hg38.",
        )
    back = liftovers[name].inverse if name in liftovers else None
    regions, rows = _on_axis(placed[name], back.source if back else primary, path)
    start, end, whole = back.lift(regions) if back else (regions.start, regions.end, rows >= 0)
    order = np.flatnonzero(whole)[np.lexsort((end[whole], start[whole]))]
    onward = [liftover for target, liftover in liftovers.items() if target != name]
    universe, kept = in_all_assemblies(RegionSet(primary, start[order], end[order]), onward)
    order = order[kept]
    intervals = {genome: universe.intervals(genome) for genome in universe.steps}
    universe = Universe.of(intervals | {regions.assembly.name: (regions.start[order], regions.end[order])})
    elements = [placed[name][row] for row in rows[order].tolist()]
    genes = "\n".join(",".join(element.genes) for element in elements)
    return Catalogue(universe, np.array([element.is_promoter for element in elements]), genes, {})


def _on_axis(elements: list[Element], assembly: Assembly, path: Path) -> tuple[RegionSet, np.ndarray]:
    """The usable elements, and their places in the list."""
    number = assembly.find(element.chromosome for element in elements)
    bounds = [(element.start, element.end) for element in elements]
    start, end = np.array(bounds, dtype=np.int64).reshape(-1, 2).T
    beyond = (number >= 0) & (end > assembly.sizes[number])
    rows = np.flatnonzero((number >= 0) & (start >= 0) & (end - start >= _LEAST_WIDTH) & ~beyond)
    if not len(rows) or beyond.mean() > 0.001:
        raise InputError(
            "bad_catalogue", f"The elements of {path} do not fit {assembly.name}. Check --genome."
        )
    start, end = start + assembly.offsets[number], end + assembly.offsets[number]
    rows = rows[np.lexsort((end[rows], start[rows]))]
    return RegionSet(assembly, start[rows], end[rows]), rows
