import pickle

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, log_loss, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier

import evalharness
from evalharness import InputError, Learner
from tests.tables import table

TASK_FILE = """
from evalharness import Task, task
from tests.tables import table

@task
def small(rows: int = 60, learners: list[str] = ["logistic"], note: str = ""):
    return Task(data=table(rows), learners=learners, name=note or None)

@task
def other():
    return Task(data=table(40, 1), learners=["dummy"])
"""


def stored(run, model, split):
    frame = pd.read_parquet(run.path / "predictions.parquet")
    return frame[(frame.model == model) & (frame.split == split)]


def test_figures_are_scikit_learns_on_the_stored_predictions():
    frame = table(200)
    run = evalharness.run(frame, learners=["logistic", "tree"], test=True, jobs=1)
    for split, estimates in run.model("logistic").metrics.items():
        rows = stored(run, "logistic", split)
        truth, said = frame.target[rows.row], rows.prediction.astype(str)
        assert estimates["accuracy"].value == pytest.approx(accuracy_score(truth, said))
        assert estimates["f1"].value == pytest.approx(f1_score(truth, said, pos_label="yes"))
        assert estimates["log_loss"].value == pytest.approx(log_loss(truth, rows.p_yes))
    best = max(run.models, key=lambda model: model.metrics["validation"]["macro_f1"].value)
    assert run.selected == best.name
    assert {model.name for model in run.models if "test" in model.metrics} == {best.name, "dummy"}
    saved = pickle.loads((run.path / best.file).read_bytes())
    rows = stored(run, best.name, "test")
    assert list(saved.predict(frame.iloc[rows.row, :3])) == list(rows.prediction)


def test_a_regression_selects_the_lowest_error():
    frame = table(200).assign(target=lambda f: 3 * f.a + table(200, 1).a)
    run = evalharness.run(frame, learners=["linear", "knn"], jobs=1)
    rows, linear = stored(run, "linear", "validation"), run.model("linear")
    expected = root_mean_squared_error(frame.target[rows.row], rows.prediction)
    assert (run.metric, run.selected) == ("rmse", "linear")
    assert linear.metrics["validation"]["rmse"].value == pytest.approx(expected)
    assert min(candidate.score for candidate in linear.candidates) == pytest.approx(expected)


def test_results_are_identical_for_any_jobs_and_on_a_rerun():
    options = {"learners": ["forest"], "grid": {"forest": {"n_estimators": [10]}}, "cache": False}
    digests = [
        evalharness.run(table(60), **options, **more).files["predictions.parquet"]
        for more in ({"jobs": 1}, {"jobs": 2}, {"jobs": 2}, {"jobs": 2, "seed": 1})
    ]
    assert digests[0] == digests[1] == digests[2] != digests[3]


def test_one_more_learner_fits_only_that_one():
    evalharness.run(table(), learners=["logistic"], jobs=1)
    run = evalharness.run(table(), learners=["logistic", "tree"], jobs=1)
    assert run.model("logistic").cached_fits == 5 * len(run.model("logistic").candidates)
    assert run.model("tree").cached_fits == 0


def test_a_failed_learner_stays_in_the_table_and_all_failing_is_an_error(tmp_path):
    path, options = tmp_path / "tiny.csv", {"split_column": "split", "jobs": 1}
    rows = "x,split,target 3,train,a 4,train,a 11,train,b 12,train,b 3.5,test,a 11.5,test,b"
    path.write_text(rows.replace(" ", "\n"))
    five = Learner("five", KNeighborsClassifier(5))
    run = evalharness.run(path, learners=["tree", five], test=True, **options)
    assert run.model("tree").metrics["test"]["accuracy"].value == 1.0
    assert run.model("five").status == "failed"
    assert "n_neighbors" in run.model("five").error
    with pytest.raises(InputError, match=r"Every model failed.*n_neighbors"):
        evalharness.run(path, learners=[five], **options)
    with pytest.raises(InputError, match="its state is failed"):
        evalharness.test("latest")
    with pytest.raises(InputError, match="10 folds"):
        evalharness.run(path, cv=10, **options)


