"""The formats of a report. Each is one function under `@report_format`."""

from importlib import import_module

from evalharness.reports.formats.registry import FORMATS, report_format

for _module in ("html", "markdown", "model_card", "cyclonedx", "eee"):
    import_module(f"{__name__}.{_module}")

__all__ = ["FORMATS", "report_format"]
