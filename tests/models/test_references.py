"""The atlas's columns answer as the rules for one set's labels do."""

from dataclasses import replace

import numpy as np
import pytest

from peakmatch.features.maps import service as maps
from peakmatch.labels import LabelFilter, passes
from peakmatch.labels.text_search import phrases, search_text
from peakmatch.models.bundle import Bundle
from peakmatch.models.references import Reference, References
from peakmatch.models.writing import replace_atlas
from peakmatch.service.queries import Queries
from peakmatch_client.maps import MapOptions
from peakmatch_client.options import NeighborOptions, SetListing

ODD = [
    Reference("ref-b", "Zürich α", {"Cell line": "K-562", "dose": "1.5"}, None, "hg19", True),  # noqa: RUF001
    Reference("ref-a", "end", {"dose": "15", "target": "ATAC"}, "GSM1", "hg38", False),
    Reference("ref-c", "plain", {}, None, "hg38", False),
]


@pytest.fixture(scope="module")
def listed(shipped):
    return [*ODD, *list(shipped.atlas.references)[::5]]


def test_references_come_back_as_they_went_in(listed):
    columns = References.of(listed)
    assert list(columns) == listed
    assert [columns.find(name) for name in ("ref-a", "ref-", "", "zzz")] == [1, None, None, None]


@pytest.mark.parametrize(
    "where",
    [
        ["dose=1.5"],
        ["cell_line=K562"],
        ["target=histone mark", "target=ATAC", "tissue!=blood"],
        ["biosample!=k562", "biosample!=HepG2"],
    ],
)
def test_filters(listed, where):
    filters = [LabelFilter.parse(text) for text in where]
    expected = [passes(reference.labels, filters) for reference in listed]
    assert References.of(listed).passing(filters).tolist() == expected
    assert 0 < sum(expected) < len(listed)


@pytest.mark.parametrize("query", ["zürich", "gsm1", "k562", "open chromatin", "h3k", "1.5", "plainz", "."])
def test_text_search(listed, shipped, query):
    for phrase in phrases(query, shipped.schema):
        texts = [search_text(f"{ref.name} {ref.accession or ''}", ref.labels) for ref in listed]
        expected = [
            all(word in text for word in phrase.words)
            or any(rule.finds(ref.labels) for rule in phrase.filters)
            for ref, text in zip(listed, texts, strict=True)
        ]
        assert References.of(listed).having(phrase).tolist() == expected


def test_pages_of_a_filtered_listing_hold_each_reference_once(shipped):
    queries, seen, cursor = Queries(shipped.bundle), [], None
    while cursor or not seen:
        listing = SetListing(collection=["reference"], where=["target=CTCF"], limit=7, cursor=cursor)
        page = queries.list_sets(listing)
        seen, cursor = seen + [found.id for found in page.items], page.next_cursor
    everyone = [ref for species in shipped.bundle.species.values() for ref in species.atlas.references]
    assert seen == sorted(ref.id for ref in everyone if ref.labels.get("target") == "CTCF")
    assert page.total == len(seen) > 7


def test_a_grown_atlas_keeps_its_map_and_shows_a_sample_with_the_nearest(released, tmp_path, monkeypatch):
    fly = Bundle.load(released / "bundle").first
    fly = replace_atlas(tmp_path, fly, fly.atlas, fly.heads).first
    old, rows = fly.atlas, np.r_[:9, 0:5]
    references = [replace(old.references[row], id=f"new-{row}") for row in range(5)]
    grown = replace(
        old,
        references=References.of([*old.references, *references]),
        vectors={model: vectors[rows] for model, vectors in old.vectors.items()},
        profiles=old.profiles[rows],
        figures=old.figures[rows],
    )
    queries = Queries(replace_atlas(tmp_path, fly, grown, fly.heads))
    before, after = (atlas.positions["re-vae"]["origin"] for atlas in (old, queries.bundle.first.atlas))
    np.testing.assert_array_equal(after[:9], before)
    nearest = np.linalg.norm(after[9:, None] - before, axis=2).argmin(axis=1)
    assert (nearest % 3).tolist() == [0, 1, 2, 0, 1]  # the tissues take turns

    monkeypatch.setattr(maps, "MAX_POINTS", 4)
    monkeypatch.setattr(maps, "NEIGHBORS", 3)
    subject = queries.subject("new-1")
    drawn = maps.atlas_map(queries.bundle, MapOptions(), subject)
    found = queries.neighbors(subject, NeighborOptions(k=2)).neighbors
    assert {neighbor.id for neighbor in found} < {point.id for point in drawn.references}
    assert len(drawn.references) <= 7 < drawn.total == 14
