"""Describing peak files as an atlas's references. No training library is needed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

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
from peakmatch.models.scratch import scratch_array
from peakmatch.models.shape import shape
from peakmatch.models.universe import Universe
from peakmatch.progress import Progress
from peakmatch.regions.region_set import RegionSet
from peakmatch.training.corpus import Corpus, Sample

_YES = frozenset({"yes", "y", "true", "1"})


def build_atlas(
    corpus: Corpus,
    universe: Universe,
    catalogue: Catalogue,
    models: dict[str, Model],
    progress: Progress,
    scratch: Path | None = None,
) -> Atlas:
    """With a `scratch` folder, the profiles are kept there and not in memory."""
    has_signal, figures = [], []

    def measure(regions: RegionSet) -> tuple[bool, NDArray[np.float64], Inputs]:
        inputs = _encode(regions, universe, catalogue, models)
        return regions.signal is not None, catalogue.figures(regions), inputs

    def files() -> Iterator[Inputs]:
        for signal, own_figures, inputs in corpus.map(measure, progress, "Embedding the atlas"):
            has_signal.append(signal)
            figures.append(own_figures)
            yield inputs

    inputs = stacked(files(), len(corpus), scratch)
    references = References.of(as_references(corpus.samples, has_signal))
    copied = representatives([corpus.column(label) for label in STANDARD_LABELS], len(corpus))
    copies = altered_copies(corpus.take(copied), copied, universe, catalogue, models, progress)
    return Atlas(
        references, inputs.vectors, inputs.profiles, np.array(figures), shapes=inputs.shapes, copies=copies
    )


def stacked(files: Iterable[Inputs], count: int, scratch: Path | None) -> Inputs:
    """As `Inputs.stack`, but each profile goes into a `scratch_array` as it comes."""
    rest: list[Inputs] = []
    for row, file in enumerate(files):
        if not row:
            profiles = scratch_array(scratch, (count, len(file.profiles)), np.uint64)
        profiles[row] = file.profiles
        # A view would keep the whole buffer that a file was loaded from, and so its profile.
        vectors = {model: vector.copy() for model, vector in file.vectors.items()}
        rest.append(Inputs(profiles[0, :0], vectors, None if file.shapes is None else file.shapes.copy()))
    return replace(Inputs.stack(rest), profiles=profiles)


def altered_copies(
    corpus: Corpus,
    rows: NDArray[np.int64],
    universe: Universe,
    catalogue: Catalogue,
    models: Mapping[str, Model],
    progress: Progress,
) -> Copies:
    """Two of each file. `rows` are the files' places in the atlas."""

    def alter(regions: RegionSet) -> list[Inputs]:
        copies = regions.strongest(0.25), _small_copy(regions)
        return [_encode(copy, universe, catalogue, models) for copy in copies]

    altered = [copy for pair in corpus.map(alter, progress, "Altering copies") for copy in pair]
    return Copies(Inputs.stack(altered), rows.repeat(2), np.tile([False, True], len(rows)))


def as_references(
    samples: Sequence[Sample], has_signal: Sequence[bool], taken: Iterable[str] = ()
) -> Iterator[Reference]:
    """Their ids differ from each other, and from those `taken`."""
    used, tried = set(taken), Counter[str]()
    for sample, signal in zip(samples, has_signal, strict=True):
        labels = dict(sample.labels)
        name = labels.pop("sample", None) or labels.pop("name", None) or sample.path.name
        accession = labels.pop("accession", None)
        species = sample.assembly.species  # ids are unique across a bundle, and the human ones came first
        slug = re.sub(r"[^A-Za-z0-9_-]+", "-", name if species in (None, "human") else f"{species}-{name}")
        identifier = f"ref-{slug}"
        while identifier in used:
            tried[slug] += 1
            identifier = f"ref-{slug}.{tried[slug] + 1}"
        used.add(identifier)
        yield Reference(identifier, name, _with_cancer_line(labels), accession, sample.assembly.name, signal)


def _with_cancer_line(labels: dict[str, str]) -> dict[str, str]:
    biosamples = shipped_schema()["biosample"]
    if "cancer_line" in labels:
        return labels | {"cancer_line": "yes" if labels["cancer_line"].lower() in _YES else "no"}
    if known := biosamples.find(labels.get("biosample", "")):
        return labels | {"cancer_line": "yes" if CANCER_LINE in biosamples.broader(known) else "no"}
    return labels


def _encode(
    regions: RegionSet, universe: Universe, catalogue: Catalogue, models: Mapping[str, Model]
) -> Inputs:
    vectors = {name: model.embed(regions) for name, model in models.items()}
    return Inputs(universe.profile(regions), vectors, shape(catalogue, regions))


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
