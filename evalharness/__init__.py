"""Compare AI models before release, and reach a decision that can be defended.

The public names are listed once, in `__init__.pyi`. Each is imported on first use, so that
commands start quickly. Their examples take `evalharness`, `pd` and `Path` as imported.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
