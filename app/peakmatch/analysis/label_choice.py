"""From what a user typed to one of the labels that exist."""

import difflib
from collections.abc import Callable, Collection, Mapping

from peakmatch.errors import InputError
from peakmatch.labels import Schema, column_key, hierarchy_of, shipped_schema, value_key

_MOST_LISTED = 12


def choose_label(
    text: str, known: Mapping[str, Collection[str]], schema: Schema | None = None
) -> tuple[str, str | None]:
    """The key and value meant by `KEY=VALUE`, `KEY` (no value) or a `VALUE` that one key alone has."""
    terms = shipped_schema() if schema is None else schema

    def value_of(key: str, typed: str) -> str | None:
        return _match(typed, known[key], hierarchy_of(terms, key).meaning)

    typed_key, equals, typed = text.partition("=")
    key = _match(typed_key, known, column_key)
    if equals:
        if key is None:
            raise _unknown(typed_key, known, "label")
        if (value := value_of(key, typed)) is None:
            raise _unknown(typed, known[key], key)
        return key, value
    if key is not None:
        return key, None
    owners = [(key, value) for key in known if (value := value_of(key, text))]
    if len(owners) > 1:
        choices = " or ".join(f"{key}={value}" for key, value in owners)
        raise InputError("unknown_label", f"{text!r} is a value of several labels. Write {choices}.")
    if not owners:
        raise _unknown(text, [*known, *(value for values in known.values() for value in values)], "label")
    return owners[0]


def _match(text: str, names: Collection[str], key: Callable[[str], str]) -> str | None:
    text = text.strip()
    return text if text in names else next((name for name in names if key(name) == key(text)), None)


def _unknown(text: str, names: Collection[str], what: str) -> InputError:
    spelt = {value_key(name): name for name in names}
    if close := difflib.get_close_matches(value_key(text), spelt, n=3):
        hint = f"Did you mean {' or '.join(repr(spelt[key]) for key in close)}?"
    else:
        hint = (
            f"Known: {', '.join(list(names)[:_MOST_LISTED])}{', ...' if len(names) > _MOST_LISTED else '.'}"
        )
    return InputError("unknown_label", f"There is no {what} {text.strip()!r}. {hint}")
