import shutil

import pytest

import evalharness
from tests.reports.samples import CHEAP, HOSTILE, POLICY, people


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A run that passed its gate, on a table whose labels are hostile. Tests get a copy."""
    folder = tmp_path_factory.mktemp("private-folder")
    people().to_csv(folder / "people.csv", index=False)
    (folder / "policy.toml").write_text(POLICY)
    run = evalharness.run(
        folder / "people.csv",
        policy=folder / "policy.toml",
        positive=HOSTILE[0],
        test=True,
        log_dir=folder / "logs",
        **CHEAP,
    )
    assert evalharness.gate(run).verdict == "pass"
    return run


@pytest.fixture
def gated(original, log_dir):
    shutil.copytree(original.path.parent, log_dir)
    return evalharness.load_run("latest")


@pytest.fixture
def written(tmp_path):
    def write(run, format="md", **options):
        path = evalharness.report(run, tmp_path / f"report.{format}", format, **options)
        return path.read_text(encoding="utf-8")

    return write
