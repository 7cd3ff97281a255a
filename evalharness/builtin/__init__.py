"""The tasks that come with evalharness. Importing this registers them, and loads no data."""

from evalharness.builtin import tables, textbook

__all__ = ["tables", "textbook"]
