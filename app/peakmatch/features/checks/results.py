"""What a check answers."""

from typing import Literal

from pydantic import BaseModel, Field

from peakmatch.analysis.results import InputReport

Verdict = Literal["agrees", "conflicts", "unsure"]
Cause = Literal["matches", "differs", "swapped", "weak", "related", "few_references", "unknown", "doubtful"]


class LabelCheck(BaseModel):
    """One stated label, beside what the file looks like."""

    key: str = Field(description="The atlas's name for the label, such as `target`.")
    stated: str
    read_as: str | None = Field(description="The atlas's spelling of it; null if the atlas lacks it.")
    probability: float | None = Field(ge=0, le=1, description="That the file is what is stated.")
    best: str
    best_probability: float = Field(ge=0, le=1)
    confident: bool = Field(description="Whether `best` is a confident prediction.")
    candidates: dict[str, float] = Field(description="The likeliest labels, with their probabilities.")
    verdict: Verdict
    cause: Cause
    reason: str


class Finding(BaseModel):
    """Something about two files."""

    kind: Literal["swap", "replicates", "duplicate"]
    files: list[str]
    rows: list[int] = Field(description="Their places among the checked files, from 0.")
    message: str


class Unread(BaseModel):
    code: str
    message: str


class FileCheck(BaseModel):
    file: str
    verdict: Verdict
    reason: str = ""
    checks: list[LabelCheck] = []
    findings: list[Finding] = []
    group: str | None = Field(default=None, description="Files of one group are taken for replicates.")
    input: InputReport | None = None
    error: Unread | None = None
    bundle: str | None = None
    id: str | None = Field(default=None, description="In an audit: the region set.")
    left_out: list[str] = Field(default=[], description="In an audit: the references that had no say.")


class FileEvidence(FileCheck):
    """A file's check by itself, with what it takes to compare it with the others of its run."""

    sketch: str = Field(default="", max_length=6000, description="A sample of the regions that it covers.")


class CheckResult(BaseModel):
    bundle: str | None
    files: list[FileCheck]
    findings: list[Finding]
    correlations: list[list[float]] | None = Field(description="Of each two files, if there are 80 at most.")
