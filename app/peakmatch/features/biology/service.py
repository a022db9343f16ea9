"""What RE-VAE's dimensions say about a label, and the heat map of queries among their references."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.label_choice import choose_label
from peakmatch.errors import InputError
from peakmatch.features.biology.dimensions import Contrast, genes_by_direction, top_regions
from peakmatch.features.biology.enrichment import MIN_GENES, enrichment
from peakmatch.features.biology.gene_sets import read_gene_sets, shipped_gene_sets
from peakmatch.features.biology.heatmap import heat_map
from peakmatch.features.explanations.service import find_subject
from peakmatch.labels import LabelFilter, value_key
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import Queries
from peakmatch_client.biology import (
    BiologyOptions,
    Dimension,
    Embedded,
    Enrichment,
    HeatMap,
    HeatMapRequest,
    LabelBiology,
    Sample,
    Unit,
)

SIGNIFICANT = 0.05
FEW_UNITS = 10


def label_biology(whole: Bundle, options: BiologyOptions, gene_sets: bytes | None = None) -> LabelBiology:
    bundle = whole.on(options.genome)
    key, value = choose_label(options.label, _atlas_labels(bundle), bundle.schema)
    if value is None:
        raise InputError("unknown_label", f"Name a value of {key}, as in {key}=VALUE.")
    assembly = _assembly(bundle, options.genome)
    contrast = Contrast.of(bundle.atlas, key, value, options.unit, _filters(bundle, options.where))
    dimensions = contrast.test()
    chosen = _chosen(dimensions, options.dimension)
    regions = top_regions(bundle, chosen, assembly)
    genes = list(dict.fromkeys(region.gene for region in regions if region.gene))
    background, enriched = _enrichment(bundle, genes, gene_sets)
    doubts = _doubts(contrast, chosen, options.unit)
    if not enriched:
        doubts.append(f"No enrichment is tested: that takes {MIN_GENES} genes, and some in the gene sets.")
    elif gene_sets is None and value_key(value) == "blood":
        doubts.append("The shipped GTEx sets lack whole blood; spleen is the nearest. The deTS table has it.")
    return LabelBiology(
        bundle=bundle.version,
        key=key,
        value=value,
        unit=options.unit,
        dimensions=dimensions,
        dimension=chosen.dimension,
        inside=contrast.inside[:, chosen.dimension].round(4).tolist(),
        outside=contrast.outside[:, chosen.dimension].round(4).tolist(),
        genome=assembly.name,
        regions=regions,
        genes=genes,
        tested_genes=len(background.intersection(genes)),
        background=len(background),
        enrichment=enriched,
        warnings=doubts,
    )


def draw_heat_map(queries: Queries, request: HeatMapRequest) -> HeatMap:
    samples, vectors = zip(*(_query(queries, one) for one in request.queries), strict=True)
    return heat_map(
        queries.bundle.first,
        list(samples),
        np.array(vectors),
        request.k,
        _filters(queries.bundle.first, request.where),
    )


def _filters(bundle: SpeciesBundle, where: list[str]) -> list[LabelFilter]:
    filters = parse_filters(where, bundle.schema)
    for wanted in filters:  # a misspelt `KEY!=VALUE` would leave nothing out, and nobody would notice
        if not any(wanted.finds(reference.labels) for reference in bundle.atlas.references):
            choose_label(f"{wanted.key}={wanted.value}", _atlas_labels(bundle))
    return filters


def _query(queries: Queries, given: str | Embedded) -> tuple[Sample, NDArray[np.float32]]:
    if isinstance(given, str):
        found = find_subject(queries, given)
        return Sample(name=found.name, id=found.id, query=True, labels={}), found.fingerprint.vectors[
            "re-vae"
        ]
    version, dimensions = queries.bundle.version, queries.bundle.first.atlas.vectors["re-vae"].shape[1]
    if (given.bundle, given.model, len(given.vector)) != (version, "re-vae", dimensions):
        message = (
            f"The vector of {given.file!r} is not from bundle {version} with model=re-vae. Embed it again."
        )
        raise InputError("bad_option", message)
    return Sample(name=given.file, id=None, query=True, labels={}), np.array(given.vector, dtype=np.float32)


def _atlas_labels(bundle: SpeciesBundle) -> dict[str, list[str]]:
    values = defaultdict(set)
    for reference in bundle.atlas.references:
        for key, value in reference.labels.items():
            values[key].add(value)
    return {key: sorted(found) for key, found in values.items()}


def _assembly(bundle: SpeciesBundle, genome: str | None) -> Assembly:
    name = genome_name(genome) if genome else next(iter(bundle.assemblies))
    if name not in bundle.assemblies:
        raise InputError(
            "genome_unsupported", f"The bundle's regions are on {' and '.join(bundle.assemblies)}."
        )
    return bundle.assemblies[name]


def _chosen(dimensions: list[Dimension], number: int | None) -> Dimension:
    if number is not None and number >= len(dimensions):
        raise InputError("bad_option", f"The dimensions are numbered 0 to {len(dimensions) - 1}.")
    return next(one for one in dimensions if number in (None, one.dimension))


def _doubts(contrast: Contrast, chosen: Dimension, unit: Unit) -> list[str]:
    doubts = []
    if chosen.adjusted_p > SIGNIFICANT:
        doubts.append(
            f"Dimension {chosen.dimension} is not significant, so its genes may be beside the point."
        )
    if unit == "file":
        doubts.append("Files of one biosample are not independent, so these p-values are too small.")
    if (fewest := min(len(contrast.inside), len(contrast.outside))) < FEW_UNITS:
        doubts.append(f"One side has only {fewest} observations, so the p-values are rough.")
    return doubts


def _enrichment(
    bundle: SpeciesBundle, genes: list[str], data: bytes | None
) -> tuple[frozenset[str], list[Enrichment]]:
    """Sets without a background of their own are tested against all the catalogue's genes."""
    found = shipped_gene_sets() if data is None else read_gene_sets(data)
    known = frozenset(bundle.catalogue.gene_lines.replace("\n", ",").split(",")) - {""}
    background = found.background or known
    if data is not None and known and all(known.isdisjoint(members) for members in found.sets.values()):
        example = min(known.intersection(genes) or known)
        raise InputError(
            "bad_gene_sets", f"No gene of these sets is known. Use symbols, spelt like {example}."
        )
    if len(genes) < MIN_GENES or background.isdisjoint(genes):
        return background, []
    return background, enrichment(genes, found.sets, background, list(genes_by_direction(bundle).values()))
