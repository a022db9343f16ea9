"""Enrichment beside gtars.lola, on the atlas's references of blood"""

import os
from functools import partial

import peakmatch
from benchmarks import peers
from benchmarks.inputs import Inputs
from benchmarks.timing import heading, medians, ms, row, times

WHERE = "tissue=blood"


def run(inputs: Inputs) -> None:
    """LOLA's universe is the model's regions. The sheet must be the one that the atlas was made from."""
    os.environ["PEAKMATCH_HOME"] = str(inputs.scratch / "no-store")
    everything = peakmatch.enrich(inputs.files[-1], where=WHERE, k=10_000)
    names, genome = {reference.name for reference in everything.references}, everything.input.genome
    paths = [listed.path for listed in inputs.rows if listed.labels.get("sample") in names]
    assert len(paths) == len(names), "The sheet lacks some of the references."
    start, end = inputs.bundle.universe.intervals(genome)
    lola = peers.lola(paths, inputs.bundle.assemblies[genome].rows(start[end > start], end[end > start]))
    ways = {
        "lola": lola,
        "same": partial(peakmatch.enrich, genome=genome, where=WHERE, k=len(paths)),
        "all": partial(peakmatch.enrich, genome=genome),
    }
    heading(
        "Regions", f"gtars.lola, {len(paths)} references", "peakmatch, the same", "Whole atlas", "Speed-up"
    )
    for size in (50, 5000, 500_000):
        path = inputs.resized(size)
        seconds = medians(
            {name: partial(enrich, path) for name, enrich in ways.items()}, rounds=1, warm_up=True
        )
        row(f"{size:,}", *map(ms, seconds.values()), times(seconds["lola"] / seconds["same"]))
