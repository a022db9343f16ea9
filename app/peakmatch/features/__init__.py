"""One folder for each feature. The frames find a feature's `service`, `routes` and `command` by name."""

import importlib
import importlib.util
import pkgutil
from types import ModuleType


def modules(part: str) -> list[ModuleType]:
    """The module called `part` of every feature that has one."""
    names = [f"{__name__}.{feature.name}.{part}" for feature in pkgutil.iter_modules(__path__)]
    return [importlib.import_module(name) for name in names if importlib.util.find_spec(name)]
