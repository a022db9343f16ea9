"""Rebuild the shipped gene sets. Usage: python scripts/gtex_gene_sets.py GTEX_TPM_TABLE [OUT]

The table has a row for each gene symbol and a column of TPM for each tissue. A gene's specificity is its
log2(1 + TPM) in the tissue less the mean of that in the other tissues, and the top 5% make the tissue's set.
"""

import gzip
import sys
from pathlib import Path

import numpy as np

from peakmatch.features.biology.gene_sets import SHIPPED, GeneSets, read_table_of_genes


def main(table: str, out: str | None = None) -> None:
    genes, tissues, tpm = read_table_of_genes(Path(table).read_bytes())
    level = np.log2(1 + tpm)
    elsewhere = (level.sum(axis=1, keepdims=True) - level) / (len(tissues) - 1)
    text = GeneSets.of_scores(genes, tissues, level - elsewhere).to_gmt("GTEx")
    shipped = Path(__file__).parents[1] / "app" / "peakmatch" / "data" / SHIPPED
    Path(out or shipped).write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
