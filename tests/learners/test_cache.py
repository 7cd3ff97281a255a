import errno
from dataclasses import replace

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from evalharness.learners import Learner, cache, with_grid
from tests.learners.faulty import Faulty, fits
from tests.learners.tables import named, plain, same_output, tuned


def test_a_rerun_with_more_to_try_fits_only_that(executor, tmp_path):
    (tally := tmp_path / "fits").mkdir()
    workload, options = plain(), {"cache": tmp_path / "cache"}
    counted, tree = (
        Learner("counted", Faulty(folder=str(tally)), {"tag": [0]}),
        named("tree", workload),
    )
    first = tuned([counted, tree], workload, executor, **options)
    more = [with_grid(counted, {"tag": [0, 1]}), tree, named("dummy", workload)]
    second = tuned(more, workload, executor, **options)
    assert [each.cached for each in second] == [2, 12, 0]
    assert len(fits(tally)) == 4
    assert same_output(first[1].output, second[1].output)
    assert first[1].analyses == second[1].analyses != []
    assert first[1].candidates == second[1].candidates


def test_anything_that_could_change_a_fit_is_a_miss(executor, tmp_path, monkeypatch):
    workload, learner = plain(), Learner("lr", LogisticRegression())

    def reused(learner=learner, workload=workload, **options):
        return tuned([learner], workload, executor, cache=tmp_path, **options)[0].cached

    assert [reused(), reused()] == [0, 2]
    cells = workload.features.copy()
    cells.iloc[0, 0] += 1e-9
    for change in ({"features": cells}, {"target": 1 - workload.target}, {"units": np.zeros(60)}):
        assert reused(workload=replace(workload, **change)) == 0
    assert reused(replace(learner, prepare="unscaled")) == 0
    assert reused(with_grid(learner, {"C": [2]})) == 0
    assert reused(seed=1) == reused(folds=3) == 0
    monkeypatch.setattr(cache, "environment", lambda: "another scikit-learn")
    assert reused() == 0


def defined(first_class, helper="0"):
    """A class as a notebook cell makes it: there is no file to read its source from."""
    scope = {"__name__": "__main__", "Faulty": Faulty}
    source = (
        f"def offset(): return {helper}\n"
        "class Mine(Faulty):\n"
        f"    def predict(self, X): return self.classes_[[{first_class} + offset()] * len(X)]\n"
    )
    exec(source, scope)
    return Learner("mine", scope["Mine"]())


def test_editing_a_class_or_its_helper_is_a_miss(executor, tmp_path):
    versions = [defined(0), defined(0), defined(1), defined(0, helper="1")]
    results = [tuned([each], plain(), executor, cache=tmp_path)[0] for each in versions]
    assert [each.cached for each in results] == [0, 2, 0, 0]
    assert [each.output.prediction[0] for each in results] == [0, 0, 1, 1]
    assert len({each.describe()["digest"] for each in versions}) == 3


def test_what_a_frozen_model_learnt_is_part_of_its_identity():
    models = [LogisticRegression().fit(w.features, w.target) for w in (plain(), plain(seed=1))]
    digests = {Learner("m", FrozenEstimator(model)).describe()["digest"] for model in models}
    assert len(digests) == 2


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "swapped"])
def test_a_damaged_entry_is_a_miss_and_is_mended(damage, executor, tmp_path):
    workload, learner = plain(), Learner("lr", LogisticRegression())
    [first] = tuned([learner], workload, executor, cache=tmp_path)
    path, other = sorted(tmp_path.glob("*.npz"))
    data = bytearray(path.read_bytes())
    data[data.index(b"probabilities.npy") + 300] ^= 1
    damaged = {"empty": b"", "cut": data[:900], "flipped": data, "swapped": other.read_bytes()}
    path.write_bytes(damaged[damage])
    second, third = (tuned([learner], workload, executor, cache=tmp_path)[0] for _ in range(2))
    assert (second.cached, third.cached) == (1, 2)
    assert same_output(first.output, second.output)


def test_a_full_disk_costs_only_the_cache(executor, tmp_path, monkeypatch):
    def fill(file, **arrays):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", fill)
    [result] = tuned([Learner("lr", LogisticRegression())], plain(), executor, cache=tmp_path)
    assert result.error is None
    assert list(tmp_path.iterdir()) == []


def test_a_module_imported_only_while_fitting_is_part_of_the_identity(tmp_path, monkeypatch):
    class Late(Faulty):
        def fit(self, X, y):
            import late_helper

            return late_helper.fit(self, X, y)

    monkeypatch.syspath_prepend(tmp_path)
    digests = []
    for body in ("1", "1", "2"):
        (tmp_path / "late_helper.py").write_text(f"def fit(*_): return {body}")
        digests.append(Learner("late", Late()).describe()["digest"])
    assert digests[0] == digests[1] != digests[2]
