"""A run's predictions, written for other tools."""

from evalharness.reports.exports import inspect_logs  # noqa: F401 (registers its format)
from evalharness.reports.exports.formats import FORMATS, export, export_format
from evalharness.reports.exports.tables import csv_bytes, export_frame

__all__ = ["FORMATS", "csv_bytes", "export", "export_format", "export_frame"]
