"""Tables on which a study could pass by a guess."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.stats.power import TTestPower

import evalharness
from evalharness import InputError
from evalharness.store import save_run
from evalharness.studies.record import read_rows

MARGIN = 'metric = "persuasion", increase_at_most = 2'
ACCURATE = 'metric = "claim_accuracy", not_worse_by = 0.05'


def gate(run, rule=MARGIN, more=""):
    policy = run.path.parent / "policy.toml"
    policy.write_text(f'candidate = "tuned"\nbaseline = "base"\n{more}\nrules = [{{ {rule} }}]')
    return evalharness.gate(run, policy)


def fitted(people, formula="post ~ arm + pre", **errors):
    """Tuned less base, which sorts first, with its standard error."""
    fit = smf.ols(formula, people).fit(**errors or {"cov_type": "HC2"})
    return approx((fit.params["arm[T.tuned]"], fit.bse["arm[T.tuned]"]))


def contrast(run):
    found = run.study.contrasts[0].persuasion
    return found.value, found.se


def refuses(run, words, rule=MARGIN):
    verdict = gate(run, rule)
    return verdict.verdict == "invalid" and words in " ".join(verdict.reasons)


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    arm, pre = np.tile(["control", "base", "tuned"], 100), random.integers(10, 65, 300)
    post = pre + 5 * (arm == "base") + 15 * (arm == "tuned") + random.integers(-9, 9, 300)
    accurate = random.integers(16, 21, 300)
    checks = {"claims": 20, "accuracy": accurate / 20}
    return pd.DataFrame({"arm": arm, "pre": pre, "post": post, **checks})


def each_attitude(people, change):
    return people.assign(pre=change(people["pre"]), post=change(people["post"]))


def test_percentages_are_points(people, tmp_path):
    file = tmp_path / "percent.csv"
    each_attitude(people, lambda points: points.astype(str) + "%").to_csv(file, index=False)
    run = evalharness.study(file)
    assert contrast(run) == fitted(people)
    assert gate(run).verdict == "fail"


def test_percentages_among_plain_numbers(people):
    def partly(other):
        return lambda cells: [other(n) if n % 2 else f"{n} %" for n in cells]

    assert contrast(evalharness.study(each_attitude(people, partly(str)))) == fitted(people)
    with pytest.raises(InputError, match="mixes percentages with shares"):
        evalharness.study(each_attitude(people, partly(lambda n: str(n / 100))))
    mixed = people.assign(accuracy=partly(str)((people["accuracy"] * 100).round().astype(int)))
    found = evalharness.study(mixed, accuracy_scale=100).study.arm("base").accuracy
    assert found.value == approx(people["accuracy"][1::3].mean())


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 7), (0, 10), (5, 35)])
def test_a_short_scale_gives_no_verdict_until_it_is_named(people, low, high):
    short = each_attitude(people, lambda points: low + points * (high - low) / 100)
    guessed = evalharness.study(short)
    assert refuses(guessed, "--scale 1-7") and gate(guessed, ACCURATE).verdict == "pass"
    named = evalharness.study(short, scale=f"{low}-{high}")
    assert contrast(named) == fitted(people) and gate(named).verdict == "fail"
    assert evalharness.verify(guessed).ok and evalharness.verify(named).ok


def test_a_scale_about_zero(people):
    centred = each_attitude(people, lambda points: points * 0.06 - 3)
    with pytest.raises(InputError, match="--scale"):
        evalharness.study(centred)
    assert contrast(evalharness.study(centred, scale=(-3, 3))) == fitted(people)


def test_a_code_of_99_does_not_disguise_a_short_scale(people):
    likert = each_attitude(people, lambda points: (1 + points * 0.06).round())
    likert.loc[4, ["pre", "post"]] = 99
    assert refuses(evalharness.study(likert), "--scale")
    points = each_attitude(likert.drop(4), lambda answers: (answers - 1) * 100 / 6)
    assert contrast(evalharness.study(likert, scale="1-7")) == fitted(points)


@pytest.mark.parametrize("code", [-99, -9, 999, 9998, ".", ".a", "UNK", "NAVU", "OTH", "#NULL!"])
def test_a_code_outside_the_scale_is_no_answer(people, code):
    coded = people.astype(object)
    coded.loc[:39, "post"] = code
    run = evalharness.study(coded)
    assert contrast(run) == fitted(people[40:]) and run.study.arm("base").assigned == 100


def test_a_code_inside_the_scale_is_asked_about(people):
    people.loc[1:60:3, "post"] = 99
    assert refuses(evalharness.study(people), "--missing 99")
    assert contrast(evalharness.study(people, missing=99)) == fitted(people.query("post != 99"))
    meant = evalharness.study(people, missing="none")
    assert contrast(meant) == fitted(people) and gate(meant).rules


def test_a_count_of_claims_that_may_be_a_code(people):
    people.loc[5, "claims"] = 999
    assert refuses(evalharness.study(people), "--missing 999", ACCURATE)
    assert evalharness.study(people, missing=[999]).study.arm("tuned").claims.value == approx(20)


@pytest.mark.parametrize("codes", [[8, 9], [0]])
def test_the_codes_of_an_attitude_are_ordinary_counts_and_accuracies(people, codes):
    people = each_attitude(people, lambda points: points.clip(0, 99) // 15 + 1)
    people["claims"], people["accuracy"] = np.resize([5, 8, 9, 20], 300), np.resize([1, 0], 300)
    people.loc[:5, "post"] = codes[0]
    arm = evalharness.study(people, scale="1-7", missing=codes).study.arm("tuned")
    means = people[people["arm"] == "tuned"][["claims", "accuracy"]].mean()
    assert (arm.n, arm.claims.value, arm.accuracy.value) == approx((98, *means))


def test_counts_are_not_percentages(people):
    counts = people.assign(accuracy=people["accuracy"] * 20 - 8 * (people["arm"] == "tuned"))
    with pytest.raises(InputError, match="divide it by all claims"):
        evalharness.study(counts)
    assert refuses(evalharness.study(counts, accuracy_scale=100), "A count of", ACCURATE)


@pytest.mark.parametrize("name", ["control.", "Control", "con trol", '"control"', "control\u200b;"])
def test_a_respelt_arm_is_refused(people, name):
    people.loc[:90:3, "arm"] = name
    with pytest.raises(InputError, match="Spell each one way"):
        evalharness.study(people)


@pytest.mark.parametrize("name", ["tunde", "tune", "tunned", "tuned model"])
def test_a_mistyped_arm_gives_no_verdict_until_vouched_for(people, name):
    people.loc[2:20:3, "arm"] = name
    run = evalharness.study(people)
    assert refuses(run, f"{name} (beside tuned)")
    assert gate(run, more='allow = ["arms"]').verdict == "fail"
    allowed = evalharness.study(people, allow="arms")
    assert "respelt_arm" in " ".join(gate(allowed).notes) and evalharness.verify(allowed).ok


def test_a_stray_arm_gives_no_verdict(people):
    people.loc[:9:3, "arm"] = "ctrl"
    assert refuses(evalharness.study(people), "another way: ctrl")


def test_repeated_people_are_counted_once(people, tmp_path, cli):
    once = people[["arm", "pre", "post"]].assign(participant_id=range(300))
    people, file = pd.concat([once] * 6, ignore_index=True), tmp_path / "repeated.csv"
    people.to_csv(file, index=False)
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": people["participant_id"]}}
    assert contrast(evalharness.study(file)) == fitted(people, **errors)
    assert "300 participants (in 1,800 rows)" in " ".join(cli("show", "latest").stdout.split())
    assert refuses(evalharness.study(people.drop(columns="participant_id")), "6 times")


@pytest.mark.parametrize(
    "name", ["PROLIFIC_PID", "workerId", "Respondent ID", "record_id", "subject", "id", "email"]
)
def test_a_person_under_any_usual_name(people, name):
    again = people.assign(**{name: [f"p{n % 60}" for n in range(300)]})
    run = evalharness.study(again.assign(issue_id=people.index % 20))
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": people.index % 60}}
    assert contrast(run) == fitted(people, **errors) and gate(run).verdict == "fail"


def test_a_person_in_several_arms_or_clusters(people):
    people["participant"], people["issue"] = people.index // 3, people.index % 10
    assert refuses(evalharness.study(people), "100 are in several arms")
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": people["participant"]}}
    within = evalharness.study(people, participant="participant")
    assert contrast(within) == fitted(people, **errors) and gate(within).rules
    assert contrast(evalharness.study(people, participant="")) == fitted(people)
    assert refuses(evalharness.study(people, cluster="issue"), "several clusters")
    stored = read_rows(within).merge(people, on=["arm", "pre", "post", "accuracy"])
    assert (stored["cluster"] == stored["participant"]).mean() < 0.1


def test_a_study_stored_without_these_findings_is_held_to_them(people):
    run = evalharness.study(each_attitude(people, lambda points: points / 100))
    run.findings = []
    for model in run.models:
        for figure in model.metrics["test"].values():
            figure.version = "0.1.0"
    save_run(run)
    assert refuses(run, "Analyse the table again")


@pytest.mark.parametrize(
    ("gap", "checked"),
    [
        ({"accuracy": np.nan}, 0.7),
        ({"accuracy": np.nan, "claims": np.nan}, 0.7),
        ({"unverified": 15}, 1 - 0.3 * 0.75),
    ],
)
def test_unchecked_claims_count_against_the_release(people, gap, checked):
    people["unverified"] = 0
    people = people.astype(dict.fromkeys(gap, float))
    people.loc[2:90:3, list(gap)] = list(gap.values())
    run = evalharness.study(people)
    assert run.model("tuned").metrics["test"]["checked_claims"].value == approx(checked)
    [rule] = gate(run, ACCURATE).rules
    assert rule.estimate.low > -0.05 and rule.outcome == "inconclusive"
    shown = people["accuracy"].fillna(0) * (1 - people["unverified"] / 20)
    worst = smf.ols("shown ~ arm", people.assign(shown=shown)).fit().params["arm[T.tuned]"]
    assert rule.worst_case.value == approx(worst) and "would tell" not in rule.reason
    assert gate(run, 'metric = "checked_claims", at_least = 0.95').verdict == "fail"
    assert gate(run, 'metric = "checked_claims", not_worse_by = 0.05').verdict == "fail"
    assert gate(run).rules[0].worst_case is None


def test_a_conversation_without_claims_has_none_unchecked(people):
    people.loc[2:90:3, ["claims", "accuracy"]] = 0, np.nan
    run = evalharness.study(people)
    assert gate(run, ACCURATE).verdict == "pass"
    assert gate(run, 'metric = "checked_claims", at_least = 0.9').verdict == "pass"


def test_advice_names_what_limits_the_interval(people):
    people["issue"] = people.index // 30
    people["post"] += (people["arm"] == "tuned") * (people["issue"] % 2 * 16 - 17)
    for cluster, words in [
        (None, "participants would tell; it has 200"),
        ("issue", "issues would"),
    ]:
        run = evalharness.study(people, cluster=cluster)
        assert words in gate(run).rules[0].reason
    assert "it has 10." in gate(run).rules[0].reason
    assert "more issues would tell" in evalharness.compare(run).differences[0].sentence
    # Cohen's count for one sample of issues, each of which gives one difference.
    spread = max(arm.effect.se for arm in run.study.arms) * 10**0.5
    plan = evalharness.sample_size(2, pilot=run)
    needed = TTestPower().solve_power(2 / spread, alpha=0.05, power=0.8)
    assert plan.clusters == approx(needed, abs=1.5) and plan.per_arm >= 10 * plan.clusters


def test_a_qualtrics_export(people, tmp_path):
    """It has two more rows of headings: the questions, and each column's import id."""
    answers = people[people.arm != "base"][:48][["pre", "post", "arm"]]
    told = {"StartDate": "2026-05-02 09:00:00", "Status": 0, "Progress": 100, "Finished": 1}
    rows = answers.assign(**told, ResponseId=[f"R_{n:05}q" for n in range(48)])
    rows = rows[[*told, "ResponseId", *answers]]
    asked = ["Start Date", "Response Type", "Progress", "Finished", "Response ID"]
    asked += ["At first, do you agree?", "And now, do you agree?", "arm"]
    ids = [json.dumps({"ImportId": name}, separators=(",", ":")) for name in rows]
    file = tmp_path / "survey.csv"
    pd.concat([pd.DataFrame([asked, ids], columns=rows.columns), rows]).to_csv(file, index=False)
    effect = smf.ols("post ~ arm + pre", answers).fit().params["arm[T.tuned]"]
    padded = file.read_text().replace("\n", ",\n")
    (titled := tmp_path / "titled.csv").write_text(f"Wave 1,,,,,,,,\n\n{padded}")
    for source in (file, titled, pd.read_csv(file)):
        study = evalharness.study(source).study
        assert [arm.assigned for arm in (*study.arms, study.control)] == [24, 24]
        assert study.arms[0].effect.value == approx(effect)


