"""The libraries that take seconds to load. Only the plain list of runs is shown without them."""

import threading
from importlib import import_module
from pkgutil import resolve_name

from evalharness.viewer.pages import PAGES

_SLOW_IMPORTS = (
    *("scipy.cluster.hierarchy", "scipy.stats", "statsmodels.stats.multitest"),
    *("evalharness.runner.reopening", "evalharness.llm.transcripts"),
    *("evalharness.decide.judging", "evalharness.decide.verification.verdicts"),
    *("evalharness.decide.verification.integrity", "evalharness.decide.verification.seal"),
    "evalharness.reports.exports",
)
_lock = threading.Lock()  # threads that import the same libraries at once can break them
warmed = threading.Event()


def warm_up() -> None:
    with _lock:
        if warmed.is_set():
            return
        for module in _SLOW_IMPORTS:
            import_module(module)
        for page in PAGES.values():
            resolve_name(page)
        from evalharness.viewer import drawing
        from evalharness.viewer.rendering import load_templates

        for name in load_templates().list_templates():
            load_templates().get_template(name)
        drawing.warm()
        warmed.set()
