"""The answers of `biology` and `heatmap`."""

from pydantic import BaseModel, Field


class Dimension(BaseModel):
    """Welch's t-test of one latent dimension: the references with the label against the others."""

    dimension: int = Field(description="Its position in the RE-VAE vector, from 0.")
    t: float
    p: float
    adjusted_p: float = Field(description="Benjamini-Hochberg, across the dimensions.")


class WeightedRegion(BaseModel):
    chrom: str
    start: int
    end: int
    weight: float = Field(description="In the decoder, signed so that positive goes with the label.")
    gene: str | None


class Enrichment(BaseModel):
    """One-sided Fisher exact test of the genes against one set."""

    name: str
    size: int
    expected: float
    genes: list[str] = Field(description="The overlap.")
    p: float
    adjusted_p: float = Field(description="Benjamini-Hochberg, across the sets.")
    control: float = Field(
        description="The share of all directions (both ends of each dimension) that are as enriched."
    )


class LabelBiology(BaseModel):
    bundle: str
    key: str
    value: str
    unit: str
    dimensions: list[Dimension] = Field(description="All of them, most associated first.")
    dimension: int = Field(description="The one that everything below is about.")
    inside: list[float] = Field(description="Its value in each unit that has the label.")
    outside: list[float]
    genome: str
    regions: list[WeightedRegion] = Field(description="The top 2.5% of its decoder weights.")
    genes: list[str]
    tested_genes: int = Field(description="How many of `genes` are in the background.")
    background: int
    enrichment: list[Enrichment] = Field(description="Most enriched first; 100 sets at most.")
    warnings: list[str]


class Sample(BaseModel):
    name: str
    id: str | None
    query: bool
    labels: dict[str, str]


class Merge(BaseModel):
    """Below the number of samples, a side is a sample; from there on, an earlier merge. As in SciPy."""

    left: int
    right: int
    distance: float = Field(description="The mean of 1 - PCC between the two sides.")


class HeatMap(BaseModel):
    bundle: str
    samples: list[Sample] = Field(description="In the order of the dendrogram's leaves.")
    pcc: list[list[float]]
    merges: list[Merge]
