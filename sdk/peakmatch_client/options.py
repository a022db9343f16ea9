"""What a caller may ask for. Each field is a keyword of a call, and an HTTP parameter of the same name."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from peakmatch_client.errors import InputError

ModelName = Literal["region-set2vec", "re-vae"]
SearchBy = Literal["experiment", "origin"]
Method = Literal["head", "pcc"]
JobStatus = Literal["queued", "running", "succeeded", "failed"]
SetStatus = Literal["pending", "ready", "failed"]

DEFAULT_MODEL: ModelName = "region-set2vec"
HEAD_INPUTS = "profile+region-set2vec+re-vae"
BRIDGE_MODEL = "shared-genes"
DEFAULT_COLLECTION = "default"
REFERENCE_COLLECTION = "reference"


def _printable(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text):
        raise ValueError("control characters are not allowed")
    return text


def _text(longest: int, shortest: int = 1) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


Word = Annotated[str, _text(100), AfterValidator(_printable)]
Name = Annotated[str, _text(255), AfterValidator(_printable)]
Text = Annotated[str, _text(2200, 0), AfterValidator(_printable)]
Pair = Annotated[str, _text(2 * 100 + 1 + 2200, 0), AfterValidator(_printable)]  # a Word, escaped, and a Text


def bad_options(errors: Iterable[Mapping[str, Any]]) -> InputError:
    """Pydantic's findings, as one of our errors."""
    found = (
        f"{'.'.join(str(part) for part in error['loc'] if part not in ('query', 'body')) or 'body'}: "
        f"{error['msg'].removeprefix('Value error, ')}."
        for error in errors
    )
    return InputError("bad_option", " ".join(found))


def unknown_option(name: str, known: Collection[str]) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), list(known), n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(known) or 'none'}."
    return InputError("unknown_option", f"There is no option {name!r}. {hint}")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Like the constructor, but None means the default, and a bad value is an `InputError`."""
        if unknown := [name for name in given.keys() - cls.model_fields.keys() if given[name] is not None]:
            raise unknown_option(min(unknown), cls.model_fields)
        try:
            return cls(**{key: value for key, value in given.items() if value is not None})
        except ValidationError as error:
            raise bad_options(error.errors()) from None


class ReadOptions(Options):
    name: Name | None = Field(default=None, description="What to call the file. It never affects an answer.")
    genome: Word | None = Field(default=None, description="The assembly. Left out, it is inferred.")
    strict: bool = Field(default=False, description="Refuse a file that needs repairs.")


class ModelChoice(Options):
    model: ModelName = DEFAULT_MODEL


class SpeciesChoice(ModelChoice):
    species: Word | None = Field(default=None, description="`human` or `mouse`, where no file tells.")


class Filtering(Options):
    where: list[Text] = Field(default=[], max_length=100, description="`KEY=VALUE` or `KEY!=VALUE`.")
    collection: list[Word] = Field(default=[], max_length=100, description="Names or ids of collections.")


class PredictionOptions(Options):
    method: Method = "head"
    target: Name | None = Field(default=None, description="The known mark, to rank tissues within.")
    labels_from: Word | None = Field(default=None, description="Predict this collection's own labels.")


class NeighborOptions(Filtering, ModelChoice, PredictionOptions):
    k: int = Field(default=10, ge=1, le=1000, description="How many neighbours.")
    by: SearchBy = "experiment"
    species: Word | None = Field(default=None, description="`human`, for a mouse file's human neighbours.")


class EmbedOptions(ModelChoice, ReadOptions):
    pass


class PredictOptions(PredictionOptions, ReadOptions):
    pass


class SearchOptions(NeighborOptions, ReadOptions):
    pass


class UploadOptions(ReadOptions):
    collection: Word = Field(default=DEFAULT_COLLECTION, description="A new name makes a private collection.")
    label: list[Pair] = Field(default=[], description="`KEY=VALUE`. Write a `=` inside the key as `\\=`.")
    eager: bool = Field(default=False, description="A server without workers runs the job before it answers.")


class Paging(Options):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Name | None = Field(default=None, description="The `next_cursor` of the page before.")


class SetListing(Paging, Filtering):
    q: Name | None = Field(default=None, description="Words that must all occur in the name or the labels.")
    status: SetStatus | None = None
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")] | None = None


class JobListing(Paging):
    status: JobStatus | None = None


class SetChanges(Options):
    name: Name | None = None
    collection: Word | None = Field(default=None, description="Move it there. A new name makes a collection.")
    labels: dict[Word, Text | None] = Field(default={}, description="Merged in; null removes a label.")


class NewCollection(Options):
    name: Word
    description: Text = ""
    public: bool = Field(default=False, description="Every key may read and search it.")


class CollectionChanges(Options):
    name: Word | None = None
    description: Text | None = None
    public: bool | None = None


def parameters(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as the service takes them."""
    given = {key: value for key, value in options.items() if value is not None}
    for keyword, parameter in (("where", "where"), ("labels", "label")):
        if keyword in given:
            given[parameter] = _pairs(given.pop(keyword))
    return {key: list(value) if _is_several(value) else value for key, value in given.items()}


def _pairs(value: Any) -> Any:
    if hasattr(value, "items"):
        pairs = [
            (key, item) for key, some in value.items() for item in (some if _is_several(some) else [some])
        ]
        return [_pair(str(key), item) for key, item in pairs]
    return [value] if isinstance(value, str) else value


def _pair(key: str, value: object) -> str:
    """A table's blank cell is None or NaN, and must not become the label "nan". Text stays as it is."""
    blank = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")
    return re.sub(r"[\\=]", r"\\\g<0>", key) + ("=" if blank else f"={value}")


def _is_several(value: object) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str)