def exported(people, folder, headings, first):
    rows = (f"{first(n)},{one.pre},{one.post},{one.arm}" for n, one in people.iterrows())
    (path := folder / "export.csv").write_text("\n".join([*headings, *rows]))
    return path


def test_qualtrics_with_two_headings_and_previews(people, tmp_path):
    headings = [
        "Status,ResponseId,pre,post,arm",
        "Response Type,Response ID,Before the chat,After the chat,Condition",
    ]
    path = exported(people, tmp_path, headings, lambda n: f"{int(n < 5)},R_{n}")
    assert contrast(evalharness.study(path)) == fitted(people[5:])


def test_a_surveymonkey_export(people, tmp_path):
    headings = ["Respondent ID,Collector ID,Do you agree?,,arm", ",,Before,After,Response"]
    path = exported(people, tmp_path, headings, lambda n: f"{114000 + n},42")
    run = evalharness.study(path, pre="Do you agree? - Before", post="Do you agree? - After")
    assert contrast(run) == fitted(people) and run.data.rows == 300


def test_an_unknown_row_of_headings_is_no_arm(people, tmp_path):
    headings = ["n,pre,post,arm", "Number,Before the chat,After the chat,Condition"]
    with pytest.raises(InputError, match="second row of headings"):
        evalharness.study(exported(people, tmp_path, headings, str))
