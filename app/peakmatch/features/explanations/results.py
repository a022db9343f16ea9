"""The answer of `explain`."""

from pydantic import BaseModel, Field

from peakmatch.analysis.results import Answer


class Explained(BaseModel):
    """A predicted label (`key` and `value`) or a neighbour (`id`, `name` and `by`)."""

    key: str | None = None
    value: str | None = None
    id: str | None = None
    name: str | None = None
    by: str | None = None


class Outcome(BaseModel):
    score: float = Field(description="A class's ridge score (1 is ideal), or a neighbour's score in search.")
    probability: float | None = Field(description="Null for a neighbour, and outside the ten best classes.")


class DrivingRegion(BaseModel):
    """One of the model's regions, as in BED, on the file's assembly."""

    chrom: str
    start: int
    end: int
    effect: float = Field(description="What the score loses if this region alone is removed.")
    genes: list[str]
    distance: int | None = Field(description="To the element that gives the genes; 0 if they overlap.")


class DrivingGene(BaseModel):
    gene: str
    regions: int
    effect: float = Field(description="The sum over the listed regions whose first gene it is.")


class Removal(BaseModel):
    """The model run afresh without this many regions."""

    regions: int
    driving: Outcome
    random: Outcome = Field(description="The mean of three draws.")


class Explanation(Answer):
    explained: Explained
    outcome: Outcome
    covered: int = Field(description="How many of the model's regions the file has.")
    regions: list[DrivingRegion] = Field(description="Strongest first.")
    genes: list[DrivingGene]
    removals: list[Removal] = Field(description="Without the listed regions, and without 1% to 20% of all.")
