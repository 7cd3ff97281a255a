import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Both libraries report their use unless told not to, before they are imported.
os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "ORT_DISABLE_TELEMETRY": "1"}

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data, read in place."""
    if not SHARED.is_dir():
        pytest.skip("the reference data folder ../shared is not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def made_up(tmp_path_factory):
    """A folder of the small cases in `tests/cases.py`."""
    from tests.cases import save_all

    return save_all(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """What the tests make is not listed in the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def log_dir(tmp_path, monkeypatch):
    """Every test has a log folder and a ledger of its own."""
    folder = tmp_path / "logs"
    monkeypatch.setenv("EVALHARNESS_LOG_DIR", str(folder))
    monkeypatch.delenv("EVALHARNESS_LEDGER", raising=False)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI a skip would hide a missing file, browser or model, so it fails."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"skipped under CI: {report.longrepr[-1]}"
    return report


@pytest.fixture
def cli():
    """Runs a command in this process. `.json` is its parsed output, when it printed JSON."""
    from typer.testing import CliRunner

    from evalharness.cli import app

    def invoke(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments])
        result.json = json.loads(result.stdout) if "--json" in arguments else None
        return result

    return invoke
