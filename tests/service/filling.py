"""Filling a store with made-up sets, far faster than uploading them."""

import itertools

import numpy as np
from sqlalchemy import func, insert, select

from peakmatch.analysis.fingerprint import Fingerprint, reference_fingerprint
from peakmatch.labels.text_search import search_text
from peakmatch.service import collections, jobs, region_sets, uploads
from peakmatch.service.access import LOCAL
from peakmatch.store import labelling
from peakmatch.store.index import RAW_SPACE
from peakmatch.store.tables import Change, Embedding, Job, Label, StoredSet, Vector, new_id
from peakmatch_client.options import NewCollection

MODEL, BY = "region-set2vec", "experiment"


def made_up_points(bundle, count, rng):
    """Points near the atlas's, and the reference that each is most like.

    Each mixes two random references, with noise of 0.4 times its length.
    """
    atlas = bundle.atlas_points(MODEL, BY)
    main, other = rng.integers(len(atlas), size=(2, count))
    points = atlas[main] + rng.random((count, 1), dtype=np.float32) * atlas[other]
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points += rng.standard_normal(points.shape, dtype=np.float32) * np.float32(0.4 / points.shape[1] ** 0.5)
    return points / np.linalg.norm(points, axis=1, keepdims=True), main


def fill(service, name, points, labels):
    """Add ready sets that only `MODEL` and `BY` can find, and return their pks, which are their names."""
    bundle = service.bundle().first
    dimensions = bundle.model(MODEL).dimensions
    some = reference_fingerprint(bundle, bundle.atlas.references[0].id)
    blank = Fingerprint(some.input, {}, np.zeros_like(some.profile), some.figures, [])
    embedded = {
        "encoder": bundle.encoder_version,
        "input": some.input.model_dump(),
        "fingerprint": blank.to_bytes(),
    }
    with service.database.write() as write:
        collection = collections.destination(write, LOCAL, name)
        collection = collection or collections.add_collection(write, LOCAL, NewCollection(name=name))
        first = 1 + (write.scalar(select(func.max(Change.set_pk))) or 0)
        rows = {table: [] for table in (StoredSet, Job, Embedding, Vector, Label, Change)}
        inside = {"collection_id": collection.id}
        for pk, point, own in zip(itertools.count(first), points, labels):
            job, key = new_id(), {"set_pk": pk}
            about = {"name": str(pk), "labels": own, "search_text": search_text(str(pk), own)}
            rows[StoredSet].append(
                {"pk": pk, "sha256": "0" * 64, "size": 1, "strict": False} | about | inside
            )
            rows[Job].append({"id": job, "kind": "embed", "status": "succeeded"} | key | inside)
            rows[Embedding].append({"job_id": job} | key | embedded)
            vector = {"encoder": bundle.encoder_version, "model": MODEL} | key
            spaces = {BY: point, RAW_SPACE: np.resize(point, dimensions)}
            rows[Vector] += [vector | {"space": by, "values": own.tobytes()} for by, own in spaces.items()]
            rows[Label] += labelling.label_rows(pk, own)
            rows[Change].append({"revision": write.state.revision} | key | inside)
        for table, values in rows.items():
            write.execute(insert(table.__table__), values)
        collection.revision = write.state.revision
    return np.arange(first, first + len(points))


def add_set(service, caller, data, options):
    """Upload a file, and run its job."""
    receipt = uploads.upload(service, caller, data, options)
    assert jobs.wait_for(service, caller, receipt.job_id).error is None
    return receipt.model_copy(update=dict(region_sets.get_set(service, caller, receipt.id)))
