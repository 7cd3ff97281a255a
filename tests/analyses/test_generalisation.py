import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import convolve1d
from scipy.special import ive
from scipy.stats import binomtest
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import evalharness
from evalharness import InputError, Learner
from evalharness.analyses.resampling import point_632_plus
from evalharness.analyses.robustness import breaking_scale, smooth
from evalharness.analyses.subject import NotApplicable
from evalharness.data.folds import unit_folds
from evalharness.stats.bounds import holdout_bound, vc_bound
from tests.tables import split_of, table

ONE_NN = {"learners": ["knn"], "grid": {"knn": {"n_neighbors": [1]}}, "metric": "accuracy"}


def analysed(run, name, model, **options):
    (found,) = evalharness.analyse(run, [name], models=[model], jobs=1, **options).models[model]
    assert found in evalharness.load_run(run).model(model).analyses
    return found, {label: estimate.value for label, estimate in found.figures.items()}


def noise(rows=200):
    return table(rows).assign(target=np.random.default_rng(5).choice(["x", "y"], rows))


def test_a_memoriser_on_noise_shows_in_every_analysis():
    run = evalharness.run(pd.concat([noise()] * 2), jobs=1, **ONE_NN)
    gap = analysed(run, "gap", "knn")[1]
    assert gap == {"train": 1, "validation": pytest.approx(0.5, abs=0.1)}
    assert analysed(run, "rademacher", "knn", repeats=2)[1] == {"estimate": 1}
    # Efron and Tibshirani's example: plain .632 gives 0.316 here, and the truth is 0.5.
    assert analysed(run, "bootstrap", "knn", repeats=10)[1][".632+"] == pytest.approx(0.5, abs=0.09)
    assert analysed(run, "repeated-cv", "knn", repeats=2)[1]["mean"] == pytest.approx(0.5, abs=0.1)
    assert "finds nothing" in analysed(run, "permutation", "knn", repeats=4)[0].summary
    assert evalharness.load_run(run).test_looks == 0


def test_632_plus_runs_from_632_to_the_out_of_bag_error():
    assert point_632_plus(0.2, 0.2, 0.5) == pytest.approx(0.2)
    assert point_632_plus(0, 0.5, 0.5) == pytest.approx(0.5)
    weight = 0.632 / (1 - 0.368 * 0.25)
    assert point_632_plus(0.1, 0.2, 0.5) == pytest.approx((1 - weight) * 0.1 + weight * 0.2)


def test_real_signal_beats_every_shuffle_and_the_curve_ends_at_the_validation_score():
    run = evalharness.run(table(150), learners=["naive-bayes"], cv=2, jobs=1)
    assert analysed(run, "permutation", "naive-bayes", repeats=4)[1]["p"] == 1 / 5
    (curve,) = analysed(run, "learning-curve", "naive-bayes")[0].curves
    validation = run.model("naive-bayes").metrics["validation"]["macro_f1"].value
    assert (curve.x[-1], curve.lines["validation"][-1]) == (60, pytest.approx(validation))


def test_nested_cross_validation_is_scikit_learns():
    frame, grid = table(150).drop(columns="colour"), {"n_neighbors": [1, 15]}
    learner = Learner("k", KNeighborsClassifier(), grid, "raw")
    run = evalharness.run(frame, learners=[learner], metric="accuracy", cv=3, jobs=1)
    split, hits = split_of(frame, cv=3), []
    for fitted, scored in split.folds:
        train, held = (frame.iloc[split.development[rows]] for rows in (fitted, scored))
        inner = unit_folds(split.dataset, split.development[fitted], 3, 0)
        search = GridSearchCV(KNeighborsClassifier(), grid, cv=inner)
        hits += list(
            search.fit(train[["a", "b"]], train.target).predict(held[["a", "b"]]) == held.target
        )
    assert analysed(run, "nested-cv", "k")[1]["nested"] == pytest.approx(np.mean(hits))


@given(st.integers(1, 500), st.floats(0, 1), st.floats(0.001, 0.2))
def test_the_holdout_bound_is_the_exact_binomial_one(items, share, delta):
    errors = int(share * items)
    exact = binomtest(errors, items, alternative="less").proportion_ci(1 - delta).high
    assert holdout_bound(errors, items, delta) == pytest.approx(exact, abs=1e-7)


