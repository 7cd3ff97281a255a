"""The tasks that come with evalharness. Importing this registers them, and loads no data."""

from evalharness.builtin import language, persuasion, tables, textbook

__all__ = ["language", "persuasion", "tables", "textbook"]
