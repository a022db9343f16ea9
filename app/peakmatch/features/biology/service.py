"""What RE-VAE's latent space says about a label, and the heat map of queries among their references."""

import numpy as np
from numpy.typing import NDArray

from peakmatch.analysis.label_choice import choose_label
from peakmatch.errors import InputError
from peakmatch.features.biology.decoding import Decoder
from peakmatch.features.biology.dimensions import Contrast
from peakmatch.features.biology.direction import label_directions
from peakmatch.features.biology.enrichment import MIN_GENES, SIGNIFICANT, enrichment
from peakmatch.features.biology.gene_sets import read_gene_sets, shipped_gene_sets
from peakmatch.features.biology.heatmap import heat_map
from peakmatch.features.explanations.service import find_subject
from peakmatch.labels import LabelFilter, hierarchy_of, value_key
from peakmatch.models.bundle import Bundle, SpeciesBundle
from peakmatch.regions.assembly import Assembly, genome_name
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import Queries
from peakmatch_client.biology import (
    BiologyOptions,
    Dimension,
    Embedded,
    HeatMap,
    HeatMapRequest,
    LabelBiology,
    Method,
    Sample,
    Unit,
)

FEW_UNITS = 10


def label_biology(whole: Bundle, options: BiologyOptions, gene_sets: bytes | None = None) -> LabelBiology:
    bundle = whole.on(options.genome)
    # A bare `blood` is the tissue, though it also spells a broad biosample.
    known = _with_broader(bundle) if "=" in options.label else _atlas_labels(bundle)
    key, value = choose_label(options.label, known, bundle.schema)
    if value is None:
        raise InputError("unknown_label", f"Name a value of {key}, as in {key}=VALUE.")
    assembly = _assembly(bundle, options.genome)
    filters = _filters(bundle, options.where)
    contrast = Contrast.of(bundle, key, value, options.unit, filters)
    dimensions = contrast.test()
    chosen = _chosen(dimensions, options.dimension)
    method = _method(options)
    decoder, (sets, background) = Decoder.of(bundle, method), _gene_sets(bundle, gene_sets)
    if method == "direction":
        directions = label_directions(bundle, decoder.centred, key, value, filters)
        (genes, *controls), background = decoder.top_genes(directions), background.intersection(decoder.genes)
    else:
        directions = _axes(chosen, len(dimensions))
        genes, *controls = decoder.genes_of_top_regions(directions)
    enriched, doubts = enrichment(genes, sets, background, controls), _doubts(contrast, options.unit)
    if method == "dimension" and chosen.adjusted_p > SIGNIFICANT:
        doubts.append(f"Dimension {chosen.dimension} is not significant, so it gives no finding.")
        enriched = [test.model_copy(update={"finding": False}) for test in enriched]
    if not enriched:
        doubts.append(f"No enrichment is tested: that takes {MIN_GENES} genes, and some in the gene sets.")
    elif gene_sets is None and value_key(value) == "blood":
        doubts.append("The shipped GTEx sets lack whole blood; spleen is the nearest. The deTS table has it.")
    return LabelBiology(
        bundle=bundle.version,
        key=key,
        value=value,
        method=method,
        unit=options.unit,
        dimensions=dimensions,
        dimension=chosen.dimension,
        inside=contrast.inside[:, chosen.dimension].round(4).tolist(),
        outside=contrast.outside[:, chosen.dimension].round(4).tolist(),
        genome=assembly.name,
        regions=decoder.top_regions(directions[0], assembly),
        genes=genes,
        tested_genes=len(background.intersection(genes)),
        background=len(background),
        enrichment=enriched,
        warnings=doubts,
    )


def draw_heat_map(queries: Queries, request: HeatMapRequest) -> HeatMap:
    samples, vectors, of = zip(*(_query(queries, given) for given in request.queries), strict=True)
    if len(set(of)) > 1:
        raise InputError(
            "species_mismatch", "Vectors of two species do not compare. Draw a heat map of each."
        )
    return heat_map(of[0], list(samples), np.array(vectors), request.k, _filters(of[0], request.where))


