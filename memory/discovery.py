"""The two ways in which modules are loaded by name."""

import asyncio
import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any


def submodules(package: str) -> dict[str, ModuleType]:
    """Imports what lies directly in a package, so that adding or deleting a file is all it takes to extend it."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return {module.name: importlib.import_module(f"{package}.{module.name}") for module in found}


async def load(module: str) -> Any:
    """Imports the wrapper of a heavy library, off the event loop."""
    if (loaded := sys.modules.get(module)) and not getattr(loaded.__spec__, "_initializing", False):
        return loaded  # importlib's own test for a module that another thread is still running
    return await asyncio.to_thread(importlib.import_module, module)
