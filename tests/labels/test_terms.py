"""The shipped terms, sameness of values, and users' own hierarchies."""

import pytest

from peakmatch.labels import CANCER_LINE, LabelFilter, extend_schema, passes, shipped_schema
from peakmatch.labels.keys import term_key
from peakmatch.models import storage

SCHEMA = shipped_schema()
DIFFERENT = [
    *(("1.5", "15"), ("E11.5", "E1.15"), ("1-12", "11-2"), ("P-1A", "P1-A"), ("1 2", "12"), ("-1", "1")),
    *(("CD4+", "CD4-"), ("a_b", "ab"), ("10²", "102"), ("C>T", "T"), ("age > 60", "60"), ("-", ".")),
]


def found(value, *where, key="x"):
    return passes({key: value}, [LabelFilter.parse(text) for text in where])


@pytest.mark.parametrize("label", SCHEMA)
def test_no_two_shipped_terms_share_a_spelling_and_every_parent_is_a_term(label):
    terms = SCHEMA[label]
    names = {term.name for term in terms.terms}
    spellings = {(term_key(text), term.name) for term in terms.terms for text in term.spellings}
    assert len(names) == len(terms.terms)
    assert len(dict(spellings)) == len(spellings)
    for term in terms.terms:
        assert set(term.parents) <= names
        assert all(term.name not in (parent, *terms.broader(parent)) for parent in term.parents)


def test_terms_go_from_narrow_to_broad():
    cells = SCHEMA["biosample"]
    assert cells.path("GM12891") == ["lymphoblastoid line", "B lineage", "lymphoid cell", "blood cell"]
    assert CANCER_LINE in set(cells.broader("K562")) - set(cells.path("K562"))
    assert cells.id("K562") == "CVCL_0004"
    assert cells.path("a stranger") == []


@pytest.mark.parametrize(
    ("label", "text", "name"),
    [
        ("target", "anti-Pol II", "POLR2A"),
        ("target", "eGFP-ZNF143-human", "ZNF143"),
        ("target", "h2az", "H2A.Z"),
        ("biosample", "k-562 cells", "K562"),
        ("biosample", "Monocytes", "monocyte"),
        ("biosample", "CL_0000084", "T cell"),
        ("biosample", "Huh7.5", "Huh-7.5"),
        ("biosample", "293T", "HEK293T"),
        ("biosample", "CD4- cells", None),
        ("biosample", "T cell > Treg", "regulatory T cell"),
        ("biosample", "B cell > Treg", None),
        ("tissue", "UBERON:0002107", "liver"),
    ],
)
def test_a_term_is_found_by_any_spelling(label, text, name):
    assert SCHEMA[label].find(text) == name


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
@pytest.mark.parametrize("key", ["dose", "biosample"])
def test_values_that_could_differ_stay_apart(key, first, second):
    assert found(first, f"{key}={first}", key=key)
    assert not found(first, f"{key}={second}", key=key)
    assert not found(second, f"{key}={first}", key=key)
    rows = [{key: first}, {key: second}]
    assert extend_schema(SCHEMA, rows, as_typed=True)[1] == rows


def test_case_and_stray_spaces_do_not_matter():
    assert found("Wild  type", "X = wild TYPE ")
    rows = [{"Cell_Line": "k-562", "arm": "Wild type"}, {"cell line": "K562", "Arm": " wild  TYPE"}]
    assert extend_schema(SCHEMA, rows)[1] == [{"Cell_Line": "K562", "arm": "Wild type"}] * 2
    assert extend_schema(SCHEMA, rows, as_typed=True)[1] == [{"Cell_Line": "k-562", "arm": "Wild type"}] * 2


def test_paths_give_users_labels_a_hierarchy():
    values = ["HDACi", "drug > HDACi > SAHA", "hdaci > TSA", "control > DMSO", "SAHA > drug"]
    schema, rows = extend_schema({}, [{"arm": value} for value in values])
    arms = storage.load(type(schema["arm"]), storage.dump(schema["arm"]))
    assert [row["arm"] for row in rows] == ["HDACi", "SAHA", "TSA", "DMSO", "drug"]
    assert [arms.path(name) for name in ("SAHA", "TSA", "drug")] == [["HDACi", "drug"], ["HDACi", "drug"], []]
    assert passes({"arm": "tsa"}, [LabelFilter.parse("arm=drug", schema)])
    assert not passes({"arm": "T-SA"}, [LabelFilter.parse("arm=drug", schema)])


@pytest.mark.parametrize("as_typed", [False, True])
@pytest.mark.parametrize("key", ["state", "tissue"])
def test_one_word_under_two_parents_is_two_terms(key, as_typed):
    rows = [{key: value} for value in ("tumour > liver > left", "normal > liver > left", "normal > liver")]
    schema, named = extend_schema(SCHEMA, rows, as_typed=as_typed)
    assert named == rows
    assert schema[key].path("normal > liver > left") == ["normal > liver", "normal"]
    again = extend_schema(schema, rows[:1], as_typed=as_typed)
    assert again == (schema, rows[:1])


def test_a_later_path_does_not_take_over_an_earlier_term():
    schema, _ = extend_schema(SCHEMA, [{"biosample": "B cell > resting"}])
    schema, rows = extend_schema(schema, [{"biosample": f"{kind} cell > resting"} for kind in "BT"])
    assert [row["biosample"] for row in rows] == ["resting", "T cell > resting"]
    assert schema["biosample"].path("resting")[:2] == ["B cell", "B lineage"]
    assert SCHEMA["biosample"].find("resting") is None


def test_a_known_term_keeps_its_place_unless_a_collection_places_it():
    rows = [{"biosample": "suspension > K-562"}]
    atlas, own = (extend_schema(SCHEMA, rows, as_typed=flag)[0]["biosample"] for flag in (False, True))
    assert atlas.path("K562") == SCHEMA["biosample"].path("K562")
    assert "suspension" in atlas.broader("K562")
    assert (own.path("K-562"), own.id("K-562")) == (["suspension"], "CVCL_0004")
