"""One folder for each feature. The frames find a feature's `service`, `routes` and `command` by name."""

import importlib
import importlib.util
import pkgutil
from types import ModuleType


def having(part: str) -> dict[str, str]:
    """The full name of the module called `part`, by feature."""
    names = {feature.name: f"{__name__}.{feature.name}.{part}" for feature in pkgutil.iter_modules(__path__)}
    return {feature: name for feature, name in names.items() if importlib.util.find_spec(name)}


def modules(part: str) -> list[ModuleType]:
    return [importlib.import_module(name) for name in having(part).values()]
