"""The routes of the core, beside those of the features. None of them imports FastAPI."""

import pkgutil
from functools import cache

from peakmatch import features


@cache
def route_modules() -> dict[str, str]:
    """The full name of every module that has a `router`, by its subject."""
    core = {module.name: f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)}
    return core | features.having("routes")
