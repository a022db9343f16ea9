"""Synthetic peak files, drawn from a bundle's atlas. They are examples, not experiments."""

import numpy as np

from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.models.catalogue import FIGURES
from peakmatch.models.universe import unpack
from peakmatch.regions.assembly import genome_name
from peakmatch.regions.inference import BIN
from peakmatch.regions.region_set import RegionSet

_MOST_REFERENCES = 100


def example_peaks(
    bundle: Bundle | SpeciesBundle,
    *,
    seed: int = 0,
    genome: str = "hg38",
    target: str = "H3K4me3",
    biosample: str | None = None,
    peaks: int = 20_000,
) -> bytes:
    """narrowPeak text with made-up peaks in regions that the references of one experiment cover."""
    bundle = bundle.on(genome)
    biosample = biosample or ("MEL" if bundle.name == "mouse" else "K562")
    filters = [
        LabelFilter.parse(text, bundle.schema) for text in (f"target={target}", f"biosample={biosample}")
    ]
    rows = np.flatnonzero(bundle.atlas.references.passing(filters))[:_MOST_REFERENCES].tolist()
    genome = genome_name(genome)
    if not rows or genome not in bundle.assemblies:
        raise InputError(
            "no_example", f"The bundle has no {target} reference of {biosample} to draw on {genome}."
        )
    rng = np.random.default_rng(seed)
    share = unpack(bundle.atlas.profiles[rows], len(bundle.universe)).mean(axis=0)
    share *= bundle.universe.widths[genome] > 0
    chosen = rng.choice(
        len(share), min(peaks, int(np.count_nonzero(share))), replace=False, p=share / share.sum()
    )
    start, end = (bounds[chosen] for bounds in bundle.universe.intervals(genome))
    # Of three places in each region, take the one where real peaks are densest.
    places = start + rng.integers(0, (end - start - 300).clip(1), size=(3, len(chosen)))
    contrast = bundle.genomes.maps[genome].contrast[(places + 150) // BIN]
    middle = places[contrast.argmax(axis=0), np.arange(len(chosen))] + 150
    half = int(np.median(bundle.atlas.figures[rows, FIGURES.index("median_width")]).clip(300)) // 2
    start, end = np.maximum(middle - half, start), np.minimum(middle + half, end)
    signal = (10 * share[chosen] * rng.lognormal(0, 0.5, len(chosen))).round(2).astype(np.float32)
    regions = RegionSet.sorting(bundle.assemblies[genome], start, end, signal)
    return b"# Synthetic peaks made by peakmatch as an example; not a real experiment.\n" + regions.to_bed()
