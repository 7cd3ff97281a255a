"""The tasks that come with evalharness. Importing this registers them, and loads no data."""

from evalharness.builtin import language, tables, textbook

__all__ = ["language", "tables", "textbook"]
