import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from sklearn.metrics import accuracy_score, confusion_matrix

import evalharness
from evalharness import InputError
from evalharness.core import Finding
from evalharness.reports import report_format
from evalharness.reports.formats import FORMATS as REGISTERED
from evalharness.reports.privacy import WITHHELD, concealer
from evalharness.reports.stamp import Stamp
from evalharness.store.predictions import read_predictions
from tests.reports.samples import CHEAP, FORMATS, HOSTILE
from tests.stats.reference import wilson_or_exact
from tests.tables import table


def page(text, format):
    markdown = MarkdownIt("commonmark").enable("table")
    return BeautifulSoup(text if format == "html" else markdown.render(text), "html.parser")


def rows(found):
    return [[cell.text for cell in row.find_all(["td", "th"])] for row in found.find_all("tr")]


def test_the_figures_are_those_of_the_predictions(gated, written):
    block = read_predictions(gated).block("tree", "test")
    target, prediction = block["target"].astype(str), block["prediction"].astype(str)
    right = accuracy_score(target, prediction)
    low, high = wilson_or_exact(round(right * len(block)), len(block))
    found = page(written(gated), "md")
    assert ["accuracy", f"{right:.3f} [{low:.3f}, {high:.3f}]"] in [row[:2] for row in rows(found)]
    assert f"tree got {right:.1%} right" in found.text
    classes = gated.problem.classes
    for name, counts in zip(
        classes, confusion_matrix(target, prediction, labels=classes), strict=True
    ):
        assert [name, *map(str, counts)] in rows(found)


def test_html_and_markdown_say_the_same_and_labels_stay_text(gated, written):
    html, markdown = (page(written(gated, format), format) for format in ("html", "md"))
    for found in (html, markdown):
        assert not found.find_all(["script", "img", "em", "link", "iframe"])
        assert all(link["href"].startswith("#") for link in found.find_all("a"))
        assert all(label in found.text for label in HOSTILE)
        assert "PASS: tree against dummy clears every rule." in found.text
        assert not re.search("complian|complies", found.text, re.IGNORECASE)
    assert all(row in rows(markdown) for row in rows(html))
    for one in html.select("section > p, li, dd, pre"):
        assert one.text.replace("report.html", "report.md") in markdown.text


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.slow
def test_a_reviewer_can_check_a_report_and_an_edit_is_caught(gated, written, tmp_path, format):
    text = written(gated, format)
    assert "private-folder" not in text + Stamp.found_in(text).model_dump_json()
    file = tmp_path / f"report.{format}"
    file.write_bytes(text.replace("\n", "\r\n").encode())
    assert evalharness.check_report(gated, file).ok
    figure = f"{gated.model('tree').metrics['test']['accuracy'].value:.3f}"[:-1]
    assert figure in text
    file.write_text(text.replace(figure, "0.99"), encoding="utf-8")
    (fault,) = (one for one in evalharness.check_report(gated, file).checks if one.failed)
    assert "0.99" in fault.reason and figure in fault.reason


@pytest.mark.slow
def test_the_printed_command_works_with_the_folder_alone(tmp_path, monkeypatch, cli, log_dir):
    (tmp_path / "policy.toml").write_text('[[rules]]\nmetric = "accuracy"\nat_least = 0.3')
    run = evalharness.run(table(300), policy=tmp_path / "policy.toml", test=True, **CHEAP)
    evalharness.gate(run)
    desk = tmp_path / "reviewer"
    assert cli("report", "latest", "--out", desk / "release.md").exit_code == 0
    shutil.copytree(run.path, desk / run.id)
    shutil.rmtree(log_dir)
    monkeypatch.chdir(desk)
    text = (desk / "release.md").read_text(encoding="utf-8")
    assert json.loads((desk / run.id / "run.json").read_text())["digest"] in text
    result = cli(*re.search("^evalharness (report .*)", text, re.MULTILINE)[1].split(), "--json")
    assert result.exit_code == 0
    statuses = {one["name"]: one["status"] for one in result.json["checks"]}
    assert (statuses["report"], statuses["looks"]) == ("passed", "not checked")


@pytest.mark.slow
def test_a_later_look_changes_the_verdict_and_dates_the_old_report(gated, written, tmp_path, cli):
    before = evalharness.report(gated, tmp_path / "before.md")
    data = gated.source.overrides["data"]
    later = evalharness.run(data, seed=1, test=True, **CHEAP)
    text = written(gated)
    assert "INVALID EVIDENCE" in text and "looked at 2 times" in text and "PASS" not in text
    result = cli("report", gated.id, "--check", before)
    assert result.exit_code == 4 and "invalid" in result.output
    assert "another run" in evalharness.check_report(later, before).checks[-1].reason


@pytest.mark.parametrize("name", ["run.json", "verdict.json", "predictions.parquet"])
def test_an_edited_run_gets_no_report(gated, cli, tmp_path, name):
    file = gated.path / name
    file.write_bytes(file.read_bytes().replace(b"tree", b"Tree"))
    for format in FORMATS:
        result = cli("report", gated.id, "--format", format, "--out", tmp_path / "out")
        assert result.exit_code == 4 and not (tmp_path / "out").exists()


