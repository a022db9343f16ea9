"""Describing the training files as the bundle's references."""

import re
from collections import Counter
from functools import cache
from importlib.resources import files

import numpy as np

from peakmatch.labels import label_key
from peakmatch.models.atlas import Atlas, Reference
from peakmatch.models.bundle import Model
from peakmatch.models.catalogue import Catalogue
from peakmatch.models.universe import Profile, Universe
from peakmatch.progress import Progress
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus, Sample

_YES = frozenset({"yes", "y", "true", "1"})


def build_atlas(
    corpus: Corpus, universe: Universe, catalogue: Catalogue, models: dict[str, Model], progress: Progress
) -> tuple[Atlas, Profile]:
    """The atlas, and the profile of the strongest quarter of each file."""
    references, profiles, strongest, figures = [], [], [], []
    vectors: dict[str, list[np.ndarray]] = {name: [] for name in models}
    taken: Counter[str] = Counter()
    for sample in progress(corpus.samples, "Embedding the atlas"):
        regions = sample.regions()
        references.append(_reference(sample, regions, taken))
        profiles.append(universe.profile(regions))
        strongest.append(universe.profile(regions.strongest(0.25)))
        figures.append(catalogue.figures(regions))
        for name, model in models.items():
            vectors[name].append(model.embed(regions))
    stacked = {name: np.array(rows) for name, rows in vectors.items()}
    return Atlas(references, stacked, np.array(profiles), np.array(figures)), np.array(strongest)


def _reference(sample: Sample, regions: RegionSet, taken: Counter[str]) -> Reference:
    labels = dict(sample.labels)
    name = labels.pop("sample", None) or labels.pop("name", None) or sample.path.name
    accession = labels.pop("accession", None)
    if "cancer_line" in labels:
        labels["cancer_line"] = "yes" if labels["cancer_line"].lower() in _YES else "no"
    elif (known := _cancer_lines().get(label_key(labels.get("biosample", "")))) is not None:
        labels["cancer_line"] = known
    slug = re.sub(r"[^A-Za-z0-9_-]+", "-", name)
    taken[slug] += 1
    identifier = f"ref-{slug}" if taken[slug] == 1 else f"ref-{slug}.{taken[slug]}"
    return Reference(identifier, name, labels, accession, regions.assembly.name, regions.signal is not None)


@cache
def _cancer_lines() -> dict[str, str]:
    lines = (files("peakmatch") / "data" / "cancer_lines.tsv").read_text(encoding="utf-8").splitlines()
    return {label_key(line.split("\t")[0]): line.split("\t")[1] for line in lines if line[0] != "#"}
