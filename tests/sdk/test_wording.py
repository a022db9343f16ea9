import pytest

from peakmatch_client import SearchResult


def result(confident_terms, jaccard=0.4):
    def term(label, probability):
        return {"label": label, "probability": probability, "confident": label in confident_terms}

    broader = [term("CTCF and cohesin", 0.97), term("factor", 0.999)]
    target = term("RAD21", 0.55) | {"references": 9, "broader": [one | {"members": []} for one in broader]}
    target |= {"reason": None if target["confident"] else "Too close.", "ranking": []}
    read = {"genome": "mm10", "genome_inferred": True, "layout": "BED", "regions": 5, "has_signal": False}
    near = {
        "id": "1",
        "name": "Twin",
        "collection": "reference",
        "score": 1,
        "jaccard": jaccard,
        "labels": {},
    }
    return SearchResult(
        file="a.bed",
        bundle="b",
        model="m",
        input=read | {"repairs": {}, "warnings": []},
        predictions={"target": target},
        quality=[],
        neighbors=[near],
    )


@pytest.mark.parametrize(
    ("confident", "answer", "shown", "path"),
    [
        (
            {"RAD21", "CTCF and cohesin", "factor"},
            "RAD21",
            ["RAD21", " 55%"],
            "factor > CTCF and cohesin > RAD21",
        ),
        (
            {"CTCF and cohesin", "factor"},
            "CTCF and cohesin",
            ["CTCF and cohesin", " 97%"],
            "factor > CTCF and cohesin > RAD21?",
        ),
        ({"factor"}, "factor", ["factor", ">99%"], "factor > CTCF and cohesin? > RAD21?"),
        (set(), None, ["RAD21?", " 55%"], "factor? > CTCF and cohesin? > RAD21?"),
    ],
)
def test_every_view_answers_with_the_narrowest_confident_term(confident, answer, shown, path):
    found = result(confident)
    table, row = found.report().sections[0], found.summary()
    assert [cell.text for cell in table.rows[0][1:3]] == shown
    assert table.notes[0].text == f"target: {path}"
    assert path.replace(">", "&gt;") in found._repr_html_()
    assert (row["species"], row["target"], row["target_path"]) == ("mouse", answer, path)


def test_a_copy_of_a_reference_is_told_so():
    assert result(set()).warnings == []
    (warning,) = result(set(), jaccard=0.995).model_dump()["warnings"]
    assert "all but identical to Twin" in warning
