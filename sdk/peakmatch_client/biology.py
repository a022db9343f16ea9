"""`biology` and `heatmap`: their options, answers and calls."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from peakmatch_client.backend import Backend
from peakmatch_client.errors import InputError
from peakmatch_client.frames import Record, Result
from peakmatch_client.options import Name, Options, Text, Word, parameters
from peakmatch_client.peaks import content
from peakmatch_client.report import Cell, Column, Report, Section
from peakmatch_client.results import EmbedResult, InputReport

MAX_QUERIES = 100
SHOWN = 5

Unit = Literal["group", "file"]
Method = Literal["direction", "dimension"]
GeneSets = str | os.PathLike[str] | bytes


class AmongReferences(Options):
    where: list[Text] = Field(default=[], max_length=100, description="Use only the references that pass.")


class BiologyOptions(AmongReferences):
    label: Name = Field(description="`KEY=VALUE`, such as `tissue=blood`.")
    unit: Unit = Field(default="group", description="Average related references, or count each file.")
    method: Method | None = Field(
        default=None, description="The label's whole latent direction (the default), or one dimension."
    )
    dimension: int | None = Field(default=None, ge=0, description="Follow this one dimension.")
    genome: Word | None = Field(default=None, description="The assembly, and so the species.")


class Embedded(BaseModel):
    """What embed answers with `model=re-vae`."""

    file: Name
    bundle: Word
    model: Word
    input: InputReport | None = Field(default=None, description="It tells the species; by default the first.")
    vector: list[Annotated[float, Field(ge=-1e9, le=1e9)]]


class HeatMapRequest(AmongReferences):
    queries: list[Name | Embedded] = Field(
        min_length=1, max_length=MAX_QUERIES, description="Ids of region sets, and answers of embed."
    )
    k: int = Field(default=5, ge=0, le=100, description="How many references each query brings.")


class Dimension(Record):
    dimension: int = Field(description="Its position in the RE-VAE vector, from 0.")
    t: float
    p: float
    adjusted_p: float = Field(description="Benjamini-Hochberg, across the dimensions.")


class WeightedRegion(Record):
    chrom: str
    start: int
    end: int
    weight: float = Field(description="In the decoder, signed so that positive goes with the label.")
    gene: str | None
    linked: bool = Field(description="Whether the catalogue links the gene. If not, it is the nearest.")


class Enrichment(Record):
    """One-sided Fisher exact test of the genes against one set."""

    name: str
    size: int
    expected: float
    genes: list[str] = Field(description="The overlap.")
    p: float
    adjusted_p: float = Field(description="Benjamini-Hochberg, across the sets.")
    control: float = Field(
        description="The share of shuffled labels, or of single dimensions, whose best set is as enriched."
    )
    finding: bool = Field(description="Whether both `adjusted_p` and `control` are at most 0.05.")


class LabelBiology(Result):
    """As a DataFrame: one row for each gene set, most enriched first."""

    bundle: str
    key: str
    value: str
    method: Method
    unit: str
    dimensions: list[Dimension] = Field(description="All of them, most associated first.")
    dimension: int = Field(description="The one asked for, or else the most associated.")
    inside: list[float] = Field(description="Its value in each unit that has the label.")
    outside: list[float]
    genome: str
    regions: list[WeightedRegion] = Field(description="The 2.5% that the decoder raises most.")
    genes: list[str]
    tested_genes: int = Field(description="How many of `genes` are in the background.")
    background: int
    enrichment: list[Enrichment] = Field(description="Most enriched first; 100 sets at most.")
    warnings: list[str]

    def rows(self) -> Iterator[dict[str, Any]]:
        return (
            test.row() | {"found": len(test.genes), "genes": ",".join(test.genes)} for test in self.enrichment
        )

    @property
    def findings(self) -> list[Enrichment]:
        """The gene sets that beat the control."""
        return [test for test in self.enrichment if test.finding]

    def decoded(self) -> str:
        source = "The label's direction" if self.method == "direction" else f"Dimension {self.dimension}"
        return f"{source} gives {len(self.regions):,} regions and {len(self.genes):,} genes"

    def verdict(self) -> str:
        controls = "shuffled labels" if self.method == "direction" else "all single dimensions"
        if self.findings:
            return f"Control: the share of {controls} that find any set as enriched; 5% at most."
        return f"No finding: no gene set is significant and also beats its control, {controls}."

    def report(self) -> Report:
        units = "groups of related references" if self.unit == "group" else "files"
        compared = f"{len(self.inside):,} {units} with the label, against {len(self.outside):,} without"
        lines = [Cell(compared, "quiet"), *(Cell(warning, "warning") for warning in self.warnings)]
        leading = f", led by {', '.join(self.genes[:8])}" if self.genes else ""
        lines.append(Cell(self.decoded() + leading))
        sections = [self._dimensions()] if self.method == "dimension" else []
        if self.findings:
            sections.append(self._findings())
        elif self.enrichment:
            lines.append(Cell(self.verdict(), "warning"))
        return Report(f"{self.key}={self.value}", lines, sections)

    def _dimensions(self) -> Section:
        columns = [Column(title, numeric=True) for title in ("Dimension", "t", "p", "Adjusted p")]
        rows = [
            [Cell(str(dim.dimension)), Cell(f"{dim.t:.2f}"), Cell(f"{dim.p:.1e}"), _verdict(dim.adjusted_p)]
            for dim in self.dimensions[:SHOWN]
        ]
        significant = sum(test.adjusted_p <= 0.05 for test in self.dimensions)
        note = f"{significant} of {len(self.dimensions)} dimensions have an adjusted p of 0.05 or less."
        return Section(columns, rows, [Cell(note, "quiet")])

    def _findings(self) -> Section:
        columns = [
            Column("Gene set"),
            *(Column(title, numeric=True) for title in ("Found", "Expected", "Adjusted p", "Control")),
        ]
        rows = [
            [
                Cell(test.name),
                Cell(str(len(test.genes))),
                Cell(f"{test.expected:.1f}"),
                _verdict(test.adjusted_p),
                Cell(f"{test.control:.1%}"),
            ]
            for test in self.findings[:SHOWN]
        ]
        note = f"{self.tested_genes:,} of the genes are in the background of {self.background:,}."
        return Section(columns, rows, [Cell(note, "quiet"), Cell(self.verdict(), "quiet")])


def _verdict(adjusted_p: float) -> Cell:
    return Cell(f"{adjusted_p:.1e}", "good" if adjusted_p <= 0.05 else "quiet")


class Sample(Record):
    name: str
    id: str | None
    query: bool
    labels: dict[str, str]


class Merge(Record):
    """Below the number of samples, a side is a sample; from there on, an earlier merge. As in SciPy."""

    left: int
    right: int
    distance: float = Field(description="The mean of 1 - PCC between the two sides.")


class HeatMap(Result):
    """As a DataFrame: one row for each pair of samples."""

    bundle: str
    samples: list[Sample] = Field(description="In the order of the dendrogram's leaves.")
    pcc: list[list[float]]
    merges: list[Merge]

    def rows(self) -> Iterator[dict[str, Any]]:
        for first, values in zip(self.samples, self.pcc, strict=True):
            for second, pcc in zip(self.samples, values, strict=True):
                yield {"first": first.name, "second": second.name, "pcc": pcc}

    def report(self) -> Report:
        queries = [at for at, sample in enumerate(self.samples) if sample.query]
        columns = [Column("In dendrogram order"), Column("Query", numeric=True)]
        columns += [Column(f"PCC to {n + 1}", numeric=True, optional=n > 0) for n in range(len(queries))]
        rows = [
            [
                Cell(sample.name, "strong" if sample.query else "plain"),
                Cell(str(queries.index(row) + 1) if sample.query else ""),
                *(
                    Cell(f"{self.pcc[row][at]:.2f}", "plain" if self.pcc[row][at] >= 0.5 else "quiet")
                    for at in queries
                ),
            ]
            for row, sample in enumerate(self.samples)
        ]
        return Report("Queries among their closest references", [], [Section(columns, rows)])


class Biology(Backend):
    def biology(self, label: str, *, gene_sets: GeneSets | None = None, **options: Any) -> LabelBiology:
        """As in `biology("tissue=blood")`. `gene_sets` is the deTS table or a GMT file, in place of GTEx."""
        return self._call(LabelBiology, "POST", "/v1/biology", **_biology_request(label, gene_sets, options))

    def biology_page(self, label: str, *, gene_sets: GeneSets | None = None, **options: Any) -> bytes:
        """The same with pictures, as an HTML file."""
        return self._call(bytes, "POST", "/v1/biology.html", **_biology_request(label, gene_sets, options))

    def heatmap(self, queries: Sequence[str | EmbedResult], **options: Any) -> HeatMap:
        """A query is a stored set's id, or the answer of `embed(path, model="re-vae")`."""
        return self._call(HeatMap, "POST", "/v1/heatmap", **_heat_map_request(queries, options))

    def heatmap_page(self, queries: Sequence[str | EmbedResult], **options: Any) -> bytes:
        """The heat map and its dendrogram, as an HTML file."""
        return self._call(bytes, "POST", "/v1/heatmap.html", **_heat_map_request(queries, options))


def _biology_request(label: str, gene_sets: GeneSets | None, options: Mapping[str, Any]) -> dict[str, Any]:
    data = b"" if gene_sets is None else content(gene_sets)
    if gene_sets is not None and not data:  # to a server, no bytes mean its own gene sets
        raise InputError("bad_gene_sets", "The file of gene sets is empty.")
    return {"options": {"label": label, **options}, "content": data, "repeatable": True}


def _heat_map_request(queries: Sequence[str | EmbedResult], options: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(queries, str | EmbedResult):
        raise TypeError("The queries are a list of ids and answers of embed.")
    sent = [query if isinstance(query, str) else query.model_dump() for query in queries]
    return {"json": {"queries": sent, **parameters(options)}, "repeatable": True}
