"""Metrics with intervals. Each name is imported on first use, so `show` can load the kinds."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
