import pytest

from peakmatch.evaluation.answers import Judge
from peakmatch.labels import shipped_schema
from peakmatch_client.results import BroaderTerm, Prediction

VALUES = {"CTCF", "RAD21", "MYC", "H3K4me3", "H3K27ac", "H3K27me3"}
LEVELS = {"RAD21": [], "CTCF and cohesin": ["CTCF", "RAD21"], "factor": ["CTCF", "RAD21", "MYC"]}


@pytest.mark.parametrize(
    ("confident_from", "truth", "expected"),
    [
        (0, "RAD21", ("RAD21", True, True)),
        (0, "CTCF", ("RAD21", True, False)),
        (1, "CTCF", ("CTCF and cohesin", True, True)),
        (1, "SMC3", ("CTCF and cohesin", True, True)),  # which the atlas lacks
        (1, "MYC", ("CTCF and cohesin", True, False)),
        (2, "MYC", ("factor", False, True)),  # half of all values
        (3, "RAD21", ("", False, False)),
    ],
)
def test_the_narrowest_confident_term_is_the_answer(confident_from, truth, expected):
    own, *broader = (
        BroaderTerm(label=name, probability=0.9, confident=level >= confident_from, members=members)
        for level, (name, members) in enumerate(LEVELS.items())
    )
    prediction = Prediction(
        **own.model_dump(exclude={"members"}), reason=None, references=1, ranking=[], broader=broader
    )
    answer = Judge(shipped_schema(), {"target": VALUES}).answer("target", truth, prediction)
    assert (answer["answer"], answer["answered"], answer["answer_right"]) == expected
