"""Every failure is a `PeakmatchError`, with the server's own `code` and `message` where it gave them."""


class PeakmatchError(Exception):
    """`status`, `request_id` and `retry_after` (in seconds) are None unless a response brought them."""

    status: int | None = None
    request_id: str | None = None
    retry_after: float | None = None

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class InputError(PeakmatchError):
    """A file, table or option that cannot be used as given."""


class AccessError(PeakmatchError):
    """The key is missing or unknown, or may not do this."""


class NotFoundError(PeakmatchError):
    """Something that does not exist, or that this key may not see."""


class ConflictError(PeakmatchError):
    """A sound request that the present state of things does not allow."""


class RateLimitError(PeakmatchError):
    """Too many requests, even after the retries."""


class ServerError(PeakmatchError):
    """The server failed, or what answered is not peakmatch."""


class TransportError(PeakmatchError):
    """No answer came: the server could not be reached, or took too long."""


class JobError(PeakmatchError):
    """A job ended in failure. For an upload, this is how a file is refused."""


class WaitTimeoutError(PeakmatchError):
    """A job had not ended in time. It carries on, and can be waited for again."""


def concerns_one_file(error: PeakmatchError) -> bool:
    """Whether the other files of a batch may fare better."""
    return isinstance(error, InputError | JobError) and error.code not in _OPTION_CODES


_OPTION_CODES = {
    "ambiguous_collection",
    "bad_filter",
    "bad_name",
    "unknown_model",
    "unknown_option",
    "unknown_target",
}
