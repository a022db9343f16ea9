"""Whether a table is a sample sheet. Its header decides, so that a sheet with a fault is still one."""

from contextlib import suppress
from itertools import islice

from peakmatch.delimited.rows import TOP_LINES, read_rows
from peakmatch.errors import InputError
from peakmatch.features.checks.samples import NAME_COLUMNS
from peakmatch.labels import column_key
from peakmatch.regions.reading import read_peaks
from peakmatch.regions.reading.fields import is_chromosome
from peakmatch.sheets.reading import FILE_COLUMNS, parse_sheet
from peakmatch_client.checks import TableKind

_FILES = frozenset(map(column_key, FILE_COLUMNS))
_SAMPLES = frozenset(map(column_key, (*NAME_COLUMNS, "group")))


def recognise(data: bytes) -> TableKind:
    with suppress(InputError):
        parse_sheet(data)
        return TableKind(lists="files")
    with suppress(InputError):
        # Any name before two numbers reads as a peak, and so would `WT,1,2000`.
        if any(map(is_chromosome, read_peaks(data).names)):
            return TableKind(lists="peaks")
    best = 0
    with suppress(InputError):
        for _, cells in islice(read_rows(data, as_header=_as_header), TOP_LINES):
            best = max(best, _as_header(cells))
    return TableKind(lists=(None, "samples", "files")[best])


def _as_header(cells: list[str]) -> int:
    keys = set(map(column_key, cells))
    return 2 if keys & _FILES else 1 if keys & _SAMPLES else 0
