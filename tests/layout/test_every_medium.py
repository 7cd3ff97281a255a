"""The terminal, both kinds of report and the viewer show one result in the same cells."""

import json
import re
import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import evalharness
from evalharness.cli import printing
from evalharness.core import Estimate
from evalharness.layout import decisions
from evalharness.layout.markdown import paragraphs
from evalharness.layout.table import PValue, table, tag
from tests.viewer.support import Visitor, simulated_study, text

STORED = Path(__file__).parents[1] / "stored" / "v1"
RUNS = sorted(path.parent.name for path in STORED.glob("*/run.json"))


@pytest.fixture
def logs(log_dir, monkeypatch):
    monkeypatch.setattr(printing, "WIDTH", 400)
    monkeypatch.setattr("evalharness.reports.charts.to_svg", lambda spec: "")
    monkeypatch.setattr("evalharness.viewer.drawing.warm", lambda: None)
    return Path(shutil.copytree(STORED, log_dir))


def words(cells):
    """A row with no more than the words of its cells, since tags are joined in several ways."""
    return " ".join(cells).replace(",", "").replace("\\", "").split()


def in_html(found):
    return [words(map(text, row.select("th, td"))) for row in found.select("tr")]


def in_terminal(printed):
    """The rows under a sliced rule's heading get their whole names back."""
    lead = ""
    for line in printed.splitlines():
        if heading := re.fullmatch(r"(.*), by (.*):", line):
            lead = "{} {} = ".format(*heading.groups())
        elif line:
            yield words([lead + line])
        else:
            lead = ""


def holds(rows, wanted):
    return any(rows[at : at + len(wanted)] == wanted for at in range(len(rows)))


def agree(run, printed, page, names, folder):
    """Each named table of the viewer's page, which the other three must hold, header and all."""
    html, markdown = (
        evalharness.report(run, folder / f"r.{x}").read_text() for x in ("html", "md")
    )
    media = {
        "terminal": list(in_terminal(printed)),
        "html": in_html(BeautifulSoup(html, "html.parser")),
        "markdown": [
            words(line.split("|")) for line in markdown.splitlines() if "|---" not in line
        ],
    }
    tables = {name: in_html(page.select_one(f"#{name}-table")) for name in names}
    for name, rows in tables.items():
        assert len(rows) > 1
        assert [medium for medium in media if not holds(media[medium], rows)] == [], name
    return tables


def results(page):
    names = (one["id"].removesuffix("-table") for one in page.select("table[id]"))
    return [name for name in names if name not in ("findings", "rules")]


@pytest.mark.parametrize("name", RUNS)
def test_each_kind_of_run_has_the_same_tables_everywhere(name, logs, cli, tmp_path):
    page = Visitor(logs).page(f"/runs/{name}")
    tables = agree(logs / name, cli("show", name).stdout, page, results(page), tmp_path)
    stored = json.loads((logs / name / "run.json").read_text())
    shown = {word for rows in tables.values() for row in rows for word in row}
    for model in stored["models"]:
        for figures in model["metrics"].values():
            if value := figures[stored["metric"]]["value"]:
                assert any(abs(float(one) - value) < 0.006 for one in shown if _is_number(one))


def _is_number(word):
    return re.fullmatch(r"-?\d+\.\d+", word)


@pytest.mark.slow
def test_so_has_a_simulated_study(logs, cli, tmp_path):
    run = simulated_study(logs)
    page = Visitor(logs).page(f"/runs/{run.id}")
    agree(run, cli("show", run.id).stdout, page, ["persuasion", "accuracy", "contrasts"], tmp_path)


def test_so_have_rules_differences_and_classes(logs, cli, tmp_path):
    (name,) = (one for one in RUNS if one.endswith("-labels"))
    visitor, run = Visitor(logs), logs / name
    agree(run, cli("gate", name).stdout, visitor.page(f"/runs/{name}"), ["rules"], tmp_path)
    compared = visitor.page("/compare", run=name)
    agree(run, cli("compare", name).stdout, compared, ["differences"], tmp_path)
    model = visitor.page(f"/runs/{name}/model")
    agree(run, cli("show", name, "--all").stdout, model, ["classes"], tmp_path)


def test_cells_read_by_their_type_and_each_reason_is_given_once():
    lacking = Estimate.undefined("one class")
    rows = [
        ["a", 12345, 0.5, PValue(1e-9), lacking, None],
        ["b", 1, None, PValue(0.2), lacking, []],
    ]
    found = table(["Model", "n", "x", "p", "auc", "Empty"], rows)
    assert found.header == ["Model", "n", "x", "p", "auc"]
    assert found.texts == [
        ["a", "12,345", "0.500", "<0.001", "undefined"],
        ["b", "1", "", "0.200", "undefined"],
    ]
    assert found.footnotes == ["one class (auc)"]


def test_text_stays_text_in_a_title_a_header_a_cell_and_a_note(capsys):
    odd = "\x1b[2J<b>|[a](b)"
    found = table([odd], [[[tag(odd)]]], title=odd, notes=[odd])
    printing.print_table(found)
    assert "\x1b" not in capsys.readouterr().out
    assert not re.search(r"(?<!\\)(<b|\|\[|\]\()", "\n".join(paragraphs(found)))


def test_a_wide_table_goes_in_blocks_and_loses_no_figure(capsys):
    figures = [Estimate(value=n, low=n - 1, high=n + 1) for n in range(6)]
    printing.print_table(table(["Arm", *"abcdef"], [["first", *figures]]))
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 80
    assert printed.count("first") == 2
    assert all(str(one) in printed for one in figures)


def test_a_chart_never_draws_another_metric_in_place_of_a_missing_one(logs):
    run = evalharness.load_run(next(logs.glob("*-labels")))
    for model in run.models:
        del model.metrics["test"]["brier"]
    drawn = {plot.name: plot.draw()["description"] for plot in run.account.plots(None, "brier")}
    assert "logistic 0.171" in drawn["validation"] and "logistic undefined" in drawn["test"]


def test_a_rule_says_whether_it_shows_a_figure_or_a_difference(logs):
    verdict = evalharness.gate(next(logs.glob("*-labels")))
    rule = verdict.rules[0]
    alone, against = (rule.model_copy(update={"bound": key}) for key in ("at_least", "better_by"))
    found = [decisions.rules(rules) for rules in ([alone], [against], [alone, against])]
    assert [one.header[2] for one in found] == ["Figure", "Difference", "Figure"]
    assert ["candidate minus baseline" in " ".join(one.notes) for one in found] == [0, 0, 1]


def test_a_sliced_rule_is_named_once_and_each_slice_has_one_line(logs, capsys):
    rule = evalharness.gate(next(logs.glob("*-labels"))).rules[0]
    slices = ["north-east & female", "north-east & male", "south & female"]
    sliced = {"metric": "balanced_accuracy", "by": ["region", "sex"], "outcome": "inconclusive"}
    rules = [rule.model_copy(update=sliced | {"slice": one}) for one in slices]
    printing.print_table(found := decisions.rules(rules))
    _, _, heading, *rows = capsys.readouterr().out.splitlines()
    assert heading.startswith("balanced_accuracy") and heading.endswith("by region & sex:")
    assert [row.partition("  ")[0] for row in rows] == slices
    assert all(str(rule.estimate) in row and len(row) <= 80 for row in rows)
    assert [row[0] for row in found.texts] == [one.name for one in rules]
