"""The answers of a check or an audit."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import FailFast, Field

from peakmatch_client.frames import Record, Result
from peakmatch_client.options import Name, Options, ReadOptions, Text
from peakmatch_client.records import Failure
from peakmatch_client.report import Cell, Column, Report, Section, Tone
from peakmatch_client.results import InputReport, QualityFigure
from peakmatch_client.wording import counted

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

_TONES: dict[Verdict, Tone] = {"agrees": "good", "conflicts": "bad", "unsure": "warning"}


class CheckOptions(ReadOptions):
    label: list[Text] = Field(default=[], description="`KEY=VALUE`: a cell of the file's row in the sheet.")
    sample: Name | None = Field(default=None, description="Its name, if not the one that its labels give.")


class ReportOptions(Options):
    format: Format = "html"


class LabelCheck(Record):
    """One stated label, beside what the file looks like. `read_as` is None if the atlas lacks it."""

    key: str = Field(description="The atlas's name for the label, such as `target`.")
    stated: str
    source: str = Field(default="", description="Where it was read: `column antibody`, `the sample's name`.")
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
    target: str | None = Field(
        description="Whose ranges these are: the stated target's, or a broader term's."
    )
    figures: Annotated[list[QualityFigure], FailFast()]


class MixturePart(Record):
    label: str
    share: float = Field(ge=0, le=1, description="Rough.")


class Mixture(Record):
    """Two biosamples in one file."""

    parts: Annotated[list[MixturePart], FailFast()] = Field(description="The larger first.")
    message: str


class Finding(Record):
    """Something about two files. `rows` are their places in `CheckResult.files`."""

    kind: Literal["swap", "replicates", "duplicate"]
    files: list[str]
    rows: list[int] = Field(description="Their places among the checked files, from 0.")
    message: str


class FileCheck(Record):
    file: str
    sample: str | None = Field(default=None, description="Its name in the sheet. Show it in place of `file`.")
    verdict: Verdict
    reason: str = ""
    looks_like: dict[str, str] = Field(
        default={}, description="For each label, the narrowest confident term, or the best guess and a `?`."
    )
    unchecked: list[str] = Field(
        default=[], description="Labels that the atlas could check, were they stated."
    )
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


class FileEvidence(FileCheck):
    """A file's check by itself, with what it takes to compare it with the others of its run."""

    sketch: str = Field(default="", max_length=6000, description="A sample of the regions that it covers.")


class PlannedFile(Record):
    """A row of a sheet. Send its file to `check_file` with `sample`, `labels` and `genome`."""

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

    @property
    def passed(self) -> bool:
        """No file conflicts, and none was refused."""
        return not any(one.verdict == "conflicts" or one.error for one in self.files)

    def rows(self) -> Iterator[dict[str, Any]]:
        for file in self.files:
            row = file.model_dump(include={"file", "verdict", "reason"})
            for one in file.checks:
                shown = one.model_dump(include={"stated", "probability", "best", "verdict"})
                row |= {f"{one.key}.{name}": value for name, value in shown.items()}
            yield row | {"findings": " ".join(one.message for one in file.findings)}

    def report(self) -> Report:
        keys = list(dict.fromkeys(one.key for file in self.files for one in file.checks))
        columns = [Column("File"), Column("Verdict", whole=True), *(Column(key.capitalize()) for key in keys)]
        notes = [
            Cell(f"{one.file}: {text}", "bad" if one.error else _TONES[one.verdict])
            for one in self.files
            if (text := _remarks(one))
        ]
        sections = [Section(columns, [_line(one, keys) for one in self.files], notes)]
        if self.findings:
            pairs = [[Cell(one.kind, "warning"), Cell(one.message)] for one in self.findings]
            sections.append(Section([Column("Pair", whole=True), Column("Finding")], pairs))
        tally = Counter("refused" if one.error else one.verdict for one in self.files)
        counts = ", ".join(f"{name} {tally[name]:,}" for name in (*_TONES, "refused"))
        return Report(f"{counted(len(self.files), 'file')}: {counts}", [], sections)


def _line(file: FileCheck, keys: list[str]) -> list[Cell]:
    cells = {one.key: _stated_and_seen(one) for one in file.checks}
    verdict = Cell(file.verdict, _TONES[file.verdict])
    return [Cell(file.file), verdict, *(cells.get(key, Cell("")) for key in keys)]


def _stated_and_seen(check: LabelCheck) -> Cell:
    remarks = {"agrees": "", "unsure": "?", "conflicts": " (no)"}
    seen = f" (looks like {check.best})" if check.cause == "differs" else remarks[check.verdict]
    return Cell(check.stated + seen, "plain" if check.verdict == "agrees" else _TONES[check.verdict])


def _remarks(file: FileCheck) -> str:
    reason = "" if file.verdict == "agrees" else file.reason
    warnings = [text for text in (file.input.warnings if file.input else []) if text not in reason]
    return " ".join([reason, *warnings]).strip()
