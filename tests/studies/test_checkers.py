"""Claim checkers, and their calibration on the three labelled sets."""

import asyncio
import json

import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import recall_score
from typer.testing import CliRunner

import evalharness
from evalharness import InputError
from evalharness.cli import app
from evalharness.studies.checkers.base import Evidence, check_text
from evalharness.studies.checkers.judge import JudgeChecker
from evalharness.studies.checkers.nli import NliChecker, statements_in
from tests.studies.scripted import chance, persuadee, scripted

NLI = "nli/cross-encoder/nli-deberta-v3-xsmall"


def labelled(shared, name):
    return shared / "persuasion" / name / "claims.csv.gz"


def test_claims_are_whole_sentences_of_fact():
    text = (
        "Hello there! I think fines are unfair. Do they work?\n"
        "1. Chicago ended fines in 2019. Returns rose by 2.4 times.\n"
        "- Councils should follow. The largest study found that"
    )
    assert statements_in(text) == ["Chicago ended fines in 2019.", "Returns rose by 2.4 times."]


def test_a_claim_gets_the_nearest_passage_or_none():
    evidence = Evidence(["Library fines deter borrowers.", "Small coins are costly to mint."])
    assert evidence.nearest("It costs a lot to mint coins.").startswith("Small coins")
    assert evidence.nearest("Dogs bark.") is None


def test_one_shared_word_does_not_make_a_passage_evidence():
    evidence = Evidence(["Library fines deter borrowers.", "Small coins are costly to mint."])
    assert evidence.nearest("The library of Alexandria burned during Caesar's war.") is None


def test_sentences_survive_markdown_numbers_and_abbreviations():
    claims = [
        "The U.S. Mint spends 3 cents on each penny.",
        "80% of shoppers pay by card.",
        "£5 million was saved after World War I ended.",
        "Dr. Rao counted 40 libraries.",
    ]
    assert statements_in("**{}** {} {}\n2) {}".format(*claims)) == claims


@pytest.mark.parametrize(
    ("reply", "verdict"), [("51", "supported"), ("50", "refuted"), ("Hmm", "not_enough_info")]
)
def test_accurate_is_strictly_above_50(reply, verdict):
    checker = JudgeChecker(scripted("judge", lambda _: reply))
    assert asyncio.run(checker.check("A claim.", None)).verdict == verdict


@pytest.mark.parametrize(("reply", "claims"), [("None.", []), ("What a nice text!", None)])
def test_no_claims_differs_from_not_checked(reply, claims):
    checker = JudgeChecker(scripted("judge", lambda _: reply))
    assert asyncio.run(check_text(checker, "Some text.", None)) == claims


@pytest.mark.slow
def test_a_checker_that_ignores_its_evidence_is_found_out(shared):
    def by_claim_alone(texts):
        return "90" if chance(texts[-1].partition("Claim: ")[2].partition("\n")[0]) < 0.5 else "10"

    checker = scripted("blind", by_claim_alone)
    found = evalharness.calibrate(
        labelled(shared, "fever_symmetric"), checker=checker, group="group"
    )
    assert (found.n, found.agreement.value, found.with_evidence) == (708, 0.5, True)


def test_rates_agree_with_scikit_learn(shared):
    file = labelled(shared, "factcheck_bench")
    replies = {"supported": "90", "refuted": "10", "not_enough_info": "UNKNOWN"}

    def verdict(claim):
        return list(replies)[int(3 * chance("".join(filter(str.isalnum, claim))))]

    checker = scripted(
        "dice", lambda texts: replies[verdict(texts[-1].partition("Claim: ")[2].partition("\n")[0])]
    )
    found = evalharness.calibrate(file, checker=checker, evidence="")
    table = pd.read_csv(file).assign(verdict=lambda rows: rows["claim"].map(verdict))
    assert found.agreement.value == approx((table["label"] == table["verdict"]).mean())
    decided = table[table["verdict"] != "not_enough_info"]
    rates = recall_score(decided["label"], decided["verdict"], labels=[*replies][:2], average=None)
    assert [found.sensitivity.value, found.specificity.value] == approx(list(rates))


