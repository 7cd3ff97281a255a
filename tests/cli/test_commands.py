import os
import re
import subprocess
import sys

import pytest
import typer

from evalharness.cli import app
from evalharness.core.values import parse_values
from tests.tables import table

COMMANDS = [command.name for command in app.registered_commands]


@pytest.fixture
def data(tmp_path):
    table().to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_json_follows_the_contract(cli, data):
    run = cli("run", data, "--learners", "knn", "--grid", "knn.n_neighbors=3,9", "--json").json
    assert run["splits"] == {"train": 72, "validation": 24, "test": 24}
    assert run["data"].keys() >= {"rows", "features", "missing_cells", "classes", "fingerprint"}
    assert (run["isolation"], run["selected"], run["test_looks"]) == ("sealed", "knn", 0)
    assert [c["params"]["n_neighbors"] for c in run["models"][1]["candidates"]] == [3, 9]
    assert "test" not in run["models"][1]["metrics"]
    tested = cli("test", run["run"], "--json").json
    assert tested["test_looks"] == 1
    assert tested["models"][1]["metrics"]["test"]["accuracy"].keys() >= {"value", "low", "high"}
    assert cli("show", "latest", "--json").json == tested
    assert cli("list", "--json").json["runs"][0]["id"] == run["run"]


def test_the_terminal_result_ranks_explains_and_points_on(cli, data):
    text = cli("run", data, "--learners", "logistic").stdout
    assert text.index("logistic  0.") < text.index("dummy  ")
    for expected in ("optimistic", "baseline", "Selected: logistic", "sealed", "evalharness test"):
        assert expected in text
    detail = cli("show", "latest", "--models", "logistic").stdout
    assert "Confusion matrix" in detail
    assert max(map(len, (text + detail).splitlines())) <= 80


def test_labels_cannot_steer_the_terminal(cli, tmp_path):
    table().replace({"yes": "\x1b[2J[red]yes"}).to_csv(tmp_path / "odd.csv", index=False)
    text = cli("run", tmp_path / "odd.csv", "--learners", "dummy").stdout
    assert "[2J[red]yes" in text
    assert "\x1b" not in text


