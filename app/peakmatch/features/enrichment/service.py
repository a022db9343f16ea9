"""Enrichment and loci, over the atlas and the collections that the caller may read."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.enrichment.backgrounds import Overlaps, count_shared
from peakmatch.features.enrichment.candidates import Candidates, Measure, Terms
from peakmatch.features.enrichment.lists import read_question
from peakmatch.features.enrichment.loci import find_locus
from peakmatch.features.enrichment.statistics import Matching, Tests, quantile_strata
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.universe import pack
from peakmatch.service.queries import UNNAMED, Queries
from peakmatch_client.enrichment import (
    SIGNIFICANT,
    CoveringReference,
    EnrichedReference,
    EnrichOptions,
    EnrichResult,
    LocusOptions,
    LocusResult,
    Ranking,
)
from peakmatch_client.options import Filtering

_SIZE_STRATA = 10


def enrich(queries: Queries, data: bytes, background: bytes | None, options: EnrichOptions) -> EnrichResult:
    question = read_question(queries.bundle, data, background, options)
    candidates = _candidates(queries, question.species, options, Overlaps(list(question.lists.values())))
    terms = candidates.terms()
    rankings: dict[str, Any] = {
        way: _ranking(candidates, terms, candidates.measures[:, at], matching.sizes, options.k)
        for at, (way, matching) in enumerate(question.lists.items())
    }
    return EnrichResult(
        file=options.name or UNNAMED,
        bundle=queries.bundle.version,
        input=question.input,
        background=question.background,
        tested=len(candidates),
        notes=question.notes,
        **dict(rankings.pop("all")),
        **rankings,
    )


def _ranking(
    candidates: Candidates, terms: Terms, overlaps: NDArray[np.float64], sizes: tuple[int, int], k: int
) -> Ranking:
    """A term is tested as its average member: its members share regions, so their counts must not add up."""
    tests = Tests.of(overlaps, sizes)
    return Ranking(
        regions=sizes[0],
        background_size=sizes[1],
        significant=np.count_nonzero(tests.q <= SIGNIFICANT),
        references=[
            EnrichedReference(**candidates.described(row), **tests.row(row))
            for row in tests.order()[:k].tolist()
        ],
        terms=terms.best(Tests.of(terms.sums(overlaps) / terms.sizes[:, None], sizes), k),
    )


def locus(queries: Queries, options: LocusOptions) -> LocusResult:
    """Large files cover most loci, so the experiments that cover this one are matched with others by size."""
    gene, region = find_locus(queries.bundle, options.locus, options.genome)
    species = queries.bundle.on(region.assembly.name)
    here = species.universe.covered(region)
    masks = np.array([pack(here), pack(np.ones_like(here))])
    candidates = _candidates(queries, species, options, partial(count_shared, masks=masks))
    overlap, size = candidates.measures.T
    matching = Matching.of(overlap > 0, overlap == 0, quantile_strata(size, _SIZE_STRATA))
    terms, (covering, others) = candidates.terms(), matching.sizes
    tests = Tests.of(terms.sums(np.column_stack([matching.listed, matching.weights])), matching.sizes)
    [(chromosome, start, end)] = region.assembly.rows(region.start, region.end)
    return LocusResult(
        gene=gene,
        region=f"{chromosome}:{start + 1}-{end}",
        genome=region.assembly.name,
        bundle=queries.bundle.version,
        regions=np.count_nonzero(here),
        tested=len(candidates),
        covering=covering,
        background_size=others,
        references=[
            CoveringReference(**candidates.described(row), overlap=overlap[row])
            for row in np.lexsort((size, -overlap))[: min(options.k, covering)].tolist()
        ],
        terms=terms.best(tests, options.k),
    )


def _candidates(queries: Queries, species: SpeciesBundle, options: Filtering, measure: Measure) -> Candidates:
    filters, sources = queries.filters(options.where), queries.sources(options.collection)
    return Candidates(
        species, (batch for some in sources for batch in some.profiles(species, filters)), measure
    )
