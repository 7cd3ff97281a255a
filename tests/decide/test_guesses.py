"""No verdict rests on a guess of the positive class, the kind of problem, or what one item is."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from statsmodels.stats.proportion import proportion_confint

import evalharness
from evalharness import InputError
from evalharness.core import Problem
from evalharness.data.labels import conventional_positive
from evalharness.data.repeats import repeated_units
from evalharness.decide.attestation import statement
from evalharness.decide.formats import to_junit, to_markdown
from evalharness.scoring import Scorer, default_metrics, find_scorer
from evalharness.scoring.probing import depends_on_positive
from tests.decide.making import CHEAP, gate, people

HEAD = 'candidate = "model"\nallow_unverified = true\n'
SENSITIVE = 'metric = "sensitivity"\nat_least = 0.85'
ACCURATE = 'metric = "accuracy"\nat_least = 0.75'
ONE = CHEAP | {"learners": ["logistic"]}


def screening(well, ill):
    """The ill are the more common, and a model finds 40% of them."""
    target = [well] * 190 + [ill] * 210
    return pd.DataFrame({"target": target, "prediction": [well] * 316 + [ill] * 84})


def pets():
    return people().replace({"target": {"yes": "cat", "no": "dog"}})


@pytest.mark.parametrize(
    "labels",
    [(0, 1), (-1, 1), (False, True), ("No", "Yes"), ("N", "Y"), ("negative", "positive")],
    ids=str,
)
def test_conventional_labels_settle_the_positive_class(labels):
    table = screening(*labels)
    verdict = gate(evalharness.score(table), SENSITIVE, HEAD)
    expected = recall_score(table.target, table.prediction, pos_label=labels[1])
    assert (verdict.verdict, verdict.rules[0].estimate.value) == ("fail", pytest.approx(expected))


@pytest.mark.parametrize("classes", ["1 2", "f m", "0 2", "1.0 1.1", "safe unsafe", "no maybe"])
def test_other_labels_settle_nothing(classes):
    assert conventional_positive(classes.split()) is None


def test_the_common_disease_fails():
    """Most are ill, but only a third of them show it. The well are all cleared."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 2)).round(4), columns=["x", "z"])
    table["disease"] = 1 * ((table.x > 0.9) | (random.random(3000) < 0.42))
    assert table.disease.mean() > 0.5
    run = evalharness.run(table, target="disease", learners=["tree"], test=True, jobs=1, cv=0)
    verdict = gate(run, SENSITIVE, "")
    assert (verdict.verdict, verdict.positive) == ("fail", "1")


def test_a_first_page_gives_no_figure_of_the_class_that_the_policy_turned_from():
    old = screening("benign", "malignant")
    run = evalharness.score(
        {"old": old, "model": old.assign(prediction="benign")}, metric="sensitivity"
    )
    assert gate(run, SENSITIVE, HEAD + 'positive = "malignant"').verdict == "fail"
    report = evalharness.report(run, run.path.parent / "report.md").read_text()
    first = report.partition("## Data and splits")[0]
    assert "sensitivity differs by" not in first
    assert "The policy's rules take “malignant” as positive instead." in first


def test_a_policy_names_the_class_afterwards_and_every_medium_tells_it():
    run = evalharness.score(screening("benign", "malignant"))
    guessed = gate(run, SENSITIVE, HEAD)
    assert guessed.verdict == "invalid" and 'positive = "CLASS"' in guessed.reasons[0]
    assert gate(run, 'metric = "accuracy"\nat_least = 0.5', HEAD).verdict == "pass"
    verdict = gate(run, SENSITIVE, HEAD + 'positive = "Malignant"')
    assert (verdict.verdict, verdict.rules[0].estimate.value) == ("fail", 0.4)
    report = evalharness.report(run, run.path.parent / "report.md").read_text()
    for text in verdict.headline, verdict._repr_html_(), to_markdown(verdict), report:
        assert "positive class malignant" in text
    assert "The positive class is malignant." in to_junit(verdict)
    assert evalharness.verify(run).ok
    with pytest.raises(InputError, match="no class 'malign'"):
        gate(run, SENSITIVE, HEAD + 'positive = "malign"')


