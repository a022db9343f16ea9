"""How large a table may be. Its limits of lines and cells follow from that of its bytes."""

from peakmatch.errors import InputError, LimitError

MAX_TABLE_BYTES = 64 << 20
_LINES = 1 << 20  # as many as a worksheet has
_CELLS = 10_000_000


def check_size(most_bytes: int, *, size: int = 0, lines: int = 0, cells: int = 0) -> None:
    scale = most_bytes / MAX_TABLE_BYTES
    if size > most_bytes:
        raise too_large(f"{most_bytes >> 20} MB, once unpacked")
    if lines > _LINES * scale:
        raise too_large(f"{_LINES * scale:,.0f} lines")
    if cells > _CELLS * scale:
        raise too_large(f"{_CELLS * scale:,.0f} cells")


def too_large(limit: str) -> LimitError:
    return LimitError("table_too_large", f"The table is past the limit of {limit}. Split it into several.")


def not_a_table(reason: str) -> InputError:
    return InputError("not_a_table", f"The file {reason}. Save the table as TSV, CSV UTF-8 or xlsx.")
