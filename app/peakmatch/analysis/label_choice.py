"""From what a user typed to one of the labels that exist."""

import difflib
from collections.abc import Collection, Mapping

from peakmatch.errors import InputError
from peakmatch.labels import label_key

_MOST_LISTED = 12


def choose_label(text: str, known: Mapping[str, Collection[str]]) -> tuple[str, str | None]:
    """The key and value meant by `KEY=VALUE`, `KEY` (no value) or a `VALUE` that one key alone has."""
    key, equals, value = text.partition("=")
    if equals:
        key = _spelling(key, known, "label")
        return key, _spelling(value, known[key], key)
    if found := _matches(text, known):
        return found[0], None
    owners = [(key, found[0]) for key, values in known.items() if (found := _matches(text, values))]
    if len(owners) > 1:
        choices = " or ".join(f"{key}={value}" for key, value in owners)
        raise InputError("unknown_label", f"{text!r} is a value of several labels. Write {choices}.")
    if not owners:
        raise _unknown(text, [*known, *(value for values in known.values() for value in values)], "label")
    return owners[0]


def _matches(text: str, names: Collection[str]) -> list[str]:
    text = text.strip()
    return [text] if text in names else [name for name in names if label_key(name) == label_key(text)]


def _spelling(text: str, names: Collection[str], what: str) -> str:
    if found := _matches(text, names):
        return found[0]
    raise _unknown(text, names, what)


def _unknown(text: str, names: Collection[str], what: str) -> InputError:
    spelt = {label_key(name): name for name in names}
    if close := difflib.get_close_matches(label_key(text), spelt, n=3):
        hint = f"Did you mean {' or '.join(repr(spelt[one]) for one in close)}?"
    else:
        hint = (
            f"Known: {', '.join(list(names)[:_MOST_LISTED])}{', ...' if len(names) > _MOST_LISTED else '.'}"
        )
    return InputError("unknown_label", f"There is no {what} {text.strip()!r}. {hint}")
