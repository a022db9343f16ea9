"""`peakmatch.search`, `predict` and `embed`: the SDK's three calls, answered in this process."""

from collections.abc import Mapping
from typing import Any, TypeVar, Unpack

import peakmatch_client
from peakmatch.errors import InputError
from peakmatch.service import options as service
from peakmatch.service.queries import local_queries
from peakmatch_client import EmbedResult, PredictResult, SearchResult
from peakmatch_client.options import EmbedOptions, PredictOptions, SearchOptions
from peakmatch_client.peaks import Peaks, prepare

Checked = TypeVar("Checked", bound=service.Options)


def search(peaks: Peaks, **options: Unpack[SearchOptions]) -> SearchResult:
    """Predictions and nearest neighbours, as in `search(path, k=5, where="biosample!=K562")`."""
    found = local_queries().search(*request(peaks, service.SearchOptions, options))
    return SearchResult(**found.model_dump())


def predict(peaks: Peaks, **options: Unpack[PredictOptions]) -> PredictResult:
    """The target, biosample and tissue of a path, a file object or a table, and its quality figures."""
    found = local_queries().predict(*request(peaks, service.PredictOptions, options))
    return PredictResult(**found.model_dump())


def embed(peaks: Peaks, **options: Unpack[EmbedOptions]) -> EmbedResult:
    """The vector of a path, a file object or a table under one model."""
    found = local_queries().embed(*request(peaks, service.EmbedOptions, options))
    return EmbedResult(**found.model_dump())


def request(peaks: Peaks, kind: type[Checked], options: Mapping[str, Any]) -> tuple[bytes, Checked]:
    """What a server would receive from the SDK."""
    try:
        data, given = prepare(peaks, options)
    except peakmatch_client.InputError as error:
        raise InputError(error.code, error.message) from None
    return data, checked(kind, given)


def checked(kind: type[Checked], given: Mapping[str, Any]) -> Checked:
    """As in a URL, an option that takes several values may be given one."""
    several = {name for name, field in kind.model_fields.items() if isinstance(field.default, list)}
    listed = {name: [value] for name, value in given.items() if name in several and isinstance(value, str)}
    return kind.of(**{**given, **listed})