def test_cells_rules_and_the_command_appear_only_when_asked_for(written, monkeypatch):
    monkeypatch.setattr("sys.argv", ["private-script.py", "--flag"])
    frame = table(200).assign(part=["train"] * 150 + ["test"] * 50)
    frame.loc[:9, "colour"] = ["secret-cell"] * 7 + ["Secret-Cell"] * 3
    frame.loc[190:, "colour"] = "sealed-cell"
    run = evalharness.run(frame, split_column="part", **CHEAP)
    (rules,) = (one.text for one in run.model("tree").analyses if one.text)
    private = ["secret-cell", rules.splitlines()[0], run.provenance.command]
    plain, full = (page(written(run, details=asked), "md").text for asked in (False, True))
    assert not any(text in plain for text in private)
    assert [text for text in private if text not in full] == []
    assert "sealed-cell" not in plain + full
    assert "no training row has (colour)" in plain


def test_a_kind_of_finding_that_nobody_has_vouched_for_is_withheld(gated):
    novel = Finding(kind="odd_cell", severity="info", message="Row 3 holds 'secret-cell'.")
    told = concealer(gated.model_copy(update={"findings": [novel]}))(novel.message)
    assert told == f"Odd cell. {WITHHELD}"


def test_statements_are_shown_or_missing(gated, written, tmp_path):
    about = tmp_path / "about.toml"
    about.write_text('owner = "Survey <team>"\nsign_off = 2026-03-01', encoding="utf-8-sig")
    text = page(written(gated, about=about), "md").text
    assert "Owner: Survey <team>" in text and "Purpose: Missing" in text
    assert "Supplied: Sign-off. Missing: Other testing" in text
    assert Stamp.found_in(written(gated, "eee", about=about)).about.owner is None
    about.write_text('purpse = "x"')
    with pytest.raises(InputError, match="Did you mean purpose"):
        written(gated, about=about)


def test_mistakes_exit_2_and_destroy_nothing(gated, cli, tmp_path):
    (tmp_path / "notes.md").write_text("Mine")
    mistakes = {
        (): "--out",
        ("--out", "a.pdf"): "--format",
        ("--out", "a", "--format", "htm"): "Did you mean html",
        ("--out", gated.path / "run.json", "--format", "eee"): "own folder",
        ("--out", tmp_path / "a.md", "--model", "three"): "Did you mean tree",
        ("--check", tmp_path / "notes.md"): "original file",
    }
    for words, advice in mistakes.items():
        result = cli("report", "latest", *words)
        assert result.exit_code == 2 and advice in " ".join(result.output.split())
    assert evalharness.verify(gated).ok


def test_a_format_is_one_function(gated, tmp_path):
    @report_format("line", ".line")
    def line(dossier):
        return f"{dossier.verdict.headline} {dossier.stamp.token}"

    try:
        path = evalharness.report(gated, tmp_path / "a.line")
        assert path.read_text().startswith("PASS") and evalharness.check_report(gated, path).ok
    finally:
        del REGISTERED["line"]


def test_a_signature_is_claimed_only_if_it_was_checked(gated, written, tmp_path):
    from evalharness.decide.signing import generate_key

    generate_key(tmp_path / "key")
    evalharness.sign(gated, tmp_path / "key")
    assert "Signed by a key" not in written(gated)
    assert "Signed by a key" in written(gated, key=tmp_path / "key.pub")
    found = evalharness.check_report(gated, tmp_path / "report.md")
    assert (found.checks[-1].name, found.checks[-1].status) == ("signer", "not checked")


def test_a_sealed_run_tells_of_other_runs_looks_at_its_test_rows(tmp_path):
    data, out = table(), tmp_path / "report.md"
    run = evalharness.run(data, learners=["naive-bayes"], jobs=1)
    assert "by other runs" not in evalharness.report(run, out).read_text()
    evalharness.run(data, learners=["tree"], test=True, jobs=1)
    assert not evalharness.check_report(run, out).ok
    text = evalharness.report(run, out).read_text()
    assert "counts 1 look at those items by other runs" in text.partition("## Data and splits")[0]
    assert "is sealed" not in text and "No look at" not in text
    assert evalharness.check_report(run, out).ok


def test_weighted_figures_say_so_wherever_they_stand_alone(cli, tmp_path):
    data, out = table().assign(share=[1, 2, 3] * 40), tmp_path / "report.md"
    run = evalharness.run(data, learners=["naive-bayes"], weight="share", jobs=1)
    counts = "Counts take each row once; the figures are weighted by share."
    shown = cli("show", run.id, "--models", "naive-bayes").stdout
    assert "Weighted by share." in shown and counts in shown
    assert (
        "Confusion matrix, unweighted" in evalharness.report(run, tmp_path / "r.html").read_text()
    )

    data["target"] = [n * 1.37 % 7 for n in range(len(data))]
    run = evalharness.run(data, learners=["linear"], weight="share", jobs=1)
    first_page = evalharness.report(run, out).read_text().partition("## Data and splits")[0]
    assert "Every figure is weighted by share." in first_page
