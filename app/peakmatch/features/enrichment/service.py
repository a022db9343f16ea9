"""Enrichment and loci, over the atlas and the collections that the caller may read."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peakmatch.features.enrichment.backgrounds import Overlaps, count_shared
from peakmatch.features.enrichment.candidates import Candidates, Measure, Term
from peakmatch.features.enrichment.lists import read_question
from peakmatch.features.enrichment.loci import find_locus, within_reach
from peakmatch.features.enrichment.statistics import Matching, Tests, quantile_strata
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.models.universe import pack
from peakmatch.service.queries import UNNAMED, Queries
from peakmatch_client.enrichment import (
    SIGNIFICANT,
    CoveringReference,
    EnrichedReference,
    EnrichedTerm,
    EnrichOptions,
    EnrichResult,
    LocusOptions,
    LocusResult,
    Ranking,
)
from peakmatch_client.options import Filtering

_BEST_MEMBERS = 3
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
    candidates: Candidates, terms: list[Term], overlaps: NDArray[np.float64], sizes: tuple[int, int], k: int
) -> Ranking:
    """A term is tested as the mean of its best few members.

    Members share regions, so their counts must not add up. And the mean of all would bury a tissue with many
    kinds of experiment under one that happens to have only the right kind.
    """
    tests = Tests.of(overlaps, sizes)
    order = tests.order()
    rank, ranked = np.argsort(order), overlaps[order]
    means = [ranked[np.sort(rank[term.members])[:_BEST_MEMBERS]].mean(axis=0) for term in terms]
    return Ranking(
        regions=sizes[0],
        background_size=sizes[1],
        significant=np.count_nonzero(tests.q <= SIGNIFICANT),
        references=[
            EnrichedReference(**candidates.described(row), **tests.row(row)) for row in order[:k].tolist()
        ],
        terms=_best(terms, Tests.of(means, sizes, [len(term.members) for term in terms]), k),
    )


def _best(terms: list[Term], tests: Tests, k: int) -> list[EnrichedTerm]:
    """The first `k` of each label that overlap at all, best first."""
    found, taken = [], Counter[str]()
    for row in tests.order().tolist():
        if taken[(term := terms[row]).key] < k and tests.overlap[row]:
            taken[term.key] += 1
            about = {"key": term.key, "label": term.label, "id": term.id, "references": len(term.members)}
            found.append(EnrichedTerm(**about, **tests.row(row)))
    return found


def locus(queries: Queries, options: LocusOptions) -> LocusResult:
    """Large files cover most loci, so the experiments that cover this one are matched with others by size."""
    gene, region = find_locus(queries.bundle, options.locus, options.genome)
    species = queries.bundle.on(region.assembly.name)
    region, notes = within_reach(species, region, is_gene=gene is not None)
    here = species.universe.covered(region)
    masks = np.array([pack(here), pack(np.ones_like(here))])
    candidates = _candidates(queries, species, options, partial(count_shared, masks=masks))
    overlap, size = candidates.measures.T
    matching = Matching.of(overlap > 0, overlap == 0, quantile_strata(size, _SIZE_STRATA))
    terms, (covering, others) = candidates.terms(), matching.sizes
    counts = np.column_stack([matching.listed, matching.weights])
    tests = Tests.of([(*counts[term.members].sum(axis=0), 1) for term in terms], matching.sizes)
    [(chromosome, start, end)] = region.assembly.rows(region.start, region.end)
    return LocusResult(
        gene=gene,
        region=f"{chromosome}:{start + 1}-{end}",
        genome=region.assembly.name,
        bundle=queries.bundle.version,
        notes=notes,
        regions=np.count_nonzero(here),
        tested=len(candidates),
        covering=covering,
        background_size=others,
        references=[
            CoveringReference(**candidates.described(row), overlap=overlap[row])
            for row in np.lexsort((size, -overlap))[: min(options.k, covering)].tolist()
        ],
        terms=_best(terms, tests, options.k),
    )


def _candidates(queries: Queries, species: SpeciesBundle, options: Filtering, measure: Measure) -> Candidates:
    filters, sources = queries.filters(options.where), queries.sources(options.collection)
    return Candidates(
        species, (batch for some in sources for batch in some.profiles(species, filters)), measure
    )
