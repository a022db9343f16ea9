"""The labels and filters that options state."""

from collections.abc import Iterable, Mapping

from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter, Schema, column_key

MAX_LABELS = 100


def parse_filters(where: Iterable[str], schema: Schema | None = None) -> list[LabelFilter]:
    return [LabelFilter.parse(text, schema) for text in where]


def parse_labels(texts: Iterable[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    if unpaired := [key for key, equals, _ in pairs if not equals]:
        raise InputError("bad_label", f"The label {unpaired[0]!r} is not KEY=VALUE.")
    if len({column_key(key) for key, _, _ in pairs}) < len(pairs):
        raise InputError("bad_label", "A label's key is given twice; each key takes one value.")
    return merged_labels({}, ((key, value) for key, _, value in pairs))


def merged_labels(labels: Mapping[str, str], changes: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """A change replaces its label however the key was spelt; a blank value removes it."""
    merged = {column_key(key): (key, value) for key, value in labels.items()}
    for key, value in changes:
        if not column_key(key) or len(key) > 100:
            raise InputError("bad_label", f"The label key {key[:100]!r} is blank or over 100 characters.")
        merged[column_key(key)] = key.strip(), (value or "").strip()
    kept = {key: value for key, value in merged.values() if value}
    if len(kept) > MAX_LABELS:
        raise InputError("bad_label", f"A region set can have {MAX_LABELS} labels at most.")
    return kept
