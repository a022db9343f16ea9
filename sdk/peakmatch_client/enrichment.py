"""What a list of regions is enriched in, and which experiments cover a locus."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field

from peakmatch_client import wording
from peakmatch_client.backend import Backend
from peakmatch_client.frames import Record, Result
from peakmatch_client.options import Filtering, Name, ReadOptions, Word
from peakmatch_client.peaks import Peaks, content, prepare
from peakmatch_client.report import Cell, Column, Report, Section
from peakmatch_client.results import Experiment, InputReport

SIGNIFICANT = 0.05
_TERMS_SHOWN = 3
_BACKGROUNDS = {
    "matched": "the model's other regions, matched by how many references cover them and nearby",
    "table": "the table's other rows, matched by how many references cover them and nearby",
    "file": "the rest of your background",
}


class Listed(Filtering):
    k: int = Field(default=20, ge=1, le=10_000, description="How many references, and terms of each label.")


class EnrichOptions(Listed, ReadOptions):
    fold_change: Name | None = Field(
        default=None, description="The column to split by, or `none`. Left out, it is found by its name."
    )
    fdr: float = Field(
        default=SIGNIFICANT, gt=0, le=1, description="The largest adjusted p of a table's changed rows."
    )


class LocusOptions(Listed):
    locus: Name = Field(description="A gene's symbol, or a region such as `chr8:127,735,434-127,742,951`.")
    genome: Word | None = Field(default=None, description="The assembly. A region needs it.")


class Tested(Record):
    """A one-sided Fisher test of the list against its background."""

    overlap: int = Field(description="Of the list's `regions`, or of a locus's `covering` experiments.")
    background_overlap: int = Field(description="Of the `background_size`.")
    design_effect: float = Field(
        description="1, unless regions cluster: the test divides their counts by it."
    )
    odds_ratio: float = Field(description="An empty cell of the denominator counts as 0.5.")
    odds_ratio_low: float = Field(description="The lower end of its 95% interval, which sets the order.")
    p: float
    q: float = Field(description="Benjamini-Hochberg, over all references or all terms that were tested.")


class EnrichedReference(Tested, Experiment):
    pass


class CoveringReference(Experiment):
    overlap: int = Field(description="How many of the locus's model regions it covers.")


class LabelTerm(Record):
    key: str = Field(description="The label, such as `tissue`.")
    label: str
    id: str | None = Field(description="Its id in an ontology, if it has one.")
    references: int = Field(description="How many experiments are under it.")


class EnrichedTerm(Tested, LabelTerm):
    pass


class Ranking(Record):
    """Significant entries first, and each part by `odds_ratio_low`."""

    regions: int = Field(description="The model's regions that stand for the list. Counts are over these.")
    background_size: int = Field(description="Its regions; with matching, their effective number.")
    significant: int = Field(description="How many references have q <= 0.05, listed or not.")
    references: list[EnrichedReference]
    terms: list[EnrichedTerm] = Field(description="Each has the mean counts of its three best references.")


class EnrichResult(Ranking, Result):
    """As a DataFrame: one row for each reference and term, of the list and of each direction."""

    file: str
    bundle: str
    input: InputReport
    background: Literal["matched", "table", "file"]
    tested: int = Field(description="How many references were tested.")
    notes: list[str] = Field(description="How the list and its background were chosen and counted.")
    up: Ranking | None = Field(default=None, description="Of a table's rows with a rising fold change.")
    down: Ranking | None = None

    def rows(self) -> Iterator[dict[str, Any]]:
        for direction, ranking in {"all": self, **self._directions()}.items():
            about = {"file": self.file, "direction": direction}
            sizes = {"regions": ranking.regions, "background_size": ranking.background_size}
            yield from _rows(about | sizes, ranking.references, ranking.terms)

    def report(self) -> Report:
        lines = wording.what_was_read(self.input) + [Cell(note, "quiet") for note in self.notes]
        lines.append(Cell(f"The background is {_BACKGROUNDS[self.background]}.", "quiet"))
        titled = {f"{way.capitalize()}: enriched": part for way, part in self._directions().items()}
        sections = []
        for title, part in (titled or {"Enriched": self}).items():
            sections += [self._references(title, part), *_terms(f"{title} terms", part.terms, part.regions)]
        return Report(self.file, lines, sections)

    def _directions(self) -> dict[str, Ranking]:
        return {way: part for way, part in (("up", self.up), ("down", self.down)) if part}

    def _references(self, title: str, part: Ranking) -> Section:
        tests = [_test(reference, part.regions) for reference in part.references]
        count = f"{part.significant:,} of {wording.counted(self.tested, 'reference')} at q <= {SIGNIFICANT}."
        note = Cell(count, "quiet" if part.significant else "warning")
        return _experiments(f"{title} references", part.references, _TEST_COLUMNS, tests, note)


class LocusResult(Result):
    """As a DataFrame: one row for each reference and term."""

    gene: str | None
    region: str = Field(description="1-based, as browsers show it. A gene's begins 2 kb before its start.")
    genome: str
    bundle: str
    notes: list[str]
    regions: int = Field(description="The model's regions there. Experiments are known only at these.")
    tested: int = Field(description="How many experiments were looked at.")
    covering: int = Field(description="How many of them cover any of those regions, listed or not.")
    background_size: int = Field(description="The effective number of the others, matched by size.")
    references: list[CoveringReference] = Field(description="Most regions first, then the smallest file.")
    terms: list[EnrichedTerm] = Field(description="Over-represented among the experiments that cover it.")

    def rows(self) -> Iterator[dict[str, Any]]:
        return _rows({"gene": self.gene, "region": self.region}, self.references, self.terms)

    def report(self) -> Report:
        title = f"{self.gene}, {self.region}" if self.gene else self.region
        lines = [Cell(f"{wording.counted(self.regions, 'region')} of the model on {self.genome}", "quiet")]
        lines += [Cell(note, "warning") for note in self.notes]
        if not self.regions:
            return Report(title, lines)
        shares = [[Cell(f"{found.overlap:,} of {self.regions:,}")] for found in self.references]
        note = Cell(f"{self.covering:,} of {wording.counted(self.tested, 'experiment')} cover it.", "quiet")
        return Report(
            title,
            lines,
            [
                _experiments("Experiments", self.references, [Column("Regions", numeric=True)], shares, note),
                *_terms("Over-represented terms", self.terms, self.covering),
            ],
        )


_TEST_COLUMNS = [Column(title, numeric=True) for title in ("Overlap", "Odds ratio", "At least", "q")]


def _test(test: Tested, size: int) -> list[Cell]:
    return [
        Cell(f"{test.overlap:,} of {size:,}"),
        Cell(f"{test.odds_ratio:,.1f}", "strong" if test.q <= SIGNIFICANT else "quiet"),
        Cell(f"{test.odds_ratio_low:,.1f}", "quiet"),
        Cell(f"{test.q:.2g}" if test.q > 1e-300 else "<1e-300", "good" if test.q <= SIGNIFICANT else "quiet"),
    ]


def _experiments(
    title: str, found: Sequence[Experiment], columns: list[Column], figures: list[list[Cell]], note: Cell
) -> Section:
    label_columns, labels = wording.label_columns(found)
    rows = [[Cell(item.name), *own, *more] for item, own, more in zip(found, figures, labels, strict=True)]
    return Section([Column(title), *columns, *label_columns], rows, [note])


def _terms(title: str, terms: list[EnrichedTerm], size: int) -> list[Section]:
    """The first few significant terms of each label, but no broader one that only repeats their counts."""
    by_key: dict[str, dict[tuple[int, int], EnrichedTerm]] = {}
    for term in terms:
        if term.q <= SIGNIFICANT:
            by_key.setdefault(term.key, {}).setdefault((term.overlap, term.background_overlap), term)
    rows = [
        [Cell(f"{key}: {term.label}"), *_test(term, size), Cell(f"{term.references:,}")]
        for key, some in by_key.items()
        for term in list(some.values())[:_TERMS_SHOWN]
    ]
    columns = [Column(title), *_TEST_COLUMNS, Column("References", numeric=True, optional=True)]
    return [Section(columns, rows)] if rows else []


def _rows(
    about: dict[str, Any], references: Sequence[Experiment], terms: list[EnrichedTerm]
) -> Iterator[dict[str, Any]]:
    """A term's `kind` is its label's key. Users' labels never take the place of another column."""
    for reference in references:
        own = about | {"kind": "reference"}
        yield own | {f"labels.{key}" if key in own else key: cell for key, cell in reference.row().items()}
    for term in terms:
        yield about | {"kind": term.key, "name": term.label} | term.model_dump(exclude={"key", "label"})


class Enrichment(Backend):
    def enrich(self, regions: Peaks, background: Peaks | None = None, **options: Any) -> EnrichResult:
        """The references and terms that a list is enriched in. A differential table is split by direction."""
        if background is None:
            return self._post_peaks(EnrichResult, "/v1/enrich", regions, options)
        data, given = prepare(regions, options)
        files = {"file": data, "background": content(background)}
        return self._call(EnrichResult, "POST", "/v1/enrich", options=given, files=files, repeatable=True)

    def locus(self, locus: str, **options: Any) -> LocusResult:
        """The experiments at a gene or a region, as in `locus("chr8:127735434-127742951", genome="hg38")`."""
        return self._call(LocusResult, "GET", "/v1/locus", options=options | {"locus": locus})