def test_a_policy_names_one_of_several_classes():
    table = pd.DataFrame({"target": [1, 2, 3, 3] * 50, "prediction": [1, 2, 3, 1] * 50})
    run = evalharness.score(table, kind="classification")
    assert gate(run, SENSITIVE, HEAD + "positive = 3").rules[0].estimate.value == 0.5


def test_a_locked_policy_names_the_class_or_nothing_is_spent(tmp_path):
    policy, table = tmp_path / "policy.toml", tmp_path / "pets.csv"
    pets().to_csv(table, index=False)
    policy.write_text(f"[[rules]]\n{SENSITIVE}")
    with pytest.raises(InputError, match="only for being the rarer"):
        evalharness.run(table, policy=policy, test=True, **ONE)
    assert not evalharness.list_runs().runs
    policy.write_text(f'positive = "dog"\n[[rules]]\n{SENSITIVE}')
    with pytest.raises(InputError, match="Make them agree"):
        evalharness.run(table, policy=policy, positive="cat", **ONE)
    run = evalharness.test(evalharness.run(table, policy=policy, **ONE).id, jobs=1)
    verdict = evalharness.gate(run)
    assert (verdict.positive, verdict.test_looks) == ("dog", 1)
    judged, stored = verdict.rules[0].estimate, run.model("logistic").metrics["test"]["sensitivity"]
    assert (judged.value, judged.low, judged.high) == (stored.value, stored.low, stored.high)


def test_the_metrics_that_depend_on_the_class_are_found():
    problem = Problem(kind="classification", classes=["a", "b"], positive="b")
    scorers = [find_scorer(name, problem) for name in default_metrics(problem)]
    scorers.append(Scorer("own", "", (), lambda one: np.mean(one.prediction == one.positive)))
    found = {one.name for one in scorers if depends_on_positive(one, problem)}
    assert found == {"precision", "sensitivity", "specificity", "f1", "pr_auc", "own"}


