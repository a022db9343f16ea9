"""Fitting every label's head from an atlas alone. It needs neither peak files nor torch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peakmatch.fitting.bridge import Side, fit_bridge
from peakmatch.fitting.calibration import MANY_STUDIES
from peakmatch.fitting.classes import Classes, Columns, label_columns
from peakmatch.fitting.head import Expert, HeadFit, Rows
from peakmatch.fitting.pcc import calibrate_pcc
from peakmatch.labels import CANCER_LINE, Hierarchy, Schema, hierarchy_of
from peakmatch.models.atlas import Atlas
from peakmatch.models.bridge import Bridge
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.encoder import Encoder, Genomes, Model
from peakmatch.models.head import Head
from peakmatch.models.heads import Heads, carried_scores
from peakmatch.models.inputs import Copies, Inputs
from peakmatch.models.kernel import MODEL_VIEWS, PROFILE_VIEWS, VIEWS, Kernel
from peakmatch.models.scratch import scratch_array
from peakmatch.models.term_tree import ROOT
from peakmatch.models.universe import Profile, count, pack, unpack
from peakmatch.progress import Progress, in_parallel, silently

MAX_LANDMARKS = 1200
_LANDMARKS_OF_EACH_LABEL = 100
SMALL_FILE = (500, 5000)
"""The range of a small copy's size, in peaks or regions."""
RESIDENT = "tissue-resident cell"
_UNTESTED_CEILING = 0.85  # Below every threshold of confidence.

_EMBEDDINGS = {"region-set2vec": 0.07, "re-vae": 0.07}
_FINE = {"common": 0.4, "rare": 0.3, "domains": 0.12, "arms": 0.04, **_EMBEDDINGS}, 0.03
_LOCAL = {"loci": 0.86, **_EMBEDDINGS}, 0.03
_COARSE = {"common": 0.04, "rare": 0.12, "domains": 0.44, "arms": 0.26, **_EMBEDDINGS}, 0.01
_SHAPE = {"shape": 0.8, "region-set2vec": 0.1, "re-vae": 0.1}, 0.1
_COMMON = {"common": 0.86, **_EMBEDDINGS}, 0.03
_USUAL_EXPERTS = (_FINE, _LOCAL, _COARSE)
"""Each expert's mix of the kernel's views, and its penalty."""
_TARGET_EXPERTS = (_FINE, _SHAPE, _COARSE)
_BRIDGED_TARGET_EXPERTS = (_COMMON, _SHAPE)
"""Among such a species' few references, target and cell type go together, so these avoid the latter."""


def fit_heads(
    encoder: Encoder,
    atlas: Atlas,
    schema: Schema,
    labels: Sequence[str],
    *,
    human: SpeciesBundle | None = None,
    without: Collection[str] = (),
    progress: Progress = silently,
    scratch: Path | None = None,
) -> Heads:
    """`human` lends its references to another species. `without` names views, or `profile`, to skip.

    With a `scratch` folder, the largest array is kept there and not in memory.
    """
    bridge = None
    if human is not None and human.atlas.shapes is not None and atlas.shapes is not None:
        bridge = fit_bridge(
            Side(human.universe, human.catalogue, human.atlas, human.atlas.shapes),
            Side(encoder.genomes.universe, encoder.catalogue, atlas, atlas.shapes),
        )
    chromosomes, dimensions = word_chromosomes(encoder.genomes), readable_dimensions(encoder.models)
    return HeadsFit(
        atlas, schema, labels, chromosomes, dimensions, bridge, without, progress, scratch
    ).heads()


def word_chromosomes(genomes: Genomes) -> NDArray[np.int64]:
    primary = next(iter(genomes.maps.values())).assembly
    return primary.chromosome_of(genomes.universe.intervals(primary.name)[0][::64])


def readable_dimensions(models: Mapping[str, Model]) -> dict[str, int]:
    return {name: models[name].label_free_dimensions for name in MODEL_VIEWS if name in models}


