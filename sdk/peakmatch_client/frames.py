"""Answers as DataFrames. pandas or polars is imported only when one is asked for."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict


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


def _flat(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A label gets a column of its own name, unless a field has that name."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        if key == "labels":
            flat |= {f"labels.{name}" if name in fields else name: one for name, one in value.items()}
        elif isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
