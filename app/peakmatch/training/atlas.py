"""Describing the training files as the bundle's references."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.classes import STANDARD_LABELS
from peakmatch.fitting.heads import SMALL_FILE, representatives
from peakmatch.labels import CANCER_LINE, shipped_schema
from peakmatch.models.atlas import Atlas
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.encoder import Model
from peakmatch.models.inputs import Copies, Inputs
from peakmatch.models.references import Reference, References
from peakmatch.models.shape import shape
from peakmatch.models.universe import Universe
from peakmatch.progress import Progress
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus, Sample

_YES = frozenset({"yes", "y", "true", "1"})


def build_atlas(
    corpus: Corpus, universe: Universe, catalogue: Catalogue, models: dict[str, Model], progress: Progress
) -> Atlas:
    def encode(regions: RegionSet) -> Inputs:
        vectors = {name: model.embed(regions) for name, model in models.items()}
        return Inputs(universe.profile(regions), vectors, shape(catalogue, regions))

    def measure(regions: RegionSet) -> tuple[bool, NDArray[np.float64], Inputs]:
        return regions.signal is not None, catalogue.figures(regions), encode(regions)

    def alter(regions: RegionSet) -> list[Inputs]:
        return [encode(regions.strongest(0.25)), encode(_small_copy(regions))]

    has_signal, figures, files = zip(*corpus.map(measure, progress, "Embedding the atlas"), strict=True)
    copied = representatives([corpus.column(label) for label in STANDARD_LABELS], len(corpus))
    altered = [copy for pair in corpus.take(copied).map(alter, progress, "Altering copies") for copy in pair]
    copies = Copies(Inputs.stack(altered), copied.repeat(2), np.tile([False, True], len(copied)))
    taken: Counter[str] = Counter()
    references = References.of(
        _reference(sample, signal, taken) for sample, signal in zip(corpus.samples, has_signal, strict=True)
    )
    inputs = Inputs.stack(files)
    return Atlas(
        references, inputs.vectors, inputs.profiles, np.array(figures), shapes=inputs.shapes, copies=copies
    )


def _small_copy(regions: RegionSet) -> RegionSet:
    """Some of the stronger peaks, as a shallow experiment finds them; half the time cut to their summits."""
    rng = np.random.default_rng(len(regions))
    strong = regions.strongest(rng.uniform(0.3, 1))
    kept = strong.take(np.sort(rng.permutation(len(strong))[: int(np.exp(rng.uniform(*np.log(SMALL_FILE))))]))
    return (
        RegionSet.sorting(kept.assembly, kept.middle, kept.middle + 1, kept.signal)
        if rng.random() < 0.5
        else kept
    )


def _reference(sample: Sample, has_signal: bool, taken: Counter[str]) -> Reference:
    labels = dict(sample.labels)
    name = labels.pop("sample", None) or labels.pop("name", None) or sample.path.name
    accession = labels.pop("accession", None)
    biosamples = shipped_schema()["biosample"]
    if "cancer_line" in labels:
        labels["cancer_line"] = "yes" if labels["cancer_line"].lower() in _YES else "no"
    elif known := biosamples.find(labels.get("biosample", "")):
        labels["cancer_line"] = "yes" if CANCER_LINE in biosamples.broader(known) else "no"
    species = sample.assembly.species  # ids are unique across a bundle, and the human ones came first
    slug = re.sub(r"[^A-Za-z0-9_-]+", "-", name if species in (None, "human") else f"{species}-{name}")
    taken[slug] += 1
    identifier = f"ref-{slug}" if taken[slug] == 1 else f"ref-{slug}.{taken[slug]}"
    return Reference(identifier, name, labels, accession, sample.assembly.name, has_signal)
