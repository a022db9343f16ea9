"""The answers of search, predict and embed."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from peakmatch_client import wording
from peakmatch_client.frames import Record, Tabular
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


class QualityFigure(Record):
    """A figure of the file, beside the range of the atlas's files of the predicted target."""

    name: str
    value: float
    atlas_low: float | None
    atlas_high: float | None


class Neighbor(Record):
    id: str
    name: str
    collection: str
    score: float = Field(description="Cosine (region-set2vec) or PCC (re-vae) in the searched space.")
    jaccard: float = Field(description="Overlap with the query, over the model's regions.")
    labels: dict[str, str]
    accession: str | None = None


class Answer(Record, Tabular):
    file: str
    bundle: str
    model: str = Field(description="What gave the vector, the neighbours or else the predictions.")
    input: InputReport

    def report(self) -> Report:
        return Report(self.file, wording.what_was_read(self.input), self._sections())

    def _sections(self) -> list[Section]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self.report().html()


class EmbedResult(Answer):
    """As a DataFrame: one row, with a column for each dimension."""

    vector: list[float]

    def rows(self) -> Iterator[dict[str, Any]]:
        yield {"file": self.file} | {f"v{at}": value for at, value in enumerate(self.vector)}

    def _sections(self) -> list[Section]:
        return [wording.vector(self)]


class PredictResult(Answer):
    """As a DataFrame: one row for each predicted label."""

    predictions: dict[str, Prediction]
    quality: list[QualityFigure]

    def rows(self) -> Iterator[dict[str, Any]]:
        for key, prediction in self.predictions.items():
            yield {"file": self.file, "key": key} | prediction.model_dump(exclude={"ranking", "broader"})

    def _sections(self) -> list[Section]:
        return [wording.predictions(self), wording.quality(self)]


class SearchResult(PredictResult):
    """As a DataFrame: one row for each neighbour, with a column for each label."""

    neighbors: list[Neighbor]

    def rows(self) -> Iterator[dict[str, Any]]:
        return (neighbor.row() for neighbor in self.neighbors)

    def _sections(self) -> list[Section]:
        return [*super()._sections(), wording.neighbors(self)]
