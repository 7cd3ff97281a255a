import numpy as np
import pandas as pd
import pytest

TOP = 'name = "churn 2"\ncandidate = "new"\nbaseline = "old"\nallow_unverified = true\n'


class Project:
    """A folder with a release file, whose tasks score files of answers."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "release.toml"
        folder.mkdir()

    def answers(self, name, right, old=160, items=200):
        """`new` is right on the first `right` items, and `old` on the first `old`."""
        truth = np.random.default_rng(list(name.encode())).choice(list("abc"), items)
        said = {
            model: np.where(np.arange(items) < count, truth, np.where(truth == "a", "b", "a"))
            for model, count in {"old": old, "new": right}.items()
        }
        ids = [f"{name}-{number}" for number in range(items)]
        frame = pd.DataFrame(
            {"id": ids, "target": truth, **said, "half": ["x", "y"] * (items // 2)}
        )
        frame.to_csv(self.folder / f"{name}.csv", index=False)

    def task(self, name, right=None, rule="not_worse_by = 0.05", more="", options=""):
        if right is not None:
            self.answers(name, right)
        return (
            f'[[tasks]]\nname = "{name}"\nscore = ["{name}.csv"]\n{more}\n'
            f'options = {{ models = ["old", "new"]{options} }}\n'
            f'[[tasks.rules]]\nmetric = "accuracy"\n{rule}\n'
        )

    def write(self, *tasks, top=TOP):
        self.file.write_text("\n".join([top, *tasks]))
        return self.file

    def table(self, rows=400, name="table.csv"):
        features = np.random.default_rng(0).normal(size=(rows, 3))
        label = (features[:, 0] + 0.4 * features[:, 2] > 0).astype(int)
        pd.DataFrame({"a": features[:, 0], "b": features[:, 1], "y": label}).to_csv(
            self.folder / name, index=False
        )

    def learning(self, name="table", rule="at_least = 0.6", options=""):
        return (
            f'[[tasks]]\nname = "{name}"\nrun = "table.csv"\ncandidate = "logistic"\n'
            'baseline = ""\n'
            f'options = {{ target = "y", learners = ["logistic"], jobs = 1{options} }}\n'
            f'[[tasks.rules]]\nmetric = "accuracy"\n{rule}\n'
        )


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
