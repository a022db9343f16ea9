"""The keyword options of the calls. Each is the HTTP parameter of the same name; None means the default."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

ModelName = Literal["region-set2vec", "re-vae"]
SearchBy = Literal["experiment", "origin"]
Method = Literal["head", "pcc"]
JobStatus = Literal["queued", "running", "succeeded", "failed"]
SetStatus = Literal["pending", "ready", "failed"]


class ReadOptions(TypedDict, total=False):
    name: str | None
    """What to call the file. It never affects an answer."""
    genome: str | None
    """The assembly. Left out, it is inferred."""
    strict: bool
    """Refuse a file that needs repairs."""


class ModelChoice(TypedDict, total=False):
    model: ModelName | None


class Filtering(TypedDict, total=False):
    where: str | Sequence[str] | Mapping[str, str | Sequence[str]] | None
    """`KEY=VALUE` or `KEY!=VALUE`, several of them, or a mapping of wanted labels."""
    collection: str | Sequence[str] | None
    """Names or ids of collections; the atlas is `reference`."""


class PredictionOptions(TypedDict, total=False):
    method: Method | None
    target: str | None
    """The known mark or factor, to rank tissues within."""
    labels_from: str | None
    """Predict this collection's own labels."""


class NeighborOptions(Filtering, ModelChoice, PredictionOptions, total=False):
    k: int | None
    by: SearchBy | None


class EmbedOptions(ReadOptions, ModelChoice):
    pass


class PredictOptions(ReadOptions, PredictionOptions):
    pass


class SearchOptions(ReadOptions, NeighborOptions):
    pass


class UploadOptions(ReadOptions, total=False):
    collection: str | None
    """A new name makes a private collection."""
    labels: Sequence[str] | Mapping[str, str] | None
    """A mapping, or `KEY=VALUE` texts."""


class Paging(TypedDict, total=False):
    limit: int | None
    """How many items to fetch at a time."""
    cursor: str | None


class SetListing(Paging, Filtering, total=False):
    q: str | None
    """Words that must all occur in the name or the labels."""
    status: SetStatus | None
    sha256: str | None


class JobListing(Paging, total=False):
    status: JobStatus | None


def parameters(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as the service takes them."""
    given = {key: value for key, value in options.items() if value is not None}
    if "labels" in given:
        given["label"] = given.pop("labels")
    for key in given.keys() & {"where", "label"}:
        given[key] = _pairs(given[key])
    return {key: list(value) if _is_several(value) else value for key, value in given.items()}


def _pairs(value: Any) -> Any:
    if hasattr(value, "items"):
        pairs = [(key, one) for key, some in value.items() for one in (some if _is_several(some) else [some])]
        # A table's blank cell is None or NaN, and must not become the label "nan".
        return [f"{key}={'' if str(one) in ('None', 'nan', '<NA>') else one}" for key, one in pairs]
    return [value] if isinstance(value, str) else value


def _is_several(value: object) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str)
