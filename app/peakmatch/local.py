"""`peakmatch.search`, `predict` and `embed`: the SDK's three calls, answered in this process."""

from collections.abc import Mapping
from typing import Any, TypeVar

from peakmatch.service.queries import local_queries
from peakmatch_client import EmbedResult, PredictResult, SearchResult
from peakmatch_client import options as service
from peakmatch_client.peaks import Peaks, prepare

Checked = TypeVar("Checked", bound=service.Options)


def search(peaks: Peaks, **options: Any) -> SearchResult:
    """Predictions and nearest neighbours, as in `search(path, k=5, where="biosample!=K562")`."""
    return local_queries().search(*request(peaks, service.SearchOptions, options))


def predict(peaks: Peaks, **options: Any) -> PredictResult:
    """The target, biosample and tissue of a path, a file object or a table, and its quality figures."""
    return local_queries().predict(*request(peaks, service.PredictOptions, options))


def embed(peaks: Peaks, **options: Any) -> EmbedResult:
    """The vector of a path, a file object or a table under one model."""
    return local_queries().embed(*request(peaks, service.EmbedOptions, options))


def request(peaks: Peaks, kind: type[Checked], options: Mapping[str, Any]) -> tuple[bytes, Checked]:
    """What a server would receive from the SDK."""
    data, given = prepare(peaks, options)
    return data, checked(kind, given)


def checked(kind: type[Checked], given: Mapping[str, Any]) -> Checked:
    """As in a URL, an option that takes several values may be given one."""
    several = {name for name, field in kind.model_fields.items() if isinstance(field.default, list)}
    listed = {name: [value] for name, value in given.items() if name in several and isinstance(value, str)}
    return kind.of(**{**given, **listed})
