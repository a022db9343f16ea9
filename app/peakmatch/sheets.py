"""Sample sheets and other small tables of metadata, as TSV, CSV or a workbook."""

import csv
import io
from dataclasses import dataclass, replace
from pathlib import Path

from peakmatch.regions.reading import load_bytes

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", ".", "-"})
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class SheetRow:
    line: int
    file: str
    path: Path
    genome: str | None
    labels: dict[str, str]


def read_sheet(path: Path) -> list[SheetRow]:
    return [replace(row, path=path.parent / row.path) for row in parse_sheet(load_bytes(path))]


def parse_sheet(data: bytes) -> list[SheetRow]:
    rows = []
    reader = csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter="\t")
    for cells in reader:
        labels = {key.strip().lower(): value.strip() for key, value in cells.items() if value.strip()}
        file = labels.pop("file")
        rows.append(SheetRow(reader.line_num, file, Path(file), labels.pop("genome", None), labels))
    return rows