@dataclass(eq=False)
class HeadsFit:
    atlas: Atlas
    schema: Schema
    labels: Sequence[str]
    word_chromosome: NDArray[np.int64]
    dimensions: dict[str, int]
    bridge: Bridge | None = None
    unread: Collection[str] = ()
    progress: Progress = silently
    scratch: Path | None = None

    @classmethod
    def behind(cls, heads: Heads, atlas: Atlas, schema: Schema) -> HeadsFit:
        """The fit that gave these heads."""
        return cls(atlas, schema, list(heads.by_label), heads.word_chromosome, heads.dimensions, heads.bridge)

    def heads(self) -> Heads:
        by_label = {label: self._head(label) for label in self.progress(self.labels, "Fitting label heads")}
        latent = self.atlas.vectors.get("re-vae")
        pcc = (
            {}
            if latent is None
            else {label: calibrate_pcc(latent, self._classes(label)) for label in by_label}
        )
        resident = [
            term.name for term in hierarchy_of(self.schema, "biosample").terms if RESIDENT in term.parents
        ]
        return Heads(
            by_label, self._landmarks, self.word_chromosome, self.dimensions, pcc, resident, self.bridge
        )

    def without(self, heads: Heads, files: NDArray[np.int64]) -> Heads:
        """The heads as they would be, had they never learned from these rows of the atlas.

        The first call takes seconds, and later ones are quick. The calibration stays as it is.
        """
        by_label = {label: self._fits[label].without(head, files) for label, head in heads.by_label.items()}
        return replace(heads, by_label=by_label)

    def _head(self, label: str) -> Head:
        head = self._fit(label).head()
        if self.bridge and label == "biosample" and self._classes(label).studies < MANY_STUDIES:
            return _naming_only_cancer_lines(head, hierarchy_of(self.schema, label))
        return head

    @cached_property
    def _fits(self) -> dict[str, HeadFit]:
        return {label: self._fit(label) for label in self.labels}

    def _fit(self, label: str) -> HeadFit:
        of_target = _BRIDGED_TARGET_EXPERTS if self.bridge else _TARGET_EXPERTS
        experts = [self._expert(*expert) for expert in (of_target if label == "target" else _USUAL_EXPERTS)]
        carried = [scores[label] for scores in self._carried if label in scores]
        return HeadFit(self._rows, self._classes(label), experts, np.array(carried) if carried else None)

    def _expert(self, shares: Mapping[str, float], penalty: float) -> Expert:
        unread = {*self.unread, *(PROFILE_VIEWS if "profile" in self.unread else ())}
        mix = np.array([0 if view in unread else shares.get(view, 0) for view in VIEWS], dtype=np.float32)
        mix *= self._rows.similarities[:, self._landmarks[0]].any(axis=1)  # Old fingerprints lack some views.
        return Expert(mix / max(mix.sum(), np.float32(1e-9)), penalty)

    def _classes(self, label: str) -> Classes:
        carried = self.bridge.classes.get(label, {}) if self.bridge else {}
        return Classes.of(label, self._columns, self.schema, carried)

    @cached_property
    def _columns(self) -> Columns:
        return label_columns(self.atlas.references, self.labels)

    @cached_property
    def _landmarks(self) -> NDArray[np.int64]:
        return representatives([self._columns[label] for label in self.labels], len(self.atlas.profiles))

    @cached_property
    def _copies(self) -> Copies:
        """An atlas that holds none gets small ones, which differ from their files in the profile alone."""
        if self.atlas.copies is not None:
            return self.atlas.copies
        rng, files = np.random.default_rng(0), self.atlas.inputs.take(self._landmarks)
        thinned = np.array([_thinned(profile, rng) for profile in files.profiles])
        return Copies(
            replace(files, profiles=thinned), self._landmarks, np.ones(len(thinned), dtype=np.bool_)
        )

    def _files(self) -> Iterator[Inputs]:
        for inputs in (self.atlas.inputs, self._copies.inputs):
            yield from map(inputs.take, range(len(inputs.profiles)))

    @cached_property
    def _carried(self) -> list[dict[str, NDArray[np.float32]]]:
        return [carried_scores(self.bridge, file) for file in self._files()] if self.bridge else []

    @cached_property
    def _rows(self) -> Rows:
        kernel = Kernel.of(self.atlas.inputs.take(self._landmarks), self.word_chromosome, self.dimensions)
        files, references = list(self._files()), len(self.atlas.profiles)
        similarities = scratch_array(self.scratch, (len(VIEWS), len(files), len(self._landmarks)), np.float32)
        for row, views in enumerate(
            in_parallel(kernel.similarities, files, self.progress, "Comparing files")
        ):
            similarities[:, row] = views
        return Rows(
            similarities,
            np.r_[np.arange(references), self._copies.file],
            np.r_[np.zeros(references, dtype=np.bool_), self._copies.small],
            np.array([count(file.profiles) for file in files]),
            self._landmarks,
        )


def _naming_only_cancer_lines(head: Head, terms: Hierarchy) -> Head:
    """Lab mice are inbred, so only these have a genome of their own to be known by.

    A few studies cannot show that any other value, such as one stem cell line, differs from unseen relatives.
    """
    tree = head.tree
    untested = tree.is_leaf & (tree.parent != ROOT) & ~np.isin(tree.names, [*terms.narrower(CANCER_LINE)])
    ceiling = np.where(untested, _UNTESTED_CEILING, 1.0)
    return replace(head, calibration=replace(head.calibration, ceiling=ceiling))


def representatives(columns: Sequence[NDArray[np.str_]], files: int) -> NDArray[np.int64]:
    """All files or, of many, the `MAX_LANDMARKS` that keep the rarest values best represented.

    A label that few files have gets its share, however many values the other labels have.
    """
    turn, order = np.full(files, files), np.random.default_rng(0).permutation(files)
    for column in columns:
        seen: dict[str, int] = defaultdict(int)
        rows = order[column[order] != ""]
        own = np.empty(len(rows), dtype=np.int64)
        for place, value in enumerate(column[rows].tolist()):
            own[place] = seen[value]
            seen[value] += 1
        own[np.argsort(own, kind="stable")[:_LANDMARKS_OF_EACH_LABEL]] = -1
        turn[rows] = np.minimum(turn[rows], own)
    return np.sort(order[np.argsort(turn[order], kind="stable")[:MAX_LANDMARKS]])


def _thinned(profile: Profile, rng: np.random.Generator) -> Profile:
    covered = unpack(profile)
    kept = int(np.exp(rng.uniform(*np.log(SMALL_FILE))))
    covered[rng.permutation(np.flatnonzero(covered))[kept:]] = False
    return pack(covered)
