"""A gene's symbol or a browser's coordinates, as a region."""

import difflib
import re

import numpy as np

from peakmatch.errors import InputError, NotFoundError
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.regions.assembly import genome_name
from peakmatch.regions.region_set import RegionSet

UPSTREAM = 2000
_FLANKS = (5000, 20_000, 50_000)
_POSITION = r"(\d[\d,]{0,14})"
_REGION = re.compile(
    rf"([\w.]+)(\s*:\s*|\s+){_POSITION}(?:(\s*(?:[-\u2013_:]|\.\.)\s*|\s+){_POSITION})?", re.ASCII
)


def find_locus(bundle: Bundle, text: str, genome: str | None) -> tuple[str | None, RegionSet]:
    """The gene's own spelling, if it is one, and the region."""
    genomes = list(bundle.assemblies)
    if genome:
        bundle.on(genome)
        genomes = [genome_name(genome)]
    if match := _REGION.fullmatch(text):
        return None, _region(bundle, genomes, match)
    if ":" in text:
        raise InputError("bad_locus", f"{text!r} is not a region such as chr8:127,735,434-127,742,951.")
    return _gene(bundle, genomes, text)


def _region(bundle: Bundle, genomes: list[str], match: re.Match[str]) -> RegionSet:
    """`chr1:101-200` counts from 1, as browsers do, and `chr1 100 200` from 0, as BED does."""
    if len(genomes) > 1:
        message = f"A region needs its assembly. Give it as the genome option ({', '.join(genomes)})."
        raise InputError("genome_undetermined", message)
    assembly, (name, mark, first, dash, last) = bundle.assemblies[genomes[0]], match.groups()
    if (chromosome := assembly.find([name])[0]) < 0:
        raise InputError("bad_locus", f"{assembly.name} has no chromosome {name!r}.")
    is_bed = mark.isspace() and dash and dash.isspace()
    start, end = int(first.replace(",", "")) - (not is_bed), int((last or first).replace(",", ""))
    start, size, origin = max(start, 0), assembly.sizes[chromosome], assembly.offsets[chromosome]
    if end <= start:
        raise InputError("bad_locus", f"{match[0]!r} does not end after its start.")
    if start >= size:
        raise InputError(
            "bad_locus", f"{name} has only {size:,} bases in {assembly.name}. Check the assembly."
        )
    return RegionSet(assembly, np.array([origin + start]), np.array([origin + min(end, size)]))


def _gene(bundle: Bundle, genomes: list[str], symbol: str) -> tuple[str, RegionSet]:
    """With its promoter. The spelling tells the species (MYC, Myc); its newest assembly is taken."""
    newest_first = sorted(genomes, key=lambda name: (bundle.on(name) is not bundle.first, -_release(name)))
    annotated = {name: bundle.on(name).catalogue.genes_on(name) for name in newest_first}
    found = [
        (name, genes, row) for name, genes in annotated.items() if (row := genes.row(symbol)) is not None
    ]
    if not found:
        symbols = {known.upper(): known for genes in reversed(annotated.values()) for known in genes.symbols}
        close = [symbols[near] for near in difflib.get_close_matches(symbol.upper(), symbols, cutoff=0.8)]
        hint = f"Did you mean {' or '.join(close)}?" if close else "Give its current symbol, or a region."
        raise NotFoundError("gene_not_found", f"This bundle knows no gene {symbol!r}. {hint}")
    name, genes, row = min(found, key=lambda place: place[1].symbols[place[2]] != symbol)
    gene = RegionSet(bundle.assemblies[name], genes.start[[row]], genes.end[[row]])
    return genes.symbols[row], _widened(gene, *((UPSTREAM, 0) if genes.forward[row] else (0, UPSTREAM)))


def within_reach(species: SpeciesBundle, locus: RegionSet, *, is_gene: bool) -> tuple[RegionSet, list[str]]:
    """Experiments are known only at the model's regions. A gene that has none is judged by its flanks."""
    if species.universe.covered(locus).any():
        return locus, []
    for flank in _FLANKS if is_gene else ():
        if species.universe.covered(wider := _widened(locus, flank, flank)).any():
            return wider, [
                f"None of the model's regions is in the gene, so {flank:,} bp of each flank count."
            ]
    return locus, ["None of the model's regions is here, so its experiments are unknown. Try a wider region."]


def _widened(locus: RegionSet, left: int, right: int) -> RegionSet:
    chromosome = locus.assembly.chromosome_of(locus.start)
    origin, size = locus.assembly.offsets[chromosome], locus.assembly.sizes[chromosome]
    return RegionSet(
        locus.assembly, (locus.start - left).clip(origin), (locus.end + right).clip(max=origin + size)
    )


def _release(genome: str) -> int:
    return int(re.sub(r"\D", "", genome) or 0)
