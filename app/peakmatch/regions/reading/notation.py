"""Whether `1,234` and `1.234` are thousands, fractions or lists in a given file."""

import re
from collections.abc import Sequence

from peakmatch.errors import InputError
from peakmatch.regions.reading.fields import is_number

NO_MARK = "\0"
_doubtful = re.compile(r"[-+]?[1-9]\d{0,2}([,.])\d{3}").fullmatch
_grouped = re.compile(r"[-+]?[1-9]\d{0,2}([,.])\d{3}(?:\1\d{3}.*|(?!\1)[,.]\d+)").fullmatch
_fraction = re.compile(r"[-+]?\d*([,.])\d+(?:[eE].*)?").fullmatch
_long = re.compile(r"[-+]?\d{4}").match
_OTHER = {",": ".", ".": ","}


def coordinate_thousands(values: Sequence[str]) -> str:
    """The mark between a coordinate's thousands."""
    mark, doubt = _evidence(values)
    if mark is None and doubt and "." in doubt:
        raise InputError(
            "ambiguous_number",
            f"The coordinate {doubt} could be {doubt.replace('.', '')} or a fraction. "
            "Save the file with no thousands separators, and with a point for decimals.",
        )
    return mark or ","


def signal_marks(
    values: Sequence[str], separator: str, coordinates: Sequence[str]
) -> tuple[str, bool] | None:
    """The signal's mark between thousands, and whether a comma may be its decimal mark; None if in doubt.

    The signal follows the coordinates' habit unless it shows its own.
    """
    mark, doubt = _evidence(values)
    habit = next((match[1] for match in map(_grouped, coordinates) if match), None)
    mostly_whole = not any("." in value for value in values) and 2 * sum("," in v for v in values) <= len(
        values
    )
    if mostly_whole and not habit and separator != ";" and (mark != "," or any(map(_long, values))):
        return NO_MARK, False  # the odd comma may join the scores of merged peaks
    if mark := mark or habit:
        return mark, True
    if doubt and all(map(_doubtful, values)):
        return NO_MARK, True  # three decimals throughout
    usual = "." if separator == ";" else ","
    return None if doubt and usual in doubt else (usual, True)


def holds_lists(table: Sequence[Sequence[str]], column: int) -> bool:
    """Whether a column's commas join items, as bedtools does: another column lists or counts as many."""
    items = [value.count(",") + 1 for value in table[column]]
    return max(items) > 1 and any(
        list(other) == list(map(str, items))
        or ([value.count(",") + 1 for value in other] == items and not any(map(is_number, other)))
        for other in table[:column]
    )


def _evidence(values: Sequence[str]) -> tuple[str | None, str | None]:
    """The mark that the values prove, if any, and a value that could be read both ways."""
    marked = [value for value in values if not value.isdigit()]
    doubt = next(filter(_doubtful, marked), None)
    if grouped := next(filter(None, map(_grouped, marked)), None):
        return grouped[1], doubt
    if doubt and any(map(_long, values)):
        return NO_MARK, doubt
    fraction = next((match for value in marked if (match := _fraction(value)) and not _doubtful(value)), None)
    return _OTHER[fraction[1]] if fraction else None, doubt
