"""The tasks that come with evalharness. Importing this registers them, and loads no data."""

from evalharness.builtin import tables

__all__ = ["tables"]
