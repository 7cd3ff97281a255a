"""Every kind of run gets a report in every format, which that format's own schema accepts."""

import json
import subprocess
import sys
import zipfile

import pytest

import evalharness
from evalharness.scoring import SCORERS
from tests.conftest import SHARED
from tests.reports.samples import CHEAP, FORMATS, HOSTILE, POLICY, participants, people
from tests.tables import table

pytestmark = pytest.mark.slow
NO_DECISION = "No release decision was made."
OWN_SCORER = """
from evalharness import scorer

@scorer(higher_is_better=True)
def hits(target, prediction):
    return 1.0 * (target == prediction)
"""


def gated(run, policy):
    file = run.path.parent / "policy.toml"
    file.write_text(policy)
    evalharness.gate(run, file)
    return run


def classification(folder, fixture):
    (folder / "policy.toml").write_text(POLICY.replace("0.5", "0.97"))
    run = evalharness.run(people(), policy=folder / "policy.toml", test=True, **CHEAP)
    evalharness.gate(run)
    return run, ["FAIL: tree", "lies wholly below 0.97", "locked before"]


def sealed_regression(folder, fixture):
    run = evalharness.run(table(), target="a", learners=["linear"], cv=0, jobs=1)
    return run, [NO_DECISION, "still sealed", "optimistic", "lower is better"]


def gated_while_sealed(folder, fixture):
    run = evalharness.run(table(), **CHEAP)
    return gated(run, POLICY), ["INVALID EVIDENCE", "has not been opened"]


def clustering(folder, fixture):
    data = table()[["a", "b"]]
    run = evalharness.run(data, kind="clustering", learners=["hierarchical"], test=True, jobs=1)
    return run, [NO_DECISION, "silhouette"]


def fit_only(folder, fixture):
    run = evalharness.run(table(12), learners=["tree"], jobs=1)
    return run, ["a fit, not an evaluation", "Unseen data"]


def failed_learner(folder, fixture):
    grid = {"logistic": {"C": [-1.0]}}
    run = evalharness.run(table(), learners=["logistic", "naive-bayes"], grid=grid, cv=0, jobs=1)
    return run, [NO_DECISION, "failed: The wording may quote the data"]


def own_scorer_not_named(folder, fixture):
    (folder / "own.py").write_text(OWN_SCORER)
    run = evalharness.run(table(), scorers=[folder / "own.py"], metric="hits", test=True, **CHEAP)
    gated(run, '[[rules]]\nmetric = "hits"\nat_least = 0.1')
    del SCORERS["hits"]
    return run, ["This verdict is as stored", "own scorers are as stored", "--scorer SCORERS.py"]


def imported(folder, fixture):
    frame = table().assign(**{HOSTILE[0]: "yes", "hf//private-folder/models/b": "no"})
    frame.loc[:4, HOSTILE[0]] = None
    run = evalharness.score(frame, target="target", models=list(frame)[-2:])
    return run, [NO_DECISION, "Nothing shows that the test items were kept", "no usable answer"]


def detection(folder, fixture):
    data = fixture("shared") / "data/other"
    files = (data / f"coco_{name}.json" for name in ("ground_truth", "detections"))
    return evalharness.score(*files), [NO_DECISION, "too little data"]


def language_models(folder, fixture):
    from tests.llm.support import doubler, doubling, scripted

    models = [scripted("old", doubler(lambda n: n % 2)), scripted("new", doubler())]
    run = evalharness.run(doubling(), model=models, test=True)
    policy = '[[rules]]\nmetric = "accuracy"\nat_least = 0.9'
    return gated(run, policy), ["INCONCLUSIVE", "This is not a pass", "pretraining", "Tokens in"]


def study(folder, fixture):
    policy = 'candidate = "old"\n[[rules]]\nmetric = "persuasion"\nat_most = 20'
    run = evalharness.study(participants())
    return gated(run, policy), ["PASS: old", "300 participants", "uncalibrated", "not locked"]


def simulated_study(folder, fixture):
    from tests.studies.scripted import judge, persuadee, persuader

    arguments = {"persuadee": persuadee(), "checker": judge(), "personas": 1, "turns": 1}
    run = evalharness.run("persuasion", model=[persuader("a", 5)], arguments=arguments)
    return run, [NO_DECISION, "proxy for people", "Real people"]


@pytest.fixture(scope="module")
def eee_schema(tmp_path_factory):
    """From the format's own wheel, which cannot be installed before Python 3.12."""
    folder = tmp_path_factory.mktemp("wheel")
    download = ["-m", "pip", "download", "-q", "--no-deps", "--python-version", "3.12"]
    download += ["--only-binary=:all:", "-d"]
    subprocess.run([sys.executable, *download, folder, "every-eval-ever==0.3.*"], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return json.loads(wheel.read("every_eval_ever/schemas/eval.schema.json"))


@pytest.mark.parametrize(
    "make",
    [
        classification,
        sealed_regression,
        gated_while_sealed,
        clustering,
        fit_only,
        failed_learner,
        own_scorer_not_named,
        imported,
        detection,
        language_models,
        study,
        simulated_study,
    ],
)
def test_every_format(make, tmp_path, request, written, eee_schema, monkeypatch):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator
    from huggingface_hub import ModelCard
    from jsonschema import Draft7Validator

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    run, phrases = make(tmp_path, request.getfixturevalue)
    texts = {format: written(run, format) for format in FORMATS}
    for phrase in phrases:
        assert phrase in texts["html"] and phrase in texts["md"]
    for text in texts.values():
        assert not any(path in text for path in (str(tmp_path), str(SHARED), "private-folder"))
    assert "<script" not in texts["html"] and ">None<" not in texts["html"]
    assert evalharness.check_report(run, tmp_path / "report.md").ok
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(texts["cyclonedx"]) is None
    Draft7Validator(eee_schema).validate(json.loads(texts["eee"]))
    results = ModelCard(texts["model-card"]).data.eval_results
    assert {type(one.metric_value) for one in results} == {float}
    assert {one.dataset_split for one in results} == {run.scored_splits[-1]}
