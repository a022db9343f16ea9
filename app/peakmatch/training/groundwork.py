"""What training needs to know about the genome before it sees an experiment."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from peakmatch.errors import InputError
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.models.catalogue import Catalogue, edges_of
from peakmatch.models.universe import Universe
from peakmatch.regions.assembly import Assembly, genome_name, known_assemblies
from peakmatch.regions.inference import AssemblyMap
from peakmatch.regions.liftover import Liftover, chain_lengths
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import load_bytes, read_peaks
from peakmatch.regions.reading.compression import inflate
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.catalogue_file import Element, read_catalogue
from peakmatch.training.genehancer import read_genehancer


@dataclass(frozen=True)
class GenomeFiles:
    """The user's own description of the genome. `genome` is the assembly that all of it starts from."""

    genome: str | None = None
    chrom_sizes: Path | None = None
    chain: Path | None = None
    catalogue: Path | None = None
    gaps: dict[str, Path] = field(default_factory=dict)
    exclusion: dict[str, Path] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Groundwork:
    assemblies: dict[str, Assembly]
    """The first is the primary one: regions are numbered in its order."""
    tiles: Universe
    """The candidates for the universe."""
    catalogue: Catalogue
    liftover: Liftover | None = None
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
        if self.liftover is None:
            raise InputError(
                "chain_needed", "Peaks must be lifted between assemblies for this: give --chain."
            )
        start, end, whole = self.liftover.inverse().lift(regions)
        return RegionSet.sorting(self.primary, start[whole], end[whole])


def lay_groundwork(files: GenomeFiles, sheet_genomes: set[str]) -> Groundwork:
    """From the user's files; for human data without any, from the shipped bundle."""
    genomes = {genome_name(name) for name in sheet_genomes | {files.genome or ""} if name}
    if not (files.chrom_sizes or files.chain or files.catalogue) and genomes <= {"hg19", "hg38"}:
        return _from_shipped(files)
    primary, liftover = _assemblies(files, genomes)
    assemblies = {one.name: one for one in ([primary, liftover.target] if liftover else [primary])}
    if missing := genomes - set(assemblies):
        raise InputError(
            "genome_unsupported",
            f"The sheet has files on {', '.join(sorted(missing))}, but training covers "
            f"{' and '.join(assemblies)}. Give a --chain from {primary.name} to the other assembly.",
        )
    tiles, _ = in_all_assemblies(_tiles(primary), liftover)
    exclusion = _exclusion(files, assemblies)
    empty = {name: np.empty(0, dtype=np.int64) for name in assemblies}
    if files.catalogue:
        catalogue = _catalogue(files.catalogue, primary, liftover, empty | exclusion)
    else:
        catalogue = Catalogue(
            tiles, np.zeros(len(tiles), np.bool_), "\n" * (len(tiles) - 1), empty | exclusion
        )
    return Groundwork(assemblies, tiles, catalogue, liftover, _read_regions(files.gaps, assemblies))


def in_all_assemblies(regions: RegionSet, liftover: Liftover | None) -> tuple[Universe, np.ndarray]:
    """A universe of those `regions` that lift in one piece, and which of them those are."""
    intervals = {regions.assembly.name: (regions.start, regions.end)}
    whole = np.ones(len(regions), dtype=np.bool_)
    if liftover:
        start, end, whole = liftover.lift(regions)
        intervals[liftover.target.name] = (start, end)
    return Universe.of(intervals).take(whole), whole


def _text(path: Path) -> str:
    return b"".join(inflate(load_bytes(path))).decode("utf-8-sig", errors="replace")


def _from_shipped(files: GenomeFiles) -> Groundwork:
    shipped = Bundle.load(SHIPPED_BUNDLE)
    exclusion = shipped.catalogue.exclusion | _exclusion(files, shipped.assemblies)
    catalogue = replace(shipped.catalogue, exclusion=exclusion)
    return Groundwork(shipped.assemblies, shipped.universe, catalogue, maps=shipped.genomes.maps)


def _assemblies(files: GenomeFiles, genomes: set[str]) -> tuple[Assembly, Liftover | None]:
    name = genome_name(files.genome) if files.genome else None
    if files.chain:
        text = _text(files.chain)
        source, target = chain_lengths(text)
        primary = _sized(name, files) if name else _recognise(source, genomes)
        _require_same_lengths(primary, source)
        return primary, Liftover.from_chain(text, primary, _recognise(target, genomes - {primary.name}))
    if name is None and len(genomes) != 1:
        raise InputError(
            "genome_needed", "Name the assembly of the catalogue or chromosome sizes with --genome."
        )
    return _sized(name or genomes.pop(), files), None


def _sized(name: str, files: GenomeFiles) -> Assembly:
    if files.chrom_sizes is None:
        if name not in known_assemblies():
            raise InputError("genome_needed", f"Give the chromosome sizes of {name} with --chrom-sizes.")
        return known_assemblies()[name]
    rows = [line.split() for line in _text(files.chrom_sizes).replace(",", " ").splitlines()]
    lengths = {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdecimal() and int(row[1])}
    if not lengths:
        raise InputError("bad_chrom_sizes", f"{files.chrom_sizes} has no lines of a name and a length.")
    return Assembly(name, _main_chromosomes(lengths))


