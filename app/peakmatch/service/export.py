"""A collection's sheet, its files, and its vectors as Parquet."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

from peakmatch.service import region_sets
from peakmatch.service.access import Caller
from peakmatch.service.core import Service
from peakmatch.service.queries import Queries, queries_for
from peakmatch_client.collections import MISSING_FILES
from peakmatch_client.options import SetListing, SpeciesChoice
from peakmatch_client.paging import Listing, Page
from peakmatch_client.records import RegionSet


def export_sheet(queries: Queries, name: str, file: BinaryIO) -> None:
    from peakmatch.sheets.exported import exported_sets, write_exported

    write_exported(exported_sets(_sets(queries, name)), file)


def export_files(service: Service, caller: Caller, name: str, file: BinaryIO) -> None:
    """A zip of what `peakmatch export` writes to a folder. Its last entry names any files that are lost."""
    from peakmatch.sheets.exported import SHEET, copy_files, exported_sets, write_exported

    sets = list(_sets(queries_for(service, caller), name))
    rows = exported_sets(sets)
    with zipfile.ZipFile(file, "w") as archive:
        faults = copy_files(
            zip(sets, rows, strict=True),
            lambda id: region_sets.download(service, caller, id)[1],
            archive.writestr,
        )
        write_exported(rows, sheet := io.BytesIO())
        archive.writestr(SHEET, sheet.getvalue())
        if faults:
            archive.writestr(MISSING_FILES, "".join(f"{fault}\n" for fault in faults))


def _sets(queries: Queries, name: str) -> Listing[RegionSet]:
    def page(options: Mapping[str, Any]) -> Page[RegionSet]:
        return queries.list_sets(SetListing.of(**options))

    return Listing(page, {"collection": [name], "limit": 1000})


def export_vectors(queries: Queries, name: str, options: SpeciesChoice, file: BinaryIO) -> None:
    """One row for each ready set of one species, with the vector that `embed` gives for its file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    [source] = queries.sources([name])
    species = queries.bundle.named(options.species) if options.species else source.usual_species()
    dimensions, text = species.model(options.model).dimensions, pa.string()
    schema = pa.schema(
        {
            "id": text,
            "name": text,
            "labels": pa.map_(text, text),
            "vector": pa.list_(pa.float32(), dimensions),
        },
        metadata={
            "bundle": species.version,
            "model": options.model,
            "species": species.name,
            "encoder": species.encoder_version,
        },
    )
    with pq.ParquetWriter(file, schema) as writer:
        for sets, vectors in source.vectors(species, options.model):
            columns = [[getattr(row, column) for row in sets] for column in ("id", "name", "labels")]
            packed = pa.FixedSizeListArray.from_arrays(vectors.ravel(), dimensions)
            writer.write_table(pa.table([*columns, packed], schema=schema))
