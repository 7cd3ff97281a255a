"""Loads a Python file that the user named."""

import sys
from hashlib import sha256
from pathlib import Path
from types import ModuleType

from evalharness.core.errors import InputError, describe


def load_module(path: Path) -> ModuleType:
    """Run the file afresh. It can import the files beside it."""
    path = path.resolve()
    name = f"{path.stem}_{sha256(path.name.encode()).hexdigest()[:8]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"Cannot load {path.name}: {describe(error)}") from error
    return module
