"""A read-only web page over a log folder, made for comparing models."""

from evalharness.viewer.server import Viewer, view

__all__ = ["Viewer", "view"]
