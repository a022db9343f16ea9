"""Describing the training files as the bundle's references."""

import re
from collections import Counter
from typing import Any

import numpy as np

from peakmatch.labels import CANCER_LINE, shipped_schema
from peakmatch.models.atlas import Atlas
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.encoder import Model
from peakmatch.models.references import Reference, References
from peakmatch.models.universe import Profile, Universe
from peakmatch.progress import Progress
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus, Sample

_YES = frozenset({"yes", "y", "true", "1"})


def build_atlas(
    corpus: Corpus, universe: Universe, catalogue: Catalogue, models: dict[str, Model], progress: Progress
) -> tuple[Atlas, Profile]:
    """The atlas, and the profile of the strongest quarter of each file."""

    def measure(regions: RegionSet) -> tuple[Any, ...]:
        profiles = universe.profile(regions), universe.profile(regions.strongest(0.25))
        vectors = (model.embed(regions) for model in models.values())
        return regions.signal is not None, catalogue.figures(regions), *profiles, *vectors

    columns = zip(*corpus.map(measure, progress, "Embedding the atlas"), strict=True)
    has_signal, figures, profiles, strongest, *vectors = map(np.array, columns)
    taken: Counter[str] = Counter()
    references = [
        _reference(sample, bool(has_signal[row]), taken) for row, sample in enumerate(corpus.samples)
    ]
    return Atlas(
        References.of(references), dict(zip(models, vectors, strict=True)), profiles, figures
    ), strongest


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
