"""Stored sets' labels: writing them, and `peakmatch.labels.passes` in SQL."""

import hashlib
from collections.abc import Mapping

from sqlalchemy import ColumnElement, Select, delete, insert, or_, select
from sqlalchemy.orm import Session

from peakmatch.labels import LabelFilter, label_key
from peakmatch.store.tables import Label, StoredSet


def search_text(name: str, labels: Mapping[str, str]) -> str:
    """What a text search looks through, spelt as `label_key` spells the searched words."""
    return " ".join(label_key(text) for text in (name, *labels.values()))


def set_labels(session: Session, stored: StoredSet, labels: Mapping[str, str]) -> None:
    """Replace all labels of a set, which may be new."""
    stored.labels = dict(labels)
    stored.search_text = search_text(stored.name, labels)
    if stored in session:
        session.execute(delete(Label).filter_by(set_pk=stored.pk))
    session.add(stored)
    session.flush()
    if labels:
        session.execute(insert(Label), label_rows(stored.pk, labels))


def label_rows(set_pk: int, labels: Mapping[str, str]) -> list[dict[str, object]]:
    return [
        {"set_pk": set_pk, "key": label_key(key), "value_hash": _hashed(label_key(value))}
        for key, value in labels.items()
    ]


def carrying_any(filters: list[LabelFilter]) -> Select[int]:
    """The pks of the sets that carry one of these labels."""
    labels = ((Label.key == one.key) & (Label.value_hash == _hashed(one.value)) for one in filters)
    return select(Label.set_pk).where(or_(*labels))


def passing(filters: list[LabelFilter]) -> list[ColumnElement[bool]]:
    wanted = [one for one in filters if not one.negated]
    conditions: list[ColumnElement[bool]] = [
        StoredSet.pk.in_(carrying_any([one for one in wanted if one.key == key]))
        for key in {one.key for one in wanted}
    ]
    if unwanted := [one for one in filters if one.negated]:
        conditions.append(~carrying_any(unwanted).where(Label.set_pk == StoredSet.pk).exists())
    return conditions


def _hashed(value: str) -> str:
    return hashlib.blake2b(value.encode(), digest_size=12).hexdigest()
