"""Pickle work for a worker that may never have seen the user's code."""

import io
import pickle
import sys
import threading
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

_registry = threading.Lock()  # cloudpickle's list of modules to send whole is global


class Shipper:
    """Sends the user's classes and functions by value, so that workers need no shared disk and
    never run a stale import of them."""

    def __init__(self) -> None:
        self.classes: dict[type, dict[str, Any]] = {}

    def pack(self, value: Any) -> bytes:
        with _registry:
            pickler = _ByValue(buffer := io.BytesIO(), self.classes)
            try:
                pickler.dump(value)
                return buffer.getvalue()
            except (TypeError, pickle.PicklingError):
                pass  # a module holds a lock or the like, so the worker must import it
            finally:
                for module in pickler.modules:
                    cloudpickle.unregister_pickle_by_value(module)
            return cloudpickle.dumps(value)

    def unpack(self, data: bytes) -> Any:
        with _registry:
            value = pickle.loads(data)
            # Loading a class that went by value overwrites its methods with copies, which are cut
            # off from their module's globals. The user's own class must stay as it was.
            for cls, members in self.classes.items():
                for name, member in members.items():
                    if vars(cls).get(name) is not member:
                        setattr(cls, name, member)
            return value


class _ByValue(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, classes: dict[type, dict[str, Any]]) -> None:
        super().__init__(file)
        self.classes = classes
        self.modules: list[ModuleType] = []

    def reducer_override(self, obj: Any) -> Any:
        from evalharness.learners.identity import is_library

        if isinstance(obj, type | FunctionType | ModuleType):
            name = obj.__name__ if isinstance(obj, ModuleType) else obj.__module__
            if not is_library(name):
                if isinstance(obj, type):
                    self.classes.setdefault(obj, dict(vars(obj)))
                module = sys.modules.get(name)
                whole = cloudpickle.list_registry_pickle_by_value()
                if module and module.__name__ == name and name not in whole:
                    cloudpickle.register_pickle_by_value(module)
                    self.modules.append(module)
        return super().reducer_override(obj)