def test_bounds_are_corrected_skipped_or_called_vacuous():
    run = evalharness.run(table(), learners=["logistic", "tree"], jobs=1)
    skipped = evalharness.analyse(run, ["holdout-bound", "vc-bound"], models=["tree"]).skipped
    assert ["not been opened" in skipped[0], "linear rule" in skipped[1]] == [True, True]
    run = evalharness.test(run, all=True)
    figures = analysed(run, "holdout-bound", "tree")[1]
    errors = round(24 * (1 - run.model("tree").metrics["test"]["accuracy"].value))
    exact = binomtest(errors, 24, alternative="less").proportion_ci(1 - 0.05 / 3).high
    assert figures["bound"] == pytest.approx(exact)
    assert analysed(run, "vc-bound", "logistic")[1]["VC dimension"] == 6
    small = evalharness.run(noise(30), learners=["logistic"], jobs=1)
    assert "vacuous" in analysed(small, "vc-bound", "logistic")[0].summary
    assert vc_bound(0, 3, 1000, 0.05) == pytest.approx(0.16397, abs=1e-5)


@given(st.floats(0, 10), st.floats(0, 10), st.integers(1, 9), st.integers(1, 9))
def test_smoothing_is_a_semigroup(first, second, height, width):
    images = np.random.default_rng(0).random((2, height, width))
    assert smooth(smooth(images, first), second) == pytest.approx(smooth(images, first + second))


def test_smoothing_is_the_discrete_gaussian_kernel():
    image, kernel = np.random.default_rng(0).random((20, 24)), ive(np.arange(-15, 16), 1.5)
    assert smooth(image, 1.5) == pytest.approx(convolve1d(convolve1d(image, kernel, 0), kernel, 1))


def test_blur_starts_at_the_validation_score_and_breaks():
    digits = load_digits(as_frame=True).frame[:400]
    run = evalharness.run(digits, jobs=1, cv=0, **ONE_NN)
    found, scores = analysed(run, "blur", "knn", image_shape=(8, 8))
    assert scores["t = 0"] == run.model("knn").metrics["validation"]["accuracy"].value
    assert scores["t = 32"] < 0.3
    assert 0.5 < found.curves[0].mark < 4
    with pytest.raises(InputError, match="do not fit 64"):
        evalharness.analyse(run, ["blur"], image_shape=(7, 7))


def test_restorers_win_back_what_pixel_noise_takes():
    random = np.random.default_rng(0)
    shapes = np.kron(random.integers(0, 2, (4, 3, 3)), np.ones((4, 4))).reshape(4, -1)
    labels = np.arange(400) % 4
    images = np.abs(shapes[labels] - (random.random((400, 144)) < 0.005))
    frame = pd.DataFrame(images + random.normal(0, 0.01, images.shape)).add_prefix("p")
    frame["target"] = np.array(list("abcd"))[labels]
    run = evalharness.run(frame, jobs=1, cv=2, learners=["id3"], metric="accuracy")
    _, scores = analysed(run, "pixel-noise", "id3", image_shape=(12, 12))
    assert scores["0% inverted, noisy"] == run.model("id3").metrics["validation"]["accuracy"].value
    # The tree reads about two pixels of an image, and each is spared nine times in ten.
    assert scores["10% inverted, noisy"] == pytest.approx(0.9**2, abs=0.08)
    assert scores["10% inverted, Ising"] > scores["10% inverted, noisy"] + 0.05
    assert scores["10% inverted, Hopfield"] > 0.95


def test_the_command(cli, tmp_path):
    table().assign(target=lambda f: f.a + table(seed=1).a).to_parquet(tmp_path / "t.parquet")
    evalharness.run(tmp_path / "t.parquet", learners=["linear"], cv=2, jobs=1)
    result = cli("analyse", "latest", "--with", "all", "--repeats", "2", "--jobs", "1")
    assert result.exit_code == 0
    assert "mean squared error" in result.stdout
    assert "Did you mean nested-cv" in cli("analyse", "latest", "--with", "nested").stderr


def test_the_perceptron_has_a_vc_bound_and_its_dimension_prints_as_a_count():
    run = evalharness.run(noise(), learners=["perceptron"], jobs=1)
    assert str(analysed(run, "vc-bound", "perceptron")[0].figures["VC dimension"]) == "6"


def test_related_rows_get_no_permutation_p_and_a_bound_that_says_what_it_counts():
    rows = noise().assign(ward=np.arange(200) // 5)
    run = evalharness.run(rows, group="ward", learners=["naive-bayes"], jobs=1)
    found, figures = analysed(run, "permutation", "naive-bayes", repeats=2)
    assert (figures["p"], "p =" in found.summary) == (None, False)
    run = evalharness.test(run, all=True)
    assert "mean over groups" in analysed(run, "holdout-bound", "naive-bayes")[0].summary


def test_a_model_that_is_worse_than_guessing_has_no_breaking_scale():
    falling = [0.9, 0.9, 0.9, 0.7, 0.3, 0.1, 0.1, 0.1, 0.1]
    assert breaking_scale(falling, 0.1, higher_is_better=True) == pytest.approx(1.5)
    with pytest.raises(NotApplicable, match="no lead"):
        breaking_scale(falling, 0.1, higher_is_better=False)
