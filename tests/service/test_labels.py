"""Filters and text search over stored sets, and stores whose labels the first release indexed."""

import hashlib
import json

import pytest
from alembic import command, config
from sqlalchemy import select, text

from peakmatch.labels.text_search import phrases
from peakmatch.service import bundles, editing, uploads
from peakmatch.service.access import LOCAL
from peakmatch.service.core import Service
from peakmatch.service.options import parse_filters
from peakmatch.service.queries import queries_for
from peakmatch.settings import Settings
from peakmatch.store import labelling
from peakmatch.store.database import Database
from peakmatch.store.tables import StoredSet
from peakmatch_client.options import SearchOptions, SetListing, UploadOptions
from tests.service.filling import add_set

SETS = {
    "one": {"dose": "1.5", "target": "ATAC-seq", "Cell Line": "K-562", "arm": "drug > HDACi > SAHA"},
    "two": {"dose": "15", "target": "anti-RAD21", "cell_line": "GM12891", "arm": "drug > JQ1"},
    "three": {"dose": "P-1A", "target": "ctcf", "biosample": "CL:0000815", "tissue": "colon"},
    "four": {"dose": "P1-A", "target": "H3K27me3", "tissue": "small intestine", "arm": "Control"},
}
FILTERS = {
    "dose=1.5": "one",
    "dose=15": "two",
    "dose!=p-1a": "one two four",
    "target=DNase": "one",
    "target=CTCF and cohesin": "two three",
    "target=histone mark": "four",
    "cell line=cancer line": "one",
    "cell line=CVCL_0004": "one",
    "cell line=GM12878": "",
    "biosample=Treg": "three",
    "tissue=intestine": "three four",
    "tissue=colon": "three",
    "arm=drug": "one two",
    "arm=hdaci > saha": "one",
    "arm!=drug": "three four",
}
SEARCHES = {
    "1.5": "one",
    "blood cell": "one two three",
    "lymphoblastoid line cohesin": "two",
    "open chromatin k562": "one",
    "UBERON:0000160 thr": "three",
    "polycomb lung": "",
}


def test_stored_sets_are_found_by_value_synonym_id_and_broader_term(new_settings):
    with Service(new_settings()) as service:
        bundles.offer_configured_bundle(service)
        for name, labels in SETS.items():
            pairs = [f"{key}={value}" for key, value in labels.items()]
            uploads.upload(service, LOCAL, name.encode(), UploadOptions(name=name, label=pairs))

        def listed(**listing):
            return queries_for(service, LOCAL).list_sets(SetListing(**listing)).items

        assert {found.name: found.labels for found in listed()} == SETS
        for query, names in SEARCHES.items():
            assert [found.name for found in listed(q=query)] == names.split(), query
        for where, names in FILTERS.items():
            assert [found.name for found in listed(where=[where])] == names.split(), where
            with service.database.read() as session:
                mask = service.masks.passing(session, parse_filters([where]))
            assert [name for pk, name in enumerate(SETS, 1) if mask.marked[pk]] == names.split(), where


def test_a_path_places_its_terms_for_the_other_sets_of_its_collection(new_settings, peaks):
    with Service(new_settings()) as service:
        bundles.offer_configured_bundle(service)

        def add(name, collection, label):
            options = UploadOptions(name=name, collection=collection, label=[label])
            return add_set(service, LOCAL, peaks(), options)

        def found(where):
            queries = queries_for(service, LOCAL)
            listed = {stored.name for stored in queries.list_sets(SetListing(where=[where])).items}
            near = queries.search(peaks(), SearchOptions(where=[where], collection=["ours", "other"]))
            assert {neighbor.name for neighbor in near.neighbors} == listed
            [source] = queries.sources(["ours", "other"])
            profiles = source.profiles(queries.bundle.first, queries.filters([where]))
            assert {stored.name for part in profiles for stored in part.references} == listed
            return listed

        add("plain", "ours", "Arm=saha")
        add("elsewhere", "other", "arm=SAHA")
        assert found("arm=drug") == set()
        path = add("path", "ours", "arm=drug > HDACi > SAHA")
        assert found("arm=drug") == {"plain", "path"}
        assert found("arm!=HDACi") == {"elsewhere"}
        assert queries_for(service, LOCAL).list_sets(SetListing(q="drug")).total == 2
        editing.delete_set(service, LOCAL, path.id)
        assert found("arm=drug") == set()


@pytest.mark.parametrize("asked", [{"where": ["biosample=lymphoblastoid line"]}, {"q": "LCL"}])
def test_the_atlas_is_found_by_broader_terms(tmp_path, asked):
    with Service(Settings(home=tmp_path)) as service:
        bundles.offer_configured_bundle(service)
        listing = SetListing(collection=["reference"], limit=1000, **asked)
        lines = {found.labels["biosample"] for found in queries_for(service, LOCAL).list_sets(listing).items}
    assert {"GM12878", "GM12891"} <= lines
    assert all(line.startswith("GM1") or line == "GM06990" for line in lines)


def test_labels_of_schema_0001_are_indexed_anew(new_settings):
    settings = new_settings()
    database = Database(settings.database_url or f"sqlite:///{settings.sqlite_file}")
    setup = config.Config()
    setup.set_main_option("script_location", "peakmatch_migrations:")
    merged = hashlib.blake2b(b"15", digest_size=12).hexdigest()
    with database.engine.begin() as connection:
        setup.attributes["connection"] = connection
        command.upgrade(setup, "0001")
        connection.execute(text("INSERT INTO collections VALUES ('c', 'local', 'lab', '', false, 0, 0)"))
        for pk, dose in enumerate(["1.5", "15"], 1):
            connection.execute(
                text(
                    "INSERT INTO region_sets (pk, id, collection_id, name, sha256, size, strict, labels, "
                    "search_text, created_at) VALUES (:pk, :id, 'c', 'a', :id, 1, false, :labels, 'a 15', 0)"
                ),
                {"pk": pk, "id": dose, "labels": json.dumps({"Dose": dose})},
            )
            connection.execute(
                text("INSERT INTO labels VALUES (:pk, 'dose', :key)"), {"pk": pk, "key": merged}
            )
    database.migrate()
    with database.read() as session:
        for dose in ("1.5", "15"):
            for condition in (
                *labelling.passing(parse_filters([f"dose={dose}"])),
                *map(labelling.having, phrases(dose, {})),
            ):
                assert session.scalars(select(StoredSet.labels).where(condition)).all() == [{"Dose": dose}]
    database.engine.dispose()