def _main_chromosomes(lengths: dict[str, int]) -> dict[str, int]:
    """Without UCSC's alternate and unplaced contigs, such as `chr1_KI270706v1_random`."""
    return {name: size for name, size in lengths.items() if not (name.startswith("chr") and "_" in name)}


def _conflicts(assembly: Assembly, lengths: dict[str, int]) -> tuple[int, int]:
    """How many of the long chromosomes in `lengths` the assembly has, and how many at another length."""
    numbers, sizes = assembly.find(lengths), np.array(list(lengths.values()), dtype=np.int64)
    shared = (numbers >= 0) & (sizes > 20_000)  # Builds of one assembly differ in their mitochondrion.
    return int(shared.sum()), int((assembly.sizes[numbers] != sizes)[shared].sum())


def _require_same_lengths(assembly: Assembly, lengths: dict[str, int]) -> None:
    if _conflicts(assembly, lengths)[1]:
        raise InputError("bad_chain", f"The chain does not start from {assembly.name}: the lengths differ.")


def _recognise(lengths: dict[str, int], names: set[str]) -> Assembly:
    """One side of a chain: a known assembly with these lengths, or the one that the sheet leaves."""
    for assembly in known_assemblies().values():
        shared, conflicts = _conflicts(assembly, lengths)
        if shared and not conflicts:
            return assembly
    if len(names) != 1 or not lengths:
        raise InputError(
            "bad_chain",
            "The chain's assemblies are unknown. Name its source with --genome and --chrom-sizes, "
            "and its target in the sheet's genome column.",
        )
    return Assembly(next(iter(names)), _main_chromosomes(lengths))


def _tiles(assembly: Assembly) -> RegionSet:
    """4 kb tiles for a mammal, and shorter ones for a small genome."""
    width = int(np.clip(assembly.span // 500_000, 500, 4000))
    chromosomes = zip(assembly.offsets, assembly.sizes, strict=True)
    start = np.concatenate([offset + np.arange(0, size - width + 1, width) for offset, size in chromosomes])
    return RegionSet(assembly, start, start + width)


def _read_regions(paths: dict[str, Path], assemblies: dict[str, Assembly]) -> dict[str, RegionSet]:
    regions = {}
    for genome, path in paths.items():
        if (name := genome_name(genome)) not in assemblies:
            raise InputError("genome_unsupported", f"{path} is for {genome}, which training does not cover.")
        regions[name] = clean(read_peaks(load_bytes(path)), assemblies[name])[0]
    return regions


def _exclusion(files: GenomeFiles, assemblies: dict[str, Assembly]) -> dict[str, np.ndarray]:
    return {name: edges_of(regions) for name, regions in _read_regions(files.exclusion, assemblies).items()}


def _placed_elements(
    path: Path, primary: Assembly, liftover: Liftover | None
) -> tuple[list[Element], Assembly, Liftover | None]:
    """A catalogue's elements, the assembly that they are on, and the way from it to the other one."""
    placed = read_genehancer(path) or {None: read_catalogue(path)}
    for name in (primary.name, None):
        if name in placed:
            return placed[name], primary, liftover
    if liftover and liftover.target.name in placed:
        return placed[liftover.target.name], liftover.target, liftover.inverse()
    raise InputError(
        "chain_needed",
        f"GeneHancer's elements are on hg38, and training is on {primary.name}. "
        f"Give a --chain from {primary.name} to hg38.",
    )


def _catalogue(
    path: Path, primary: Assembly, liftover: Liftover | None, exclusion: dict[str, np.ndarray]
) -> Catalogue:
    elements, assembly, liftover = _placed_elements(path, primary, liftover)
    number = assembly.find(element.chromosome for element in elements)
    start, end = np.array([(one.start, one.end) for one in elements], dtype=np.int64).reshape(-1, 2).T
    beyond = (number >= 0) & (end > assembly.sizes[number])
    # The RE-VAE paper drops elements under 20 bp.
    rows = np.flatnonzero((number >= 0) & (start >= 0) & (end - start >= 20) & ~beyond)
    if not len(rows) or beyond.mean() > 0.001:
        raise InputError(
            "bad_catalogue", f"The elements of {path} do not fit {assembly.name}. Check --genome."
        )
    start, end = start + assembly.offsets[number], end + assembly.offsets[number]
    rows = rows[np.lexsort((end[rows], start[rows]))]
    universe, whole = in_all_assemblies(RegionSet(assembly, start[rows], end[rows]), liftover)
    order = np.argsort(universe.intervals(primary.name)[0], kind="stable")
    universe, kept = universe.take(order), [elements[row] for row in rows[whole][order]]
    genes = "\n".join(",".join(element.genes) for element in kept)
    return Catalogue(universe, np.array([element.is_promoter for element in kept]), genes, exclusion)
