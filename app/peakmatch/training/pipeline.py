"""From a sample sheet to a bundle."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from peakmatch.errors import InputError
from peakmatch.fitting.classes import STANDARD_LABELS, class_columns
from peakmatch.fitting.heads import fit_heads
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import Bundle
from peakmatch.models.encoder import Encoder, Genomes, Model, Search
from peakmatch.models.re_vae import ReVae
from peakmatch.models.region_set2vec import RegionSet2Vec
from peakmatch.models.writing import check_output, write_bundle
from peakmatch.progress import Progress, silently
from peakmatch.regions.reading import load_bytes
from peakmatch.sheets.reading import read_sheet
from peakmatch.training.atlas import build_atlas
from peakmatch.training.corpus import EXCLUDE, Corpus
from peakmatch.training.extending import with_new_bridges
from peakmatch.training.genome_files import GenomeFiles, read_reference_genome, sheet_genomes
from peakmatch.training.genomes import survey
from peakmatch.training.re_vae import VaeHistory, fit_re_vae
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.region_set2vec import train_region_set2vec
from peakmatch.training.settings import TrainingSettings
from peakmatch.training.spaces import fit_spaces
from peakmatch.training.stages import Stages, file_state, resuming

MIN_FILES = 4


def train(
    sheet: Path,
    out: Path,
    settings: TrainingSettings,
    genome_files: GenomeFiles,
    *,
    ignore: Collection[str] = (),
    beside: Bundle | None = None,
    progress: Progress = silently,
) -> Bundle:
    """Train on a sheet's files. The columns in `ignore` are kept out of the bundle."""
    check_output(out)
    corpus, reference = read_corpus(sheet, genome_files, ignore=ignore, beside=beside, progress=progress)
    provenance = {"sheet_sha256": hashlib.sha256(load_bytes(sheet)).hexdigest()}
    return train_bundle(
        corpus, reference, settings, out, provenance=provenance, beside=beside, progress=progress
    )


def read_corpus(
    sheet: Path,
    genome_files: GenomeFiles,
    *,
    ignore: Collection[str] = (),
    beside: Bundle | None = None,
    progress: Progress = silently,
) -> tuple[Corpus, ReferenceGenome]:
    ignored = {column.strip().lower() for column in ignore}
    rows = [
        replace(row, labels={key: value for key, value in row.labels.items() if key not in ignored})
        for row in read_sheet(sheet)
    ]
    reference = read_reference_genome(genome_files, sheet_genomes(rows, genome_files))
    schema = beside.schema if beside else None
    return Corpus.read(
        rows, reference, genome=genome_files.genome, schema=schema, progress=progress
    ), reference


def train_bundle(
    corpus: Corpus,
    reference: ReferenceGenome,
    settings: TrainingSettings,
    out: Path,
    *,
    provenance: dict[str, Any] | None = None,
    progress: Progress = silently,
    region_model: Model | None = None,
    maps: bool = True,
    beside: Bundle | None = None,
) -> Bundle:
    """Fit everything on `corpus` alone, and write it to `out`.

    `region_model` replaces region-set2vec. The other species of `beside` join the new one.
    After an interruption, the same files and settings carry on from the last finished stage.
    """
    corpus = corpus.take(np.flatnonzero(corpus.column(EXCLUDE) == ""))
    if len(corpus) < MIN_FILES:
        raise InputError(
            "too_few_files", f"Training needs at least {MIN_FILES} files; there are {len(corpus)}."
        )
    columns = predicted_columns(corpus, settings)
    files = [[file_state(sample.path), sample.assembly.name, sample.labels] for sample in corpus.samples]
    with resuming(out, [files, reference, replace(settings, labels=()), region_model]) as stages:
        encoder, atlas, history = _encoder_and_atlas(
            corpus, reference, settings, region_model, stages, progress
        )
        human = beside.species.get("human") if beside and encoder.genomes.species != "human" else None
        heads = fit_heads(
            encoder, atlas, corpus.schema, columns, human=human, progress=progress, scratch=stages.folder
        )
        training = {
            **(provenance or {}),
            "files": len(corpus),
            "settings": asdict(settings),
            "re-vae": asdict(history),
        }
        bundle = write_bundle(out, encoder, atlas, heads, corpus.schema, training, beside=beside, maps=maps)
        if encoder.genomes.species == "human":
            bundle = with_new_bridges(bundle, progress)
    return bundle


@dataclass(frozen=True)
class _FittedVae:
    model: ReVae
    history: VaeHistory


def _encoder_and_atlas(
    corpus: Corpus,
    reference: ReferenceGenome,
    settings: TrainingSettings,
    region_model: Model | None,
    stages: Stages,
    progress: Progress,
) -> tuple[Encoder, Atlas, VaeHistory]:
    catalogue, seed = reference.catalogue, settings.seed
    genomes = stages.keep(
        Genomes,
        "genomes",
        lambda: survey(corpus, reference, universe_size=settings.universe_size, progress=progress),
    )
    region_set2vec = region_model or stages.keep(
        RegionSet2Vec,
        "region-set2vec",
        lambda: train_region_set2vec(
            corpus, reference, genomes.universe, settings.word2vec, seed=seed, progress=progress
        ),
    )
    vae = stages.keep(
        _FittedVae,
        "re-vae",
        lambda: _FittedVae(
            *fit_re_vae(corpus, catalogue.elements, settings.vae, seed=seed, progress=progress)
        ),
    )
    models: dict[str, Model] = {"region-set2vec": region_set2vec, "re-vae": vae.model}
    atlas = stages.keep(
        Atlas,
        "atlas",
        lambda: build_atlas(corpus, genomes.universe, catalogue, models, progress, stages.folder),
    )
    return Encoder(genomes, catalogue, Search(fit_spaces(atlas, models)), models), atlas, vae.history


def predicted_columns(corpus: Corpus, settings: TrainingSettings) -> list[str]:
    usable = class_columns(corpus.labels)
    wanted = [label.strip().lower() for label in settings.labels]
    if missing := [label for label in wanted if label not in usable]:
        raise InputError(
            "bad_label",
            f"Cannot predict {', '.join(missing)}: it takes a column with two or more classes. "
            f"The sheet has: {', '.join(usable) or 'none'}.",
        )
    return wanted or [label for label in STANDARD_LABELS if label in usable] or usable
