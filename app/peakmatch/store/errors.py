"""Failures of the database, the disk or the bucket."""

import errno

from peakmatch.errors import ConflictError, PeakmatchError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
FILE_FAULTS = {"file_missing": "missing", "file_damaged": "damaged"}  # the codes that concern one file


class UnavailableError(PeakmatchError):
    """The store cannot be used just now; the same call may succeed later."""


def file_damaged() -> ConflictError:
    message = "The stored file is not what was uploaded: its SHA-256 differs. Add it again to repair it."
    return ConflictError("file_damaged", message)


def disk_full() -> UnavailableError:
    return UnavailableError("disk_full", "The store's disk is full. Free some space and try again.")
