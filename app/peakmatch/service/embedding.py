"""The job that turns a stored file into a fingerprint and vectors under one bundle."""

from typing import Any, get_args

from sqlalchemy import delete, insert, update

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint
from peakmatch.errors import NotFoundError
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.regions.bedbase import bedbase_id
from peakmatch.service.core import Service
from peakmatch.service.jobs import Outcome, add_job, job_kind
from peakmatch.store.database import Write
from peakmatch.store.files import original
from peakmatch.store.index import RAW_SPACE, VECTOR_TYPE
from peakmatch.store.tables import Embedding, Job, StoredSet, Vector
from peakmatch_client.options import SearchBy


def queue_embedding(
    write: Write, stored: StoredSet, bundle: str, reading: dict[str, Any], *, background: bool = False
) -> Embedding:
    """`reading` holds `genome` and `strict`. An embedding that exists stays until the job replaces it."""
    place = {"collection_id": stored.collection_id, "set_pk": stored.pk, "bundle": bundle}
    job = add_job(write, "embed", params=reading, background=background, **place)
    return write.merge(Embedding(set_pk=stored.pk, bundle=bundle, job_id=job.id))


@job_kind("embed")
def _embed(service: Service, job: Job) -> Outcome:
    with service.database.read() as session:
        stored = session.get(StoredSet, job.set_pk)
    if stored is None:
        raise NotFoundError("region_set_not_found", "The region set was deleted.")
    bundle, data = service.bundle(job.bundle), service.files.get(original(stored.sha256), stored.sha256)
    found = fingerprint(bundle, data, **job.params)
    key = {"set_pk": stored.pk, "bundle": bundle.version}
    vectors = [key | row for row in _vector_rows(bundle.of(found), found)]
    embedded = {"input": found.input.model_dump(), "fingerprint": found.to_bytes()}
    described = job.params | {"bedbase_id": stored.bedbase_id or bedbase_id(data)}

    def save(write: Write) -> None:
        if write.scalar(update(Embedding).filter_by(**key).values(embedded).returning(Embedding.set_pk)):
            write.execute(update(StoredSet).filter_by(pk=stored.pk).values(described))
            write.execute(delete(Vector).filter_by(**key))
            write.execute(insert(Vector), vectors)
            write.note_change(stored)

    return Outcome({"region_set_id": stored.id, "bundle": bundle.version}, save)


def _vector_rows(bundle: SpeciesBundle, found: Fingerprint) -> list[dict[str, Any]]:
    rows = []
    for model, vector in found.vectors.items():
        spaces = {RAW_SPACE: vector} | {
            by: bundle.space(model, by).project(vector) for by in get_args(SearchBy)
        }
        for space, values in spaces.items():
            rows.append({"model": model, "space": space, "values": values.astype(VECTOR_TYPE).tobytes()})
    return rows
