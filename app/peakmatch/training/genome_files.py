"""From the user's genome files, or the shipped bundle, to the reference genome that training starts from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peakmatch.errors import InputError
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.models.catalogue import Catalogue, edges_of
from peakmatch.models.genes import Genes
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.regions.inference import infer_assembly
from peakmatch.regions.placement import clean
from peakmatch.regions.reading import load_bytes, read_peaks
from peakmatch.regions.region_set import RegionSet
from peakmatch.sheets.reading import SheetRow
from peakmatch.training import intervals
from peakmatch.training.catalogue_placement import place_catalogue
from peakmatch.training.chains import chain_source, read_chains, sized_assembly
from peakmatch.training.gene_file import lift_genes, liftover_by_genes, read_genes
from peakmatch.training.reference_genome import ReferenceGenome, in_all_assemblies


@dataclass(frozen=True)
class GenomeFiles:
    """The user's own description of the genome. `genome` is the primary assembly."""

    genome: str | None = None
    chrom_sizes: Path | None = None
    chains: tuple[Path, ...] = ()
    catalogue: Path | None = None
    gaps: dict[str, Path] = field(default_factory=dict)
    exclusion: dict[str, Path] = field(default_factory=dict)
    genes: dict[str, Path] = field(default_factory=dict)

    @property
    def defines_regions(self) -> bool:
        return bool(self.chrom_sizes or self.chains or self.catalogue)


def read_reference_genome(files: GenomeFiles, sheet_genomes: set[str]) -> ReferenceGenome:
    """From the user's files or, if they define no regions, from the shipped bundle where that serves."""
    genomes = {genome_name(name) for name in sheet_genomes | {files.genome or ""} if name}
    shipped = None if files.defines_regions else _from_shipped(files, genomes)
    return shipped or _from_files(files, genomes)


def sheet_genomes(rows: Sequence[SheetRow], files: GenomeFiles) -> set[str]:
    """The assemblies that the rows name. If nothing tells the species, that of the first file that does."""
    named = {row.genome for row in rows if row.genome}
    if named or files.genome or files.defines_regions:
        return named
    maps = Bundle.load(SHIPPED_BUNDLE).maps
    for row in rows:
        with suppress(InputError):  # Reading the corpus reports it, with the sheet's line.
            return {infer_assembly(read_peaks(load_bytes(row.path)), maps, None).assembly.name}
    return set()


def _from_shipped(files: GenomeFiles, genomes: set[str]) -> ReferenceGenome | None:
    for shipped in Bundle.load(SHIPPED_BUNDLE).species.values():
        if genomes <= set(assemblies := shipped.assemblies):
            catalogue = replace(
                shipped.catalogue,
                exclusion=shipped.catalogue.exclusion | _exclusion(files, assemblies),
                annotation=shipped.catalogue.annotation | _genes(files, assemblies),
            )
            return ReferenceGenome(assemblies, shipped.universe, catalogue, maps=shipped.genomes.maps)
    return None


def _from_files(files: GenomeFiles, genomes: set[str]) -> ReferenceGenome:
    primary = _primary(files, genomes)
    liftovers = read_chains(files.chains, primary, genomes)
    assemblies = {primary.name: primary} | {name: liftover.target for name, liftover in liftovers.items()}
    if primary.name in (annotated := [genome_name(name) for name in files.genes]):
        assemblies |= {name: sized_assembly(name, None) for name in annotated if name not in assemblies}
    if missing := genomes - set(assemblies):
        raise InputError(
            "genome_unsupported",
            f"The sheet has files on {', '.join(sorted(missing))}, but training covers "
            f"{' and '.join(assemblies)}. Give a --chain between {primary.name} and each other assembly "
            "of its species.",
        )
    genes = _genes(files, assemblies)
    for name, assembly in list(assemblies.items())[1:]:
        if name not in liftovers:
            liftovers[name] = liftover_by_genes(primary, genes[primary.name], assembly, genes[name])
        elif primary.name in genes and name not in genes:
            genes[name] = lift_genes(genes[primary.name], liftovers[name])
    tiles, _ = in_all_assemblies(intervals.tiles(primary), liftovers.values())
    if files.catalogue:
        catalogue = place_catalogue(files.catalogue, primary, liftovers)
    else:
        catalogue = Catalogue(tiles, np.zeros(len(tiles), np.bool_), "\n" * (len(tiles) - 1), {})
    exclusion = {name: np.empty(0, dtype=np.int64) for name in assemblies} | _exclusion(files, assemblies)
    catalogue = replace(catalogue, exclusion=exclusion, annotation=genes)
    return ReferenceGenome(assemblies, tiles, catalogue, liftovers, _regions(files.gaps, assemblies))


def _primary(files: GenomeFiles, genomes: set[str]) -> Assembly:
    if files.genome:
        return sized_assembly(genome_name(files.genome), files.chrom_sizes)
    if files.chains:
        return chain_source(files.chains[0], genomes)
    if len(genomes) != 1:
        raise InputError(
            "genome_needed",
            "A bundle is trained on one species at a time. Name its main assembly, which is that of any "
            "catalogue or chromosome sizes, with --genome.",
        )
    return sized_assembly(next(iter(genomes)), files.chrom_sizes)


def _by_assembly(paths: dict[str, Path], assemblies: dict[str, Assembly]) -> Iterator[tuple[Assembly, Path]]:
    for genome, path in paths.items():
        if (name := genome_name(genome)) not in assemblies:
            raise InputError("genome_unsupported", f"{path} is for {genome}, which training does not cover.")
        yield assemblies[name], path


def _genes(files: GenomeFiles, assemblies: dict[str, Assembly]) -> dict[str, Genes]:
    return {
        assembly.name: read_genes(path, assembly) for assembly, path in _by_assembly(files.genes, assemblies)
    }


def _regions(paths: dict[str, Path], assemblies: dict[str, Assembly]) -> dict[str, RegionSet]:
    return {
        assembly.name: clean(read_peaks(load_bytes(path)), assembly)[0]
        for assembly, path in _by_assembly(paths, assemblies)
    }


def _exclusion(files: GenomeFiles, assemblies: dict[str, Assembly]) -> dict[str, NDArray[np.int64]]:
    return {name: edges_of(regions) for name, regions in _regions(files.exclusion, assemblies).items()}
