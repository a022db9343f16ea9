"""What a server stores. Timestamps are in UTC."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict, Field

from peakmatch_client.frames import Record
from peakmatch_client.options import JobStatus, SetStatus
from peakmatch_client.results import InputReport


class Failure(Record):
    code: str
    message: str


class Refusal(Record):
    """In the place of an answer, for one file among many."""

    file: str
    error: Failure

    def summary(self) -> dict[str, Any]:
        return {"file": self.file, "error": self.error.message}


class Job(Record):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    status: JobStatus
    attempts: int
    result: dict[str, Any] | None
    error: Failure | None
    created_at: datetime
    finished_at: datetime | None


class FittedLabel(Record):
    """A label that a collection's head has learned. A fit's job lists them as `labels` in its `result`."""

    species: str
    key: str
    values: dict[str, int] = Field(description="How many sets have each value.")
    accuracy: float | None = Field(
        description="Of the best guess, each set left out; null if no value recurs."
    )


class RegionSet(Record):
    """A stored file, or a reference of the atlas (which has no file, job or date)."""

    id: str
    name: str
    collection: str
    collection_id: str
    labels: dict[str, str]
    status: SetStatus = Field(description="`ready` sets are found by search.")
    error: Failure | None = None
    job_id: str | None = None
    input: InputReport | None = None
    sha256: str | None = None
    size: int | None = None
    bedbase_id: str | None = None
    accession: str | None = None
    created_at: datetime | None = None


class UploadReceipt(RegionSet):
    job_id: str
    duplicate: bool = Field(description="The collection already held these bytes under this name.")
    changes: list[str] = Field(default=[], description="What this upload does to the set that was there.")


class Relabelling(Record):
    """What a sheet did: the ids of sets, and the files of the rows that were not applied."""

    changed: list[str]
    unchanged: list[str]
    unmatched: list[str] = Field(description="No set of the collection has this name.")
    ambiguous: list[str] = Field(description="Several sets have this name, or several rows mean one set.")


class Head(Record):
    """The classifier of a collection's own labels."""

    job_id: str
    fitted: bool
    stale: bool = Field(description="Sets or labels have changed since it was fitted.")


class Collection(Record):
    id: str
    name: str
    description: str
    owner: str | None
    public: bool
    writable: bool
    region_sets: int
    refused: int = Field(default=0, description="Uploads that failed. They are not among `region_sets`.")
    head: Head | None = None
    created_at: datetime | None = None


class Problem(Record):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and what to do about it.")
    code: str = Field(description="Stable, and the same as on the command line.")
