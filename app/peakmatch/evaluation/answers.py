"""Judging a prediction at every level of its label's hierarchy."""

from dataclasses import dataclass
from typing import Any, Self

from peakmatch.labels import Schema, hierarchy_of
from peakmatch.models.bundle import SpeciesBundle
from peakmatch_client.results import BroaderTerm, Prediction

_REFUSED = Prediction(
    label="", probability=0, confident=False, reason="The file was refused.", references=0, ranking=[]
)


@dataclass(frozen=True)
class Judge:
    schema: Schema
    values: dict[str, set[str]]
    """By label, what the heads can name."""

    @classmethod
    def of(cls, bundle: SpeciesBundle) -> Self:
        return cls(
            bundle.schema, {label: set(head.references) for label, head in bundle.heads.by_label.items()}
        )

    def answer(self, label: str, truth: str, prediction: Prediction | None) -> dict[str, Any]:
        """A file is answered if a term is confident that spans at most a third of the label's values."""
        prediction, values = prediction or _REFUSED, self.values.get(label, set())
        term = prediction.answer
        true_terms = [truth, *hierarchy_of(self.schema, label).broader(truth)]
        too_broad = isinstance(term, BroaderTerm) and 3 * len(term.members) > len(values)
        return {
            "label": label,
            "truth": truth,
            "class_in_training": truth in values,
            "predicted": prediction.label,
            "right": prediction.label == truth,
            "probability": prediction.probability,
            "confident": prediction.confident,
            "answer": term.label if term else "",
            "answered": term is not None and not too_broad,
            "answer_right": term is not None and term.label in true_terms,
            "reason": prediction.reason or "",
        }
