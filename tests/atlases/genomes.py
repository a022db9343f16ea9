"""Labelled peak files on any chromosomes."""

import numpy as np

TISSUES = ("liver", "brain", "heart")


def tissue_peaks(lengths, tissue, seed):
    """Most of the sites that all tissues share, and most of this one's own."""
    rng, rows = np.random.default_rng(seed), []
    for sites in (np.random.default_rng(100), np.random.default_rng(101 + TISSUES.index(tissue))):
        for name, length in lengths.items():
            starts = sites.integers(0, length - 500, 900 // len(lengths))
            rows += [f"{name}\t{start}\t{start + 400}\n" for start in starts[rng.random(len(starts)) < 0.8]]
    return "".join(rows).encode()


def tissue_files(lengths):
    """Three replicates of each tissue, by file name."""
    pairs = enumerate(TISSUES * 3)
    return {f"{seed}.bed": (tissue, tissue_peaks(lengths, tissue, seed)) for seed, tissue in pairs}
