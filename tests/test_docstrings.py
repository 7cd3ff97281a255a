"""The examples in docstrings, as `help` shows them."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import evalharness
from evalharness.core.task import TASKS
from evalharness.learners.registry import LEARNERS
from evalharness.scoring import SCORERS

PACKAGE = Path(evalharness.__file__).parent
MODULES = [
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
    for file in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


def test_every_public_name_has_a_docstring_and_every_function_an_example():
    public = [getattr(evalharness, name) for name in evalharness.__all__ if name != "__version__"]
    assert [one.__name__ for one in public if not one.__doc__] == []
    functions = filter(inspect.isfunction, public)
    assert [one.__name__ for one in functions if ">>> " not in one.__doc__] == []


@pytest.mark.slow
@pytest.mark.parametrize("module", MODULES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    for what in ("tasks", "learners", "scorers"):
        evalharness.catalogue(what)  # so that only what an example registers is undone
    imported = {"evalharness": evalharness, "pd": pd, "Path": Path}
    found = doctest.DocTestFinder().find(import_module(module), extraglobs=imported)
    assert any(one.examples for one in found)
    for one in found:
        (folder := tmp_path / one.name).mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("EVALHARNESS_LOG_DIR", str(folder / "logs"))
        with patch.dict(TASKS), patch.dict(LEARNERS), patch.dict(SCORERS):
            assert not doctest.DocTestRunner(verbose=False).run(one).failed
