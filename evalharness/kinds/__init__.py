"""The kinds of problem. `show` loads them, so their methods import what is heavy when called."""

from importlib import import_module

from evalharness.kinds import classification, clustering, detection, marked, multilabel, regression  # noqa: F401
from evalharness.kinds.base import KINDS, Kind, kind

import_module("evalharness.studies.kind")  # studies keep theirs, a layer above

__all__ = ["KINDS", "Kind", "kind"]
