"""The answers of a check or an audit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import FailFast, Field, model_validator

from peakmatch_client.frames import Record, Result
from peakmatch_client.options import Name, Options, ReadOptions, Text
from peakmatch_client.records import Failure
from peakmatch_client.report import Cell, Column, Report, Section, Tone
from peakmatch_client.results import InputReport, Mixture, QualityFigure
from peakmatch_client.wording import counted, figure_cells, figure_title

Verdict = Literal["agrees", "conflicts", "unsure"]
Cause = Literal[
    "matches",
    "differs",
    "swapped",
    "mixed",
    "consistent",
    "weak",
    "related",
    "few_references",
    "unknown",
    "doubtful",
]
Fault = Literal["few_peaks", "artefacts", "open_chromatin", "promoters"]
Format = Literal["html", "multiqc"]

NOT_STATED = "Not stated, so not checked: "
_FAULTS: dict[Fault, str] = {
    "few_peaks": "too few peaks",
    "artefacts": "artefacts",
    "open_chromatin": "only open chromatin",
    "promoters": "only promoters",
}
_TONES: dict[Verdict, Tone] = {"agrees": "good", "conflicts": "bad", "unsure": "warning"}


class CheckOptions(ReadOptions):
    label: list[Text] = Field(default=[], description="`KEY=VALUE`: a cell of the file's row in the sheet.")
    collection: Name | None = Field(default=None, description="Also judge by this collection's files.")


class ReportOptions(Options):
    format: Format = "html"


class LabelCheck(Record):
    """One stated label, beside what the file looks like. `read_as` is None if the atlas lacks it."""

    key: str = Field(description="The atlas's name for the label, such as `target`.")
    stated: str
    source: str = Field(default="", description="Where it was read: `column antibody`, `the sample's name`.")
    collection: str | None = Field(default=None, description="Whose files judged it; null for the atlas.")
    read_as: str | None = Field(description="The atlas's spelling of it; null if the atlas lacks it.")
    probability: float | None = Field(ge=0, le=1, description="That the file is what is stated.")
    best: str
    best_probability: float = Field(ge=0, le=1)
    confident: bool = Field(description="Whether `best` is a confident prediction.")
    candidates: dict[str, float] = Field(description="The likeliest labels, with their probabilities.")
    verdict: Verdict
    cause: Cause
    reason: str


class Quality(Record):
    """Whether the experiment worked, as far as its peaks show."""

    verdict: Literal["sound", "poor"]
    faults: list[Fault] = []  # noqa: RUF012
    reason: str = ""
    target: str | None = Field(description="Whose ranges these are: the stated target or a broader term.")
    figures: Annotated[list[QualityFigure], FailFast()]


class Finding(Record):
    """Something about two files. `rows` are their places in `CheckResult.files`."""

    kind: Literal["swap", "replicates", "duplicate"]
    files: list[str]
    rows: list[int] = Field(description="Their places among the checked files, from 0.")
    message: str
    suspects: list[int] = Field(default=[], description="The rows whose verdict is no better than `verdict`.")
    verdict: Verdict = "unsure"

    @classmethod
    def of(cls, kind: Any, files: Sequence[FileCheck], rows: Sequence[int], text: str, **more: Any) -> Self:
        pair = [files[row] for row in sorted(rows)]
        message = f"{' and '.join(file.name for file in pair)} {text}"
        return cls(kind=kind, files=[file.file for file in pair], rows=sorted(rows), message=message, **more)


class FileCheck(Record):
    file: str
    sample: str | None = Field(default=None, description="Its name in the sheet. Show it in place of `file`.")
    verdict: Verdict
    reason: str = ""
    looks_like: dict[str, str] = Field(
        default={}, description="For each label, the narrowest confident term, or the best guess and a `?`."
    )
    unchecked: list[str] = Field(default=[], description="Labels that could be checked, were they stated.")
    quality: Quality | None = None
    mixture: Mixture | None = None
    checks: Annotated[list[LabelCheck], FailFast()] = []  # noqa: RUF012
    findings: Annotated[list[Finding], FailFast()] = []  # noqa: RUF012
    group: str | None = Field(default=None, description="Files of one group are taken for replicates.")
    input: InputReport | None = None
    error: Failure | None = None
    bundle: str | None = None
    id: str | None = Field(default=None, description="In an audit: the region set.")
    left_out: list[str] = Field(default=[], description="In an audit: the references that had no say.")

    @property
    def name(self) -> str:
        return self.sample or self.file

    def row(self) -> dict[str, Any]:
        row = self.model_dump(include={"file", "verdict", "reason"})
        row = {"sample": self.name} | row | {"unchecked": self.unchecked}
        row |= {f"{key}.looks_like": term for key, term in self.looks_like.items()}
        for check in self.checks:
            shown = check.model_dump(include={"stated", "source", "probability", "best", "verdict"})
            row |= {f"{check.key}.{name}": value for name, value in shown.items()}
        if self.quality:
            row |= {"quality": self.quality.verdict, "faults": self.quality.faults}
            row |= {figure.name: figure.value for figure in self.quality.figures}
        return row | {"findings": " ".join(finding.message for finding in self.findings)}


class FileEvidence(FileCheck):
    """A file's check by itself, with what it takes to compare it with the others of its run."""

    replicate_of: str | None = Field(default=None, description="Its sample, without the replicate's number.")
    confident: dict[str, str] = Field(default={}, description="Each label's confident terms, broadest first.")
    sketch: str = Field(default="", max_length=6000, description="A sample of the regions that it covers.")


class TableKind(Record):
    lists: Literal["peaks", "files", "samples"] | None = Field(description="A sheet lists files or samples.")