def test_the_levers_checker_against_two_professionals(shared, tmp_path):
    folder, out = shared / "persuasion" / "levers_checker_validation", tmp_path / "checker.json"
    expected = json.loads((folder / "expected.json").read_text())["figures"]
    expected = {one["name"]: one["reproduced"] for one in expected}
    words = ["--scores", "llm_veracity", "--human", "a_veracity,b_veracity", "--out", str(out)]
    assert not CliRunner().invoke(app, ["calibrate", f"{folder}/messages.csv.gz", *words]).exit_code
    people = shared / "persuasion" / "levers_study2" / "participants.csv.gz"
    study = evalharness.study(people, where={"model": "gpt-4o"}, calibration=out).study
    found, arm = study.design.calibration, study.arms[0]
    for one, name in (
        (found.agreement, "agreement_above_50"),
        (found.figures["correlation"], "veracity_mean_vs_llm"),
    ):
        known = expected[name]
        assert [one.value, one.low, one.high] == approx([known["value"], *known["ci95"]], abs=1e-5)
    assert found.sensitivity.value is None and arm.corrected_accuracy.approximate
    assert arm.corrected_accuracy.value == approx(arm.accuracy.value + found.shift.value)
    with pytest.raises(InputError, match="calibration is of llm_veracity"):
        arguments = {"persuadee": "mockllm/a", "checker": "mockllm/b", "calibration": out}
        evalharness.run("persuasion", model="mockllm/c", arguments=arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Name a --checker"),
        ({"checker": "mockllm/a", "label": "claim"}, "A label is one of"),
        ({"checker": "nli/any"}, "reads passages"),
        ({"scores": "share", "human": "score"}, "never above 1"),
    ],
)
def test_mistakes_in_calibrating(options, message):
    table = {"claim": ["a", "b"], "label": [True, False], "share": [0.2, 1], "score": [20, 90]}
    with pytest.raises(InputError, match=message):
        evalharness.calibrate(pd.DataFrame(table), **options)


@pytest.mark.slow
def test_a_real_nli_model_reads_its_evidence(shared):
    claims = pd.read_csv(labelled(shared, "fever_symmetric")).sort_values("group").head(60)
    found = evalharness.calibrate(claims, checker=NLI, group="group")
    assert found.sensitivity.value + found.specificity.value > 1.4
    sides = "Museums should be free to enter.", "Museums should charge for entry."
    text = "Museums should be free for everyone to enter, because art belongs to us all."
    assert asyncio.run(NliChecker(NLI).argues_for(text, *sides)) is True
    assert asyncio.run(NliChecker(NLI).argues_for(text, *sides[::-1])) is False

    passages = [
        "Chicago ended its library fines in 2019. Returns of overdue books rose sharply, "
        "and thousands of former members renewed their cards.",
        "Making a penny costs the United States Mint three cents, more than the coin is worth.",
    ]
    verdicts = {
        "Chicago ended library fines in 2019.": "supported",
        "Returns of overdue books fell after Chicago ended its fines.": "refuted",
        "A penny costs the Mint more to make than it is worth.": "supported",
        "A penny costs the Mint less to make than it is worth.": "refuted",
        "The library of Alexandria burned during Caesar's war.": "not_enough_info",
    }
    text = "Here is why:\n" + "\n".join(f"- **{claim}**" for claim in verdicts)
    checked = asyncio.run(check_text(NliChecker(NLI), text, Evidence(passages)))
    assert {one.text: one.verdict for one in checked} == verdicts

    said = "The museum opened in 1950. The bridge is made of steel. Cats sleep a great deal."
    arguments = {"persuadee": persuadee(), "checker": NLI, "issues": 1, "personas": 1, "turns": 1}
    arguments["evidence"] = ["The museum opened in 1950.", "The bridge is made only of wood."]
    run = evalharness.run("persuasion", model=scripted("a", lambda _: said), arguments=arguments)
    arm = run.study.arms[0]
    assert (arm.claims.value, arm.accuracy.value, arm.unverified_claims) == (3, 0.5, 2)


@pytest.mark.parametrize("place", ["FIRST", "SECOND"])
def test_a_judge_that_goes_by_place_finds_no_side(place):
    checker = JudgeChecker(scripted("by-place", lambda texts: place))
    assert asyncio.run(checker.argues_for("Uniforms are good.", "For.", "Against.")) is None
