"""The one family of errors that peakmatch raises on purpose; interfaces translate it once."""


class PeakmatchError(Exception):
    """A failure with a stable `code`, and a `message` that gives the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(PeakmatchError):
    """A file, sheet or option that cannot be used as given."""


class LimitError(InputError):
    """An input past a stated limit of size."""


class NotFoundError(PeakmatchError):
    """Something that does not exist, or that the caller may not know to exist."""


class BundleError(PeakmatchError):
    """A model bundle that is missing, damaged or of a newer format."""
