"""Failures of the database, the disk or the bucket."""

from peakmatch.errors import PeakmatchError


class UnavailableError(PeakmatchError):
    """The store cannot be used just now; the same call may succeed later."""


def disk_full() -> UnavailableError:
    return UnavailableError("disk_full", "The store's disk is full. Free some space and try again.")
