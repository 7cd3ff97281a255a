"""From a judged run to a corrected verdict."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from inspect_ai import Epochs
from inspect_ai.scorer import match, model_graded_qa

import evalharness
from evalharness import InputError
from evalharness.runner.exchanges import exchanges
from evalharness.store import save_run
from evalharness.store.predictions import read_labels
from tests.llm.support import block, doubler, doubling, evaluated, scripted
from tests.viewer.support import Visitor

NEW, OLD = "mockllm/new", "mockllm/old"
FLOOR = 'metric = "accuracy"\nat_least = 0.6'


@pytest.fixture(scope="module")
def made(judged, tmp_path_factory):
    """A run, and a copy of it from which a sheet has been drawn."""
    folder = tmp_path_factory.mktemp("made")
    run = evalharness.run(**judged(), all_items=True, log_dir=folder / "plain")
    drawn = shutil.copytree(run.path, folder / "drawn" / run.id)
    evalharness.review(drawn, items=40, out=folder / "sheet.csv")
    return folder, run.id


@pytest.fixture
def undrawn(made, log_dir):
    return evalharness.load_run(shutil.copytree(made[0] / "plain" / made[1], log_dir / made[1]))


@pytest.fixture
def run(made, log_dir):
    return evalharness.load_run(shutil.copytree(made[0] / "drawn" / made[1], log_dir / made[1]))


@pytest.fixture
def sheet(made, tmp_path):
    return Path(shutil.copy(made[0] / "sheet.csv", tmp_path))


def figures(run, model=NEW):
    return run.model(model).metrics["test"]


def test_a_lenient_judge_passes_a_model_that_labels_stop(undrawn, fill, policy, tmp_path, cli):
    run, rule = undrawn, policy(FLOOR)
    before = evalharness.gate(run, rule)
    assert before.verdict == "pass"
    assert "mockllm/lenient judged accuracy, and nobody has checked it" in before.headline
    assert cli("review", run.id, "--items", 40, "--out", tmp_path / "s.csv").exit_code == 0
    assert evalharness.gate(run, rule).verdict == "inconclusive"  # the labels are not back
    shown = cli("review", run.id, "--labels", fill(tmp_path / "s.csv")).stdout
    assert "judged_score" in shown
    assert "Agreement" in shown
    run = evalharness.load_run(run)
    assert figures(run)["judged_score"].value == 0.75
    assert figures(run)["accuracy"].low < 0.5 < figures(run)["accuracy"].high < 0.75
    checked = run.reviews["accuracy"].models
    assert (checked[OLD].bias.value, checked[OLD].agreement.value) == (0, 1)
    assert checked[NEW].bias.value == pytest.approx(1 - checked[NEW].agreement.value)
    after = evalharness.gate(run, rule)
    assert after.verdict != "pass"
    assert "nobody" not in after.headline
    assert after.rules[0].estimate.value == figures(run)["accuracy"].value
    (change,) = evalharness.compare(run, baseline=OLD).differences
    assert change.value == pytest.approx(figures(run)["accuracy"].value - 1)
    assert run.test_looks == after.test_looks == 1
    key = evalharness.generate_key(tmp_path / "key")
    evalharness.sign(run, tmp_path / "key")
    assert evalharness.verify(run, key=key).ok
    report = evalharness.report(run, tmp_path / "report.md").read_text()
    assert "against people" in report and "got an estimated" in report
    (run.path / "labels.parquet").write_bytes(b"")
    assert not evalharness.verify(run, key=key).ok


def test_the_sheet_is_blind_and_the_same_for_each_model(run, sheet):
    rows, text = pd.read_csv(sheet), sheet.read_text()
    assert list(rows) == ["id", "question", "reply", "rubric", "scale", "label"]
    assert set(rows["question"].value_counts()) == {2}
    assert rows["rubric"].str.contains("Does the submission meet the criterion").all()
    assert "mockllm" not in text
    models = read_labels(evalharness.load_run(run)).set_index("id")["model"][rows["id"]]
    assert 20 < (models.to_numpy()[1:] != models.to_numpy()[:-1]).sum() < 60


@pytest.mark.slow
def test_a_draw_cannot_be_redrawn(run, sheet, judged, tmp_path):
    with pytest.raises(InputError, match="cannot be undone"):
        evalharness.review(run, items=20, out=tmp_path / "fewer.csv")
    again = evalharness.run(**judged(), all_items=True)
    evalharness.review(again, items=40, out=tmp_path / "again.csv")
    assert pd.read_csv(tmp_path / "again.csv")["id"].equals(pd.read_csv(sheet)["id"])
    with pytest.raises(InputError, match="not written"):
        evalharness.review(run, items=40, out=sheet)


def test_verify_notices_labels_that_were_dropped(run, sheet, fill):
    run = evalharness.review(run, labels=fill(sheet))
    labels = read_labels(run)
    save_run(run, {"labels.parquet": labels[labels["label:filled:label"] == 1].to_parquet()})
    failed = {one.name for one in evalharness.verify(run).checks if one.failed}
    assert failed == {"figures", "labels"}


def test_empty_labels_count_against_the_release(run, sheet, fill, policy):
    kind = fill(sheet, change=lambda rows: rows[rows["label"] == "1"])
    run = evalharness.review(run, labels=kind)
    assert figures(run)["accuracy"].value == 1
    (rule,) = evalharness.gate(run, policy(FLOOR)).rules
    assert rule.outcome == "inconclusive"
    whole = evalharness.review(run, labels=fill(sheet))
    assert rule.worst_case.value == pytest.approx(figures(whole)["accuracy"].value)


def test_further_rounds_add_items_and_widen_the_interval(run, sheet, fill, policy, tmp_path):
    evalharness.review(run, labels=fill(sheet))
    (rule,) = evalharness.gate(run, policy('metric = "accuracy"\nat_least = 0.45')).rules
    assert rule.grounds[-1].code == "labels_cannot_tell"
    evalharness.review(run, items=80, out=tmp_path / "more.csv")
    assert len(pd.read_csv(tmp_path / "more.csv")) == 80
    run = evalharness.review(run, labels=fill(tmp_path / "more.csv", "rest.csv"))
    from statsmodels.stats.proportion import proportion_confint

    found = figures(run)["accuracy"]
    assert (found.low, found.high) == pytest.approx(proportion_confint(40, 80, 0.025, "wilson"))
    assert evalharness.verify(run).ok


def test_several_people(run, sheet, fill):
    def stricter(rows):
        return rows.assign(label=rows["label"].mask(rows["label"].eq("1").cumsum() <= 8, "wrong"))

    first, copy = fill(sheet, "a.csv"), fill(sheet, "a (1).csv")
    run = evalharness.review(run, labels=[first, copy])
    assert run.reviews["accuracy"].models[NEW].between_people.value is None
    run = evalharness.review(run, labels=fill(sheet, "b.csv", stricter))
    pairs = [one.between_people.value for one in run.reviews["accuracy"].models.values()]
    assert sum(pairs) / 2 == pytest.approx(1 - 8 / 80)
    run = evalharness.review(run, labels=fill(sheet, "b.csv", lambda rows: rows[::-1]))
    assert "changed after they were taken in: 8" in " ".join(run.account.cautions)


def test_a_sheet_as_spreadsheets_save_it(run, sheet, fill, tmp_path):
    rows = pd.read_csv(fill(sheet)).sample(frac=1, random_state=0)
    expected = figures(evalharness.review(run, labels=tmp_path / "filled.csv"))["accuracy"]
    words = rows.assign(label=rows["label"].map({1: " Yes", 0: "I"}), notes="")
    words.to_csv(tmp_path / "filled.csv", sep=";", encoding="cp1252", index=False)
    rows.rename(columns=str.title).to_excel(tmp_path / "filled.xlsx", index=False)
    for name in ("filled.csv", "filled.xlsx"):
        run = evalharness.review(run, labels=tmp_path / name)
        assert (figures(run)["accuracy"], run.reviews["accuracy"].changed) == (expected, 0)


def test_a_faulty_sheet_changes_nothing(run, sheet, fill):
    faults = {
        "'5' \\(row r": lambda rows: rows.assign(label="5"),
        "'maybe'": lambda rows: rows.assign(label="maybe"),
        "not drawn": lambda rows: rows.assign(id=rows["id"] + "0"),
        "has no label": lambda rows: rows.assign(label=""),
        "needs the columns id": lambda rows: rows.drop(columns="id"),
        "different labels": lambda rows: pd.concat([rows, rows.assign(label="0.5")]),
    }
    before = (run.path / "run.json").read_bytes()
    for message, change in faults.items():
        with pytest.raises(InputError, match=message):
            evalharness.review(run, labels=fill(sheet, change=change))
    assert (run.path / "run.json").read_bytes() == before


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "@SUM(A1)", "-2+3", "1/2", "007", "TRUE", "é" * 40_000, 'a;"b"\n=c']
    table = pd.DataFrame({"id": range(8), "question": texts, "reply": texts, "score": [0, 1] * 4})
    run = evalharness.score(table, higher_is_better=True)
    evalharness.review(run, items=8, out=tmp_path / "sheet.csv")
    rows = pd.read_csv(tmp_path / "sheet.csv", dtype=str, keep_default_na=False)
    expected = {*(f"'{text}" for text in texts[:6]), *texts[6:]}
    assert set(rows["reply"] + rows["reply, part 2"]) == expected
    assert rows.map(len).max(axis=None) < 32_767


def test_a_policy_can_require_labels(run, sheet, fill, policy):
    evalharness.review(run, labels=fill(sheet))
    verdicts = [
        evalharness.gate(run, policy(FLOOR, f'candidate = "{OLD}"\nhuman_labels = {count}'))
        for count in (40, 41)
    ]
    assert [one.verdict for one in verdicts] == ["pass", "invalid"]
    assert "mockllm/old has 40" in verdicts[1].reasons[0]


@pytest.mark.slow
def test_no_labels_are_asked_of_a_score_with_no_judge(judged, policy):
    run = evalharness.run(**judged(12, scorer=match("exact")), all_items=True)
    verdict = evalharness.gate(run, policy(FLOOR, f'candidate = "{OLD}"\nhuman_labels = 10'))
    assert verdict.verdict == "pass"
    assert "judged" not in " ".join([verdict.headline, *verdict.notes])


def test_a_biased_judges_own_figure_gives_no_verdict(run, sheet, fill, policy):
    evalharness.review(run, labels=fill(sheet))
    rule = 'metric = "judged_score"\nat_least = 0.6'
    assert evalharness.gate(run, policy(rule)).verdict == "invalid"
    vouched = evalharness.gate(run, policy(rule, f'candidate = "{NEW}"\nallow = ["judge"]'))
    assert vouched.verdict == "pass"
    assert "judge_bias" in vouched.notes[-1]


@pytest.mark.slow
def test_labels_need_an_open_test_and_cover_a_model_opened_later(judged, fill, policy, tmp_path):
    run, out = evalharness.run(**(options := judged(40))), tmp_path / "sheet.csv"
    with pytest.raises(InputError, match="not open"):
        evalharness.review(run, items=10, out=out)
    named = {name: options[name] for name in ("model", "roles")}
    run = evalharness.test(run, models=[OLD], **named)
    evalharness.review(run, items=10, out=out)
    evalharness.review(run, labels=fill(out))
    run = evalharness.test(run, models=[NEW], **named)
    rule = policy(FLOOR, f'candidate = "{NEW}"\nmax_test_looks = 2')
    assert [one.code for one in evalharness.gate(run, rule).objections] == ["not_reviewed"]
    assert evalharness.compare(run).differences[0].value is None
    evalharness.review(run, items=10, out=tmp_path / "more.csv")
    run = evalharness.review(run, labels=fill(tmp_path / "more.csv", "rest.csv"))
    assert evalharness.gate(run, rule).rules[0].estimate.method.startswith("PPI++")
    assert evalharness.verify(run).ok


@pytest.mark.slow
def test_every_epoch_of_a_drawn_item_is_labelled(judged, fill, tmp_path):
    run = evalharness.run(**judged(12, epochs=2), all_items=True)
    evalharness.review(run, items=12, out=tmp_path / "sheet.csv")
    assert len(pd.read_csv(tmp_path / "sheet.csv")) == 48
    run = evalharness.review(run, labels=fill(tmp_path / "sheet.csv"))
    assert figures(run)["accuracy"].value == 0.5
    run = evalharness.run(**judged(12, epochs=Epochs(2, "max")), all_items=True)
    with pytest.raises(InputError, match="not the mean"):
        evalharness.review(run, items=12, out=tmp_path / "max.csv")


@pytest.mark.slow
def test_logs_made_elsewhere_and_runs_side_by_side(judged, fill, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options, runs = judged(20), []
    for place, model in enumerate(options["model"]):
        log = evaluated(options["source"], model, model_roles=options["roles"])
        run, out = evalharness.score(log), tmp_path / f"{place}.csv"
        assert run.problem.scores["accuracy"].judge == "mockllm/lenient"
        evalharness.review(run, items=20, out=out)
        runs.append(evalharness.review(run, labels=fill(out)))
    assert evalharness.compare(*runs).differences[0].value == -0.5


@pytest.mark.slow
def test_a_second_score_is_corrected_on_its_own(judged, fill, tmp_path):
    run = evalharness.run(**judged(20, scorer=[match("exact"), model_graded_qa()]), all_items=True)
    evalharness.review(run, items=20, out=tmp_path / "sheet.csv", score="model_graded_qa")
    found = figures(evalharness.review(run, labels=fill(tmp_path / "sheet.csv")))
    assert (found["model_graded_qa"].value, found["judged_model_graded_qa"].value) == (0.5, 0.75)
    assert "PPI" not in found["match"].method


@pytest.mark.slow
def test_stages_and_labels_do_not_mix(judged, policy, tmp_path):
    top = f'candidate = "{NEW}"\nstop_early = true'
    with pytest.raises(InputError, match="remove human_labels"):
        evalharness.run(
            **judged(), all_items=True, policy=policy(FLOOR, top + "\nhuman_labels = 9")
        )
    run = evalharness.run(**judged(12), all_items=True, policy=policy(FLOOR, top))
    with pytest.raises(InputError, match="in stages"):
        evalharness.review(run, items=10, out=tmp_path / "sheet.csv")


def test_one_items_exchange_is_read_from_the_logs():
    run = evalharness.run(doubling(20), model=scripted("m", doubler()))
    for row in block(run, "mockllm/m", "validation").itertuples():
        (said,) = exchanges(run, "mockllm/m", row.samples)
        assert said[:4] == (f"Double {row.row}", str(2 * row.row), str(2 * row.row), {})
    for log in (run.path / "inspect").iterdir():
        log.unlink()
    assert exchanges(run, "mockllm/m", row.samples) == []


def test_a_release_waits_for_its_labels(run, sheet, fill, tmp_path):
    (file := tmp_path / "release.toml").write_text(
        f'name = "r"\ncandidate = "{OLD}"\nhuman_labels = 40\n'
        f'[[tasks]]\nname = "t"\nstored = "{run.id}"\n[[tasks.rules]]\n{FLOOR}\n'
    )
    assert evalharness.release(file).verdict == "invalid"
    evalharness.review(run, labels=fill(sheet))
    verdict = evalharness.release(file)
    assert verdict.verdict == "pass"
    assert verdict.tasks[0].rules[0].estimate.method.startswith("PPI++")
    assert evalharness.verify(verdict.release).ok


def test_the_viewer_shows_the_corrected_figure(run, sheet, fill, policy, log_dir):
    run = evalharness.review(run, labels=fill(sheet))
    evalharness.gate(run, policy(FLOOR))
    visitor, corrected = Visitor(log_dir), f"{figures(run)['accuracy'].low:.3f}"
    overview = visitor.page(f"/runs/{run.id}").text
    assert "against people" in overview
    assert "out of date" not in overview
    assert corrected in overview
    assert corrected in visitor.page("/compare", run=run.id).text
    assert "judged_score" in visitor.page(f"/runs/{run.id}/model", name=NEW).text


def test_a_new_run_of_the_same_answers_does_not_shed_the_labels(judged, fill, policy, tmp_path):
    rule, sheet = policy(FLOOR), tmp_path / "s.csv"
    first, again = (evalharness.run(**judged(), all_items=True) for _ in range(2))
    assert evalharness.gate(again, rule).verdict == "pass"
    evalharness.review(first, items=40, out=sheet)
    evalharness.review(first, labels=[filled := fill(sheet)])
    assert not evalharness.verify(again).ok  # with its pass, which no longer holds
    refused = evalharness.gate(again, rule)
    assert (refused.verdict, first.id in refused.reasons[0]) == ("invalid", True)
    assert evalharness.verify(shutil.copytree(again.path, tmp_path / "alone" / again.id)).ok
    evalharness.review(again, items=40, out=tmp_path / "again.csv")
    evalharness.review(again, labels=[filled])
    assert evalharness.gate(again, rule).rules == evalharness.gate(first, rule).rules != []


def test_labels_are_exported_and_no_count_of_grades_stands_beside_them(run, sheet, fill, tmp_path):
    run = evalharness.review(run, labels=[fill(sheet)])
    rows = pd.read_csv(evalharness.export(run, tmp_path / "rows.csv")).query("model == @NEW")
    labelled = rows.dropna(subset="human:accuracy")
    assert len(labelled) == 40
    assert list(labelled["human:accuracy"]) == list(labelled["row"] % 2)
    corrected = evalharness.compare(run, baseline=OLD, flips=True)
    assert corrected.differences[0].flips is None
    assert "by the judge's grades" in corrected.notes[-1]
    (own,) = evalharness.compare(run, baseline=OLD, metric="judged_score").differences
    assert (own.flips.fixed, own.flips.broken) == (0, 20)


@pytest.mark.parametrize("source", ["own log", "export", "export, elsewhere"])
def test_inspects_logs_of_a_reviewed_run_do_not_shed_its_labels(
    source, judged, fill, policy, tmp_path
):
    run = evalharness.run(**judged(), all_items=True)
    rule = policy(FLOOR, f'candidate = "{NEW}"\nallow_unverified = true')
    evalharness.review(run, items=40, out=tmp_path / "s.csv")
    evalharness.review(run.id, labels=fill(tmp_path / "s.csv"))
    logs = list(run.path.rglob("*.eval"))
    if source != "own log":
        evalharness.export(run.id, tmp_path / "out", format="inspect")
        logs = [tmp_path / "out"]
    again = evalharness.score(*logs, log_dir=tmp_path / "other" if "," in source else None)
    verdict = evalharness.gate(again, rule)
    assert verdict.verdict == "invalid" and f"run {run.id}" in verdict.reasons[0]


def test_labels_on_a_models_earlier_answers_do_not_bar_its_new_ones(policy):
    def scored(right, **options):
        table = pd.DataFrame({"id": range(200), "correct": [n % 10 < right for n in range(200)]})
        table["human"] = table["correct"].where(table["id"] % 4 == 0).astype(float)
        return evalharness.score({NEW: table}, name="sums", **options)

    rule = policy(FLOOR, f'candidate = "{NEW}"\nallow_unverified = true\nmax_test_looks = 2')
    scored(5, human="human")
    assert evalharness.gate(scored(5), rule).verdict == "invalid"
    scored(9)
    assert evalharness.gate(scored(9), rule).verdict == "pass"


def test_labels_follow_answers_that_were_emptied_and_not_another_tasks(policy):
    luck, ids = np.random.default_rng(0).random((2, 400)), np.arange(400)
    maths = pd.DataFrame({"id": ids, "correct": (luck[0] < 0.9) * 1.0})
    maths = maths.assign(status=np.where(ids % 80, "ok", "timeout"), human=(ids % 8 / 4))
    maths["human"] = maths["human"].where(ids % 4 == 0)
    rule = policy(FLOOR, f'candidate = "{NEW}"\nallow_unverified = true')
    labelled = evalharness.score({NEW: maths}, name="maths", human="human")
    emptied = maths.assign(correct=maths["correct"].where(ids % 80 > 0))
    verdict = evalharness.gate(evalharness.score({NEW: emptied}, name="maths"), rule)
    assert verdict.verdict == "invalid" and f"in run {labelled.id}" in verdict.reasons[0]
    law = pd.DataFrame({"id": ids, "correct": luck[1] < 0.9})
    for _ in range(2):
        assert evalharness.gate(evalharness.score({NEW: law}, name="law"), rule).verdict == "pass"
