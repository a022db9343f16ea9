"""The answers of search, predict and embed."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from peakmatch_client import wording
from peakmatch_client.frames import Record, Result
from peakmatch_client.report import Report, Section

_SPECIES = dict.fromkeys(("hg18", "hg19", "hg38"), "human") | dict.fromkeys(("mm9", "mm10", "mm39"), "mouse")


class InputReport(Record):
    """What was read, and what was dropped or repaired on the way."""

    genome: str
    genome_inferred: bool
    layout: str
    regions: int
    has_signal: bool
    repairs: dict[str, int] = Field(description="How many rows were dropped or changed, by cause.")
    warnings: list[str]
    species: str | None = Field(default=None, description="`human` or `mouse`; null for your own genome.")

    @model_validator(mode="after")
    def _with_species(self) -> Self:
        self.species = self.species or _SPECIES.get(self.genome)
        return self


class RankedLabel(Record):
    label: str
    probability: float
    references: int = Field(description="How many reference files carry this label.")
    pcc: float | None = Field(default=None, description="With `method=pcc`: its best reference's PCC.")


class Term(Record):
    label: str
    id: str | None = Field(default=None, description="Its id in an ontology, if it has one.")
    probability: float
    confident: bool


class BroaderTerm(Term):
    members: list[str] = Field(description="The atlas's values under it.")


class Prediction(Term):
    """`label` is always the best guess; `confident: false` is an abstention, explained by `reason`."""

    reason: str | None
    references: int
    ranking: list[RankedLabel]
    broader: list[BroaderTerm] = Field(default=[], description="The terms above `label`, narrowest first.")

    @property
    def answer(self) -> Term | None:
        """The narrowest confident term: the best guess itself, a broader term, or none."""
        return next((term for term in (self, *self.broader) if term.confident), None)

    def row(self) -> dict[str, Any]:
        """`answer` is None for an abstention at every level."""
        term = self.answer
        found = {"answer": term and term.label, "answer_probability": term and term.probability}
        return found | self.model_dump(exclude={"ranking", "broader"}) | {"path": wording.path(self)}


class MixturePart(Record):
    label: str
    id: str | None = None
    share: float = Field(description="Roughly, of the peaks that tell the two parts apart.")


class Mixture(Record):
    """Two biosamples in one file, the larger part first."""

    parts: list[MixturePart]

    @property
    def message(self) -> str:
        parts = " and ".join(f"{part.label} (about {part.share:.0%})" for part in self.parts)
        return f"It looks like a mixture of {parts}."


class QualityFigure(Record):
    """A figure of the file, beside the range of the atlas's files of the predicted target."""

    name: str
    value: float
    atlas_low: float | None
    atlas_high: float | None


class Experiment(Record):
    id: str
    name: str
    collection: str
    labels: dict[str, str]
    accession: str | None = None
    owner: str | None = Field(default=None, description="Of its collection; null for the atlas.")


class Neighbor(Record):
    id: str
    name: str
    collection: str
    score: float = Field(description="Cosine (region-set2vec) or PCC (re-vae) in the searched space.")
    jaccard: float | None = Field(description="Overlap over the model's regions; null across species.")
    labels: dict[str, str]
    accession: str | None = None
    owner: str | None = Field(default=None, description="Of its collection; null for the atlas.")


class Answer(Result):
    """About one file."""

    file: str
    bundle: str
    model: str = Field(description="What gave the vector, the neighbours or else the predictions.")
    input: InputReport

    def report(self) -> Report:
        return Report(self.file, wording.what_was_read(self.input), self._sections())

    def _sections(self) -> list[Section]:
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        """Its row in a table of many files."""
        read = self.input
        return {"file": self.file, "species": read.species, "genome": read.genome, "peaks": read.regions}


class EmbedResult(Answer):
    """As a DataFrame: one row, with a column for each dimension."""

    vector: list[float]

    def rows(self) -> Iterator[dict[str, Any]]:
        yield {"file": self.file} | {f"v{at}": value for at, value in enumerate(self.vector)}

    def summary(self) -> dict[str, Any]:
        return next(self.rows())

    def _sections(self) -> list[Section]:
        return [wording.vector(self)]


class PredictResult(Answer):
    """As a DataFrame: one row for each predicted label."""

    predictions: dict[str, Prediction]
    quality: list[QualityFigure]
    mixture: Mixture | None = Field(default=None, description="Null unless the file holds two biosamples.")
    warnings: list[str] = Field(
        default=[], description="About the answer; those about the file are in `input`."
    )

    @model_validator(mode="after")
    def _with_warnings(self) -> Self:
        self.warnings = self.warnings or wording.seen_in_training(self.input, getattr(self, "neighbors", []))
        return self

    def summary(self) -> dict[str, Any]:
        row = super().summary()
        for key, prediction in self.predictions.items():
            found = prediction.row()
            column = f"labels.{key}" if key in (*row, "mixture", "warnings", "error") else key
            row |= {column: found["answer"], f"{key}_probability": found["answer_probability"]}
            row |= {f"{key}_best_guess": prediction.label, f"{key}_path": found["path"]}
        figures = {figure.name: figure.value for figure in self.quality if figure.name not in row}
        row["mixture"] = self.mixture and " + ".join(part.label for part in self.mixture.parts)
        return row | figures | {"warnings": " ".join([*self.input.warnings, *self.warnings])}

    def report(self) -> Report:
        return Report(self.file, wording.what_was_read(self.input, self.warnings), self._sections())

    def rows(self) -> Iterator[dict[str, Any]]:
        for key, prediction in self.predictions.items():
            yield {"file": self.file, "key": key} | prediction.row()

    def _sections(self) -> list[Section]:
        return [wording.predictions(self.predictions), wording.quality(self)]


class SearchResult(PredictResult):
    """As a DataFrame: one row for each neighbour, with a column for each label."""

    neighbors: list[Neighbor]

    def rows(self) -> Iterator[dict[str, Any]]:
        return (neighbor.row() for neighbor in self.neighbors)

    def summary(self) -> dict[str, Any]:
        nearest = self.neighbors[0].model_dump(include={"name", "id", "score"}) if self.neighbors else {}
        return super().summary() | {f"nearest_{key}": value for key, value in nearest.items()}

    def _sections(self) -> list[Section]:
        return [*super()._sections(), wording.neighbors(self)]