class PlannedFile(Record):
    """A row of a sheet. Send its file to `check_file` with its `labels` and `genome`."""

    line: int
    sample: str | None
    path: str | None = Field(description="One of the listed paths; null if none, or several, fit the row.")
    labels: dict[str, str]
    genome: str | None
    refusal: FileEvidence | None = Field(description="Without a `path`: what stands for the file's answer.")


class RunPlan(Record):
    """Which peak file each row of a sheet has."""

    files: list[PlannedFile]
    controls: list[str] = Field(description="Samples that need no peak file, and have none.")
    unused: list[str] = Field(description="Listed peak files that belong to no row.")


class CheckResult(Result):
    """As a DataFrame: one row for each file."""

    bundle: str | None
    files: Annotated[list[FileCheck], FailFast()]
    findings: Annotated[list[Finding], FailFast()]
    correlations: list[list[float]] | None = Field(description="Of each two files, if there are 80 at most.")
    notes: list[str] = Field(default=[], description="What was not checked, or not read from a column.")

    @model_validator(mode="after")
    def _note_scope(self) -> Self:
        self.notes = self.scope()
        return self

    @property
    def passed(self) -> bool:
        """No file conflicts, and none was refused."""
        return not any(file.verdict == "conflicts" or file.error for file in self.files)

    def rows(self) -> Iterator[dict[str, Any]]:
        return (file.row() for file in self.files)

    def scope(self) -> list[str]:
        """What was not checked, and what was read elsewhere than in a column."""
        unchecked = Counter(key for file in self.files for key in file.unchecked)
        checks = [check for file in self.files for check in file.checks]
        elsewhere = Counter((check.key, check.source) for check in checks if check.source.startswith("the "))
        lacking = " and ".join(f"the {key} of {counted(files, 'file')}" for key, files in unchecked.items())
        read = [
            f"Read from {source}: the {key} of {counted(files, 'file')}."
            for (key, source), files in elsewhere.items()
        ]
        return [f"Not checked: {lacking}, which the labels do not state.", *read] if lacking else read

    def labels(self) -> Section:
        """Each file's labels, as stated or, in brackets, as seen."""
        keys = [check.key for file in self.files for check in file.checks]
        keys = list(dict.fromkeys(keys + [key for file in self.files for key in file.unchecked]))
        columns = [
            Column("Sample"),
            Column("Verdict", whole=True),
            *(Column(key.capitalize()) for key in keys),
        ]
        return Section([*columns, Column("Quality")], [_line(file, keys) for file in self.files])

    def quality(self) -> Section:
        """Each file's figures and, in brackets, their usual range."""
        rated = [(file.name, file.quality) for file in self.files if file.quality]
        names = list(dict.fromkeys(figure.name for _, quality in rated for figure in quality.figures))
        columns = [Column("Sample"), Column("Usual for"), *(Column(figure_title(name)) for name in names)]
        rows = [
            [Cell(name), Cell(quality.target or "any target"), *map(beside_range, quality.figures)]
            for name, quality in rated
        ]
        return Section(columns, rows)

    def report(self) -> Report:
        notes = [
            Cell(f"{file.name}: {text}", "bad" if file.error else _TONES[file.verdict])
            for file in self.files
            if (text := _remarks(file))
        ]
        sections = [replace(self.labels(), notes=[*(Cell(text, "warning") for text in self.scope()), *notes])]
        if self.findings:
            pairs = [[Cell(finding.kind, "warning"), Cell(finding.message)] for finding in self.findings]
            sections.append(Section([Column("Pair", whole=True), Column("Finding")], pairs))
        if (quality := self.quality()).rows:
            sections.insert(0, quality)
        tally = Counter("refused" if file.error else file.verdict for file in self.files)
        counts = ", ".join(f"{name} {tally[name]:,}" for name in (*_TONES, "refused"))
        return Report(f"{counted(len(self.files), 'file')}: {counts}", [], sections)


def quality_verdict(file: FileCheck) -> str:
    if not file.quality:
        return ""
    return ", ".join(_FAULTS[fault] for fault in file.quality.faults) or file.quality.verdict


def _line(file: FileCheck, keys: list[str]) -> list[Cell]:
    cells = {key: Cell(f"(looks like {term})", "quiet") for key, term in file.looks_like.items()}
    cells |= {check.key: _stated_and_seen(check, file.looks_like.get(check.key)) for check in file.checks}
    verdict = Cell("refused", "bad") if file.error else Cell(file.verdict, _TONES[file.verdict])
    quality = Cell(quality_verdict(file), "bad" if file.quality and file.quality.faults else "plain")
    return [Cell(file.name), verdict, *(cells.get(key, Cell("")) for key in keys), quality]


def _stated_and_seen(check: LabelCheck, seen: str | None) -> Cell:
    if check.verdict == "agrees":
        return Cell(check.stated)
    if check.cause == "doubtful" or seen == f"{check.read_as}?":
        return Cell(f"{check.stated}?", "warning")
    return Cell(f"{check.stated} (looks like {seen or check.best})", _TONES[check.verdict])


def beside_range(figure: QualityFigure) -> Cell:
    _, value, usual, remark = figure_cells(figure)
    return Cell(
        f"{value.text} ({usual.text})" if usual.text else value.text, "warning" if remark.text else "plain"
    )


def _remarks(file: FileCheck) -> str:
    reason = "" if file.verdict == "agrees" else file.reason.partition(NOT_STATED)[0]
    warnings = [text for text in (file.input.warnings if file.input else []) if text not in reason]
    return " ".join([reason.strip(), *warnings]).strip()
