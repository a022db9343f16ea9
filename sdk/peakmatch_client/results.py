"""The answers of search, predict and embed."""

from collections.abc import Iterator
from typing import Any

from peakmatch_client import wording
from peakmatch_client.frames import Record, Tabular
from peakmatch_client.report import Report, Section


class InputReport(Record):
    """What was read, and what was dropped or repaired on the way."""

    genome: str
    genome_inferred: bool
    layout: str
    regions: int
    has_signal: bool
    repairs: dict[str, int]
    warnings: list[str]


class RankedLabel(Record):
    label: str
    probability: float
    references: int
    pcc: float | None = None


class Prediction(Record):
    """`label` is always the best guess; `confident=False` is an abstention, explained by `reason`."""

    label: str
    probability: float
    confident: bool
    reason: str | None
    references: int
    ranking: list[RankedLabel]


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
    score: float
    jaccard: float
    labels: dict[str, str]
    accession: str | None = None


class Answer(Record, Tabular):
    file: str
    bundle: str
    model: str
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
            yield {"file": self.file, "key": key} | prediction.model_dump(exclude={"ranking"})

    def _sections(self) -> list[Section]:
        return [wording.predictions(self), wording.quality(self)]


class SearchResult(PredictResult):
    """As a DataFrame: one row for each neighbour, with a column for each label."""

    neighbors: list[Neighbor]

    def rows(self) -> Iterator[dict[str, Any]]:
        return (neighbor.row() for neighbor in self.neighbors)

    def _sections(self) -> list[Section]:
        return [*super()._sections(), wording.neighbors(self)]
