"""The answers that every interface returns. `--json` prints these very objects."""

from typing import Literal

from pydantic import BaseModel, Field

ModelName = Literal["region-set2vec", "re-vae"]
SearchBy = Literal["experiment", "origin"]
Method = Literal["head", "pcc"]

DEFAULT_MODEL: ModelName = "region-set2vec"
REFERENCE_COLLECTION = "reference"


class InputReport(BaseModel):
    """What was read, and what was dropped or repaired on the way."""

    genome: str
    genome_inferred: bool
    layout: str
    regions: int
    has_signal: bool
    repairs: dict[str, int] = Field(description="How many rows were dropped or changed, by cause.")
    warnings: list[str]


class RankedLabel(BaseModel):
    label: str
    probability: float
    references: int = Field(description="How many reference files carry this label.")
    pcc: float | None = Field(default=None, description="With `method=pcc`: its best reference's PCC.")


class Prediction(BaseModel):
    """`label` is always the best guess; `confident: false` is an abstention, explained by `reason`."""

    label: str
    probability: float
    confident: bool
    reason: str | None
    references: int
    ranking: list[RankedLabel]


class QualityFigure(BaseModel):
    """One figure of the file, beside the range of the atlas's files of the predicted target."""

    name: str
    value: float
    atlas_low: float | None
    atlas_high: float | None


class Neighbor(BaseModel):
    id: str
    name: str
    collection: str
    score: float = Field(description="Cosine (region-set2vec) or PCC (re-vae) in the searched space.")
    jaccard: float = Field(description="Overlap with the query, over the model's regions.")
    labels: dict[str, str]
    accession: str | None = None


class Answer(BaseModel):
    file: str
    bundle: str
    model: str
    input: InputReport


class EmbedResult(Answer):
    vector: list[float]


class PredictResult(Answer):
    predictions: dict[str, Prediction]
    quality: list[QualityFigure]


class SearchResult(PredictResult):
    neighbors: list[Neighbor]
