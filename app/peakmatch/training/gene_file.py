"""Reading a table of genes, and carrying genes and positions between assemblies with it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from peakmatch.delimited import TableRow, read_table
from peakmatch.errors import InputError
from peakmatch.labels import column_key
from peakmatch.models.genes import Genes
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.liftover import Liftover
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.catalogue_file import position

_IS_FORWARD = {"+": True, "1": True, "-": False, "-1": False}
_MOST_DRIFT = 100  # Bases by which the shifts of two neighbouring genes may differ.


def read_genes(path: Path, assembly: Assembly) -> Genes:
    """A table with `chrom`, `start`, `end` (as in BED), `symbol`, `strand` and optionally `biotype`."""
    rows = read_table(load_bytes(path), "symbol").rows
    if not rows:
        raise InputError("bad_genes", f"{path} has no genes.")
    chromosomes, symbols, *columns = zip(*(_gene(row, path) for row in rows), strict=True)
    start, end, forward, coding = map(np.array, columns)
    number = assembly.find(chromosomes)
    known = number >= 0
    if not known.any() or ((end <= start) | (end > assembly.sizes[number]))[known].any():
        raise InputError("bad_genes", f"The genes of {path} do not fit {assembly.name}.")
    offset = assembly.offsets[number]
    return Genes(list(symbols), start + offset, end + offset, forward, coding).take(np.flatnonzero(known))


def _gene(row: TableRow, path: Path) -> tuple[str, str, int, int, bool, bool]:
    cells = row.typed
    coding = column_key(cells.get("biotype", "protein_coding")) == column_key("protein_coding")
    try:
        start, end = position(cells["start"]), position(cells["end"])
        return cells["chrom"], cells["symbol"], start, end, _IS_FORWARD[cells["strand"]], coding
    except (KeyError, ValueError) as error:
        raise InputError(
            "bad_genes",
            f"{path}, line {row.line}: a gene needs a chrom, a whole start and end, a symbol, "
            f"and a strand of + or - ({error}).",
        ) from error


def lift_genes(genes: Genes, liftover: Liftover) -> Genes:
    """The genes that arrive in one piece."""
    start, end, whole = liftover.lift(RegionSet(liftover.source, genes.start, genes.end))
    forward = genes.forward ^ liftover.reverses(genes.start)
    return replace(genes, start=start, end=end, forward=forward).take(np.flatnonzero(whole))


def liftover_by_genes(source: Assembly, here: Genes, target: Assembly, there: Genes) -> Liftover:
    """A partial liftover, for assemblies that have no chain.

    A gene of one length in both tables is an anchor. The stretch between two neighbouring anchors is
    mapped only if both keep their strand and move alike; elsewhere the assemblies may differ in any way.
    """
    twins = np.array([-1 if (row := there.row(symbol)) is None else row for symbol in here.symbols])
    rows = np.flatnonzero((twins >= 0) & (here.end - here.start == (there.end - there.start)[twins]))
    start, shift = here.start[rows], there.start[twins[rows]] - here.start[rows]
    upright = here.forward[rows] == there.forward[twins[rows]]
    linked = upright[:-1] & upright[1:] & (np.abs(np.diff(shift)) <= _MOST_DRIFT)
    linked &= (np.diff(source.chromosome_of(start)) == 0) & (
        np.diff(target.chromosome_of(start + shift)) == 0
    )
    # Each anchor's block runs on to the next anchor if they are linked, and else to the gene's own end.
    to_next, onward = np.diff(start, append=source.span), np.r_[linked, False]
    size = np.where(onward, to_next, np.minimum(to_next, here.end[rows] - start))
    kept = (onward | np.r_[False, linked]) & (size > 0)
    if size[kept].sum() < source.span / 2:
        raise InputError(
            "chain_needed",
            f"The genes of {source.name} and {target.name} place under half of the genome. Give a --chain.",
        )
    blocks = np.column_stack([start, start + shift, size, np.zeros_like(size)])
    return Liftover.of_blocks(source, target, blocks[kept], partial=True)
