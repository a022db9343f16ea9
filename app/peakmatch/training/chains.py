"""The assemblies that chromosome sizes and chain files describe."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from peakmatch.errors import InputError
from peakmatch.regions.assembly import Assembly, known_assemblies
from peakmatch.regions.liftover import Liftover, chain_lengths
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.reading.compression import inflate


def sized_assembly(name: str, chrom_sizes: Path | None) -> Assembly:
    if chrom_sizes is None:
        if name not in known_assemblies():
            raise InputError("genome_needed", f"Give the chromosome sizes of {name} with --chrom-sizes.")
        return known_assemblies()[name]
    rows = [line.split() for line in _text(chrom_sizes).replace(",", " ").splitlines()]
    lengths = {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdecimal() and int(row[1])}
    if not lengths:
        raise InputError("bad_chrom_sizes", f"{chrom_sizes} has no lines of a name and a length.")
    known = known_assemblies().get(name)
    return Assembly(name, _main_chromosomes(lengths), known.species if known else None)


def chain_source(path: Path, names: set[str]) -> Assembly:
    return _recognise(chain_lengths(_text(path))[0], names)


def read_chains(paths: Iterable[Path], primary: Assembly, names: set[str]) -> dict[str, Liftover]:
    """Liftovers from `primary`, by target. A chain may lead either way. `names` are from the sheet."""
    liftovers: dict[str, Liftover] = {}
    for path in paths:
        text, unnamed = _text(path), names - {primary.name, *liftovers}
        source, target = chain_lengths(text)
        if not _conflicts(primary, source)[1]:
            liftover = Liftover.from_chain(text, primary, _recognise(target, unnamed))
        elif not _conflicts(primary, target)[1]:
            liftover = Liftover.from_chain(text, _recognise(source, unnamed), primary).inverse
        else:
            raise InputError("bad_chain", f"{path} leads neither from nor to {primary.name}: lengths differ.")
        liftovers.setdefault(liftover.target.name, liftover)
    return liftovers


def _text(path: Path) -> str:
    return b"".join(inflate(load_bytes(path))).decode("utf-8-sig", errors="replace")


def _main_chromosomes(lengths: dict[str, int]) -> dict[str, int]:
    """Without UCSC's alternate and unplaced contigs, such as `chr1_KI270706v1_random`."""
    return {name: size for name, size in lengths.items() if not (name.startswith("chr") and "_" in name)}


def _conflicts(assembly: Assembly, lengths: dict[str, int]) -> tuple[int, int]:
    """How many of the long chromosomes in `lengths` the assembly has, and how many at another length."""
    numbers, sizes = assembly.find(lengths), np.array(list(lengths.values()), dtype=np.int64)
    shared = (numbers >= 0) & (sizes > 20_000)  # Builds of one assembly differ in their mitochondrion.
    return int(shared.sum()), int((assembly.sizes[numbers] != sizes)[shared].sum())


def _recognise(lengths: dict[str, int], names: set[str]) -> Assembly:
    """One side of a chain: a known assembly with these lengths, or the one that the sheet leaves."""
    for assembly in known_assemblies().values():
        shared, conflicts = _conflicts(assembly, lengths)
        if shared and not conflicts:
            return assembly
    if len(names) != 1 or not lengths:
        raise InputError(
            "bad_chain",
            "The chain's assemblies are unknown. Name one with --genome and --chrom-sizes, "
            "and the other in the sheet's genome column.",
        )
    return Assembly(next(iter(names)), _main_chromosomes(lengths))
