"""The files of an analysis: its job's `params` name their `folder`, and each one's hash in `sha256`."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import update

from peakmatch.service import jobs, purging
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.store.database import Write
from peakmatch.store.files import JOB_FOLDERS, sha256_of
from peakmatch.store.tables import Job, new_id
from peakmatch_client.records import Job as JobRecord

INPUT = "input"


def submit(service: Service, caller: Caller, kind: str, params: dict[str, Any], data: bytes) -> JobRecord:
    """Queue a job that only `caller` can see, with `data` as its file `INPUT`."""
    folder = f"{JOB_FOLDERS}/{new_id()}"
    params = params | {"folder": folder, "sha256": {INPUT: hashlib.sha256(data).hexdigest()}}
    with purging.storing(service, caller.owner, f"{folder}/{INPUT}", data, folders=[folder]) as (write, _):
        job = jobs.add_job(write, kind, params=params, owner=caller.owner, bundle=write.state.active_bundle)
    service.work_is_due.set()
    return JobRecord.model_validate(job)


def read(service: Service, job: Job, name: str) -> bytes:
    return service.files.get(f"{job.params['folder']}/{name}", job.params.get("sha256", {}).get(name))


def listed(service: Service, params: dict[str, Any]) -> dict[str, str | None]:
    """A job's keys and hashes. Jobs of release 0.1 recorded only their folder."""
    folder = params["folder"]
    if INPUT in params.get("sha256", {}):
        return {f"{folder}/{name}": sha256 for name, sha256 in params["sha256"].items()}
    return dict.fromkeys([f"{folder}/{INPUT}", *service.files.find(folder)])


def outcome(service: Service, job: Job, result: dict[str, Any], files: Iterable[Path]) -> jobs.Outcome:
    """Store `files` under their names. Their hashes are committed with the result."""
    hashes = dict(job.params.get("sha256", {}))
    for file in files:
        service.files.put_file(f"{job.params['folder']}/{file.name}", file)
        hashes[file.name] = sha256_of(file)

    def save(write: Write) -> None:
        write.execute(update(Job).filter_by(id=job.id).values(params=job.params | {"sha256": hashes}))

    return jobs.Outcome(result, save)
