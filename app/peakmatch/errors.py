"""The errors that peakmatch raises on purpose: the SDK's family, and the kinds that it lacks."""

from peakmatch_client.errors import AccessError, ConflictError, InputError, NotFoundError, PeakmatchError

__all__ = ["ConflictError", "InputError", "NotFoundError", "PeakmatchError"]


class LimitError(InputError):
    """An input past a stated limit of size."""


class BundleError(PeakmatchError):
    """A model bundle that is missing, damaged or of a newer format."""


class UnauthorizedError(AccessError):
    """No valid API key came with the request."""


class ForbiddenError(AccessError):
    """The caller may see this, but not do this."""
