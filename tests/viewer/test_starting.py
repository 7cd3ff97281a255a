"""The list of runs is served before the libraries are loaded, and is checked once they are."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
from urllib.request import ProxyHandler, build_opener
from evalharness.viewer.server import view_at_once

def page(address=""):
    return build_opener(ProxyHandler({})).open(viewer.url + address).read().decode()

logs, run = sys.argv[1:]
with view_at_once(logs, port=0) as viewer:
    assert run in (first := page()) and "pass, unchecked" in first
    assert not {"numpy", "pandas", "scipy", "sklearn", "inspect_ai"} & set(sys.modules)
    assert "logistic" in page(f"runs/{run}")
    assert "pass, unchecked" not in page()
"""


@pytest.mark.slow
def test_the_list_comes_first_and_is_checked_later(gated):
    command = [sys.executable, "-c", SCRIPT, gated.path.parent, gated.id]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
