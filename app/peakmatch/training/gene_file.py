"""Reading a table of genes, and carrying genes and positions between assemblies with it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from peakmatch.delimited import read_table
from peakmatch.errors import InputError
from peakmatch.models.genes import Genes
from peakmatch.regions.assembly import Assembly
from peakmatch.regions.liftover import Liftover
from peakmatch.regions.reading import load_bytes
from peakmatch.regions.region_set import RegionSet

_MOST_DRIFT = 100  # Bases by which the shifts of two neighbouring genes may differ.


def read_genes(path: Path, assembly: Assembly) -> Genes:
    """A table with `chrom`, `start`, `end` (as in BED), `symbol`, and optionally `strand` and `biotype`."""
    rows = [row.cells for row in read_table(load_bytes(path), "symbol").rows]
    try:
        number = assembly.find(row["chrom"] for row in rows)
        start, end = (np.array([int(row[edge]) for row in rows], np.int64) for edge in ("start", "end"))
        symbols = [row["symbol"] for row in rows]
    except (KeyError, ValueError, OverflowError) as error:
        raise InputError(
            "bad_genes", f"Each row of {path} needs a chrom, a whole start and end, and a symbol ({error})."
        ) from error
    known = number >= 0
    if not known.any() or ((start < 0) | (end <= start) | (end > assembly.sizes[number]))[known].any():
        raise InputError("bad_genes", f"The genes of {path} do not fit {assembly.name}.")
    # Sheets read `-` as a blank, so the minus strand is whatever is not `+` in a table that has strands.
    forward = np.array([row.get("strand") == "+" for row in rows])
    coding = np.array([row.get("biotype", "protein_coding") == "protein_coding" for row in rows])
    offset = assembly.offsets[number]
    genes = Genes(symbols, start + offset, end + offset, forward | ~forward.any(), coding)
    return genes.take(np.flatnonzero(known))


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
