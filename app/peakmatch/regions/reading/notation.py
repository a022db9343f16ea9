"""Whether `1,234` and `1.234` are thousands or fractions in a given file."""

import re
from collections.abc import Sequence

from peakmatch.errors import InputError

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
        raise _ambiguous(doubt, "coordinate")
    return mark or ","


def signal_thousands(values: Sequence[str], separator: str, coordinates: Sequence[str]) -> str:
    """The same for the signal, which follows the coordinates' habit unless it shows its own."""
    mark, doubt = _evidence(values)
    if mark := mark or next((match[1] for match in map(_grouped, coordinates) if match), None):
        return mark
    if doubt and all(map(_doubtful, values)):
        return NO_MARK  # three decimals throughout
    usual = "." if separator == ";" else ","
    if doubt and usual in doubt:
        raise _ambiguous(doubt, "signal")
    return usual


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


def _ambiguous(value: str, role: str) -> InputError:
    return InputError(
        "ambiguous_number",
        f"The {role} {value} could be {re.sub('[,.]', '', value)} or a fraction. "
        "Save the file with no thousands separators, and with a point for decimals.",
    )
