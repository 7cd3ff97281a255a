"""Say what an estimator is: readably for people, and exactly for caches and replays."""

import contextlib
import dis
import hashlib
import json
import math
import sys
import sysconfig
import uuid
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
# What Python and scikit-learn write into a class, and what moving its definition changes.
_INCIDENTAL = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__annotations__", "__dataclass_fields__", "__dataclass_params__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__"),
}


def qualified(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


@cache
def is_library(module: str | None) -> bool:
    """Whether a module is installed, so that its version stands for its code."""
    return _installed(module or "", getattr(sys.modules.get(module or ""), "__file__", None))


def _installed(module: str, file: str | None) -> bool:
    top = module.partition(".")[0]
    if top == "evalharness" or top in sys.builtin_module_names:
        return True
    if file is None or top == "__main__":
        return False
    path = Path(file).resolve()
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(installed) or path.is_relative_to(_STANDARD) or path.suffix in (".so", ".pyd")


def readable(value: Any) -> Any:
    """A parameter's value as JSON, free of memory addresses."""
    if isinstance(value, np.generic | np.ndarray):
        return readable(value.tolist()) if value.size <= 100 else f"array{value.shape}"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): readable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [readable(item) for item in value]
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    text = " ".join(repr(value).split())
    return text if " at 0x" not in text and hasattr(value, "get_params") else type(value).__name__


def digest(value: Any) -> str:
    """A hash of a value's state and of all the code it reaches outside installed libraries.

    Code is read from memory, not from files, so that it is the code that will run, and so that a
    class from a notebook has a digest too.
    """
    try:
        return _digest(value, {})
    except RecursionError:  # too deep to compare, so it equals nothing
        return uuid.uuid4().hex


def _digest(value: Any, seen: dict[int, tuple[Any, str]]) -> str:
    if value is None or type(value) in (str, int, float, bool):
        return repr(value)
    if id(value) not in seen:
        seen[id(value)] = value, "cycle"  # held, so that its id is not reused
        if type(value) in (list, tuple):
            parts = [_digest(item, seen) for item in value]
        elif type(value) is dict:
            parts = sorted(_digest(item, seen) for item in value.items())
        elif isinstance(value, set | frozenset):
            parts = sorted(_digest(item, seen) for item in value)
        else:
            parts = [_digest(_parts(value), seen)]
        text = json.dumps([type(value).__name__, parts])
        seen[id(value)] = value, hashlib.sha256(text.encode()).hexdigest()
    return seen[id(value)][1]


def _parts(value: Any) -> Any:
    """What decides how an object behaves."""
    if isinstance(value, bytes | bytearray):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray):
        cells = value.tolist() if value.dtype.hasobject or value.dtype.names else value.tobytes()
        return [str(value.dtype), value.shape, cells]
    if isinstance(value, ModuleType):
        if is_library(value.__name__):
            return [value.__name__, _version(value.__name__)]
        return {name: item for name, item in vars(value).items() if not name.startswith("__")}
    if isinstance(value, MappingProxyType):
        return dict(value)
    if isinstance(value, type | FunctionType) and is_library(value.__module__):
        closure = _closure(value) if "<locals>" in value.__qualname__ else []
        return [qualified(value), _version(value.__module__), closure]
    if isinstance(value, type):
        own = {name: item for name, item in vars(value).items() if name not in _INCIDENTAL}
        return [value.__name__, value.__bases__, own]
    if isinstance(value, FunctionType):
        scope = value.__globals__
        names = _named(value.__code__, ("LOAD_GLOBAL", "LOAD_NAME"))
        used = {name: scope[name] for name in names if name in scope}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, _closure(value), used]
    if isinstance(value, CodeType):
        imported = [_own_source(name) for name in _named(value, ("IMPORT_NAME",))]
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames, imported]
    if isinstance(value, cached_property):
        return value.func
    if isinstance(value, property):
        return [value.fget, value.fset]
    if hasattr(value, "__wrapped__"):
        return value.__wrapped__
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # a lock, a file or a connection: it has no state to compare
        return type(value)
    if isinstance(recipe, str):
        return recipe
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _named(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in operations:
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _named(step.argval, operations)


def _own_source(module: str) -> bytes | None:
    """The file of a user's module that a function imports only when it runs."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        spec = find_spec(module)
        if spec and spec.origin and not _installed(module, spec.origin):
            return Path(spec.origin).read_bytes()
    return None


def _version(module: str) -> str:
    top = module.partition(".")[0]
    return "" if top == "evalharness" else str(getattr(sys.modules.get(top), "__version__", ""))