def test_opening_more_models_is_another_look_and_the_same_ones_is_not():
    run = evalharness.run(table(), learners=["logistic", "knn"], test=True, jobs=1)
    assert evalharness.test(run).test_looks == 1
    run = evalharness.test(run, all=True)
    assert run.test_looks == 2
    assert all(len(stored(run, model.name, "test")) == 24 for model in run.models)


def test_test_rereads_the_data_and_refuses_a_change(tmp_path):
    path, moved = tmp_path / "data.csv", tmp_path / "moved.csv"
    table().to_csv(path, index=False)
    grid = {"tree": {"max_depth": [1, None]}}
    run = evalharness.run(path, learners=["tree"], grid=grid, jobs=1)
    path.rename(moved)
    with pytest.raises(InputError, match="--data"):
        evalharness.test(run.id)
    table(seed=1).to_csv(path, index=False)
    with pytest.raises(InputError, match="data has changed"):
        evalharness.test(run.id)
    assert evalharness.test(run.id, data=moved).test_looks == 1


def test_objects_must_be_given_again_and_be_the_same():
    run = evalharness.run(table(), learners=[KNeighborsClassifier(9)], jobs=1)
    with pytest.raises(InputError, match="data, learners as Python objects"):
        evalharness.test(run.id)
    with pytest.raises(InputError, match="has changed"):
        evalharness.test(run.id, data=table(), learners=[KNeighborsClassifier(1)])
    assert evalharness.test(run.id, data=table(), learners=[KNeighborsClassifier(9)]).openings


def test_a_task_file_takes_arguments_and_can_be_tested_later(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(TASK_FILE)
    with pytest.raises(InputError, match="several tasks"):
        evalharness.run(path)
    with pytest.raises(InputError, match="Did you mean rows"):
        evalharness.run(f"{path}@small", arguments={"row": "80"})
    arguments = {"rows": "80", "learners": "tree", "note": "a,b"}
    run = evalharness.run(f"{path}@small", arguments=arguments, jobs=1)
    assert (run.data.rows, run.data.name, run.models[1].name) == (80, "a,b", "tree")
    assert evalharness.test(run.id).test_looks == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": ["forrest"]}, "Did you mean forest"),
        ({"learners": ["knn"], "grid": {"knn": {"n_neighbours": [1]}}}, "n_neighbors"),
        ({"learners": ["knn"], "grid": {"svm": {"C": [1]}}}, "svm"),
        ({"learners": ["knn"], "baseline": "tree"}, "no model 'tree'"),
        ({"metric": "rmse"}, "does not apply"),
    ],
)
def test_a_mistake_leaves_no_run_behind(options, message):
    with pytest.raises(InputError, match=message):
        evalharness.run(table(), jobs=1, **options)
    assert evalharness.list_runs().runs == []


def test_a_table_too_small_to_split_is_shown_as_a_fit():
    run = evalharness.run(table(14), learners=["tree"], test=True, jobs=1)
    assert (run.selected, run.isolation, run.scored_splits) == (None, "none", ["train"])


def test_a_run_shows_itself_as_a_table_with_names_as_text():
    run = evalharness.run(table(), learners=[Learner("<b>", KNeighborsClassifier())], jobs=1)
    assert list(run.to_frame().model) == ["<b>", "dummy"]
    assert "&lt;b&gt;" in run._repr_html_()


def test_pima_can_be_read_from_a_file(shared):
    pima = evalharness.audit("pima", arguments={"path": str(shared / "data/arff/diabetes.arff")})
    assert pima.data.classes == {"tested_negative": 500, "tested_positive": 268}


def test_built_in_tables(monkeypatch):
    sizes = {"breast-cancer": 569, "digits": 1797, "wine": 178, "diabetes-progression": 442}
    for name, rows in sizes.items():
        found = evalharness.audit(name)
        assert found.data.rows == rows
        assert not any(finding.blocks for finding in found.findings)

    def offline(**_):
        raise OSError("no network")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    with pytest.raises(InputError, match="-T path=FILE"):
        evalharness.audit("mnist")


def test_once_tested_the_rules_are_those_of_the_saved_model():
    run = evalharness.run(table(), learners=["id3"], jobs=1)
    tested = evalharness.test(run, models=["id3"]).model("id3")
    assert [one.name for one in tested.analyses] == [one.name for one in run.model("id3").analyses]
    assert tested.analyses != run.model("id3").analyses
