"""The main job: from a task to a stored run, and from a run to its test scores.

The names in `__init__.pyi` are imported on first use, since `score` needs no learner.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
