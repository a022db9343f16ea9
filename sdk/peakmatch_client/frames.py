"""Answers as tables. pandas or polars is imported only when one is asked for."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict

from peakmatch_client.report import Report, printable


class Record(BaseModel):
    """An object of the API. Fields that a newer server adds are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    def row(self) -> dict[str, Any]:
        """Its fields, flat, as a row of a table."""
        return _flat(self.model_dump())


class Tabular:
    """Anything with `rows`."""

    def rows(self) -> Iterable[dict[str, Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        return import_module("pandas").DataFrame(list(self.rows()))

    def to_polars(self) -> Any:
        return import_module("polars").DataFrame(list(self.rows()), infer_schema_length=None)

    def to_tsv(self) -> str:
        return tsv(self.rows())


class Result(Record, Tabular):
    """An answer that people read: the command line draws its `report`, and a notebook shows the same."""

    def report(self) -> Report:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return self.report().html()


def tsv(rows: Iterable[Mapping[str, Any]]) -> str:
    """One line for each row, under a header. Text that a spreadsheet would run gets a leading apostrophe."""
    listed = list(rows)
    columns = list(dict.fromkeys(key for row in listed for key in row))
    lines: list[list[Any]] = [columns, *([row.get(key) for key in columns] for row in listed)]
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
        map(_cell, line) for line in lines
    )
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return re.sub(r"^(?= *[=+@-])", "'", printable(value)) if isinstance(value, str) else value


def _flat(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A label gets a column of its own name, unless a field has that name."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if key == "labels":
            flat |= {f"labels.{name}" if name in fields else name: text for name, text in value.items()}
        elif isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
