"""What the store shows of itself. Timestamps are in UTC."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from peakmatch.analysis.results import InputReport
from peakmatch.service.options import JobStatus, SetStatus

Item = TypeVar("Item")


class Failure(BaseModel):
    code: str
    message: str


class JobRecord(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    status: JobStatus
    attempts: int
    result: dict[str, Any] | None
    error: Failure | None
    created_at: datetime
    finished_at: datetime | None


class RegionSetRecord(BaseModel):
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


class UploadReceipt(RegionSetRecord):
    job_id: str
    duplicate: bool = Field(description="The collection already held these bytes under this name.")


class HeadRecord(BaseModel):
    job_id: str
    fitted: bool
    stale: bool = Field(description="Sets or labels have changed since it was fitted.")


class CollectionRecord(BaseModel):
    id: str
    name: str
    description: str
    owner: str | None
    public: bool
    writable: bool
    region_sets: int
    head: HeadRecord | None = None
    created_at: datetime | None = None


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_cursor: str | None = None
