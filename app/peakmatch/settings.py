"""The `PEAKMATCH_*` environment variables. docs/deployment.md describes each."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from peakmatch.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    home: Path = Path("~/.peakmatch")
    bundle: Path | None = None
    database_url: str | None = None
    broker_url: str | None = None
    storage_url: str | None = None
    cors_origins: tuple[str, ...] = ()
    rate_limit: str = "12000/minute"
    max_upload_bytes: int | None = Field(default=None, gt=0)
    body_timeout_seconds: float = Field(default=30, gt=0)
    lease_seconds: float = Field(default=12, gt=0)

    @classmethod
    def load(cls) -> Self:
        try:
            settings = cls()
        except ValidationError as error:
            first = error.errors()[0]
            variable = f"PEAKMATCH_{str(first['loc'][0]).upper()}"
            raise InputError(
                "bad_setting", f"{variable}: {first['msg'].removeprefix('Value error, ')}."
            ) from None
        needed = {"celery": settings.broker_url, "psycopg": settings.database.startswith("postgres")}
        if any(wanted and not find_spec(module) for module, wanted in needed.items()):
            message = 'PostgreSQL and Redis need the cluster extra: run `pip install ".[cluster]"`.'
            raise InputError("missing_extra", message)
        return settings

    @model_validator(mode="before")
    @classmethod
    def _from_environment(cls, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: os.environ.get(f"PEAKMATCH_{name.upper()}") for name in cls.model_fields}
        return {name: value for name, value in values.items() if value} | given

    @field_validator("home", "bundle")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins(cls, value: Any) -> list[str]:
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        if any("://" not in origin or "*" in origin for origin in listed):
            raise ValueError("name each origin in full, such as https://jbrowse.example.org")
        return [origin.rstrip("/").lower() for origin in listed]

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.sqlite_file}"

    @property
    def sqlite_file(self) -> Path:
        return self.home / "peakmatch.db"

    @property
    def storage(self) -> str:
        return self.storage_url or str(self.home / "storage")

    @property
    def has_store(self) -> bool:
        return self.database_url is not None or self.sqlite_file.exists()
