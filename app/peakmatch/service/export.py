"""A collection's sheet, and its vectors as Parquet."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np

from peakmatch.analysis.fingerprint import reference_fingerprint
from peakmatch.models.bundle import Bundle
from peakmatch.service import collections, region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import is_reference
from peakmatch.store.index import RAW_SPACE, IndexKey, as_matrix
from peakmatch.store.tables import StoredSet
from peakmatch_client.options import SetListing
from peakmatch_client.paging import Listing, Page
from peakmatch_client.records import RegionSet

Batch = tuple[list[Any], np.ndarray]  # things with an id, a name and labels; their vectors


def export_sheet(service: Service, caller: Caller, name: str, file: BinaryIO) -> None:
    from peakmatch.sheets.exported import exported_sets, write_exported

    def page(options: Mapping[str, Any]) -> Page[RegionSet]:
        return region_sets.list_sets(service, caller, SetListing.of(**options))

    write_exported(exported_sets(Listing(page, {"collection": [name], "limit": 1000})), file)


def export_vectors(service: Service, caller: Caller, name: str, model: str, file: BinaryIO) -> None:
    """One row for each ready set, with the vector that `embed` gives for its file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    bundle = service.bundle()
    dimensions = bundle.first.models[model].dimensions
    text = pa.string()
    schema = pa.schema(
        {
            "id": text,
            "name": text,
            "labels": pa.map_(text, text),
            "vector": pa.list_(pa.float32(), dimensions),
        },
        metadata={"bundle": bundle.version, "model": model},
    )
    batches = (
        _references(bundle, model) if is_reference(name) else _stored(service, caller, name, bundle, model)
    )
    with pq.ParquetWriter(file, schema) as writer:
        for sets, vectors in batches:
            columns = [[getattr(one, column) for one in sets] for column in ("id", "name", "labels")]
            packed = pa.FixedSizeListArray.from_arrays(vectors.astype(np.float32).ravel(), dimensions)
            writer.write_table(pa.table([*columns, packed], schema=schema))


def _references(bundle: Bundle, model: str) -> Iterator[Batch]:
    references = bundle.first.atlas.references
    yield (
        references,
        np.array([reference_fingerprint(bundle.first, one.id).vectors[model] for one in references]),
    )


def _stored(service: Service, caller: Caller, name: str, bundle: Bundle, model: str) -> Iterator[Batch]:
    with service.database.read() as session:
        key = IndexKey(
            collections.find(session, caller, name).id, bundle.first.encoder_version, model, RAW_SPACE
        )
        query = (
            key.vectors().add_columns(StoredSet.id, StoredSet.name, StoredSet.labels).order_by(StoredSet.pk)
        )
        for rows in session.execute(query.execution_options(yield_per=20_000)).partitions():
            yield list(rows), as_matrix([row[1] for row in rows])