@pytest.mark.parametrize("values", [(-1, 0, 1), (0, 1, 2), (1.1, 1.2, 2.1)], ids=str)
def test_a_guessed_kind_gets_no_verdict(values, tmp_path):
    table = people(300).assign(target=lambda one: np.take(values, one.x.rank().astype(int) // 101))
    scored = evalharness.score(table.assign(prediction=table.target))
    apart = tmp_path / "apart"  # or it would be a second look at the scored rows
    trained = evalharness.run(table, learners=["tree"], test=True, jobs=1, cv=0, log_dir=apart)
    for run, head in (scored, HEAD), (trained, 'candidate = "tree"\n'):
        rule = f'metric = "{run.metric}"\nat_most = 0.9'
        assert "--kind classification or --kind regression" in gate(run, rule, head).reasons[0]
        assert gate(run, rule, head + 'allow = ["kind"]').verdict != "invalid"
    declared = evalharness.score(table.assign(prediction=table.target), kind="classification")
    assert gate(declared, ACCURATE, HEAD).verdict == "pass"


def test_versions_are_not_merged(tmp_path):
    rows = ["1.1,1.1", "1.10,1.10", "1.1,1.10", "1.10,1.1", "1.1,1.1"] * 40
    (file := tmp_path / "versions.csv").write_text("\n".join(["target,prediction", *rows]))
    assert evalharness.score(file).models[0].metrics["test"]["accuracy"].value == 0.6


@pytest.mark.parametrize("kind", [None, "classification"])
def test_versions_stay_apart_in_a_table_to_learn_from(tmp_path, kind):
    people(90).assign(target=["1.1", "1.10", "2.1"] * 30).to_csv(tmp_path / "t.csv", index=False)
    found = evalharness.audit(tmp_path / "t.csv", kind=kind)
    assert found.data.classes == {"1.1": 30, "1.10": 30, "2.1": 30}


def test_a_version_is_not_taken_for_a_target_or_slice_of_equal_value():
    table = pd.DataFrame({"target": ["1.1", "1.2"] * 50, "prediction": ["1.10", "1.2"] * 50})
    run = evalharness.score(table.assign(app=["3.1", "3.10"] * 50), kind="classification")
    rules = gate(run, ACCURATE + '\nby = "app"', HEAD).rules
    assert {one.slice: one.estimate.value for one in rules} == {"3.1": 0, "3.10": 1}


@pytest.mark.parametrize("cells", [[["a"], ["b"], ["c"]], ["a", "b", "a;b"]], ids=str)
def test_a_list_is_not_a_class(cells):
    table = people(90).assign(target=cells * 30)
    with pytest.raises(InputError, match="holds lists"):
        evalharness.audit(table)
    with pytest.raises(InputError, match="holds lists"):
        evalharness.score(table.assign(prediction=table.target))
    assert len(evalharness.audit(table, kind="classification").problem.classes) == 3


def test_repeated_questions_count_once():
    """Of 20 questions, each asked ten times, 17 are always right and 3 never."""
    question, epoch = np.divmod(np.arange(200), 10)
    table = pd.DataFrame({"question_id": question, "epoch": epoch, "correct": 1 * (question < 17)})
    found, named = (
        gate(evalharness.score(table, **options), ACCURATE, HEAD)
        for options in ({}, {"group": "question_id"})
    )
    figure = found.rules[0].estimate
    assert (found.verdict, figure) == ("inconclusive", named.rules[0].estimate)
    exact = proportion_confint(17, 20, alpha=0.1, method="beta")[1]
    assert (figure.low, figure.high) == pytest.approx((0.623, exact), abs=1e-3)
    vouched = gate(evalharness.score(table, allow=["question_id"]), ACCURATE, HEAD)
    low = proportion_confint(figure.value * figure.n, figure.n, method="wilson")[0]
    assert vouched.rules[0].estimate.low == pytest.approx(low, abs=0.005)
    assert any("Allowed by the user. repeats" in note for note in vouched.notes)


def test_nested_units_take_the_widest_and_crossed_ones_need_a_choice():
    rows = np.arange(600)
    table = pd.DataFrame({"correct": rows % 17 > 0, "question": rows // 3, "userId": rows // 30})
    nested, by_user = (evalharness.score(table, group=name) for name in (None, "userId"))
    assert nested.models[0].metrics == by_user.models[0].metrics
    crossed = gate(evalharness.score(table.assign(userId=rows % 40)), ACCURATE, HEAD)
    assert crossed.verdict == "invalid" and "--group userId" in crossed.reasons[0]


def test_units_are_known_under_the_names_that_people_use():
    units = "question_id QuestionID qid patientid Patient.No MRN user subject task_id mouse_id pid"
    others = "class_id model_id age epoch user_age question_type patient_sex valid grid"
    table = pd.DataFrame({name: np.arange(40) // 2 for name in f"{units} {others}".split()})
    assert repeated_units(table) == units.split()
    assert not repeated_units(pd.DataFrame({"subject": [*"abcdefghijkl"] * 2, "user": "me"}))


def test_opposite_errors_of_calibration_do_not_cancel(shared):
    table = pd.read_csv(shared / "imbalanced/Default.csv.gz")
    X, y = table[["balance", "income"]] / 1000, table["default"]
    risk = LogisticRegression(class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    run = evalharness.score(pd.DataFrame({"target": y, "p_Yes": risk}))
    verdict = gate(run, 'metric = "ece"\nat_most = 0.05', HEAD)
    # The risk is overstated in every bin, so the gaps add up to the gap between the means.
    gap = risk.mean() - (y == "Yes").mean()
    assert (verdict.verdict, verdict.rules[0].estimate.value) == ("fail", pytest.approx(gap))


def test_slices_that_differ_only_as_text_stay_apart(tmp_path):
    people(300).assign(version=["3.1", "3.10", "3.2"] * 100).to_csv(tmp_path / "v.csv", index=False)
    run = evalharness.run(tmp_path / "v.csv", by=["version"], test=True, **ONE)
    verdict = gate(run, f'{ACCURATE}\nby = "version"', 'candidate = "logistic"')
    assert {rule.slice for rule in verdict.rules} - {None} == {"3.1", "3.2", "3.10"}


def test_a_signature_and_a_model_card_name_the_positive_class(tmp_path):
    run = evalharness.run(people(300), positive="no", test=True, **ONE)
    verdict = gate(run, 'metric = "sensitivity"\nat_least = 0.3', 'candidate = "logistic"')
    (name,) = statement(run, verdict)["predicate"]["passedTests"]
    assert name == "sensitivity at least 0.3 (positive class no)"
    card = evalharness.report(run, tmp_path / "card.md", format="model-card")
    assert "name: sensitivity for no" in card.read_text()
