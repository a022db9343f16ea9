"""Stored sets' labels: writing them, and `peakmatch.labels`' filters and text search in SQL."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import ColumnElement, Select, and_, bindparam, delete, func, insert, or_, select
from sqlalchemy.orm import Session

from peakmatch.labels import LabelFilter, column_key, column_keys
from peakmatch.labels.keys import index_keys, path_steps
from peakmatch.labels.text_search import Phrase, search_text
from peakmatch.store.tables import Label, StoredSet

MAX_PATHS = 5000
_PATH = ""
"""No label has this key. Its rows mark the sets with a value such as `T cell > Treg`."""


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
    """They depend on no schema, so they hold whichever bundle is active."""
    pairs = {(column_key(key), found) for key, value in labels.items() for found in index_keys(value)}
    pairs |= {(_PATH, f"{key}={value}") for key, value in _paths(labels).items()}
    return [{"set_pk": set_pk, "key": key, "value_hash": _hashed(found)} for key, found in sorted(pairs)]


def stated_paths(session: Session, collection_ids: list[str]) -> dict[str, list[dict[str, str]]]:
    """For each collection that has any, its first `MAX_PATHS` distinct paths, as rows of labels."""
    first, marked = (
        func.min(Label.set_pk),
        select(StoredSet.collection_id).join(Label).where(Label.key == _PATH),
    )
    paths = {}
    for found in session.scalars(marked.where(StoredSet.collection_id.in_(collection_ids)).distinct()).all():
        pks = (
            marked.where(StoredSet.collection_id == found).with_only_columns(first).group_by(Label.value_hash)
        )
        carriers = StoredSet.pk.in_(session.scalars(pks.order_by(first).limit(MAX_PATHS)).all())
        rows = session.scalars(select(StoredSet.labels).where(carriers).order_by(StoredSet.pk))
        paths[found] = list(map(_paths, rows))
    return paths


def _paths(labels: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in labels.items() if len(path_steps(value)) > 1}


def carrying_any(filters: list[LabelFilter]) -> Select[int]:
    """The pks of the sets that one of the filters finds; a pk may come several times."""
    wanted: dict[str, frozenset[str]] = defaultdict(frozenset)
    for rule in filters:
        wanted[rule.key] |= rule.index_keys
    columns: dict[frozenset[str], list[str]] = defaultdict(list)
    for label, keys in wanted.items():
        columns[keys] += column_keys(label)
    return select(Label.set_pk).where(
        or_(*(Label.key.in_(names) & _among(keys) for keys, names in columns.items()))
    )


def passing(filters: list[LabelFilter]) -> list[ColumnElement[bool]]:
    wanted = [rule for rule in filters if not rule.negated]
    conditions: list[ColumnElement[bool]] = [
        StoredSet.pk.in_(carrying_any([rule for rule in wanted if rule.key == key]))
        for key in {rule.key for rule in wanted}
    ]
    if unwanted := [rule for rule in filters if rule.negated]:
        conditions.append(~carrying_any(unwanted).where(Label.set_pk == StoredSet.pk).exists())
    return conditions


def having(phrase: Phrase) -> ColumnElement[bool]:
    in_text = and_(*(StoredSet.search_text.contains(word, autoescape=True) for word in phrase.words))
    return in_text | StoredSet.pk.in_(carrying_any(phrase.filters)) if phrase.filters else in_text


def _among(keys: frozenset[str]) -> ColumnElement[bool]:
    # Written into the statement: a few broad terms have more keys than a statement may have parameters.
    hashes = sorted(map(_hashed, keys))
    return Label.value_hash.in_(bindparam(None, hashes, expanding=True, literal_execute=True))


def _hashed(value: str) -> str:
    return hashlib.blake2b(value.encode(), digest_size=12).hexdigest()
