"""Persuasion studies: real participants from a table, or simulated ones through Inspect.

The names in `__init__.pyi` are imported on first use, since showing a study needs no pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
