import importlib
import pkgutil
from types import ModuleType


def submodules(package: str) -> dict[str, ModuleType]:
    """Imports what lies directly in a package, so that adding or deleting a file is all it takes to extend it."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return {module.name: importlib.import_module(f"{package}.{module.name}") for module in found}
