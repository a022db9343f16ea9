"""The labels and filters that options state."""

from collections.abc import Iterable, Mapping

from peakmatch.errors import InputError
from peakmatch.labels import LabelFilter, Schema, column_key
from peakmatch.labels.filters import split_pair

MAX_LABELS = 100


def parse_filters(where: Iterable[str], schema: Schema | None = None) -> list[LabelFilter]:
    return [LabelFilter.parse(text, schema) for text in where]


def parse_labels(texts: Iterable[str]) -> dict[str, str]:
    pairs = []
    for text in texts:
        if (pair := split_pair(text)) is None:
            raise InputError("bad_label", f"The label {text!r} is not KEY=VALUE.")
        pairs.append(pair)
    if len({column_key(key) for key, _ in pairs}) < len(pairs):
        raise InputError("bad_label", "A label's key is given twice; each key takes one value.")
    return merged_labels({}, pairs)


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
