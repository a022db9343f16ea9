"""A collection's sheet, and its vectors as Parquet."""

from collections.abc import Mapping
from typing import Any, BinaryIO

from peakmatch.service.queries import Queries
from peakmatch_client.options import SetListing, SpeciesChoice
from peakmatch_client.paging import Listing, Page
from peakmatch_client.records import RegionSet


def export_sheet(queries: Queries, name: str, file: BinaryIO) -> None:
    from peakmatch.sheets.exported import exported_sets, write_exported

    def page(options: Mapping[str, Any]) -> Page[RegionSet]:
        return queries.list_sets(SetListing.of(**options))

    write_exported(exported_sets(Listing(page, {"collection": [name], "limit": 1000})), file)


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
