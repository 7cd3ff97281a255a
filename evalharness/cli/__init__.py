"""The command line: it parses, calls the Python API and prints."""

from importlib import import_module

from evalharness.cli.app import app, main

# Each imports the API only when its command runs.
for _commands in (
    "run",
    "decisions",
    "report",
    "analyse",
    "predictions",
    "studies",
    "logs",
    "view",
):
    import_module(f"{__name__}.commands.{_commands}")

__all__ = ["app", "main"]
