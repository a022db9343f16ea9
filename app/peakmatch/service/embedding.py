"""The job that turns a stored file into a fingerprint and vectors under the encoder of its species."""

from typing import Any

from sqlalchemy import delete, insert, select, update

from peakmatch.analysis.fingerprint import Fingerprint, fingerprint
from peakmatch.errors import InputError, NotFoundError
from peakmatch.models.bundle import SpeciesBundle
from peakmatch.regions.bedbase import bedbase_id
from peakmatch.service import refusals
from peakmatch.service.core import Service
from peakmatch.service.jobs import Outcome, add_job, job_kind
from peakmatch.store.database import Write
from peakmatch.store.encoders import bundles_with, under
from peakmatch.store.files import original
from peakmatch.store.index import RAW_SPACE, VECTOR_TYPE
from peakmatch.store.tables import Embedding, Job, StoredSet, Vector


def queue_embedding(
    write: Write, stored: StoredSet, bundle: str, reading: dict[str, Any], *, background: bool = False
) -> Embedding:
    """`reading` holds `genome` and `strict`. An embedding that exists stays until the job replaces it."""
    place = {"collection_id": stored.collection_id, "set_pk": stored.pk, "bundle": bundle}
    job = add_job(write, "embed", params=reading, background=background, **place)
    encoder = write.scalar(select(Embedding.encoder).where(Embedding.set_pk == stored.pk, under([bundle])))
    return write.merge(Embedding(set_pk=stored.pk, encoder=encoder or bundle, job_id=job.id))


@job_kind("embed")
def _embed(service: Service, job: Job) -> Outcome:
    with service.database.read() as session:
        stored = session.get(StoredSet, job.set_pk)
    if stored is None:
        raise NotFoundError("region_set_not_found", "The region set was deleted.")
    bundle, data = service.bundle(job.bundle), service.files.get(original(stored.sha256), stored.sha256)
    try:
        found = fingerprint(bundle, data, **job.params)
    except InputError:
        refusals.queue_discard(service, job)
        raise
    species = bundle.of(found)
    key = {"set_pk": stored.pk, "encoder": species.encoder_version}
    vectors = [key | row for row in _vector_rows(species, found)]
    embedded = {"input": found.input.model_dump(), "fingerprint": found.to_bytes()}
    described = job.params | {"bedbase_id": stored.bedbase_id or bedbase_id(data)}

    def save(write: Write) -> None:
        own = Embedding.set_pk == stored.pk
        if job_id := write.scalar(select(Embedding.job_id).where(own, under([bundle.version]))):
            # This is the set's embedding under every bundle that has the encoder.
            write.execute(delete(Embedding).where(own, under(bundles_with(species.encoder_version))))
            write.execute(insert(Embedding).values(key | embedded | {"job_id": job_id}))
            write.execute(update(StoredSet).filter_by(pk=stored.pk).values(described))
            write.execute(insert(Vector), vectors)
            write.note_change(write.get_one(StoredSet, stored.pk))  # it may have moved

    return Outcome({"region_set_id": stored.id, "bundle": bundle.version}, save)


def _vector_rows(species: SpeciesBundle, found: Fingerprint) -> list[dict[str, Any]]:
    return [
        {"model": model, "space": space, "values": values.astype(VECTOR_TYPE).tobytes()}
        for model, points in species.search.project(found.vectors).items()
        for space, values in ({RAW_SPACE: found.vectors[model]} | points).items()
    ]
