"""Refusals that concern the caller or the store's state, and not the input."""

from peakmatch.errors import PeakmatchError


class UnauthorizedError(PeakmatchError):
    """No valid API key came with the request."""


class ForbiddenError(PeakmatchError):
    """The caller may see this, but not do this."""


class ConflictError(PeakmatchError):
    """A sound request that the present state of things does not allow."""
