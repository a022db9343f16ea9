"""`explain`: its options, answer and calls."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from peakmatch_client.backend import Backend, set_path
from peakmatch_client.frames import Record
from peakmatch_client.options import ModelName, Name, Options, ReadOptions, SearchBy, Word
from peakmatch_client.peaks import Peaks
from peakmatch_client.report import Cell, Column, Section
from peakmatch_client.results import Answer
from peakmatch_client.wording import percent

SHOWN_REGIONS = 15


class Question(Options):
    label: Name | None = Field(
        default=None, description="`KEY` for its best guess, or `KEY=VALUE`. By default, the first label."
    )
    labels_from: Word | None = Field(default=None, description="Explain one of this collection's own labels.")
    neighbor: Name | None = Field(
        default=None, description="A set's id, a reference's name, or a rank in search (1 is the nearest)."
    )
    model: ModelName | None = Field(default=None, description="For a neighbour. By default region-set2vec.")
    by: SearchBy | None = Field(default=None, description="For a neighbour. By default `experiment`.")
    top: int = Field(default=1000, ge=1, le=20_000, description="How many regions to list.")


class ExplainOptions(Question, ReadOptions):
    pass


class Explained(Record):
    """A predicted label (`key` and `value`) or a neighbour (`id`, `name` and `by`)."""

    key: str | None = None
    value: str | None = None
    id: str | None = None
    name: str | None = None
    by: str | None = None


class Outcome(Record):
    score: float = Field(description="A class's ridge score (1 is ideal), or a neighbour's score in search.")
    probability: float | None = Field(description="Null for a neighbour.")

    def __str__(self) -> str:
        if self.probability is None:
            return f"{self.score:.3f}"
        return f"{self.score:.3f} ({percent(self.probability)})"


class DrivingRegion(Record):
    """`effect` is what the score loses if this region alone is removed."""

    chrom: str
    start: int
    end: int
    effect: float = Field(description="What the score loses if this region alone is removed.")
    nearest_gene: str | None = Field(description="Null if the bundle has no gene on this chromosome.")
    distance: int | None = Field(description="To the nearest gene; 0 if they overlap.")
    linked_genes: list[str] = Field(description="Linked to it by the catalogue. They may lie far away.")
    genes: list[str] = Field(description="The nearest gene, then the linked ones.")


class DrivingGene(Record):
    gene: str
    linked: bool = Field(description="Whether it is the regions' linked gene, for want of gene positions.")
    regions: int
    effect: float = Field(description="The sum over the listed regions whose gene it is.")

    @property
    def kind(self) -> str:
        return "linked" if self.linked else "nearest"


class Removal(Record):
    """The model run afresh without this many regions."""

    regions: int
    driving: Outcome
    random: Outcome = Field(description="The mean of three draws.")


class Explanation(Answer):
    """As a DataFrame: one row for each region, strongest first."""

    explained: Explained
    outcome: Outcome
    covered: int = Field(description="How many of the model's regions the file has.")
    regions: list[DrivingRegion] = Field(description="Strongest first.")
    genes: list[DrivingGene]
    removals: list[Removal] = Field(description="Without the listed regions, and without 1% to 20% of all.")

    def rows(self) -> Iterator[dict[str, Any]]:
        return (
            region.row() | {"linked_genes": ",".join(region.linked_genes), "genes": ",".join(region.genes)}
            for region in self.regions
        )

    def _sections(self) -> list[Section]:
        what = self.explained
        about = (
            f"{what.key} {what.value}" if what.key else f"neighbour {what.name} ({self.model}, by {what.by})"
        )
        score = "Score" if self.outcome.probability is None else "Score (probability)"
        columns = [Column("Explaining"), Column(score), Column("Regions covered", numeric=True)]
        summary = [[Cell(about, "strong"), Cell(str(self.outcome)), Cell(f"{self.covered:,}")]]
        if not self.regions:
            return [Section(columns, summary, [Cell("No region of this file raises the score.", "warning")])]
        return [Section(columns, summary), self._regions(), self._removals()]

    def _regions(self) -> Section:
        shown, strongest = self.regions[:SHOWN_REGIONS], self.regions[0].effect
        rows = [
            [
                Cell(f"{region.chrom}:{region.start + 1}-{region.end}"),
                Cell(f"{region.effect:.2e}", bar=region.effect / strongest),
                Cell(f"{region.nearest_gene or ''}{_away(region)}"),
                Cell(", ".join(region.linked_genes[:3])),
            ]
            for region in shown
        ]
        notes = [Cell(f"The strongest {len(shown)} of {len(self.regions):,}; the track has all.", "quiet")]
        if self.genes:
            top = ", ".join(gene.gene for gene in self.genes[:10])
            notes.append(Cell(f"Top genes ({self.genes[0].kind}): {top}"))
        others = map(Column, ("Effect", "Nearest gene", "Linked genes"))
        return Section([Column("Driving regions", whole=True), *others], rows, notes)

    def _removals(self) -> Section:
        columns = [Column("Regions removed", numeric=True), Column("The driving ones"), Column("Random ones")]
        rows = [
            [Cell(f"{removal.regions:,}"), Cell(str(removal.driving), "strong"), Cell(str(removal.random))]
            for removal in self.removals
        ]
        return Section(columns, rows)


def _away(region: DrivingRegion) -> str:
    return f" ({region.distance:,} bp away)" if region.distance else ""


class Explanations(Backend):
    def explain(self, peaks: Peaks, **options: Any) -> Explanation:
        """The regions that drive an answer, as in `explain(path, label="tissue")` or with `neighbor=1`."""
        return self._post_peaks(Explanation, "/v1/explain", peaks, options)

    def explain_track(self, peaks: Peaks, **options: Any) -> bytes:
        """Those regions as BED, in the file's assembly."""
        return self._post_peaks(bytes, "/v1/explain.bed", peaks, options)

    def explain_page(self, peaks: Peaks, **options: Any) -> bytes:
        """The explanation with pictures, as an HTML file."""
        return self._post_peaks(bytes, "/v1/explain.html", peaks, options)

    def explanation(self, id: str, **options: Any) -> Explanation:
        """What `explain` answers for a stored set or a reference."""
        return self._call(Explanation, "GET", f"{set_path(id)}/explanation", options=options)

    def explanation_track(self, id: str, **options: Any) -> bytes:
        return self._call(bytes, "GET", f"{set_path(id)}/explanation.bed", options=options)

    def explanation_page(self, id: str, **options: Any) -> bytes:
        return self._call(bytes, "GET", f"{set_path(id)}/explanation.html", options=options)