def _filters(bundle: SpeciesBundle, where: list[str]) -> list[LabelFilter]:
    filters = parse_filters(where, bundle.schema)
    for wanted in filters:  # a misspelt `KEY!=VALUE` would leave nothing out, and nobody would notice
        if not bundle.atlas.references.found_by([wanted]).any():
            choose_label(f"{wanted.key}={wanted.value}", _atlas_labels(bundle))
    return filters


def _query(queries: Queries, given: str | Embedded) -> tuple[Sample, NDArray[np.float32], SpeciesBundle]:
    if isinstance(given, str):
        found = find_subject(queries, given)
        sample = Sample(name=found.name, id=found.id, query=True, labels={})
        return sample, found.fingerprint.vectors["re-vae"], queries.bundle.of(found.fingerprint)
    species = queries.bundle.on(given.input.genome if given.input else None)
    version, dimensions = species.version, species.model("re-vae").dimensions
    if (given.bundle, given.model, len(given.vector)) != (version, "re-vae", dimensions):
        message = (
            f"The vector of {given.file!r} is not from bundle {version} with model=re-vae. Embed it again."
        )
        raise InputError("bad_option", message)
    return (
        Sample(name=given.file, id=None, query=True, labels={}),
        np.array(given.vector, dtype=np.float32),
        species,
    )


def _atlas_labels(bundle: SpeciesBundle) -> dict[str, list[str]]:
    return {key: column.values[1:] for key, column in bundle.atlas.references.labels.items()}


def _with_broader(bundle: SpeciesBundle) -> dict[str, list[str]]:
    return {
        key: sorted(set(values).union(*map(hierarchy_of(bundle.schema, key).broader, values)))
        for key, values in _atlas_labels(bundle).items()
    }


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
    return next(test for test in dimensions if number in (None, test.dimension))


def _method(options: BiologyOptions) -> Method:
    if options.dimension is None:
        return options.method or "direction"
    if options.method == "direction":
        raise InputError("bad_option", "The whole direction is no one dimension. Leave one option out.")
    return "dimension"


def _axes(chosen: Dimension, dimensions: int) -> NDArray[np.float32]:
    """Both ends of every dimension, starting with the label's end of the chosen one."""
    axes = np.eye(dimensions, dtype=np.float32)
    return np.roll(np.vstack([axes, -axes]), -chosen.dimension - dimensions * (chosen.t < 0), axis=0)


def _doubts(contrast: Contrast, unit: Unit) -> list[str]:
    doubts = []
    if unit == "file":
        doubts.append("Files of one biosample are not independent, so these p-values are too small.")
    if (fewest := min(len(contrast.inside), len(contrast.outside))) < FEW_UNITS:
        doubts.append(f"One side has only {fewest} observations, so the p-values are rough.")
    return doubts


def _gene_sets(bundle: SpeciesBundle, data: bytes | None) -> tuple[dict[str, frozenset[str]], frozenset[str]]:
    """The sets and their background, which is all the bundle's genes unless they bring their own."""
    catalogue = bundle.catalogue
    coding = catalogue.genes_on(next(iter(bundle.assemblies))).protein_coding.symbols
    known = frozenset(catalogue.gene_lines.replace("\n", ",").split(",")).union(coding) - {""}
    found = shipped_gene_sets() if data is None else read_gene_sets(data)
    if bundle.name == "mouse":
        found = found.spelt_as(known)
    if data is not None and known and all(known.isdisjoint(members) for members in found.sets.values()):
        example = next((gene for gene in sorted(known) if gene.upper() == "GATA1"), min(known))
        raise InputError(
            "bad_gene_sets", f"No gene of these sets is known. Use symbols, spelt like {example}."
        )
    return found.sets, found.background or known
