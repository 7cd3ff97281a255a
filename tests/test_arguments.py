"""A wrong argument to a public function is an error: when it is typed, and when it is run."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evalharness
from evalharness import InputError, Simulation, SplitRule, Task
from evalharness.core.commands import RunOptions
from evalharness.core.settings import Settings
from tests.tables import table

FUNCTIONS = [name for name in evalharness.__all__ if inspect.isfunction(getattr(evalharness, name))]
FILES = {"about", "calibration", "data", "key", "ledger", "policy", "test_data"}


def keywords(name):
    parameters = inspect.signature(getattr(evalharness, name)).parameters
    return {key: one for key, one in parameters.items() if one.kind is not one.VAR_POSITIONAL}


def required(name):
    """Values that pass for the arguments without a default."""
    values = {"difference": 2, "what": "tasks", "factory": len}
    lacking = [key for key, one in keywords(name).items() if one.default in (..., one.empty)]
    return {key: values.get(key, __file__) for key in lacking if key != "split"}


@pytest.fixture
def scored():
    frame = pd.DataFrame({"target": ["a", "b"] * 9, "prediction": ["a", "b", "b"] * 6})
    return evalharness.score({"old": frame, "new": frame})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_misspelt_keyword_is_refused_with_the_nearest(name):
    assert all(one.kind is not one.VAR_KEYWORD for one in keywords(name).values())
    for key in keywords(name):
        with pytest.raises(InputError, match=rf"no option '{key}x'. Did you mean {key}\b"):
            getattr(evalharness, name)(**{f"{key}x": 1})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_value_of_the_wrong_type_is_refused(name):
    for key, one in keywords(name).items():
        if "Any" not in str(one.annotation):
            with pytest.raises(InputError, match=f"Invalid option. {key}|@task takes no"):
                getattr(evalharness, name)(**required(name) | {key: object()})


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FILES & keywords(name).keys()])
def test_a_file_that_is_not_there_is_refused_even_if_unneeded(name):
    # These make a ledger where there is none, and their `data` may be a task's own affair.
    exempt = {"ledger", "data"} if name in ("run", "audit", "inspect_task") else set()
    exempt |= {"ledger"} if name in ("score", "release") else set()
    exempt |= {"file"} if name == "release" else set()  # which may be `example`
    named = dict.fromkeys(FILES - exempt, "gone.py") | {"scorers": ["gone.py"], "task": "gone.py@a"}
    for key in named.keys() & keywords(name).keys():
        with pytest.raises(InputError, match=f"no file 'gone.py', which was given as {key}"):
            getattr(evalharness, name)(**required(name) | {key: named[key]})


@pytest.mark.parametrize(
    ("name", "wrong", "message"),
    [
        ("verify", {"public_key": "nope.pub"}, "no option 'public_key'"),
        ("verify", {"key": ""}, "no file ''"),
        ("verify", {"learners": ["tree"]}, "Add --replay"),
        ("verify", {"jobs": 2}, "Add --replay"),
        ("gate", {"fitted": {"A": __file__}}, "no option 'fitted'"),
        ("gate", {"policy_file": "strict.toml"}, "Did you mean policy"),
        ("gate", {"jobs": 2}, "no option 'jobs'"),
        ("gate", {"data": 3}, "Invalid option. data"),
        ("verify", {"scheduler": 3}, "Invalid option. scheduler"),
        ("verify", {"jobs": True}, "should be a number"),
        ("gate", {"task": 3}, "Invalid option. task"),
        ("compare", {"metrics": "accuracy"}, "Did you mean metric"),
        ("compare", {"scorers": [len]}, "marked with @scorer"),
        ("test", {"seed": 1}, "no option 'seed'"),
        ("sign", {}, "key: Field required"),
        ("export", {"run": "latest"}, "multiple values"),
    ],
)
def test_a_hurried_call_on_a_sound_run_is_refused(scored, name, wrong, message):
    with pytest.raises(InputError, match=message):
        getattr(evalharness, name)(scored, **wrong)


@pytest.mark.parametrize("group", [Task, SplitRule, Simulation])
def test_the_public_classes_refuse_in_the_same_way(group):
    key = next(iter(group.model_fields))
    with pytest.raises(InputError, match=f"Did you mean {key}"):
        group(**{f"{key}x": 1})


def test_a_learner_names_the_nearest_keyword():
    with pytest.raises(InputError, match="Did you mean grid"):
        evalharness.Learner("mine", None, grids={})


def test_an_option_given_beside_a_split_rule_is_not_lost():
    task = Task().with_options(split=SplitRule(cv=3), test_share=0.5)
    assert (task.split.cv, task.split.test_share) == (3, 0.5)


def test_a_list_may_be_one_value_or_a_frames_columns():
    assert Task(drop="age").drop == ["age"]
    assert Task(drop=table().columns).drop == list(table())


def test_every_stored_setting_is_an_option_of_run():
    assert {*Settings.model_fields, *SplitRule.model_fields} <= RunOptions.model_fields.keys()


CALLS = """\
from pathlib import Path
import evalharness as e
run: e.Run = e.run("a.csv", target="y", learners=["tree"], cv=3, policy="p.toml", test=True)
e.run(source="a.csv", split=e.SplitRule(group="id"), log_dir=Path("logs"))
e.Task(data="a.csv", target="y")
e.gate()
e.gate(run, "p.toml", ledger="l.sqlite")
ok: bool = e.verify(run, key="k.pub", replay=True, jobs=2).ok
e.compare(run, "latest", metric="accuracy", by=["sex"])
e.score("a.csv", "b.csv", bounds=(1, 5))
e.report(run, out="r.html")
e.sample_size(2, sd=15)
e.load_run("latest", log_dir="logs")
e.verify(run, public_key="k.pub")  # call-arg
e.gate(run, policy_file="p.toml")  # call-arg
e.compare(run, metrics="accuracy")  # call-arg
e.run("a.csv", cv="three")  # arg-type
e.run("a.csv", dates="ymd")  # arg-type
e.test(run, seed=1)  # call-arg
e.score("a.csv", numeric="yes")  # arg-type
e.study("a.csv", clutser="issue")  # call-arg
e.load_run("latest", logs="logs")  # call-arg
e.Task(targt="y")  # call-arg
verdict: int = e.gate(run)  # assignment
"""


@pytest.mark.slow
def test_mypy_passes_the_right_calls_and_finds_each_wrong_one(tmp_path):
    (tmp_path / "calls.py").write_text(CALLS)
    # As a user has it, without pydantic's plugin. Reading the libraries would take minutes.
    settings = "[mypy]\nfollow_imports = skip\n"
    followed = "evalharness.*,pydantic.*,pydantic_core.*,typing_extensions"
    (tmp_path / "mypy.ini").write_text(f"{settings}[mypy-{followed}]\nfollow_imports = silent")
    command = [sys.executable, "-m", "mypy", "calls.py"]
    path = {"MYPYPATH": str(Path(evalharness.__file__).parents[1])}
    printed = subprocess.run(command, cwd=tmp_path, env=path, capture_output=True, text=True)
    found = re.findall(r"calls.py:(\d+): error: .*\[([a-z-]+)\]", printed.stdout)
    lines = enumerate(CALLS.splitlines(), start=1)
    assert found == [(str(at), line.partition("# ")[2]) for at, line in lines if "#" in line]