def test_a_blocker_exits_2_from_run_and_0_from_audit(cli, tmp_path):
    table().assign(answer=lambda f: f.target).to_csv(tmp_path / "leaky.csv", index=False)
    stopped, audit = (cli(name, tmp_path / "leaky.csv", "--json") for name in ("run", "audit"))
    assert (stopped.exit_code, audit.exit_code) == (2, 0)
    assert stopped.json["findings"][0] == audit.json["findings"][0]
    assert audit.json["findings"][0]["severity"] == "blocker"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.csv"], "absent.csv"),
        (["run", "wien"], "Did you mean wine"),
        (["run", "wine", "--grid", "n_neighbors=1"], "knn.n_neighbors"),
        (["run", "wine", "-T", "rows"], "NAME=VALUE"),
        (["run", "wine", "--seed", "-1"], "seed"),
        (["show", "latest"], "no runs"),
        (["run", "wine", "--learners", ""], "is empty"),
        (["list", "--log-dir", __file__], "is a file"),
        (["run", "wine", "--learners", "j48"], "is c45"),
        (["run", "wine", "--learners", "weka.classifiers.bayes.NaiveBayes"], "is naive-bayes"),
        (["run", "wine", "-T", "rows=1", "-T", "rows=2"], "rows twice"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(cli, arguments, message):
    result = cli(*arguments)
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_and_has_an_example_and_the_common_options(cli, name):
    text = cli(name, "--help").stdout
    assert f"  evalharness {name}" in text.partition("Example:")[2]
    assert "--log-dir" in text
    assert "--json" in text
    assert max(map(len, text.splitlines())) <= 80


def test_help_lists_every_command_once_and_the_commonest_first(cli):
    listed = re.findall(r"^  ([a-z-]+)  ", cli("--help").stdout.partition("--help")[2], re.M)
    assert sorted(listed) == sorted(COMMANDS)
    assert listed[:6] == ["run", "score", "test", "compare", "gate", "release"]


def test_looking_imports_nothing_heavy(cli, data):
    cli("run", data, "--learners", "dummy")
    script = """
import sys
from evalharness.cli import app
for words in "--help|list|list tasks|list learners|list scorers|show latest".split("|"):
    assert not app(words.split(), standalone_mode=False)
sys.exit(", ".join({"pandas", "sklearn", "scipy", "inspect_ai"} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_shell_completes_commands():
    words = {"_EVALHARNESS_COMPLETE": "complete_bash", "COMP_WORDS": "evalharness au"}
    command = [sys.executable, "-m", "evalharness"]
    text = subprocess.check_output(command, env=os.environ | words | {"COMP_CWORD": "1"}, text=True)
    assert text.split() == ["audit"]


def test_typed_values():
    assert parse_values("1,0.5,rbf,none,True,(20,10)") == [1, 0.5, "rbf", None, True, (20, 10)]


def test_the_shell_completes_the_last_of_several_learners(cli, monkeypatch):
    monkeypatch.setenv("_EVALHARNESS_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "evalharness run wine --learners knn,fo")
    monkeypatch.setenv("COMP_CWORD", "4")
    assert subprocess.check_output([sys.executable, "-m", "evalharness"]).split() == [b"knn,forest"]


def test_lists_take_commas_or_repetition(cli, tmp_path):
    table().assign(**{"x, y": 0, "u": [0, 1] * 60, "v": [0, 0, 1] * 40}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    lists = "--learners knn,tree --learners naive-bayes --categorical u,v --by u,v"
    grid = "--grid knn.n_neighbors=3 --grid knn.n_neighbors=5,7"
    run = cli("run", path, *lists.split(), *grid.split(), "--drop", "x, y", "--json").json
    assert [model["name"] for model in run["models"]] == ["dummy", "knn", "tree", "naive-bayes"]
    assert [c["params"]["n_neighbors"] for c in run["models"][1]["candidates"]] == [3, 5, 7]
    slices = cli("compare", "latest", "--by", "u,v", "--json").json["slices"]
    assert [one["column"] for one in slices] == ["u", "u", "v", "v"]


def test_a_mistyped_option_is_still_one_json_document(cli):
    result = cli("run", "wine", "--learner", "knn", "--json")
    assert (result.exit_code, "--learners" in result.json["error"]) == (2, True)


def test_many_long_classes_keep_their_confusion_matrix_and_intervals_whole(cli, tmp_path):
    names = [f"a-rather-long-class-{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    rows = [f"{n},{names[n % 26]},{names[n % 26]}" for n in range(26 * 13)]
    (tmp_path / "p.csv").write_text("\n".join(["id,target,prediction", *rows]))
    cli("score", tmp_path / "p.csv")
    lines = cli("show", "latest", "--all").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert all(line.count("[") == line.count("]") for line in lines)
    counts = [line.split()[2:] for line in lines if line.startswith(f"26 {names[-1]}")]
    assert [count for block in counts for count in block] == ["0"] * 25 + ["13"]


def test_a_tree_names_a_category_and_not_its_encoding(cli, tmp_path):
    rows = [f"{n % 7},{'dry,stay' if n % 2 else 'wet,go'}" for n in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["x,ground,target", *rows]))
    cli("run", tmp_path / "t.csv", "--learners", "tree", "--allow", "ground")
    assert "|--- NOT ground = " in cli("show", "latest", "--models", "tree").stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_each_example_parses(name):
    group = typer.main.get_command(app)
    _, command, _ = group.resolve_command(group.make_context("evalharness", [name]), [name])
    _, called, *arguments = command.epilog.partition("Example:")[2].split()
    assert called == name
    assert command.make_context(name, arguments).args == []


def test_show_counts_the_looks_that_other_runs_took_since(cli, data):
    def shown(run):
        return " ".join(cli("show", run).stdout.split())

    sealed = cli("run", data, "--learners", "logistic", "--json").json["run"]
    assert "is sealed" in shown(sealed)
    tested = cli("run", data, "--learners", "knn", "--test", "--json").json["run"]
    assert "looked at once" in shown(tested)
    cli("run", data, "--learners", "tree", "--test")
    assert "The ledger now counts 2 looks" in shown(tested)
    assert "looked at once" not in shown(tested)
    assert "counts 2 looks at those items by other runs" in shown(sealed)
    assert "is sealed" not in shown(sealed)


def test_rows_that_another_run_opened_are_never_called_unseen(cli, data):
    def told(*words):
        return " ".join(cli(*words).stdout.split())

    sealed = cli("run", data, "--learners", "logistic", "--json").json["run"]
    assert "so far: 0." in told("verify", sealed)
    cli("run", data, "--learners", "knn", "--test")
    assert "so far: 1, by other runs." in told("verify", sealed)
    for said in (told("run", data, "--learners", "tree"), told("show", "latest")):
        assert "earlier runs have used it" in said and "is sealed" not in said


def test_a_log_folder_further_up_is_named(cli, data, tmp_path, monkeypatch):
    monkeypatch.delenv("EVALHARNESS_LOG_DIR")
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    assert "are kept in" not in cli("run", data, "--learners", "dummy").stdout
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    told = f"Runs are kept in {tmp_path / 'logs'}, above this folder."
    assert told in cli("run", data, "--learners", "dummy").stdout
    assert told in cli("release", "example", "--plan").stdout
    assert "are kept in" not in cli("run", data, "--learners", "dummy", "--log-dir", "logs").stdout
