"""From a geniml Region2Vec model to a bundle, in which it takes the place of region-set2vec."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from peakmatch.errors import InputError
from peakmatch.fitting.heads import word_chromosomes
from peakmatch.models.atlas import Atlas
from peakmatch.models.bundle import SHIPPED_BUNDLE, Bundle
from peakmatch.models.catalogue import FIGURES
from peakmatch.models.encoder import Encoder, Genomes, Search
from peakmatch.models.heads import Heads
from peakmatch.models.references import References
from peakmatch.models.region2vec import Region2Vec
from peakmatch.models.space import Space
from peakmatch.models.universe import Universe, pack
from peakmatch.models.writing import check_output, write_bundle
from peakmatch.progress import Progress, silently
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.regions.inference import BIN, AssemblyMap, infer_assembly, is_out_of_bounds
from peakmatch.sheets.reading import read_sheet
from peakmatch.training.corpus import Corpus
from peakmatch.training.geniml_files import Exported, read_exported
from peakmatch.training.genome_files import GenomeFiles, read_reference_genome
from peakmatch.training.pipeline import train_bundle
from peakmatch.training.reference_genome import ReferenceGenome
from peakmatch.training.settings import TrainingSettings

_SLOT = "region-set2vec"


def import_geniml(
    source: str,
    out: Path,
    genome_files: GenomeFiles,
    settings: TrainingSettings,
    *,
    universe: Path | None = None,
    sheet: Path | None = None,
    progress: Progress = silently,
) -> Bundle:
    """A sheet's files become the atlas, and train the heads and RE-VAE. Without one the atlas is empty."""
    check_output(out)
    exported = read_exported(source, universe)
    reference = _reference_genome(exported, genome_files)
    model = _model(exported, reference.primary)
    provenance = {"imported_from": Path(source).name if Path(source).expanduser().is_dir() else source}
    if sheet is None:
        return _without_references(model, reference, out, provenance)
    rows = read_sheet(sheet)
    name = reference.primary.name
    if other := next((row for row in rows if genome_name(row.genome or name) != name), None):
        raise InputError(
            "genome_unsupported",
            f"Line {other.line} of the sheet is on {other.genome}, but the model serves only {name}.",
        )
    corpus = Corpus.read(rows, reference, genome=name, progress=progress)
    return train_bundle(
        corpus, reference, settings, out, provenance=provenance, progress=progress, region_model=model
    )


def _reference_genome(exported: Exported, files: GenomeFiles) -> ReferenceGenome:
    """For the model's own assembly alone. geniml does not record it, so it is inferred or checked."""
    name = genome_name(files.genome) if files.genome else None
    maps = Bundle.load(SHIPPED_BUNDLE).maps
    if name is None or name in maps:
        name = infer_assembly(exported.universe, maps, name).assembly.name
    reference = read_reference_genome(replace(files, genome=name), set())
    return replace(
        reference,
        assemblies={name: reference.assemblies[name]},
        maps=reference.maps and {name: reference.maps[name]},
    )


def _model(exported: Exported, assembly: Assembly) -> Region2Vec:
    """Regions that no cleaned peak can overlap are dropped, and the rest sorted."""
    lines = exported.universe
    number = assembly.find(lines.names)[lines.chrom]
    end = np.minimum(lines.end, assembly.sizes[number])
    rows = np.flatnonzero((number >= 0) & (lines.start < end))
    beyond = int(np.count_nonzero((number >= 0) & (lines.start >= assembly.sizes[number])))
    if not len(rows) or is_out_of_bounds(beyond, len(lines)):
        raise InputError("genome_mismatch", f"The universe lies outside the chromosomes of {assembly.name}.")
    start, end = lines.start + assembly.offsets[number], end + assembly.offsets[number]
    rows = rows[np.argsort(start[rows], kind="stable")]
    return Region2Vec(
        Universe.of({assembly.name: (start[rows], end[rows])}),
        exported.weights[exported.tokens[rows]],
        exported.weights[exported.unknown],
        exported.max_pooling,
    )


def _without_references(
    model: Region2Vec, reference: ReferenceGenome, out: Path, provenance: dict[str, Any]
) -> Bundle:
    assembly, size = reference.primary, model.dimensions
    featureless = AssemblyMap(assembly, np.zeros(assembly.span // BIN + 1, dtype=np.int8))
    nothing = pack(np.zeros(len(model.regions), dtype=np.bool_))
    no_profiles, no_vectors = nothing[None][:0], np.empty((0, size), dtype=np.float32)
    cosine = Space(np.zeros(size, dtype=np.float32), np.eye(size, dtype=np.float32))
    search = Search({_SLOT: {"experiment": cosine, "origin": cosine}})
    encoder = Encoder(
        Genomes(reference.maps or {assembly.name: featureless}, model.regions),
        reference.catalogue,
        search,
        {_SLOT: model},
    )
    atlas = Atlas(References.of([]), {_SLOT: no_vectors}, no_profiles, np.empty((0, len(FIGURES))))
    heads = Heads({}, np.empty(0, dtype=np.int64), word_chromosomes(encoder.genomes), {})
    return write_bundle(out, encoder, atlas, heads, {}, provenance | {"files": 0})
