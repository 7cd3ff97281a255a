import shutil

import pytest

import evalharness
from tests.decide.making import CHEAP, POLICY, people


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """A run with a locked policy, before and after its test set was opened."""
    home = tmp_path_factory.mktemp("decide")
    people().to_csv(home / "people.csv", index=False)
    (home / "policy.toml").write_text(POLICY)
    places = {"log_dir": home / "logs", "ledger": home / "logs" / "ledger.sqlite"}
    evalharness.run(home / "people.csv", policy=home / "policy.toml", **places, **CHEAP)
    shutil.copytree(home / "logs", home / "sealed")
    evalharness.test(jobs=1, **places)
    # Moved, so that no test finds the ledger at the path that the run remembers.
    (home / "logs").rename(home / "opened")
    return home


@pytest.fixture
def sealed(originals, log_dir):
    shutil.copytree(originals / "sealed", log_dir)
    return evalharness.load_run()


@pytest.fixture
def opened(originals, log_dir):
    shutil.copytree(originals / "opened", log_dir)
    return evalharness.load_run()


@pytest.fixture
def keys(tmp_path):
    return tmp_path / "release.key", evalharness.generate_key(tmp_path / "release.key")
