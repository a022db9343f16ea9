"""What sheets call a sample, and which samples are replicates."""

import re
from collections.abc import Mapping

from peakmatch.labels import column_key

NAME_COLUMNS = ("sample", "sample id", "sample name", "group", "name", "id")
_REPLICATE = re.compile(r"(?i)(?:[\W_]+(?:r|rep|replicate)|rep|replicate)[\W_]?0*(\d{1,3})$")


def first_column(labels: Mapping[str, str], columns: tuple[str, ...]) -> str | None:
    """The first of `columns` that the labels have, as they spell it."""
    spelt = {column_key(column): column for column in labels}
    return next((spelt[key] for key in map(column_key, columns) if key in spelt), None)


def split_replicate(name: str) -> tuple[str, str | None]:
    """`WT_IP_REP2` and `WT_IP_R2` are replicate 2 of `WT_IP`."""
    found = _REPLICATE.search(name)
    return (name[: found.start()], found[1]) if found and found.start() else (name, None)


def written_name(labels: Mapping[str, str]) -> str | None:
    column = first_column(labels, NAME_COLUMNS)
    return labels[column] if column else None


def sample_name(labels: Mapping[str, str]) -> str | None:
    """As nf-core names it: a `sample` gains `_REP1`, and a `group` gains `_R1`. Any other name is whole."""
    column, replicate = first_column(labels, NAME_COLUMNS), first_column(labels, ("replicate",))
    if not column:
        return None
    name, mark = labels[column], {"sample": "_REP", "group": "_R"}.get(column_key(column))
    if mark and replicate and split_replicate(name)[1] != labels[replicate]:
        return f"{name}{mark}{labels[replicate]}"
    return name
