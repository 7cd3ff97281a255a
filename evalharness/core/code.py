"""Loads a Python file that the user named."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import ModuleType

from evalharness.core.errors import InputError, describe

_folders: list[str] = []
"""Those that were put on `sys.path` here, the latest first."""
_imported: dict[str, dict[Path, bytes]] = {}
"""What each helper's name last stood for."""


def load_module(path: Path) -> ModuleType:
    """Run the file afresh. It can import the files beside it."""
    path = path.resolve()
    name = f"{path.stem}_{sha256(path.name.encode()).hexdigest()[:8]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    _prefer(str(path.parent))
    try:
        _forget_stale_helpers(path)
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"Cannot load {path.name}: {describe(error)}") from error
    return module


def helpers_of(path: Path) -> dict[str, list[Path]]:
    """The modules and packages beside a file that it imports, at any remove, with their files."""
    found: dict[str, list[Path]] = {}
    files = [path]
    for file in files:
        for name in sorted({*_imports(file)} - {"evalharness", *found}):
            beside = [path.with_name(f"{name}.py"), *sorted(path.with_name(name).rglob("*.py"))]
            if theirs := [one for one in beside if one.is_file()]:
                found[name] = theirs
                files += theirs
    return found


def _imports(file: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # importing it will say so
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (one.name.partition(".")[0] for one in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _prefer(folder: str) -> None:
    """It goes before the folders of other such files, and after all that is installed."""
    if folder in _folders or folder not in sys.path:
        _folders[:] = dict.fromkeys([folder, *_folders])
        sys.path[:] = [*(one for one in sys.path if one not in _folders), *_folders]


def _forget_stale_helpers(path: Path) -> None:
    """Python would give a helper as it was before an edit, or another folder's of that name."""
    now = {
        name: {file: file.read_bytes() for file in files}
        for name, files in helpers_of(path).items()
    }
    if any(_imported.get(name, files) != files for name, files in now.items()):
        ours = {str(file) for name in now for file in _imported.get(name, ())}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in now and getattr(module, "__file__", None) in ours:
                del sys.modules[name]
    _imported.update(now)
